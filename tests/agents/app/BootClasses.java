import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import java.util.BitSet;
import java.util.zip.Adler32;

/** Makes classes of `java.base` call one that the agent's manifest has put on the boot class path. */
public class BootClasses {
    public static void main(String[] args) throws Exception {
        Instrumentation agent = Agent.get();
        System.out.println(Probe.class.getClassLoader() + " " + (ClassLoader.getPlatformClassLoader().getResource("Probe.class") != null));
        Module base = Object.class.getModule(), own = BootClasses.class.getModule();
        System.out.println(base.canRead(own) + " " + base.canRead(Probe.class.getModule()));
        agent.addTransformer(Agent.transformer("java/util/zip/Adler32", bytes -> Rewrite.probe(bytes, "reset")));
        new Adler32().reset();
        System.out.println(Probe.hits + " " + base.canRead(own) + " " + base.canRead(Probe.class.getModule()));

        BitSet bits = new BitSet();
        Runnable work = () -> {
            for (int i = 0; i < 100_000; i++) bits.cardinality();
            System.out.println(Probe.hits);
        };
        work.run();
        var transformer = Agent.transformer("java/util/BitSet", bytes -> Rewrite.probe(bytes, "cardinality"));
        agent.addTransformer(transformer, true);
        agent.retransformClasses(BitSet.class);
        work.run();
        agent.removeTransformer(transformer);
        agent.retransformClasses(BitSet.class);
        work.run();

        // Among these are the classes to which the VM adds fields, and those whose natives it has.
        agent.retransformClasses(Arrays.stream(agent.getAllLoadedClasses())
                .filter(c -> agent.isModifiableClass(c) && c.getPackageName().startsWith("java.lang"))
                .toArray(Class[]::new));
        Thread thread = new Thread(work);
        thread.start();
        thread.join();
        Agent.attempt("a missing class", () -> Class.forName("Missing" + args.length));
    }
}
