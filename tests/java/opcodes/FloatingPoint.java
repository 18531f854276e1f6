// Every float and double operation on zeros, infinities, NaN and subnormal values.
import java.util.Arrays;

public class FloatingPoint {
    static final float[] FLOATS = {0f, -0f, 1f, 2f, -5.5f, 0.1f, Float.MIN_VALUE, Float.MAX_VALUE, 1 / 0f, -1 / 0f, Float.NaN};
    static final double[] DOUBLES = {0d, -0d, 1d, -5.5, 0.1, 1e18, Double.MIN_VALUE, Double.MAX_VALUE, 1 / 0d, -1 / 0d, Double.NaN};

    static float[] apply(float a, float b) {
        return new float[] {a + b, a - b, a * b, a / b, a % b, -a, Math.min(a, b), Math.max(a, b), Math.abs(a),
            (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a >= b ? 16 : 0) | (a > b ? 32 : 0) | (!(a < b) ? 64 : 0) | (!(a > b) ? 128 : 0)};
    }

    static double[] apply(double a, double b) {
        return new double[] {a + b, a - b, a * b, a / b, a % b, -a, Math.min(a, b), Math.max(a, b), a * b - 0.01,
            (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a >= b ? 16 : 0) | (a > b ? 32 : 0) | (!(a < b) ? 64 : 0) | (!(a > b) ? 128 : 0)};
    }

    public static void main(String[] args) {
        for (float a : FLOATS) for (float b : FLOATS) System.out.println(a + "f " + b + " " + Arrays.toString(apply(a, b)));
        for (double a : DOUBLES) {
            for (double b : DOUBLES) System.out.println(a + " " + b + " " + Arrays.toString(apply(a, b)));
            System.out.println(Arrays.toString(new double[] {Math.abs(a), Math.sqrt(a), Math.floor(a), Math.ceil(a), Math.rint(a), Math.round(a), Math.fma(a, 10, -1),
                StrictMath.sin(a), StrictMath.log(a), StrictMath.exp(a), StrictMath.pow(a, 3), StrictMath.atan2(a, 2)}));
        }
        System.out.println(Integer.toHexString(Float.floatToRawIntBits(Float.intBitsToFloat(0x7fc12345))));
        System.out.println(Long.toHexString(Double.doubleToRawLongBits(Double.longBitsToDouble(0xfff8000012345678L))));
    }
}
