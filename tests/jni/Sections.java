import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Holds critical sections open in sections.c, while other threads stop the world and use up the heap many times. */
public class Sections {
    /** Opens a section on each array and on the string, waits for `close`, and then writes to every `step`th element. */
    static native boolean hold(byte[][] arrays, String text, int first, int step);
    static native void awaitHolders(int count);
    static native void close();
    /** Takes a mutex in C, inside a section or outside one. */
    static native void lock(byte[] array, Runnable whileLocked);

    static Object garbage;

    static void churn() {
        List<Object> kept = new ArrayList<>();
        for (int i = 0; i < 40_000; i++) {
            garbage = new byte[i % 5000 == 0 ? 3 << 20 : 4000];
            if (i % 4 == 0) kept.add(garbage);
            if (kept.size() > 1500) kept.clear();
        }
        System.gc();
        Thread.getAllStackTraces();
    }

    static Thread start(Runnable work) {
        Thread thread = new Thread(work);
        thread.start();
        return thread;
    }

    /** Arrays in the large and the old space, among the survivors and in eden, each behind garbage. */
    static byte[][] inEverySpace() {
        Object before = new byte[][] {new byte[3 << 20], new byte[100_000]};
        byte[] large = new byte[3 << 20], old = new byte[1000];
        System.gc();
        garbage = before;
        byte[] survivor = new byte[1000];
        for (WeakReference<Object> weak = new WeakReference<>(new Object()); !weak.refersTo(null); ) {
            garbage = new byte[1000];
        }
        return new byte[][] {large, old, survivor, new byte[1000], old};
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        byte[][] arrays = inEverySpace();
        boolean[] sawText = new boolean[2];
        Thread first = start(() -> sawText[0] = hold(arrays, "\u4e2d".repeat(300), 0, 3));
        Thread second = start(() -> sawText[1] = hold(arrays, "\u00e9".repeat(300), 1, 3));
        awaitHolders(2);
        churn();
        for (byte[] array : arrays) for (int i = 2; i < array.length; i += 3) array[i] = 3;
        churn();
        close();
        first.join();
        second.join();
        churn();
        int wrong = 0;
        for (byte[] array : arrays) for (int i = 0; i < array.length; i++) if (array[i] != i % 3 + 1) wrong++;
        System.out.println("wrong " + wrong + ", text " + Arrays.toString(sawText));

        WeakReference<Object> released = new WeakReference<>(arrays[1]);
        Arrays.fill(arrays, null);
        System.gc();
        System.out.println("released " + released.refersTo(null));

        // One thread waits for the mutex inside its section, while the owner of the mutex collects.
        Thread[] waiter = new Thread[1];
        lock(null, () -> {
            waiter[0] = start(() -> lock(new byte[10], null));
            awaitHolders(3);
            churn();
        });
        waiter[0].join();
        System.out.println("no deadlock");
    }
}
