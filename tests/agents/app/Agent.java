import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Hands its instrumentation to the programs, which do the work. */
public class Agent {
    static final List<Instrumentation> ALL = new ArrayList<>();

    public static void premain(String options, Instrumentation instrumentation) {
        start("premain", options, instrumentation);
    }

    public static void agentmain(String options, Instrumentation instrumentation) {
        start("agentmain", options, instrumentation);
    }

    static void start(String entry, String options, Instrumentation instrumentation) {
        System.out.println(entry + "(" + options + ") on " + Thread.currentThread().getName());
        if ("fail".equals(options)) throw new IllegalStateException("the agent gives up");
        ALL.add(instrumentation);
    }

    static Instrumentation get() {
        return ALL.get(0);
    }

    static ClassFileTransformer transformer(String target, UnaryOperator<byte[]> change) {
        return new ClassFileTransformer() {
            @Override
            public byte[] transform(
                    ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                return target.equals(name) ? change.apply(bytes) : null;
            }
        };
    }

    static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }

    /** The two texts must be of one length. */
    static byte[] replace(byte[] bytes, String from, String to) {
        return text(bytes).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }

    static byte[] classFile(String name) throws Exception {
        try (var in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        }
    }

    interface Action {
        void run() throws Throwable;
    }

    static void attempt(String what, Action action) {
        try {
            action.run();
            System.out.println(what + ": done");
        } catch (Throwable e) {
            System.out.println(what + ": " + e.getClass().getName());
        }
    }
}
