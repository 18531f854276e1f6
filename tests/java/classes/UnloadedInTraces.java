import java.io.InputStream;
import java.lang.ref.WeakReference;

/** A stack trace stays right once its classes have no other use, and a failed initialiser or resolution keeps no loader. */
public class UnloadedInTraces {
    public static class Thrower implements Runnable {
        public void run() {
            throw new IllegalStateException("from a guest");
        }
    }

    public static class Caller implements Runnable {
        public void run() {
            new Broken();
        }
    }

    public static class Prober implements Runnable {
        public void run() {
            probe();
        }
    }

    static class Absent {}

    /** Its loader stays, and does not find {@link Absent}. */
    public static class Needy implements Runnable {
        public void run() {
            new Absent();
        }
    }

    static final Runnable NEEDY = guest("Needy");

    public static void probe() {
        NEEDY.run();
    }

    public static class Broken {
        static {
            guest("Thrower").run();
        }
    }

    static class Host extends ClassLoader {
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.endsWith("Absent")) throw new ClassNotFoundException(name);
            return super.loadClass(name, resolve);
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static WeakReference<Host> newest;

    static Runnable guest(String name) {
        try (InputStream in = UnloadedInTraces.class.getResourceAsStream("UnloadedInTraces$" + name + ".class")) {
            Host host = new Host();
            newest = new WeakReference<>(host);
            return (Runnable) host.define(in.readAllBytes()).getConstructor().newInstance();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static Throwable thrownBy(Runnable work) {
        try {
            work.run();
            throw new AssertionError();
        } catch (RuntimeException | LinkageError e) {
            return e;
        }
    }

    /** New classes take the memory of the dead ones. */
    static void churn() {
        for (int i = 0; i < 40; i++) {
            if (i % 10 == 0) System.gc();
            thrownBy(guest(i % 2 == 0 ? "Caller" : "Thrower"));
        }
    }

    static WeakReference<Host> failIn(String name) {
        Runnable caller = guest(name);
        WeakReference<Host> loader = newest;
        System.out.println(thrownBy(caller).getClass());
        return loader;
    }

    public static void main(String[] args) {
        WeakReference<Host> callersLoader = failIn("Caller"), throwersLoader = newest, probersLoader = failIn("Prober");
        Throwable kept = thrownBy(guest("Thrower")), refilled = thrownBy(guest("Thrower"));
        WeakReference<Host> refilledLoader = newest;
        refilled.fillInStackTrace();
        churn();
        System.out.println(kept.getStackTrace()[0]);
        for (StackTraceElement element : thrownBy(Broken::new).getCause().getStackTrace()) System.out.println(element);
        System.out.println(callersLoader.get() + " " + throwersLoader.get() + " " + refilledLoader.get());
        System.out.println(probersLoader.get() + " " + thrownBy(NEEDY).getCause());
    }
}
