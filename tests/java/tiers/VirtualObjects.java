// Objects that the optimiser has removed come back, with their locks, when the code is left or the stack or heap is full.
// The last flag is for HotSpot, which cannot bring its own back into a full heap. Bromo ignores it.
// flags: -Xmx32m -Xss512k -XX:-DoEscapeAnalysis
import java.lang.management.ManagementFactory;
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;

public class VirtualObjects {
    static class Cell {
        Cell next;
        long wide;
        float real;
        byte small;
        Cell(Cell next, int seed) {
            this.next = next;
            wide = seed * 0x1_0000_0001L;
            real = seed / 4f;
            small = (byte) seed;
        }
        synchronized long sum() { return wide + (long) real + small + (next == null ? 0 : next.wide); }
    }

    static class Finalizable {
        static final AtomicInteger FINALIZED = new AtomicInteger();
        int value;
        @SuppressWarnings({"deprecation", "removal"})
        @Override protected void finalize() { FINALIZED.incrementAndGet(); }
    }

    static final Object SHARED = new Object();

    static synchronized int reentered(int seed) {
        synchronized (SHARED) {
            return seed;
        }
    }

    static long locked(int seed, boolean shows) {
        Cell inner = new Cell(null, seed), outer = new Cell(inner, seed + 1);
        synchronized (outer) {
            synchronized (SHARED) {
                synchronized (inner) {
                    synchronized (outer) {
                        inner.wide += outer.sum() + reentered(seed);
                        if (shows) {
                            System.gc();
                            outer.notify();
                            var info = ManagementFactory.getThreadMXBean().dumpAllThreads(true, false)[0];
                            System.out.println(Thread.holdsLock(inner) + " " + info.getLockedMonitors().length);
                        }
                    }
                }
                if (shows) System.out.println(Thread.holdsLock(inner) + " " + Thread.holdsLock(outer));
            }
        }
        return outer.sum();
    }

    static int unwound;

    static long descend(int depth, int limit) {
        Cell cell = new Cell(null, depth);
        synchronized (cell) {
            synchronized (SHARED) {
                try {
                    return depth == limit ? 0 : descend(depth + 1, limit) + cell.sum();
                } finally {
                    unwound += cell.small == (byte) depth ? 0 : 1;
                }
            }
        }
    }

    static long hoard(List<long[]> all, int count) {
        Cell cell = new Cell(new Cell(null, 5), 0);
        try {
            synchronized (cell) {
                for (; cell.wide < count; cell.wide++) all.add(new long[100]);
            }
        } catch (OutOfMemoryError e) {
            boolean agrees = cell.wide == all.size();
            all.clear();
            return agrees && !Thread.holdsLock(cell) ? cell.next.sum() : -1;
        }
        return cell.wide;
    }

    static int finalizable(int seed) {
        Finalizable object = new Finalizable();
        object.value = seed;
        return object.value;
    }

    static boolean fenced(boolean collects) {
        Object object = new Object();
        Reference<Object> weak = new WeakReference<>(object);
        try {
            collect(collects);
            return weak.get() != null;
        } finally {
            Reference.reachabilityFence(object);
        }
    }

    static void collect(boolean does) {
        if (does) System.gc();
    }

    public static void main(String[] args) throws Exception {
        long sum = 0;
        for (int i = 0; i < 15_000; i++) sum += locked(i, false) + descend(0, 2) + hoard(new ArrayList<>(), 2);
        System.out.println(sum + " " + locked(77, true));
        for (int round = 0; round < 3; round++) {
            try {
                descend(0, -1);
            } catch (StackOverflowError e) {
                System.out.println(unwound + " " + Thread.holdsLock(SHARED));
            }
        }
        System.out.println(hoard(new ArrayList<>(100_000), Integer.MAX_VALUE));

        boolean isKept = true;
        for (int i = 0; i < 15_000; i++) {
            sum += finalizable(i);
            isKept &= fenced(i < 2 || i % 5000 == 4999);
        }
        while (Finalizable.FINALIZED.get() < 15_000) {
            System.gc();
            Thread.sleep(5);
        }
        System.out.println(sum + " " + isKept);
    }
}
