// flags: -Xmx96m
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntSupplier;

/** Threads define classes, pass them to each other by each kind of thing that keeps one, and drop them. */
public class UnloadingBesideThreads {
    public abstract static class Base implements IntSupplier {
        public abstract Throwable trace();
    }

    public static class Guest extends Base {
        static final int[] STATE = {7};

        public int getAsInt() { return STATE[0] + "guest".length(); }
        public Throwable trace() { return new Error(); }
    }

    static final String GUEST = "UnloadingBesideThreads$Guest";
    static final AtomicReferenceArray<Object> SHARED = new AtomicReferenceArray<>(256);
    static byte[] bytes;

    static class Host extends ClassLoader {
        Class<?> define() { return defineClass(GUEST, bytes, 0, bytes.length); }
        Class<?> guest() {
            Class<?> loaded = findLoadedClass(GUEST);
            return loaded != null ? loaded : define();
        }
    }

    static Base instance(Class<?> guest) throws Exception {
        return (Base) guest.getConstructor().newInstance();
    }

    static Object holder(Random random) throws Exception {
        if (random.nextInt(8) == 0) return new Host();
        Class<?> guest = random.nextBoolean()
                ? new Host().define()
                : MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        use(guest, random);
        return switch (random.nextInt(6)) {
            case 0 -> guest;
            case 1 -> instance(guest);
            case 2 -> Array.newInstance(guest, 0);
            case 3 -> instance(guest).trace();
            case 4 -> new WeakReference<>(guest);
            default -> guest.isHidden() ? guest : guest.getClassLoader();
        };
    }

    static void use(Object holder, Random random) throws Exception {
        if (holder instanceof Base guest) {
            for (int i = random.nextInt(50) == 0 ? 3000 : 20; i > 0; i--) {
                if (guest.getAsInt() + ((IntSupplier) guest).getAsInt() != 24) throw new AssertionError();
            }
        } else if (holder instanceof Class<?> guest) {
            use(instance(guest), random);
        } else if (holder instanceof Object[] array) {
            use(array.getClass().getComponentType(), random);
        } else if (holder instanceof Throwable error) {
            if (error.getStackTrace().length == 0) throw new AssertionError();
        } else if (holder instanceof WeakReference<?> weak) {
            SHARED.set(random.nextInt(SHARED.length()), weak.get());
        } else if (holder instanceof Host host) {
            use(host.guest(), random);
        }
    }

    public static void main(String[] args) throws Exception {
        try (InputStream in = UnloadingBesideThreads.class.getResourceAsStream(GUEST + ".class")) {
            bytes = in.readAllBytes();
        }
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 3000;
        WeakReference<Class<?>> first = new WeakReference<>(new Host().define());
        List<Callable<Integer>> tasks = new ArrayList<>();
        for (int seed = 0; seed < 3; seed++) {
            Random random = new Random(seed);
            tasks.add(() -> {
                for (int i = 0; i < rounds; i++) {
                    use(SHARED.getAndSet(random.nextInt(SHARED.length()), holder(random)), random);
                }
                return rounds;
            });
        }
        ExecutorService threads = Executors.newFixedThreadPool(tasks.size());
        for (Future<Integer> done : threads.invokeAll(tasks)) System.out.println(done.get());
        threads.shutdown();
        for (int i = 0; i < 3 && first.get() != null; i++) System.gc();
        System.out.println("unloaded: " + (first.get() == null));
    }
}
