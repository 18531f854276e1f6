// flags: -Xmx48m
// bromo-flags: -XX:+ConcurrentGCStress
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.UnaryOperator;

/**
 * Threads store, load weakly, sleep and unload classes while one cycle of the collector follows another.
 *
 * <p>It checks itself. What it prints depends only on its arguments, a seed and a number of rounds.
 */
public class Cycles {
    static int rounds = 150;
    static volatile Object sink;

    /** It tells whether it has changed. */
    public static class Item {
        final int number, hash = System.identityHashCode(this);
        final int[] copies;

        Item(int number) {
            this.number = number;
            copies = new int[1 + number % 24];
            Arrays.fill(copies, number);
        }

        int checked() {
            check(copies.length == 1 + number % 24 && copies[copies.length - 1] == number, "an item has changed");
            check(hash == System.identityHashCode(this), "an identity hash has changed");
            return number;
        }
    }

    static void check(boolean holds, String fault) {
        if (!holds) throw new AssertionError(fault);
    }

    static Item[] items(int count) {
        Item[] items = new Item[count];
        Arrays.setAll(items, Item::new);
        return items;
    }

    static final class Link {
        Link next;
        Item item;
    }

    /** Moves items among the links of a list and the elements of arrays, with every kind of store. */
    static long hide(Random random) {
        Link first = new Link(), far = first;
        for (Item item : items(4000)) {
            far.item = item;
            far = far.next = new Link();
        }
        far.item = new Item(0);
        Item[] table = items(3000);
        AtomicReferenceArray<Item> atomic = new AtomicReferenceArray<>(items(1000));
        long sum = 0;
        for (int step = 0; step < rounds * 1000; step++) {
            far = far.next == null ? first : far.next;
            int index = random.nextInt(table.length - 40), slot = index % atomic.length();
            Item item = far.item;
            far.item = table[index];
            switch (random.nextInt(8)) {
                case 0 -> table[index] = atomic.getAndSet(slot, item);
                case 1 -> table[index] = atomic.compareAndExchange(slot, atomic.get(slot), item);
                case 2 -> Arrays.fill(table, index, index + 3, item);
                case 3 -> {
                    System.arraycopy(table, index + 1, table, index, 39);
                    table[index + 39] = item;
                }
                case 4 -> System.arraycopy(new Item[] {item}, 0, table, index, 1);
                case 5 -> table[index] = new Item(item.checked() % 100_000 + 1);
                default -> table[index] = item;
            }
            if (step % 5000 == 0) table = random.nextBoolean() ? table.clone() : Arrays.copyOf(table, table.length);
            sum = 31 * sum + far.item.checked();
        }
        return sum;
    }

    /** Two weak references and a phantom one to an item, which the program holds for a while. */
    static final class Watch {
        final List<Reference<Item>> references;
        Item held;
        boolean wasCleared;

        Watch(Item item, ReferenceQueue<Item> queue) {
            references = List.of(new WeakReference<>(item, queue), new WeakReference<>(item, queue), new PhantomReference<>(item, queue));
            held = item;
        }

        Item look() {
            Item one = references.get(0).get(), other = references.get(1).get();
            check(one == other, "two weak references were not cleared together");
            check(held == null || one == held, "a reference to a live item was cleared");
            check(one == null || !wasCleared, "a cleared reference has its item again");
            check(one == null || one.checked() >= 0 && references.get(2).refersTo(one), "a phantom reference was cleared early");
            wasCleared = one == null;
            return one;
        }
    }

    static long loadWeakly(Random random) throws InterruptedException {
        ReferenceQueue<Item> queue = new ReferenceQueue<>();
        Set<Reference<?>> awaited = new HashSet<>();
        Watch[] watches = new Watch[600];
        String[] interned = new String[200];
        long enqueued = 0;
        for (int step = 0; step < rounds * 400; step++) {
            int index = random.nextInt(watches.length), choice = random.nextInt(40);
            if (watches[index] == null || choice == 0) {
                watches[index] = new Watch(new Item(step), queue);
                awaited.addAll(watches[index].references);
            }
            Item item = watches[index].look();
            if (choice < 8) watches[index].held = choice < 3 ? item : null;
            int word = index % interned.length;
            String text = ("word " + word).intern();
            check(interned[word] == null || interned[word] == text, "a string was interned twice");
            interned[word] = choice < 10 ? text : null;
            for (Reference<?> due; (due = queue.poll()) != null; enqueued++) check(awaited.remove(due), "enqueued twice");
        }
        for (Watch watch : watches) if (watch != null) watch.held = null;
        while (!awaited.isEmpty()) {
            System.gc();
            for (Reference<?> due; (due = queue.remove(20)) != null; enqueued++) check(awaited.remove(due), "enqueued twice");
        }
        return enqueued;
    }

    static final class Phoenix extends Item {
        static final BlockingQueue<Phoenix> RISEN = new LinkedBlockingQueue<>();
        final Item child;

        Phoenix(int number) {
            super(number);
            child = new Item(number);
        }

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            RISEN.add(this);
        }
    }

    /** Each object comes back from its finaliser once, whole, and after the weak reference to it is cleared. */
    static long resurrect(Random random) throws InterruptedException {
        Phoenix[] living = new Phoenix[100];
        Map<Integer, WeakReference<Item>> awaited = new HashMap<>();
        long sum = 0;
        for (int step = 0; step < rounds * 10 || !awaited.isEmpty(); step++) {
            if (step < rounds * 10) {
                int index = random.nextInt(living.length);
                living[index] = new Phoenix(step);
                awaited.put(step, new WeakReference<>(living[index]));
                if (step % 10 == 0) Thread.sleep(1);
            } else {
                Arrays.fill(living, null);
                System.gc();
                Thread.sleep(20);
            }
            for (Phoenix risen; (risen = Phoenix.RISEN.poll()) != null; sum += risen.checked() + risen.child.checked()) {
                check(awaited.remove(risen.number).get() == null, "a weak reference has outlasted a finaliser");
            }
        }
        return sum;
    }

    /** Only its class holds the item that it was last given. */
    public static class Plugin implements UnaryOperator<Object> {
        static Object held;

        @Override
        public Object apply(Object item) {
            Object last = held;
            held = item;
            return last;
        }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    @SuppressWarnings("unchecked")
    static long usePlugins(Random random, List<WeakReference<Class<?>>> classes) throws ReflectiveOperationException, IOException {
        byte[] bytes;
        try (InputStream in = Cycles.class.getResourceAsStream("Cycles$Plugin.class")) {
            bytes = in.readAllBytes();
        }
        UnaryOperator<Object>[] plugins = new UnaryOperator[12];
        long sum = 0;
        for (int step = 0; step < rounds * 200; step++) {
            int index = random.nextInt(plugins.length);
            boolean isNew = plugins[index] == null || step % 200 == 0;
            if (isNew || step % 50 == 0) {
                Class<?> type = !isNew ? plugins[index].getClass()
                        : random.nextBoolean() ? new Loader().define(bytes)
                        : MethodHandles.lookup().defineHiddenClass(bytes, false).lookupClass();
                if (isNew) classes.add(new WeakReference<>(type));
                plugins[index] = (UnaryOperator<Object>) type.getConstructor().newInstance();
            }
            if (plugins[index].apply(new Item(step)) instanceof Item last) sum += last.checked();
            // A class that only a weak reference leads to may be used again.
            Class<?> former = classes.get(random.nextInt(classes.size())).get();
            if (former != null && step % 100 == 0) former.getConstructor().newInstance();
        }
        return sum;
    }

    static long unload(Random random) throws Exception {
        List<WeakReference<Class<?>>> classes = new ArrayList<>();
        long sum = usePlugins(random, classes);
        while (!classes.isEmpty()) {
            System.gc();
            classes.removeIf(type -> type.refersTo(null));
        }
        return sum;
    }

    /** Virtual threads where the library has them. */
    static ExecutorService lightThreads() throws ReflectiveOperationException {
        if (Runtime.version().feature() < 21) return Executors.newCachedThreadPool();
        return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    /** Runs the task below so many frames, of which each alone holds an item. */
    static long below(int depth, Callable<Long> task) throws Exception {
        Item item = new Item(depth);
        return (depth == 0 ? task.call() : below(depth - 1, task)) + item.checked();
    }

    /** Threads pass items round a ring, and sleep with those in their frames. */
    static long thaw(Random random) throws Exception {
        int count = 12;
        List<BlockingQueue<Item>> boxes = new ArrayList<>();
        for (int i = 0; i < count; i++) boxes.add(new ArrayBlockingQueue<>(1));
        List<Callable<Long>> tasks = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            BlockingQueue<Item> in = boxes.get(i), out = boxes.get((i + 1) % count);
            Random own = new Random(random.nextLong());
            tasks.add(() -> below(own.nextInt(60), () -> {
                Item held = new Item(own.nextInt(1000));
                for (int round = 0; round < rounds; round++) {
                    Item next = below(own.nextInt(8), in);
                    out.put(held);
                    held = next;
                }
                return (long) held.checked();
            }));
        }
        boxes.get(0).add(new Item(0));
        ExecutorService threads = lightThreads();
        long sum = 0;
        for (Future<Long> result : threads.invokeAll(tasks)) sum = 31 * sum + result.get();
        threads.shutdown();
        return sum;
    }

    static Item below(int depth, BlockingQueue<Item> box) throws InterruptedException {
        Item item = new Item(depth), taken = depth == 0 ? box.take() : below(depth - 1, box);
        item.checked();
        return taken;
    }

    interface Job {
        long run(Random random) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        Random seeds = new Random(args.length > 0 ? Long.parseLong(args[0]) : 1);
        if (args.length > 1) rounds = Integer.parseInt(args[1]);
        ExecutorService threads = Executors.newCachedThreadPool(task -> {
            Thread thread = new Thread(null, task, "job", 4 << 20);
            thread.setDaemon(true);
            return thread;
        });
        // They have more frames than one pause looks at.
        CountDownLatch end = new CountDownLatch(1);
        List<Future<Long>> sleepers = new ArrayList<>(), results = new ArrayList<>();
        for (int i = 0; i < 4; i++) sleepers.add(threads.submit(() -> below(2100, () -> end.await(1, TimeUnit.DAYS) ? 1L : 0L)));
        // It keeps cycles coming however the others fare, and cuts some evacuations short.
        threads.submit(() -> {
            for (int turn = 1; !end.await(1, TimeUnit.MILLISECONDS); turn++) {
                sink = new byte[100_000];
                if (turn % 16 == 0) System.gc();
            }
            return null;
        });
        for (Job job : List.<Job>of(Cycles::hide, Cycles::hide, Cycles::loadWeakly, Cycles::resurrect, Cycles::unload, Cycles::thaw)) {
            Random random = new Random(seeds.nextLong());
            results.add(threads.submit(() -> job.run(random)));
        }
        for (Future<Long> result : results) System.out.println(result.get());
        end.countDown();
        for (Future<Long> sleeper : sleepers) System.out.println(sleeper.get());
    }
}
