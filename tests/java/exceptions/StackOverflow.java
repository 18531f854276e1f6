// StackOverflowError can be caught, again and again, and unwinding releases monitors and runs finally blocks.
public class StackOverflow {
    static final Object LOCK = new Object();
    static int entered, left;

    static long plain(long a, double b) { return plain(a + 1, b) + 1; }

    static void locked() {
        synchronized (LOCK) {
            entered++;
            try {
                locked();
            } finally {
                left++;
            }
        }
    }

    static synchronized void lockedMethod() { lockedMethod(); }

    public static void reflective() throws Exception { StackOverflow.class.getMethod("reflective").invoke(null); }

    static void overflowReflectively() {
        try {
            reflective();
        } catch (Throwable e) {
            while (e.getCause() != null) e = e.getCause();
            System.out.println("reflective " + e.getClass());
        }
    }

    static void overflow(String name, Runnable action) {
        try {
            action.run();
        } catch (StackOverflowError e) {
            System.out.println(name + " " + e + " " + (e.getStackTrace().length > 100));
        }
    }

    static int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); }

    static Runnable self;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3; i++) overflow("plain", () -> plain(0, 0));
        overflow("block", StackOverflow::locked);
        overflow("method", StackOverflow::lockedMethod);
        System.out.println((entered == left) + " " + Thread.holdsLock(LOCK) + " " + Thread.holdsLock(StackOverflow.class));
        self = () -> self.run();
        try {
            self.run();
        } catch (StackOverflowError e) {
            System.out.println("lambda");
        }
        // Each level wraps the error and takes a stack trace, so a large stack would take long.
        Thread wrapping = new Thread(null, StackOverflow::overflowReflectively, "wrapping", 512 << 10);
        wrapping.start();
        wrapping.join();
        Thread small = new Thread(null, () -> overflow("small", () -> plain(0, 0)), "small", 256 << 10);
        small.start();
        small.join();
        Thread large = new Thread(null, () -> System.out.println(depth(200_000)), "large", 64 << 20);
        large.start();
        large.join();
        System.out.println(depth(5000));
    }
}
