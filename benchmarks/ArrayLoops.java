// scale for -Xint: 0.01
import java.util.Arrays;
import java.util.Random;

/** Tight loops over arrays of each width, some of which suit vector instructions: pixels, sound, sums and tables. */
public class ArrayLoops {
    static final int[] CRC = new int[256];

    static int crc(byte[] bytes) {
        int crc = -1;
        for (byte b : bytes) crc = CRC[(crc ^ b) & 0xff] ^ crc >>> 8;
        return ~crc;
    }

    static void mask(byte[] bytes, byte[] key) {
        for (int i = 0; i < bytes.length; i++) bytes[i] ^= key[i];
    }

    static void blend(int[] into, int[] other) {
        for (int i = 0; i < into.length; i++) into[i] = (into[i] >>> 1 & 0x7f7f7f7f) + (other[i] >>> 1 & 0x7f7f7f7f);
    }

    static void smooth(short[] from, short[] to) {
        for (int i = 1; i < from.length - 1; i++) to[i] = (short) (from[i - 1] + 2 * from[i] + from[i + 1] >> 2);
    }

    static void addScaled(float[] into, float[] other, float factor) {
        for (int i = 0; i < into.length; i++) into[i] = into[i] * 0.5f + other[i] * factor;
    }

    static int dot(int[] a, int[] b) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) sum += a[i] * b[i];
        return sum;
    }

    static int maximum(int[] values) {
        int maximum = Integer.MIN_VALUE;
        for (int value : values) maximum = Math.max(maximum, value);
        return maximum;
    }

    static int commonBits(long[] a, long[] b) {
        int count = 0;
        for (int i = 0; i < a.length; i++) count += Long.bitCount(a[i] & b[i]);
        return count;
    }

    static int[] cumulativeHistogram(byte[] bytes) {
        int[] counts = new int[256];
        for (byte b : bytes) counts[b & 0xff]++;
        for (int i = 1; i < counts.length; i++) counts[i] += counts[i - 1];
        return counts;
    }

    static int editDistance(char[] a, char[] b) {
        int[][] table = new int[a.length + 1][b.length + 1];
        for (int i = 0; i <= a.length; i++) table[i][0] = i;
        for (int j = 0; j <= b.length; j++) table[0][j] = j;
        for (int i = 1; i <= a.length; i++) {
            for (int j = 1; j <= b.length; j++) {
                int change = table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
                table[i][j] = Math.min(change, Math.min(table[i - 1][j], table[i][j - 1]) + 1);
            }
        }
        return table[a.length][b.length];
    }

    public static void main(String[] args) {
        double rounds = 18_000 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        for (int i = 0; i < 256; i++) {
            CRC[i] = i;
            for (int bit = 0; bit < 8; bit++) CRC[i] = CRC[i] >>> 1 ^ -(CRC[i] & 1) & 0xedb88320;
        }
        int size = 10_000;
        Random random = new Random(1);
        byte[] bytes = new byte[size], key = new byte[size];
        random.nextBytes(key);
        int[] image = new int[size], overlay = random.ints(size).toArray();
        long[] set = random.longs(size).toArray(), otherSet = random.longs(size).toArray();
        short[] sound = new short[size], smoothed = new short[size];
        float[] weights = new float[size], gradient = new float[size];
        for (int i = 0; i < size; i++) gradient[i] = sound[i] = (short) overlay[i];
        char[] text = "the quick brown fox jumps over the lazy dog, again and again".toCharArray(), edited = text.clone();
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            int at = round % size;
            overlay[at] += round;
            set[at] ^= checksum;
            sound[at] = key[at]++;
            edited[round % edited.length] = (char) ('a' + round % 7);
            mask(bytes, key);
            blend(image, overlay);
            smooth(sound, smoothed);
            addScaled(weights, gradient, round % 5);
            checksum = checksum * 31 + crc(bytes) + dot(image, overlay) + maximum(image) + commonBits(set, otherSet)
                + Arrays.hashCode(cumulativeHistogram(bytes)) + editDistance(text, edited) + smoothed[at] + (long) weights[at];
        }
        System.out.println(checksum);
    }
}
