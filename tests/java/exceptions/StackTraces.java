// Frames and line numbers through constructors, lambdas, initialisers, natives, reflection and method handles.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;

public class StackTraces {
    static class Custom extends RuntimeException {
        Custom() { super("custom"); }
    }

    static class Broken {
        static final int VALUE = divide(0);
    }

    StackTraces() {
        throw new Custom();
    }

    static int divide(int by) {
        int result = 1;
        result += 10
            / by;
        return result;
    }

    static void deep(int depth) {
        if (depth == 0) throw new Custom();
        deep(depth - 1);
    }

    interface Action { void run() throws Throwable; }

    static void trace(Action action) {
        try {
            action.run();
        } catch (Throwable e) {
            e.printStackTrace(System.out);
        }
    }

    public static void main(String[] args) {
        trace(StackTraces::new);
        trace(() -> List.of(0).forEach(x -> divide(x)));
        trace(() -> System.out.println(Broken.VALUE));
        trace(() -> StackTraces.class.getDeclaredMethod("divide", int.class).invoke(null, 0));
        trace(() -> MethodHandles.lookup().findStatic(StackTraces.class, "deep", MethodType.methodType(void.class, int.class)).invoke(2));
        Throwable early = new Throwable("refilled");
        trace(() -> { throw early.fillInStackTrace(); });
        try {
            deep(1500);
        } catch (Custom e) {
            System.out.println(e.getStackTrace().length);
        }
        System.out.println(List.of(Thread.currentThread().getStackTrace()));
        trace(() -> StackWalker.getInstance().forEach(frame -> System.out.println(frame + " at " + frame.getByteCodeIndex())));
    }
}
