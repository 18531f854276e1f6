// Every int and long operation on every pair of edge values, and with constant operands.
import java.util.Arrays;

public class Integers {
    static final int[] INTS = {0, 1, -1, 2, -7, 31, 32, 65, 65535, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final long[] LONGS = {0, 1, -1, -7, 63, 64, 1L << 31, 1L << 32, 0x123456789abcdefL, Long.MAX_VALUE, Long.MIN_VALUE};

    static int[] binary(int a, int b) {
        return new int[] {a + b, a - b, a * b, b == 0 ? 0 : a / b, b == 0 ? 0 : a % b, a << b, a >> b, a >>> b, a & b, a | b, a ^ b,
            (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a >= b ? 16 : 0) | (a > b ? 32 : 0)};
    }

    static long[] binary(long a, long b) {
        return new long[] {a + b, a - b, a * b, b == 0 ? 0 : a / b, b == 0 ? 0 : a % b, a << b, a >> b, a >>> b, a & b, a | b, a ^ b,
            (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a >= b ? 16 : 0) | (a > b ? 32 : 0),
            Math.multiplyHigh(a, b), Math.min(a, b), Long.compareUnsigned(a, b)};
    }

    static int[] unary(int a) {
        return new int[] {-a, ~a, a / 1, a / -1, a % -1, a / 8, a % 8, a / -8, a / 7, a % 7, a / Integer.MIN_VALUE, 5 - a, a * 9, a << 33, a >>> 32, a >> -1,
            (a < 0 ? 1 : 0) | (a <= 0 ? 2 : 0) | (a == 0 ? 4 : 0) | (a != 0 ? 8 : 0) | (a >= 0 ? 16 : 0) | (a > 0 ? 32 : 0),
            Math.abs(a), Integer.bitCount(a), Integer.numberOfLeadingZeros(a), Integer.numberOfTrailingZeros(a), Integer.reverseBytes(a),
            a += 127, a -= 128, a += 32767, a -= 32768, a++ + a--};
    }

    static long[] unary(long a) {
        return new long[] {-a, ~a, a / -1, a % -1, a / 8, a % 8, a / 10, a % 10, a + 0x80000000L, a & 0xffffffffL, a | -0x80000000L, a * 0x100000001L,
            a << 65, a >>> 64, a >> 32, Math.abs(a), Long.bitCount(a), Long.numberOfLeadingZeros(a), Long.numberOfTrailingZeros(a), Long.reverseBytes(a)};
    }

    public static void main(String[] args) {
        for (int a : INTS) {
            System.out.println(a + " " + Arrays.toString(unary(a)));
            for (int b : INTS) System.out.println(a + " " + b + " " + Arrays.toString(binary(a, b)));
        }
        for (long a : LONGS) {
            System.out.println(a + "L " + Arrays.toString(unary(a)));
            for (long b : LONGS) System.out.println(a + "L " + b + " " + Arrays.toString(binary(a, b)));
        }
        for (int kind = 0; kind < 5; kind++) {
            try {
                System.out.println(kind == 0 ? 1 / INTS[0] : kind == 1 ? 1 % INTS[0] : kind == 2 ? 1 / LONGS[0] : kind == 3 ? 1 % LONGS[0] : kind / 0);
            } catch (ArithmeticException e) {
                System.out.println(e);
            }
        }
    }
}
