// Rebuilt objects stay alive until they have overfilled the heap, among frames that catch the error or hold monitors.
import java.lang.invoke.*;

public class Overfull {
    static class Link { Link next; long[] first, second; }

    static final Object INNER = new Object(), OUTER = new Object();
    // These are no constants, which keeps their frames apart.
    static MethodHandle linking, swallowing;
    static Link hoard;
    static boolean isDeep, hasCaught;

    static void linking(int depth, boolean swallows) throws Throwable {
        Link link = new Link();
        link.first = new long[16];
        link.second = new long[16];
        if (depth > 0 && swallows) swallowing.invokeExact(depth - 1);
        else if (depth > 0) linking(depth - 1, false);
        if (!isDeep) return;
        link.next = hoard;
        hoard = link;
    }

    static void swallowing(int depth) throws Throwable {
        try {
            linking.invokeExact(depth, true);
        } catch (OutOfMemoryError e) {
            hasCaught = true;
        }
    }

    /** Its `finally` begins as a monitor's handler does. */
    @SuppressWarnings("finally")
    static void breaking(int depth) {
        Link link = new Link();
        done: synchronized (INNER) {
            try {
                linking(depth, false);
            } finally {
                break done;
            }
        }
        if (isDeep) hoard = link;
    }

    static boolean swallows() throws Throwable {
        for (int i = 0; i < 2000; i++) swallowing(4);
        isDeep = true;
        swallowing(200_000);
        hoard = null;
        return hasCaught;
    }

    static boolean keepsItsMonitor() {
        for (int i = 0; i < 2000; i++) breaking(4);
        isDeep = true;
        synchronized (OUTER) {
            try {
                breaking(60_000);
            } catch (Throwable e) {
                // Whether the error gets past the `finally` is not specified.
            }
            hoard = null;
            if (!Thread.holdsLock(OUTER)) Runtime.getRuntime().halt(1);
            return !Thread.holdsLock(INNER);
        }
    }

    public static void main(String[] args) throws Exception {
        var lookup = MethodHandles.lookup();
        linking = lookup.findStatic(Overfull.class, "linking", MethodType.methodType(void.class, int.class, boolean.class));
        swallowing = lookup.findStatic(Overfull.class, "swallowing", MethodType.methodType(void.class, int.class));
        Runnable work = () -> {
            try {
                System.out.println(args[0].equals("swallows") ? swallows() : keepsItsMonitor());
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        };
        new Thread(null, work, "deep", 256 << 20).start();
    }
}
