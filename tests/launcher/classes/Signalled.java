import java.io.File;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.ReentrantLock;

/** Deadlocks two threads, and has another process send it the signals that are named. */
class Signalled {
    public static void main(String[] signals) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        var lock = new ReentrantLock();
        var both = new Phaser(3);
        Thread blocked = new Thread(() -> {
            lock.lock();
            both.arriveAndAwaitAdvance();
            synchronized (Signalled.class) {}
        }, "blocked");
        Thread parked = new Thread(() -> {
            synchronized (Signalled.class) {
                both.arriveAndAwaitAdvance();
                lock.lock();
            }
        }, "parked");
        blocked.start();
        parked.start();
        both.arriveAndAwaitAdvance();
        while (blocked.getState() != Thread.State.BLOCKED || !lock.hasQueuedThreads() || parked.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        for (String signal : signals) {
            new ProcessBuilder("sh", "-c", "kill -" + signal + " " + ProcessHandle.current().pid()).start().waitFor();
            // Each signal prints something, and the tests send the output to a file.
            while (new File("/proc/self/fd/1").length() == 0) Thread.sleep(1);
        }
    }
}
