import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Retransforms the collections from two threads while a third uses them, and unloads redefined classes. */
public class Crowded {
    public static class Target {
        public static String text() {
            return "v1";
        }
    }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass("Crowded$Target", bytes, 0, bytes.length);
        }
    }

    static volatile boolean done;

    static void retransform(Instrumentation agent) {
        Agent.attempt("retransforming", () -> agent.retransformClasses(Arrays.stream(agent.getAllLoadedClasses())
                .filter(c -> agent.isModifiableClass(c) && c.getPackageName().startsWith("java.util"))
                .toArray(Class[]::new)));
    }

    static Object redefineCopy(Instrumentation agent) throws Exception {
        byte[] bytes = Agent.classFile("Crowded$Target");
        Class<?> copy = new Definer().define(bytes);
        Object before = copy.getMethod("text").invoke(null);
        agent.redefineClasses(new ClassDefinition(copy, Agent.replace(bytes, "v1", "v2")));
        return before + " " + copy.getMethod("text").invoke(null);
    }

    public static void main(String[] args) throws Exception {
        Instrumentation agent = Agent.get();
        var user = CompletableFuture.supplyAsync(() -> {
            var seen = new TreeSet<String>();
            do {
                seen.add(IntStream.range(0, 20).mapToObj(Integer::toString).sorted().collect(Collectors.joining()));
            } while (!done);
            return seen;
        });
        Thread other = new Thread(() -> retransform(agent));
        other.start();
        retransform(agent);
        other.join();
        done = true;
        System.out.println(user.get());

        for (int i = 0; i < 3; i++) System.out.println(redefineCopy(agent));
        System.gc();
        System.out.println(Arrays.stream(agent.getAllLoadedClasses()).anyMatch(c -> c.getName().equals("Crowded$Target")));
    }
}
