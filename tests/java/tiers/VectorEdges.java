// Loops that become vectors, on edge values, overlapping arrays and every small length, and with many values live.
import java.util.*;

public class VectorEdges {
    static final double[] EDGES = {
        0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999999999999994, 0x1p52, 0x1p52 - 0.5, 1e300, -1e300, Double.MIN_VALUE,
        Float.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 1 + 0x1p-30, -7,
    };

    static void fused(double[] a, double[] b, double c, int n) { for (int i = 0; i < n; i++) a[i] = Math.fma(a[i], b[i], -c); }
    static void fused(float[] a, float[] b, int n) { for (int i = 0; i < n; i++) a[i] = Math.fma(b[i], b[i], -Math.abs(a[i])); }
    static void rounded(double[] a, double[] b, int n) {
        for (int i = 0; i < n; i++) a[i] = Math.rint(b[i]) * Math.floor(a[i]) / Math.ceil(-b[i]) + Math.sqrt(a[i]);
    }
    static void shifted(int[] a, int[] b, int by, int n) { for (int i = 8; i < n; i++) a[i] = b[i + by] * 3 + (a[i] >> 33); }
    static void narrow(short[] a, byte[] b, int n) { for (int i = 0; i < n; i++) a[i] = (short) ((a[i] << 17) + a[i] * b[i] - (b[i] << 9)); }
    static void bytes(byte[] a, int n) { for (int i = 1; i < n; i++) a[i - 1] = (byte) (a[i] + 200 ^ a[i - 1]); }
    static long gathered(int[] a, char[] b, int n) {
        int least = Integer.MAX_VALUE, most = -5, bits = -1;
        long sum = 0;
        for (int i = 0; i < n; i++) {
            least = Math.min(least, a[i]);
            most = Math.max(most, a[i] - b[i]);
            bits &= a[i] | 0x0f0f;
        }
        for (int i = 0; i < n; i++) sum += (long) a[i] + (long) b[i];
        return sum + least + 3L * most + bits;
    }
    static double crowded(double[] a, double[] b, double x, int n) {
        double p = x + 1, q = x * 2, r = x - 3, s = x / 3, t = p * q, u = q * r, v = r * s, w = s * t;
        double c = t + u, d = u + v, e = v + w, f = w + p, g = c * d, h = d * e, j = e * f, k = f * g, l = g - h, m = h - j;
        for (int i = 0; i < n; i++) {
            a[i] = ((((((((b[i] * p + q) * r + s) * t + u) * v + w) * c + d) * e + f) * g + h) * j + k) * l + m;
        }
        return p + q + r + s + t + u + v + w + c + d + e + f + g + h + j + k + l + m;
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long[] hashes = new long[7];
        for (int round = 0; round < 500; round++) {
            int n = round < 300 ? 150 : round % 70;
            double[] a = new double[160], b = new double[160];
            float[] x = new float[160], y = new float[160];
            int[] ints = random.ints(160).toArray();
            short[] shorts = new short[160];
            char[] chars = new char[160];
            byte[] bytes = new byte[160];
            random.nextBytes(bytes);
            for (int i = 0; i < 160; i++) {
                x[i] = (float) (a[i] = EDGES[random.nextInt(EDGES.length)]);
                y[i] = (float) (b[i] = EDGES[random.nextInt(EDGES.length)]);
                chars[i] = (char) (shorts[i] = (short) ints[i]);
            }
            double[] c = a.clone(), d = a.clone();
            fused(a, b, EDGES[round % EDGES.length], n);
            fused(x, y, n);
            rounded(c, b, n);
            shifted(ints, round % 3 == 0 ? ints.clone() : ints, round % 17 - 8, n);
            narrow(shorts, bytes, n);
            bytes(bytes, n);
            long[] results = {
                Arrays.hashCode(a) + Arrays.hashCode(x), Arrays.hashCode(c), Arrays.hashCode(ints), Arrays.hashCode(shorts),
                Arrays.hashCode(bytes), gathered(ints, chars, n), Double.hashCode(crowded(d, b, round / 99.0, n)) + Arrays.hashCode(d),
            };
            for (int i = 0; i < hashes.length; i++) hashes[i] = hashes[i] * 31 + results[i];
        }
        System.out.println(Arrays.toString(hashes));
    }
}
