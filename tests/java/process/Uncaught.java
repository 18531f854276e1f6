// An exception that leaves main is printed, other threads finish, hooks run, and the exit code is 1.
// compare: stderr
// exit: 1
public class Uncaught {
    static void fail() {
        try {
            throw new java.io.IOException("原因");
        } catch (java.io.IOException e) {
            IllegalStateException outer = new IllegalStateException("outer", e);
            outer.addSuppressed(new Error("suppressed"));
            throw outer;
        }
    }

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread main = Thread.currentThread();
        new Thread(() -> {
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("main is " + main.getState());
            fail();
        }, "survivor").start();
        fail();
    }
}
