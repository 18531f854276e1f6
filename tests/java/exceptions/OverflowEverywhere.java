import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;

/** The stack runs out in reflection, method handles and initialisers, on small stacks too. No monitor stays held. */
public class OverflowEverywhere {
    static final Object LOCK = new Object();
    static Method method;
    static MethodHandle handle;

    interface Dive {
        void go() throws Throwable;
    }

    public static synchronized void reflected() throws Exception {
        synchronized (LOCK) {
            method.invoke(null);
        }
    }

    static synchronized int handled(Object boxed) throws Throwable {
        synchronized (LOCK) {
            return (Integer) handle.invokeWithArguments(boxed) + 1;
        }
    }

    static void plain() {
        synchronized (LOCK) {
            plain();
        }
    }

    /** Each copy of this class initialises the next. */
    public static class Chain {
        static {
            try {
                synchronized (LOCK) {
                    initializeCopy();
                }
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static byte[] chain;
    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

    static void initializeCopy() throws Exception {
        LOOKUP.defineHiddenClass(chain, true);
    }

    static class Doomed {
        static {
            plain();
        }
    }

    static void attempt(String name, Dive dive) {
        try {
            dive.go();
        } catch (Throwable e) {
            while (e.getCause() != null && !(e instanceof LinkageError)) e = e.getCause();
            boolean holds = Thread.holdsLock(LOCK) || Thread.holdsLock(OverflowEverywhere.class);
            System.out.println(name + ": " + e.getClass().getSimpleName() + (holds ? ", with a monitor" : ""));
        }
    }

    static void all() {
        attempt("reflection", OverflowEverywhere::reflected);
        attempt("handles", () -> handled(1));
        attempt("initialisers", OverflowEverywhere::initializeCopy);
        attempt("one initialiser", Doomed::new);
    }

    public static void main(String[] args) throws Throwable {
        method = OverflowEverywhere.class.getMethod("reflected");
        handle = LOOKUP.findStatic(OverflowEverywhere.class, "handled", MethodType.methodType(int.class, Object.class));
        try (InputStream in = Chain.class.getResourceAsStream("OverflowEverywhere$Chain.class")) {
            chain = in.readAllBytes();
        }
        // The wrappers of errors must not be loaded first where there is no stack for it.
        new java.lang.reflect.InvocationTargetException(new ExceptionInInitializerError());
        for (int size : new int[] {400 << 10, 1, 200 << 10}) {
            Thread thread = new Thread(null, OverflowEverywhere::all, "diver", size);
            thread.start();
            thread.join();
        }
        synchronized (LOCK) {
            System.out.println("the lock is free");
        }
    }
}
