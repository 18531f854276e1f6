import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;

/** Virtual threads. The first argument scales the work, and the second names it: create, switch or sleep. */
public class VirtualThreads {
    static long create(int threads) throws Exception {
        var sum = new java.util.concurrent.atomic.LongAdder();
        for (int batch = 0; batch < threads / 1000; batch++) {
            Thread[] started = new Thread[1000];
            Arrays.setAll(started, index -> Thread.startVirtualThread(() -> sum.add(index)));
            for (Thread thread : started) thread.join();
        }
        return sum.sum();
    }

    static int relay(int depth, BlockingQueue<Integer> in, BlockingQueue<Integer> out) throws InterruptedException {
        if (depth > 0) return relay(depth - 1, in, out);
        int token = in.take();
        out.put(token + 1);
        return token;
    }

    /** Tokens go round a ring of threads, each of which waits some frames deep. */
    static long pass(int rounds) throws Exception {
        List<BlockingQueue<Integer>> queues = new ArrayList<>();
        for (int i = 0; i < 100; i++) queues.add(new LinkedBlockingQueue<>(i % 25 == 0 ? List.of(0) : List.of()));
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 100; i++) {
                int place = i;
                executor.submit(() -> {
                    for (int round = 0; round < rounds; round++) relay(place % 20, queues.get(place), queues.get((place + 1) % 100));
                    return null;
                });
            }
        }
        return queues.stream().flatMap(Collection::stream).mapToLong(token -> token).sum();
    }

    /** Makes garbage while the threads sleep. */
    static long sleep(int threads) throws Exception {
        CountDownLatch asleep = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            Thread.startVirtualThread(() -> {
                asleep.countDown();
                try {
                    Thread.sleep(Duration.ofHours(1));
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            });
        }
        asleep.await();
        long[][] recent = new long[64][];
        for (int i = 0; i < 100_000_000; i++) recent[i % 64] = new long[] {i, i};
        return recent[0][0];
    }

    public static void main(String[] args) throws Exception {
        double scale = Double.parseDouble(args[0]);
        System.out.println(switch (args[1]) {
            case "create" -> create((int) (4_000_000 * scale));
            case "switch" -> pass((int) (50_000 * scale));
            default -> sleep((int) (100_000 * scale));
        });
    }
}
