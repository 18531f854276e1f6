import java.util.concurrent.CountDownLatch;

/** Two thousand platform threads wait at once, through collections, each with objects and a monitor of its own. */
public class ManyThreads {
    static long sum;

    public static void main(String[] args) throws Exception {
        Thread[] threads = new Thread[2000];
        CountDownLatch arrived = new CountDownLatch(threads.length), released = new CountDownLatch(1);
        for (int i = 0; i < threads.length; i++) {
            int number = i;
            threads[i] = new Thread(() -> {
                int[] own = {number};
                synchronized (own) {
                    arrived.countDown();
                    try {
                        released.await();
                    } catch (InterruptedException e) {
                        return;
                    }
                    synchronized (ManyThreads.class) {
                        sum += Thread.holdsLock(own) ? own[0] : 0;
                    }
                }
            });
            threads[i].start();
        }
        arrived.await();
        System.gc();
        System.out.println(Thread.getAllStackTraces().size() > threads.length);
        released.countDown();
        for (Thread thread : threads) thread.join();
        System.out.println(sum);
    }
}
