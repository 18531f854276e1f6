// Constants and values on each side of the limits of the optimiser's instruction forms.
public class Encodings {
    static final long[] LONGS = {
        0, 1, -1, 127, 128, -128, -129, 255, 256, 0x7fffffffL, 0x80000000L, -0x80000000L, -0x80000001L, 0xffffffffL,
        0x100000000L, Long.MAX_VALUE, Long.MIN_VALUE, 0x123456789abcdef0L, -0x7ffffffeL, 0x7ffffffdL,
    };
    static final double[] DOUBLES = {
        0.0, -0.0, 0.5, -0.5, 2147483647.5, 2147483648.0, -2147483648.5, -2147483649.0, 0x1p63, -0x1p63, 0x1p64,
        Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, -Double.MAX_VALUE,
    };

    static long mix(long hash, long value) {
        return Long.rotateLeft(hash, 7) * 31 + value;
    }

    static long immediates(long a) {
        long h = mix(mix(a + 127, a + 128), mix(a - 128, a - 129));
        h = mix(h, mix(mix(a + 0x7fffffffL, a + 0x80000000L), mix(a - 0x80000000L, a - 0x80000001L)));
        h = mix(h, mix(mix(a & 0xff, a & 0xffffffffL), mix(a & 0x80000000L, a & -0x80000000L)));
        h = mix(h, mix(mix(a | 0x80000000L, a ^ 0xffffffffL), mix(a * 0x7fffffffL, a * 0xffffffffL)));
        h = mix(h, mix(mix(a * -0x80000000L, a * 9), mix(a * -1, a * 7)));
        h = mix(h, (a < 0x80000000L ? 1 : 2) + (a == 0xffffffffL ? 4 : 8) + ((a & 0x80000000L) == 0 ? 16 : 32));
        return mix(h, Long.compare(a, -0x80000000L) + Long.compareUnsigned(a, -1L));
    }

    static long halves(long wide, long other) {
        int a = (int) wide, b = (int) other;
        long h = mix(mix(a * Integer.MAX_VALUE, a * Integer.MIN_VALUE), mix(a & 0xffffffffL, (a >>> 1) + 0L));
        h = mix(h, mix(mix(a << b, a >> b), mix(a >>> b, Integer.rotateLeft(a, b))));
        h = mix(h, mix(mix(wide << b, wide >>> b), mix(Long.rotateRight(wide, b), Integer.rotateLeft(a, a))));
        h = mix(h, mix(Math.min(a, b) & 0xffffffffL, (a < b ? a : ~b) & 0xffffffffL));
        h = mix(h, mix(Math.multiplyHigh(wide, other), Math.multiplyHigh(wide, wide)));
        h = mix(h, mix(mix(a / (b | 1), a % (b | 1)), mix(wide / (other | 1), wide % (other | 1))));
        return mix(h, mix((byte) wide + (char) wide + (short) other, Integer.reverseBytes(a) & 0xffffffffL));
    }

    static long floating(double a, double b) {
        float x = (float) a, y = (float) b;
        long h = mix(mix((int) a, (long) a), mix((int) x, (long) x));
        h = mix(h, (a < b ? 1 : 0) + (a <= b ? 2 : 0) + (a == b ? 4 : 0) + (!(a > b) ? 8 : 0) + (x != y ? 16 : 0));
        h = mix(h, mix(Double.doubleToLongBits(-a), Float.floatToIntBits(Math.abs(x))));
        h = mix(h, mix(Double.doubleToLongBits(a + 0.0), Double.doubleToLongBits(0.0 - a)));
        h = mix(h, mix(Double.doubleToLongBits(b % a), Float.floatToIntBits(x % y)));
        return mix(h, mix(Double.doubleToLongBits(Math.rint(a)), Float.floatToRawIntBits(x * 0 == 0 ? -x : 1) & 0xffffffffL));
    }

    static int tables(int key) {
        int low = switch (key) {
            case Integer.MIN_VALUE -> 1;
            case Integer.MIN_VALUE + 1 -> 2;
            case Integer.MIN_VALUE + 2 -> 3;
            case Integer.MIN_VALUE + 3 -> 4;
            case Integer.MIN_VALUE + 5 -> 5;
            default -> 6;
        };
        return 10 * low + switch (key) {
            case Integer.MAX_VALUE -> 1;
            case Integer.MAX_VALUE - 1 -> 2;
            case Integer.MAX_VALUE - 2 -> 3;
            case Integer.MAX_VALUE - 3 -> 4;
            case Integer.MAX_VALUE - 5 -> 5;
            default -> 6;
        };
    }

    // Each value has just been loaded, and is both operands.
    static long squares(int[] ints, long[] longs, double[] doubles) {
        int a = ints[1];
        int square = a * a;
        long b = longs[1];
        long twice = b + b;
        double c = doubles[2];
        return square + twice + (long) (c * c * 100);
    }

    static int stores;

    // The elements lie on both sides of the first page, and the store must come before the failure.
    static long far(long[] array) {
        stores++;
        return array[509] + array[510] + array[100_000];
    }

    static Object kept;

    // More values than registers turn round a loop that calls and allocates.
    static long crowd(long seed, int[] array, String text) {
        long a = seed, b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6;
        int p = (int) seed, q = p + 1, r = p + 2, s = p + 3, t = p + 4, u = p + 5;
        double x = p, y = q;
        Object m = array, n = text;
        for (int i = 0; i < array.length; i++) {
            long first = a;
            a = b; b = c; c = d; d = e; e = f; f = g; g = first + array[i];
            int word = p;
            p = q; q = r; r = s; s = t; t = u; u = word;
            double number = x;
            x = y; y = number;
            Object object = m;
            m = n; n = object;
            if ((i + p & 3) == 0) kept = new long[i];
            if ((i + q & 7) == 0) y = x % 5 + System.identityHashCode(null);
            array[i] += m == text ? r : s;
        }
        return mix(mix(mix(a, b), mix(c, d)), mix(mix(e, f), g)) + p + q * r + s * t + u + (long) (x - y);
    }

    public static void main(String[] args) {
        long[] hashes = new long[6], large = new long[100_001];
        int[] array = new int[9];
        for (int round = 0; round < 60; round++) {
            for (long a : LONGS) {
                hashes[0] = mix(hashes[0], immediates(a));
                for (long b : LONGS) hashes[1] = mix(hashes[1], halves(a, b));
                for (int by = -3; by <= 3; by++) hashes[2] = mix(hashes[2], tables((int) a + by));
                hashes[3] = mix(hashes[3], crowd(a, array, "text") + squares(array, LONGS, DOUBLES));
                try {
                    hashes[4] += far(round > 50 && a < 0 ? null : large);
                } catch (NullPointerException e) {
                    hashes[4] = mix(hashes[4], stores);
                }
            }
            for (double a : DOUBLES) for (double b : DOUBLES) hashes[5] = mix(hashes[5], floating(a, b));
        }
        System.out.println(java.util.Arrays.toString(hashes));
    }
}
