// Variables that feed each other are no reductions, and an index whose ends wrap round is not in range between them.
public class LoopVariables {
    static int twins(int[] from, int[] to, int x, int y) {
        for (int i = 0; i < from.length; i++) {
            to[i] = from[i];
            x = y = x + y;
        }
        return x;
    }

    static long wideTwins(long[] from, long[] to, long x, long y) {
        for (int i = 0; i < from.length; i++) {
            to[i] = from[i];
            x = y = x ^ y;
        }
        return x + y;
    }

    static int chained(int[] from, int x, int y) {
        for (int i = 0; i < from.length; i++) {
            x += y;
            y += from[i];
        }
        return x * 31 + y;
    }

    static int scaled(int[] array, int first, int second) {
        int sum = 0;
        for (int i = 0; i <= 609; i += 87) sum += array[(i * first + i) * second];
        return sum;
    }

    /** The last index comes to 2^64 + 5, so that both ends look harmless in 64 bits. */
    static int wrapping(int[] array) {
        try {
            return scaled(array, 36_760_122, 823_996_703);
        } catch (ArrayIndexOutOfBoundsException e) {
            return -1;
        }
    }

    public static void main(String[] args) {
        int[] from = new int[24], to = new int[24];
        java.util.Arrays.setAll(from, i -> i * i);
        long[] totals = new long[4];
        for (int i = 0; i < 30_000; i++) {
            totals[0] += twins(from, to, 1, i);
            totals[1] += wideTwins(new long[12], new long[12], 1, i);
            totals[2] += chained(from, 1, i);
        }
        for (int i = 0; i < 30_000; i++) totals[3] += scaled(from, 1, 0) + scaled(from, 2, 0) + scaled(from, 3, 0);
        for (int i = 0; i < 12_000; i++) totals[3] += wrapping(from);
        System.out.println(java.util.Arrays.toString(totals));
    }
}
