// An interrupt ends each kind of wait, whether it comes before or during it.
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.locks.LockSupport;

public class Interrupts {
    interface Wait { void run() throws InterruptedException; }

    static void interrupt(String name, Wait wait) throws Exception {
        for (boolean early : new boolean[] {true, false}) {
            Thread thread = new Thread(() -> {
                if (early) Thread.currentThread().interrupt();
                try {
                    wait.run();
                    System.out.println(name + " returned " + Thread.interrupted() + " " + Thread.interrupted());
                } catch (InterruptedException e) {
                    System.out.println(name + " " + e + " " + Thread.interrupted());
                }
            });
            thread.start();
            if (!early) {
                while (thread.getState() != Thread.State.WAITING && thread.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
                thread.interrupt();
            }
            thread.join();
        }
    }

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        interrupt("sleep", () -> Thread.sleep(1_000_000));
        interrupt("wait", () -> {
            synchronized (lock) {
                try {
                    while (true) lock.wait();
                } finally {
                    System.out.println("holds the lock again: " + Thread.holdsLock(lock));
                }
            }
        });
        interrupt("join", Thread.currentThread()::join);
        interrupt("park", () -> { do LockSupport.park(); while (!Thread.currentThread().isInterrupted()); });
        interrupt("queue", new SynchronousQueue<>()::take);

        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        LockSupport.parkNanos(1000);
        LockSupport.parkUntil(System.currentTimeMillis() + 2);
        try {
            Thread.sleep(-1);
        } catch (IllegalArgumentException e) {
            System.out.println(e);
        }
    }
}
