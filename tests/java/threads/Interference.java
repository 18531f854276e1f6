// release: 17 to 17 (later ones refuse all three)

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** One thread stops, suspends and resumes another. */
@SuppressWarnings({"removal", "deprecation"})
public class Interference {
    interface Body {
        void run() throws Exception;
    }

    static final Object LOCK = new Object();
    static volatile long turns;

    static void stop(String name, Thread.State state, Body body) throws Exception {
        var inside = new CountDownLatch(1);
        Thread thread = new Thread(() -> {
            String local = name + "!";
            try {
                synchronized (LOCK) {
                    inside.countDown();
                    while (true) body.run();
                }
            } catch (Throwable e) {
                System.out.println(local + " " + e + " " + Thread.holdsLock(LOCK));
            }
        });
        thread.start();
        inside.await();
        Thread.sleep(20);
        while (thread.getState() != state) Thread.yield();
        thread.stop();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        stop("spinning", Thread.State.RUNNABLE, () -> {
            while (true) turns++;
        });
        stop("sleeping", Thread.State.TIMED_WAITING, () -> Thread.sleep(1_000_000));
        stop("waiting", Thread.State.WAITING, LOCK::wait);
        stop("parked", Thread.State.WAITING, LockSupport::park);

        Thread counter = new Thread(() -> {
            while (true) turns++;
        });
        counter.setDaemon(true);
        counter.start();
        for (long seen = turns; turns == seen; ) Thread.yield();
        counter.suspend();
        long frozen = turns;
        Thread.sleep(20);
        System.gc();
        System.out.println((turns == frozen) + " " + counter.getState());
        counter.resume();
        while (turns == frozen) Thread.yield();
        System.out.println("resumed");
    }
}
