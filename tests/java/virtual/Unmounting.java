// release: 21
// flags: -Xmx64m -Djdk.virtualThreadScheduler.parallelism=2
// Frames of every tier keep their values while they are in the heap, through collections and on other carriers.
import java.net.*;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

public class Unmounting {
    record Pair(long left, String right) {}

    static long descend(int depth, int[] numbers, double fraction) {
        Pair pair = new Pair(depth, "n" + depth);
        long sum = 0;
        for (int i = 0; i < numbers.length; i++) {
            if (depth == 0 && i % 4 == 0) Thread.yield();
            sum += numbers[i] + new int[] {i}[0];
        }
        if (depth > 0) sum += descend(depth - 1, numbers.clone(), fraction * 1.5);
        return sum + pair.left() + pair.right().length() + (long) fraction;
    }

    static int failAfterPause(int round) {
        try {
            Thread.yield();
            return 100 / (round % 3);
        } catch (ArithmeticException e) {
            LockSupport.parkNanos(1);
            return e.getStackTrace().length;
        }
    }

    static int overflow(int depth) {
        if (depth == 2000) Thread.yield();
        return overflow(depth + 1) + 1;
    }

    public static void main(String[] args) throws Exception {
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Long>> results = new ArrayList<>();
            for (int task = 0; task < 40; task++) {
                int seed = task;
                results.add(executor.submit(() -> {
                    Thread self = Thread.currentThread();
                    long sum = 0;
                    for (int round = 0; round < 150; round++) {
                        sum += descend(round % 7, new int[] {seed, round, 3, 4, 5, 6, 7, 8}, 0.5) + failAfterPause(round);
                        if (seed == 0 && round % 50 == 0) System.gc();
                        if (Thread.currentThread() != self) throw new AssertionError("another thread");
                    }
                    return sum;
                }));
            }
            long total = 0;
            for (Future<Long> result : results) total += result.get();
            System.out.println(total);

            System.out.println(executor.submit(() -> {
                try {
                    return "returned " + overflow(0);
                } catch (StackOverflowError e) {
                    Thread.sleep(Duration.ofMillis(1));
                    return "overflowed";
                }
            }).get());

            // More readers than there can be carriers.
            try (ServerSocket server = new ServerSocket(0, 400, InetAddress.getLoopbackAddress())) {
                List<Future<Integer>> readers = new ArrayList<>();
                List<Socket> sockets = new ArrayList<>();
                for (int i = 0; i < 300; i++) {
                    readers.add(executor.submit(() -> {
                        try (Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
                            return socket.getInputStream().read();
                        }
                    }));
                    sockets.add(server.accept());
                }
                for (Socket socket : sockets) try (socket) { socket.getOutputStream().write(2); }
                int sum = 0;
                for (Future<Integer> reader : readers) sum += reader.get();
                System.out.println(sum);
            }
        }

        CountDownLatch asleep = new CountDownLatch(5000);
        List<Thread> sleepers = new ArrayList<>();
        var woken = new java.util.concurrent.atomic.AtomicInteger();
        for (int i = 0; i < 5000; i++) {
            sleepers.add(Thread.startVirtualThread(() -> {
                asleep.countDown();
                try {
                    Thread.sleep(Duration.ofHours(1));
                } catch (InterruptedException e) {
                    woken.incrementAndGet();
                }
            }));
        }
        asleep.await();
        System.gc();
        sleepers.forEach(Thread::interrupt);
        for (Thread sleeper : sleepers) sleeper.join();
        System.out.println(woken);
    }
}
