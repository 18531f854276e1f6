// A deep stack of frames with virtual objects is left with no call or loop on the way, so that nothing polls.
// The objects fit in the heap only while they are removed, so `java` is no reference.
public class RebuiltInDepth {
    static class Base { int one() { return 1; } }
    static class Late extends Base { @Override int one() { return 2; } }
    static class Wide { long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x; }

    static final RuntimeException SIGNAL = new RuntimeException();
    static Base base = new Base();
    static boolean isDeep;
    static long sum;
    static RuntimeException caught;
    static Link hoard;

    /** Each frame meets a branch that has never run. */
    static long trapping(int depth) {
        Wide first = new Wide(), second = new Wide();
        first.a = second.x = depth;
        if (depth == 0) return 0;
        long below = trapping(depth - 1);
        if (isDeep) below++;
        return below + first.a + second.x;
    }

    static void bottom() {
        if (isDeep) base = new Late();
    }

    /** Each frame returns into code that a new class has discarded. */
    static long discarded(int depth) {
        if (depth == 0) {
            bottom();
            return 0;
        }
        Wide first = new Wide(), second = new Wide();
        first.a = depth;
        second.x = base.one();
        return discarded(depth - 1) + first.a + second.x;
    }

    static class Link { Link next; long[] load; }

    /** Each frame keeps what it has rebuilt, from within a handler's range. */
    static Link keeping(int depth) {
        if (depth == 0) return null;
        Link link = new Link();
        link.load = new long[16];
        try {
            Link below = keeping(depth - 1);
            if (!isDeep) return null;
            link.next = below;
            return link;
        } catch (IllegalStateException e) {
            return link;
        }
    }

    static void fail() {
        if (isDeep) throw SIGNAL;
    }

    /** Each frame catches and throws again. */
    static void unwinding(int depth) {
        Wide first = new Wide(), second = new Wide();
        first.a = second.x = depth;
        try {
            if (depth == 0) fail();
            else unwinding(depth - 1);
        } catch (RuntimeException e) {
            sum += first.a + second.x;
            throw caught = e;
        }
    }

    /** Each handler keeps what has been rebuilt for it, under a real monitor and a removed one. */
    static void hoarding(int depth) {
        Link link = new Link();
        link.load = new long[16];
        synchronized (SIGNAL) {
            synchronized (link) {
                try {
                    if (depth == 0) fail();
                    else hoarding(depth - 1);
                } catch (Throwable e) {
                    link.next = hoard;
                    hoard = link;
                    throw e;
                }
            }
        }
    }

    static long run(String way, int depth) {
        if (way.equals("trapping")) return trapping(depth);
        if (way.equals("discarded")) return discarded(depth);
        sum = 0;
        try {
            if (way.equals("keeping")) return keeping(depth * 2) == null ? 0 : 1;
            if (way.equals("hoarding")) hoarding(depth * 2);
            else unwinding(depth);
        } catch (RuntimeException e) {
            // Each frame has added its part.
        } catch (OutOfMemoryError e) {
            hoard = null;
            return Thread.holdsLock(SIGNAL) ? -2 : -1;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Runnable work = () -> {
            for (int i = 0; i < 2000; i++) run(args[0], 3);
            isDeep = true;
            System.out.println(run(args[0], 200_000));
        };
        new Thread(null, work, "deep", 256 << 20).start();
    }
}
