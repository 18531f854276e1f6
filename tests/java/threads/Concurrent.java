// Executors, locks, atomics, concurrent collections, futures and fork/join, all allocating in a small heap.
// flags: -Xmx32m
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.LongStream;

public class Concurrent {
    static long guarded;

    static class Fibonacci extends RecursiveTask<Integer> {
        final int n;
        Fibonacci(int n) { this.n = n; }
        protected Integer compute() {
            if (n < 2) return n;
            ForkJoinTask<Integer> forked = new Fibonacci(n - 1).fork();
            return new Fibonacci(n - 2).compute() + forked.join();
        }
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        Map<Integer, Integer> counts = new ConcurrentHashMap<>();
        Queue<Integer> queue = new ConcurrentLinkedQueue<>();
        AtomicLong atomic = new AtomicLong();
        LongAdder adder = new LongAdder();
        ReentrantLock lock = new ReentrantLock();
        CyclicBarrier barrier = new CyclicBarrier(4, () -> System.out.println("barrier at " + atomic.get()));
        Callable<Integer> task = () -> {
            for (int i = 1; i <= 3000; i++) {
                counts.merge(i % 300, i, Integer::sum);
                queue.add(i);
                atomic.addAndGet(i);
                adder.add(new byte[i * 2].length);
                lock.lock();
                guarded++;
                lock.unlock();
                if (i % 1000 == 0) barrier.await();
            }
            return 1;
        };
        for (Future<Integer> done : pool.invokeAll(Collections.nCopies(4, task))) done.get();
        System.out.println(counts.hashCode() + " " + queue.stream().mapToLong(x -> x).sum() + " " + adder + " " + guarded);
        System.out.println(CompletableFuture.supplyAsync(() -> 6, pool).thenCombineAsync(CompletableFuture.supplyAsync(() -> 0), (a, b) -> a / b)
            .handle((value, error) -> error.getCause().toString()).get());
        pool.shutdown();
        System.out.println(pool.awaitTermination(1, TimeUnit.MINUTES) + " " + new ArrayBlockingQueue<>(1).poll(2, TimeUnit.MILLISECONDS));
        System.out.println(new ForkJoinPool(3).invoke(new Fibonacci(16)) + " " + LongStream.range(0, 20_000).parallel().map(x -> x * x).sum());
    }
}
