// Collections go ahead while other threads spin in loops with no allocation, or recurse with no loop.
import java.util.List;
import java.util.concurrent.CountDownLatch;

public class Safepoints {
    static volatile boolean stop;

    static void forever() { for (;;) {} }

    static void switching() {
        for (int state = 0; ; ) {
            switch (state) { case 0: state = 1; continue; case 1: state = 2; continue; default: state = 0; }
        }
    }

    static long recurse(int depth) { return depth == 0 ? 1 : recurse(depth - 1) + recurse(depth - 1); }

    static void holding() {
        long[] counts = new long[2];
        long turns = 0;
        do {
            counts[0]++;
            turns++;
        } while (!stop);
        System.out.println("the array moved with its loop: " + (counts[0] == turns));
    }

    public static void main(String[] args) throws Exception {
        CountDownLatch started = new CountDownLatch(4);
        Thread last = null;
        for (Runnable spin : List.<Runnable>of(Safepoints::forever, Safepoints::switching, () -> recurse(62), Safepoints::holding)) {
            last = new Thread(() -> { started.countDown(); spin.run(); });
            last.setDaemon(true);
            last.start();
        }
        started.await();
        for (int i = 0; i < 4; i++) {
            Thread.sleep(15);
            System.gc();
            System.out.println("collected");
        }
        stop = true;
        last.join();
    }
}
