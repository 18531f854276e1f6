// Mutual exclusion under contention and collection, deep recursion, many locks at once, and misuse.
public class Monitors {
    static long staticCount;
    long count, blockCount;
    final Object lock = new Object();

    static synchronized void bumpStatic() { staticCount++; }

    synchronized void bump(int i) {
        count++;
        if (i % 500 == 0) throw new IllegalStateException();
    }

    static int nest(Object lock, int depth, boolean fresh) throws InterruptedException {
        synchronized (lock) {
            if (depth == 0) lock.wait(1);
            int below = depth == 0 ? 0 : nest(fresh ? new Object() : lock, depth - 1, fresh);
            return below + (Thread.holdsLock(lock) ? 1 : 0);
        }
    }

    void work() {
        for (int i = 0; i < 20_000; i++) {
            bumpStatic();
            try {
                bump(i);
            } catch (IllegalStateException e) {
                Thread.yield();
            }
            synchronized (lock) {
                blockCount += new int[i % 100].length;
                if (i == 10_000) System.gc();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Monitors shared = new Monitors();
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(shared::work)).start();
        for (Thread thread : threads) thread.join();
        System.out.println(staticCount + " " + shared.count + " " + shared.blockCount);
        System.out.println(nest(shared, 600, false) + " " + nest(shared, 600, true) + " " + Thread.holdsLock(shared));
        for (int kind = 0; kind < 3; kind++) {
            try {
                if (kind == 0) shared.wait(); else if (kind == 1) shared.notify(); else shared.notifyAll();
            } catch (IllegalMonitorStateException e) {
                System.out.println(e);
            }
        }
    }
}
