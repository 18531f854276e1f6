import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarFile;

/** What transformers see as classes load, and what an agent can ask. */
public class Loading {
    static class Target {
        static String text() {
            return "as compiled";
        }
    }

    static class Nameless {}

    static class Damaged {}

    static class Untouched {}

    static class Spy implements ClassFileTransformer {
        @Override
        public byte[] transform(
                Module module, ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
            if (name == null || name.startsWith("Loading$") || name.endsWith("/Adler32") || name.endsWith("/RowId")) {
                String by = loader == null ? "boot" : loader.getName();
                System.out.println(Arrays.asList(name, module.getName(), by, old, domain != null));
            }
            return null;
        }
    }

    static class Definer extends ClassLoader {
        Definer() {
            super("definer", Loading.class.getClassLoader());
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        Instrumentation agent = Agent.get();
        Definer definer = new Definer();
        agent.addTransformer(new Spy());
        agent.addTransformer(Agent.transformer("Loading$Target", b -> Agent.replace(b, "as compiled", "transformed")));
        agent.addTransformer(Agent.transformer("Loading$Damaged", b -> Arrays.copyOf(b, 40)));
        agent.addTransformer(Agent.transformer("java/util/zip/CRC32C", b -> Arrays.copyOf(b, 40)));
        agent.addTransformer(Agent.transformer("Loading$Untouched", b -> { throw new IllegalStateException(); }));
        System.out.println(Target.text());
        for (String name : List.of(
                "java.util.zip.Adler32", "java.sql.RowId", "Loading$Damaged", "java.util.zip.CRC32C", "Loading$Untouched")) {
            Agent.attempt(name, () -> Class.forName(name));
        }
        byte[] bytes = Agent.classFile("Loading$Nameless");
        Class<?> defined = definer.define(bytes);
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, false).lookupClass();

        List<?> all = Arrays.asList(agent.getAllLoadedClasses());
        List<?> initiated = Arrays.asList(agent.getInitiatedClasses(definer));
        List<?> boot = Arrays.asList(agent.getInitiatedClasses(null));
        for (Class<?> c : List.of(defined, hidden, Target.class, Object.class, Thread.class, String[].class, int.class)) {
            System.out.println(List.of(all.contains(c), initiated.contains(c), boot.contains(c), agent.isModifiableClass(c)));
        }
        System.out.println(agent.getObjectSize(new long[110]) - agent.getObjectSize(new long[10]));
        System.out.println(List.of(
                agent.isRedefineClassesSupported(),
                agent.isRetransformClassesSupported(),
                agent.isNativeMethodPrefixSupported()));

        agent.appendToSystemClassLoaderSearch(new JarFile("boot.jar"));
        System.out.println(Class.forName("Probe").getClassLoader().getName());
        Agent.attempt("before", () -> Class.forName("Probe", false, null));
        agent.appendToBootstrapClassLoaderSearch(new JarFile("boot.jar"));
        System.out.println(Class.forName("Probe", false, null).getClassLoader());
    }
}
