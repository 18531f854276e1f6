// Bulk operations move whole elements, so a racing reader sees only values that were written (JLS 17.7).
// no-stress: it allocates nothing while it races

import java.lang.invoke.*;
import java.nio.*;
import java.util.Arrays;

public class NoTearing {
    static final int LENGTH = 3000;
    static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);
    static volatile boolean done;

    interface Check {
        boolean isWhole(int index);
    }

    static void race(String name, Runnable write, Check check) throws InterruptedException {
        done = false;
        Thread writer = new Thread(() -> {
            while (!done) write.run();
        });
        writer.start();
        boolean whole = true;
        for (long end = System.nanoTime() + 100_000_000; whole && System.nanoTime() < end; ) {
            for (int i = 0; i < LENGTH; i += 7) whole &= check.isWhole(i);
        }
        done = true;
        writer.join();
        System.out.println(name + " " + whole);
    }

    public static void main(String[] args) throws Exception {
        int[] ints = new int[LENGTH];
        Arrays.setAll(ints, i -> -(i & 1));
        race("copy by one element", () -> {
            int first = ints[0];
            System.arraycopy(ints, 1, ints, 0, LENGTH - 1);
            ints[LENGTH - 1] = first;
        }, i -> {
            int value = ints[i];
            return value == 0 || value == -1;
        });

        long[] counter = new long[8];
        race("equal to itself", () -> LONGS.setOpaque(counter, 3, counter[3] + 1), i -> Arrays.equals(counter, counter));

        int[] swapped = new int[LENGTH];
        IntBuffer source = ByteBuffer.allocateDirect(4 * LENGTH).order(ByteOrder.BIG_ENDIAN).asIntBuffer();
        Arrays.fill(swapped, 1);
        source.put(0, swapped);
        race("copy with swapped bytes", () -> source.get(0, swapped), i -> swapped[i] == 1);
    }
}
