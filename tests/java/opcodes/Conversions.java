// Conversions saturate, truncate and round as JVMS 2.11.4 says, and small types keep their range in fields.
public class Conversions {
    static byte staticByte;
    static char staticChar;
    static short staticShort;
    boolean z;
    byte b;
    char c;
    short s;
    int i;
    long j;
    float f;
    double d;

    void store(long value) {
        d = value;
        f = value;
        j = value;
        i = (int) value;
        s = staticShort = (short) value;
        c = staticChar = (char) value;
        b = staticByte = (byte) value;
        z = value < 0;
    }

    public static void main(String[] args) {
        for (double d : new double[] {0.9, -0.9, -0d, 200.5, 2147483647.5, 2147483648d, -2147483648.5, -2147483649d, 0x1p63, -0x1p63, 1e300, 1e-46, 1 / 0d, -1 / 0d, Double.NaN}) {
            float f = (float) d;
            System.out.println(d + ": " + (int) d + " " + (long) d + " " + (byte) d + " " + (int) (char) d + " " + f + " " + (int) f + " " + (long) f + " " + (double) f);
        }
        Conversions o = new Conversions();
        for (long v : new long[] {-1, 127, 128, 255, 32768, 65535, 65536, 16777217, 1L << 31, (1L << 53) + 1, (1L << 60) + (1L << 36) + 1, Long.MAX_VALUE, Long.MIN_VALUE}) {
            o.store(v);
            System.out.println(o.z + " " + o.b + " " + (int) o.c + " " + o.s + " " + o.i + " " + o.j + " " + o.f + " " + o.d);
            System.out.println(staticByte + " " + (int) staticChar + " " + staticShort + " " + (long) o.i + " " + (float) o.i + " " + (double) o.i + " " + (long) (int) v);
            o.b >>>= 1;
            o.c -= 2;
            o.s *= 1.5;
            System.out.println(o.b + " " + (int) o.c + " " + o.s);
        }
    }
}
