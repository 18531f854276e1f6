// scale for -Xint: 0.009
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Executors, futures, queues and concurrent maps on two threads: counting events in batches. */
public class Concurrent {
    record Event(int user, int amount) {}

    static final ConcurrentMap<Integer, LongAdder> totals = new ConcurrentHashMap<>();
    static final ConcurrentNavigableMap<Integer, Integer> large = new ConcurrentSkipListMap<>();
    static final ReentrantReadWriteLock settings = new ReentrantReadWriteLock();
    static final ThreadLocal<long[]> scratch = ThreadLocal.withInitial(() -> new long[1]);

    static Queue<Event> produce(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Queue<Event> events = seed % 2 == 0 ? new ConcurrentLinkedQueue<>() : new LinkedBlockingQueue<>();
        for (int i = 0; i < 2000; i++) events.add(new Event(random.nextInt(5000), random.nextInt(1000)));
        return events;
    }

    static long consume(Queue<Event> events) {
        scratch.get()[0] = 0;
        for (Event event; (event = events.poll()) != null; ) {
            totals.computeIfAbsent(event.user, user -> new LongAdder()).add(event.amount);
            scratch.get()[0] += event.amount;
            if (event.amount < 950) continue;
            settings.readLock().lock();
            try {
                large.merge(event.user, 1, Integer::sum);
            } finally {
                settings.readLock().unlock();
            }
        }
        return scratch.get()[0];
    }

    static class Sum extends RecursiveTask<Long> {
        final int from, to;

        Sum(int from, int to) {
            this.from = from;
            this.to = to;
        }

        @Override protected Long compute() {
            if (to - from == 1) return totals.containsKey(from) ? totals.get(from).sum() * from : 0;
            int middle = (from + to) / 2;
            ForkJoinTask<Long> left = new Sum(from, middle).fork();
            return new Sum(middle, to).compute() + left.join();
        }
    }

    public static void main(String[] args) {
        double rounds = 350 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        ExecutorService workers = Executors.newFixedThreadPool(2);
        ForkJoinPool pool = new ForkJoinPool(2);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            CompletableFuture<Long> total = CompletableFuture.completedFuture(0L);
            for (int batch = 0; batch < 16; batch++) {
                int seed = round * 16 + batch;
                total = total.thenCombine(CompletableFuture.supplyAsync(() -> produce(seed), workers).thenApplyAsync(Concurrent::consume, workers), Long::sum);
            }
            checksum = checksum * 31 + total.join() + pool.invoke(new Sum(0, 5000));
        }
        workers.shutdown();
        System.out.println(checksum + large.hashCode());
    }
}
