// exit: 7
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** No loop or recursion holds off a collection or an exit, however it was compiled. */
public class ExitPastLoops {
    static int[] numbers = new int[1 << 16];
    static long sink;

    static void counted() {
        long sum = 0;
        for (int i = 0; i < Integer.MAX_VALUE; i++) for (int j = 0; j < Integer.MAX_VALUE; j++) sum += i ^ j * sum;
        sink = sum;
    }

    static void wide() {
        int[] all = numbers;
        for (long turn = 0; turn < Long.MAX_VALUE; turn++) for (int i = 0; i < all.length; i++) all[i] += 3;
    }

    static void throwing() {
        RuntimeException again = new RuntimeException();
        for (;;) {
            try {
                throw again;
            } catch (RuntimeException e) {
                sink++;
            }
        }
    }

    static void overflowing() {
        try {
            overflowing();
        } finally {
            overflowing();
        }
    }

    static long forking(int depth) {
        return depth == 0 ? 1 : forking(depth - 1) + forking(depth - 1);
    }

    public static void main(String[] args) throws Exception {
        List<Runnable> spins = List.of(ExitPastLoops::counted, ExitPastLoops::wide, ExitPastLoops::throwing,
                ExitPastLoops::overflowing, () -> forking(62));
        CountDownLatch started = new CountDownLatch(spins.size());
        for (Runnable spin : spins) new Thread(() -> { started.countDown(); spin.run(); }).start();
        started.await();
        for (int i = 0; i < 3; i++) {
            Thread.sleep(100);
            System.gc();
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the hook ran")));
        System.exit(7);
    }
}
