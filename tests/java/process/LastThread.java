// The process ends with its last thread that is not a daemon, with code 0 even if that thread throws.
// compare: stderr
public class LastThread {
    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            pause(10);
            System.out.println("hook");
        }));
        Thread daemon = new Thread(() -> pause(Long.MAX_VALUE));
        daemon.setDaemon(true);
        daemon.start();
        System.out.println("main");
        new Thread(() -> {
            pause(30);
            new Thread(() -> {
                pause(30);
                System.out.println("grandchild");
                throw new IllegalStateException("last");
            }, "last").start();
        }).start();
    }
}
