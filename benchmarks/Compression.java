// scale for -Xint: 0.03
import java.util.*;

/** Bytes, bits and small stateful objects: compressing text by matches and variable-length codes, and back. */
public class Compression {
    static final class Bits {
        private byte[] bytes = new byte[64];
        private int written, read;

        void write(int value, int width) {
            for (int bit = width - 1; bit >= 0; bit--, written++) {
                if (written >> 3 == bytes.length) bytes = Arrays.copyOf(bytes, 2 * bytes.length);
                bytes[written >> 3] |= (value >> bit & 1) << (written & 7);
            }
        }

        int read(int width) {
            int value = 0;
            for (int i = 0; i < width; i++, read++) value = value << 1 | bytes[read >> 3] >> (read & 7) & 1;
            return value;
        }

        /** Elias's gamma code, for a positive number. */
        void writeNumber(int number) {
            int zeros = 31 - Integer.numberOfLeadingZeros(number);
            write(0, zeros);
            write(number, zeros + 1);
        }

        int readNumber() {
            int zeros = 0;
            while (read(1) == 0) zeros++;
            return 1 << zeros | read(zeros);
        }
    }

    static final class Matcher {
        private final byte[] data;
        private final int[] latest = new int[1 << 12], earlier;
        int length, distance;

        Matcher(byte[] data) {
            this.data = data;
            earlier = new int[data.length];
            Arrays.fill(latest, -1);
        }

        void remember(int at) {
            int hash = at + 2 < data.length ? (data[at] << 16 ^ data[at + 1] << 8 ^ data[at + 2]) * 0x9e3779b1 >>> 20 : 0;
            earlier[at] = latest[hash];
            latest[hash] = at;
        }

        void search(int at) {
            remember(at);
            length = 1;
            for (int from = earlier[at], tries = 16; from >= 0 && tries > 0; from = earlier[from], tries--) {
                int same = 0;
                while (at + same < data.length && data[from + same] == data[at + same]) same++;
                if (same > length) {
                    length = same;
                    distance = at - from;
                }
            }
        }
    }

    static Bits compress(byte[] data) {
        Bits bits = new Bits();
        Matcher matcher = new Matcher(data);
        for (int at = 0; at < data.length; at += matcher.length) {
            matcher.search(at);
            bits.writeNumber(matcher.length);
            if (matcher.length == 1) bits.write(data[at], 8);
            else bits.writeNumber(matcher.distance);
            for (int i = 1; i < matcher.length; i++) matcher.remember(at + i);
        }
        return bits;
    }

    static byte[] expand(Bits bits, int size) {
        byte[] data = new byte[size];
        for (int at = 0; at < size; ) {
            int length = bits.readNumber();
            if (length == 1) data[at++] = (byte) bits.read(8);
            else for (int from = at - bits.readNumber(); length > 0; length--) data[at++] = data[from++];
        }
        return data;
    }

    public static void main(String[] args) {
        double rounds = 650 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        byte[][] words = new byte[800][];
        Arrays.setAll(words, i -> (Integer.toString(random.nextInt(2 << i % 30), 36) + ' ').getBytes());
        byte[] data = new byte[32_000];
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            for (int at = 0; at < data.length - 8; ) {
                for (byte b : words[random.nextInt(1 + random.nextInt(words.length))]) data[at++] = b;
            }
            Bits bits = compress(data);
            if (!Arrays.equals(data, expand(bits, data.length))) throw new AssertionError("round " + round);
            checksum = checksum * 31 + bits.written;
        }
        System.out.println(checksum);
    }
}
