import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Random;

/**
 * Random work on a heap under pressure. The argument is a seed. Run it with -Xmx16m, -Xmx24m or -Xmx32m.
 *
 * <p>It checks itself, and ends with an AssertionError at the first fault. What it prints depends only on the seed.
 */
public class Pressure {
    static final Runtime RUNTIME = Runtime.getRuntime();
    static final int MAX = (int) RUNTIME.maxMemory();
    static final int ROUNDS = 14;

    /** Bytes that tell whether they have changed. */
    static final class Piece {
        final byte[] bytes;
        final byte filling;
        final int hash;
        Piece next;

        Piece(int size, Piece next) {
            bytes = new byte[size];
            check(isFilledWith(bytes, (byte) 0), "a new array is not zero");
            filling = (byte) (size | 1);
            Arrays.fill(bytes, filling);
            hash = System.identityHashCode(bytes);
            this.next = next;
        }

        static int checkChain(Piece piece) {
            int count = 0;
            for (; piece != null; piece = piece.next, count++) {
                check(isFilledWith(piece.bytes, piece.filling), "an array has changed");
                check(System.identityHashCode(piece.bytes) == piece.hash, "an identity hash has changed");
            }
            return count;
        }
    }

    /** What outlives the rounds: small pieces, and a large one that a scattering made last. */
    static final Piece[] small = new Piece[500];
    static Piece large, chain;
    static Object sink;
    static Class<?> type = short.class;

    static void check(boolean holds, String fault) {
        if (!holds) throw new AssertionError(fault);
    }

    static boolean isFilledWith(byte[] bytes, byte value) {
        int last = bytes.length - 1;
        return last < 0 || bytes[0] == value && Arrays.equals(bytes, 0, last, bytes, 1, last + 1);
    }

    static void checkUse() {
        check(RUNTIME.totalMemory() <= RUNTIME.maxMemory(), "the heap has passed its maximum");
    }

    static SoftReference<?>[] softReferences(Random random) {
        SoftReference<?>[] references = new SoftReference<?>[1 + random.nextInt(4)];
        for (int i = 0; i < references.length; i++) references[i] = new SoftReference<>(new Piece(random.nextInt(MAX / 80), null));
        return references;
    }

    static void checkCleared(Reference<?>[] references, String fault) {
        for (Reference<?> reference : references) check(reference.get() == null, fault);
    }

    /** Adds small objects that take about this share of the heap. */
    static int grow(Random random, int percent) {
        int count = 0, most = 200 << random.nextInt(6);
        for (int left = MAX / 100 * percent; left > 0; count++) {
            chain = new Piece(random.nextInt(most), chain);
            left -= chain.bytes.length + 56;
            if (count % 64 == 0) checkUse();
        }
        return count;
    }

    /** Large arrays of rising sizes, of which one of the last stays. */
    static void scatter(Random random) {
        for (int size = MAX / (30 + random.nextInt(30)); size < MAX / 4; size += size / 2 + random.nextInt(size)) {
            try {
                for (int left = MAX / 10 * (4 + random.nextInt(6)); left > size; left -= size) {
                    chain = new Piece(size, chain);
                    sink = new byte[random.nextInt(MAX / 40)];
                    checkUse();
                }
            } catch (OutOfMemoryError e) {
                // A collector that does not move large arrays may give up.
            }
            Piece.checkChain(chain);
            if (chain != null && size < MAX / 12) {
                chain.next = null;
                large = chain;
            }
            chain = null;
            type = type.getName().length() < 200 ? Array.newInstance(type, 0).getClass() : int.class;
            if (random.nextBoolean()) System.gc();
        }
    }

    /** Half of the heap can always be had, and is given back in steps. */
    static void fill(Random random) {
        int count = grow(random, 30 + random.nextInt(20));
        for (int steps = random.nextInt(4); steps > 0; steps--) {
            for (int dropped = random.nextInt(count / 4 + 1); dropped > 0; dropped--, count--) chain = chain.next;
            System.gc();
        }
        check(Piece.checkChain(chain) == count, "a chain has lost links");
    }

    static void exhaust(Random random) {
        SoftReference<?>[] cache = softReferences(random);
        int most = 1000 << random.nextInt(12);
        try {
            for (;;) {
                chain = new Piece(random.nextInt(most), chain);
                checkUse();
            }
        } catch (OutOfMemoryError e) {
            for (int i = 0; i < 200 && chain != null; i++) chain = chain.next;
            Piece.checkChain(chain);
            chain = null;
        }
        checkCleared(cache, "a soft reference has outlived an OutOfMemoryError");
    }

    static void askTooMuch(Random random) {
        SoftReference<?>[] cache = softReferences(random);
        int length = MAX + random.nextInt(1 << random.nextInt(30));
        try {
            sink = switch (random.nextInt(4)) {
                case 0 -> new byte[length];
                case 1 -> new Object[length];
                case 2 -> new long[2][length];
                default -> Arrays.copyOf(new int[1], length);
            };
            check(false, "an array is larger than the heap");
        } catch (OutOfMemoryError e) {
            checkCleared(cache, "a soft reference has outlived an OutOfMemoryError");
        }
    }

    static void weaken(Random random) {
        WeakReference<?>[] held = new WeakReference<?>[small.length], dropped = new WeakReference<?>[small.length];
        for (int i = 0; i < small.length; i++) {
            dropped[i] = new WeakReference<>(small[i]);
            small[i] = new Piece(random.nextInt(500), null);
            held[i] = new WeakReference<>(small[i]);
            sink = new SoftReference<>(new byte[random.nextInt(MAX / 100)]);
        }
        System.gc();
        checkCleared(dropped, "a weak reference has outlived its referent");
        for (int i = 0; i < small.length; i++) check(held[i].get() == small[i], "a weak reference has lost a live referent");
    }

    static void race(Random random) throws InterruptedException {
        Thread[] threads = new Thread[2 + random.nextInt(2)];
        for (int i = 0; i < threads.length; i++) {
            Random own = new Random(random.nextLong());
            threads[i] = new Thread(() -> {
                for (int turn = 0; turn < 3000; turn++) {
                    Piece.checkChain(small[own.nextInt(small.length)]);
                    small[own.nextInt(small.length)] = new Piece(own.nextInt(500), null);
                    Piece.checkChain(new Piece(own.nextInt(turn % 200 == 0 ? MAX / 12 : 3000), null));
                    checkUse();
                }
            });
            threads[i].setUncaughtExceptionHandler((thread, error) -> {
                error.printStackTrace();
                System.exit(1);
            });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
    }

    static final class Signal extends RuntimeException {}

    /** An optimiser removes these, and has to make them when it leaves its code. */
    static final class Local {
        long value;
        long[] more;
        Local next;
    }

    static RuntimeException signal = new Signal();
    static Local escaped;

    static void raise(int turn) {
        if (turn >= 0) throw signal;
    }

    static long acrossHandler(int turn, boolean escapes) {
        Local local = new Local();
        local.value = turn;
        local.more = new long[16];
        local.more[7] = 3L * turn;
        try {
            raise(turn);
            return 0;
        } catch (Signal caught) {
            signal = caught;
            if (escapes) {
                local.next = escaped;
                escaped = local;
            }
            return local.more[7] - local.value + local.more[turn & 3];
        }
    }

    static long acrossLock(int turn) {
        Local local = new Local();
        synchronized (local) {
            local.value = 2L * turn;
            try {
                raise(turn);
                return 0;
            } catch (Signal caught) {
                signal = caught;
                return local.value;
            }
        }
    }

    /** The loop makes nothing but objects that may be removed: more of them than the heap has room for. */
    static void rebuild(Random random) {
        grow(random, 30 + random.nextInt(20));
        for (int turn = 0; turn < 30_000 + MAX / 250; turn++) {
            check(acrossHandler(turn, false) == 2L * turn && acrossLock(turn) == 2L * turn, "a rebuilt object is wrong");
            if (turn % 1000 == 0) checkUse();
        }
    }

    static void rebuildAndKeep(Random random) {
        SoftReference<?>[] cache = softReferences(random);
        grow(random, 45);
        try {
            for (int turn = 0; ; turn++) {
                acrossHandler(turn, true);
                if (turn % 1000 == 0) checkUse();
            }
        } catch (OutOfMemoryError e) {
            chain = null;
        }
        for (; escaped.next != null; escaped = escaped.next) {
            check(escaped.value == escaped.next.value + 1 && escaped.more[7] == 3 * escaped.value, "a rebuilt object has changed");
        }
        escaped = null;
        checkCleared(cache, "a soft reference has outlived an OutOfMemoryError");
    }

    enum Work { SCATTER, FILL, EXHAUST, ASK_TOO_MUCH, WEAKEN, RACE, REBUILD, REBUILD_AND_KEEP }

    public static void main(String[] args) throws InterruptedException {
        // Linking the checks takes memory, and some of them run in a full heap.
        Piece.checkChain(new Piece(1, null));
        checkUse();
        Random choices = new Random(Long.parseLong(args[0]) * 0x9e3779b97f4a7c15L);
        for (int round = 0; round < ROUNDS; round++) {
            Work work = Work.values()[choices.nextInt(Work.values().length)];
            // How much a round draws depends on the heap, so each has numbers of its own.
            Random random = new Random(choices.nextLong());
            System.out.println(work);
            switch (work) {
                case SCATTER -> scatter(random);
                case FILL -> fill(random);
                case EXHAUST -> exhaust(random);
                case ASK_TOO_MUCH -> askTooMuch(random);
                case WEAKEN -> weaken(random);
                case RACE -> race(random);
                case REBUILD -> rebuild(random);
                case REBUILD_AND_KEEP -> rebuildAndKeep(random);
            }
            sink = chain = null;
            for (Piece piece : small) Piece.checkChain(piece);
            Piece.checkChain(large);
            checkUse();
        }
        System.out.println("ran " + ROUNDS + " cases");
    }
}
