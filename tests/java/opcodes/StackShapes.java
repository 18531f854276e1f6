// The dup and pop forms that javac emits, and values on the stack whose source changes before they are used.
public class StackShapes {
    static long total;
    int i;
    long j;
    double d;
    Object o;

    static long effect() { return total += 10; }

    static String many(int a, long b, float c, double d, Object e, byte f, char g, short h, boolean i, long j, double k, int l, float m, Object n) {
        return a + " " + b + " " + c + " " + d + " " + e + " " + f + " " + g + " " + h + " " + i + " " + j + " " + k + " " + l + " " + m + " " + n;
    }

    static void aliasing(int x, long y, Object p) {
        System.out.println(x + (x = 5) * x + x++ + ++x - (x += 3) + x);
        x = x++;
        System.out.println(x + " " + (y + (y = 7) + y-- + y));
        System.out.println(x + (y > 0 ? x = 100 : x--) + x);
        int z = 3;
        x = z + 0 * (z = x);
        System.out.println(x + " " + z + " " + (p == (p = "other")) + " " + p);
        int[] a = {0, 0, 0}, first = a, b = {7, 8, 9};
        int at = 0;
        a[at++] = (a = b)[at++] + at;
        a[at] = at = 1;
        System.out.println(first[0] + " " + b[2] + " " + at);
    }

    public static void main(String[] args) {
        StackShapes s = new StackShapes();
        int[] ints = {1, 2};
        long[] longs = {1L << 40, 2};
        double[] doubles = {0.5};
        Object[] objects = new Object[1];
        System.out.println((s.i = 3) + s.i++ + ints[1]++ + (ints[0] += 4) + ints[0]);
        System.out.println((s.j = 1L << 35) + s.j++ + longs[0]-- + (longs[1] <<= 33) + longs[0]);
        System.out.println((s.d += 1.5) * doubles[0]++ * (doubles[0] = s.d = 4));
        System.out.println(s.o = objects[0] = "chained");
        effect();
        System.out.println(total + effect() + total++ + total);
        aliasing(1, 2, "one");
        System.out.println(many(1, 2L << 40, 3f, 4d, "e", (byte) -6, 'g', (short) -8, true, effect(), 11d, ints[0], 13f, many(0, 0, 0, 0, null, (byte) 0, '0', (short) 0, false, 1, 1, -1, 2, s.o)));
    }
}
