// Long vector loops go in strips. They are right at the strips' edges, and when they are stopped or left between two.
// modes: optimised (only that has vectors, and the others would take long)
import java.util.*;

public class VectorStrips {
    static class Amount {
        int get() { return 3; }
    }

    /** Loading it discards the code that has inlined its parent's method. */
    static class Other extends Amount {
        int get() { return 4; }
    }

    static Amount amount = new Amount();
    static volatile boolean stop;

    static long add(int[] a, int from, int to, int base) {
        int sum = 5, most = -7, by = amount.get();
        for (int i = from; i < to; i++) {
            int value = a[i - base] += by;
            sum += value;
            most = Math.max(most, value);
        }
        return (long) most << 32 ^ sum;
    }

    static void add(byte[] a, int n) {
        for (int i = 0; i < n; i++) a[i] += 3;
    }

    public static void main(String[] args) throws Exception {
        int[] ints = new Random(1).ints(200_000).toArray();
        byte[] bytes = new byte[600_000];
        long hash = 0;
        for (int round = 0; round < 3000; round++) {
            hash += add(ints, round, round + 100, round);
            add(bytes, 200);
        }
        for (int base : new int[] {0, 1, 65_535, -70_001, -1, Integer.MAX_VALUE - 200_000, Integer.MIN_VALUE + 9}) {
            for (int n : new int[] {65_534, 65_535, 65_536, 65_542, 65_543, 65_544, 131_079, 200_000}) {
                hash = hash * 31 + add(ints, base, base + n, base);
            }
        }
        for (int n : new int[] {262_143, 262_144, 262_175, 262_176, 600_000}) add(bytes, n);
        System.out.println(hash + " " + Arrays.hashCode(ints) + " " + Arrays.hashCode(bytes));

        int[] rounds = new int[2];
        Thread worker = new Thread(() -> {
            for (; !stop; rounds[0]++) {
                int[] young = new int[200_000];
                for (int turn = 1; turn <= 20; turn++) {
                    if (add(young, 0, young.length, 0) != ((long) 3 * turn << 32 ^ 5 + 3 * turn * young.length)) rounds[1]++;
                }
            }
        });
        worker.start();
        for (int i = 0; i < 20; i++) {
            Thread.sleep(2);
            if (i == 15) Class.forName("VectorStrips$Other").getDeclaredConstructor().newInstance(); else System.gc();
        }
        stop = true;
        worker.join();
        System.out.println("wrong " + rounds[1]);
    }
}
