// release: 25
// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// With two carriers, hundreds of virtual threads hold, enter and wait on monitors.
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class Monitors {
    static final Object LOCK = new Object();
    static long count;
    static boolean open;

    interface Work { void run() throws Exception; }

    static Thread start(Thread.Builder builder, Work work) {
        return builder.start(() -> {
            try {
                work.run();
            } catch (Exception e) {
                System.out.println(e + " in " + e.getStackTrace()[0].getMethodName() + ", interrupted " + Thread.currentThread().isInterrupted());
            }
        });
    }

    static List<Thread> startMany(int threads, Work work) {
        List<Thread> all = new ArrayList<>();
        for (int i = 0; i < threads; i++) all.add(start(i % 50 == 49 ? Thread.ofPlatform() : Thread.ofVirtual(), work));
        return all;
    }

    static void await(List<Thread> threads, Thread.State state) throws InterruptedException {
        for (Thread thread : threads) while (thread.getState() != state) Thread.sleep(1);
    }

    static synchronized void add(int[] amounts, int round) {
        long before = count;
        if (round % 8 == 0) Thread.yield();
        synchronized (Monitors.class) { count = before + amounts[0]; }
    }

    /** Its waits keep the carrier, since a class is being initialised. */
    static class Pinned {
        static {
            for (int round = 1; round < 200; round++) add(new int[] {1}, 1);
        }

        static void use() {}
    }

    public static void main(String[] args) throws Exception {
        List<Thread> threads = startMany(200, () -> { for (int round = 0; round < 100; round++) add(new int[] {round}, round); });
        threads.add(start(Thread.ofVirtual(), Pinned::use));
        await(threads, Thread.State.TERMINATED);
        System.out.println(count);

        synchronized (LOCK) {
            threads = startMany(300, () -> { synchronized (LOCK) { synchronized (LOCK) { while (!open) LOCK.wait(); } count++; } });
            await(threads, Thread.State.BLOCKED);
            System.out.println(threads.get(0).getStackTrace()[0].getMethodName());
            System.gc();
        }
        await(threads, Thread.State.WAITING);
        System.gc();
        synchronized (LOCK) {
            open = true;
            LOCK.notifyAll();
            await(threads, Thread.State.BLOCKED);
        }
        await(threads, Thread.State.TERMINATED);
        System.out.println(count);

        await(startMany(100, () -> { synchronized (LOCK) { LOCK.wait(2); LockSupport.parkNanos(1000); count++; } }), Thread.State.TERMINATED);
        System.out.println(count);

        Thread waiter = start(Thread.ofVirtual(), () -> {
            synchronized (LOCK) {
                try { LOCK.wait(1_000_000); } finally { System.out.println(Thread.holdsLock(LOCK)); }
            }
        });
        await(List.of(waiter), Thread.State.TIMED_WAITING);
        waiter.interrupt();
        waiter.join();
        start(Thread.ofVirtual(), LOCK::wait).join();

        // Turns are taken strictly, so one lost notification stops it.
        int[] turn = {0};
        threads = new ArrayList<>();
        for (int side = 0; side < 2; side++) {
            int mine = side;
            threads.add(start(Thread.ofVirtual(), () -> {
                for (int round = 0; round < 3000; round++) {
                    synchronized (turn) {
                        while (turn[0] % 2 != mine) turn.wait();
                        turn[0]++;
                        turn.notify();
                    }
                }
            }));
        }
        await(threads, Thread.State.TERMINATED);
        System.out.println(turn[0]);
    }
}
