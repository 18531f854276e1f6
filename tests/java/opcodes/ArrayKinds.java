// Arrays of every element type: creation, access, bounds, store checks, clone and arraycopy.
import java.lang.reflect.Array;
import java.util.Arrays;

public class ArrayKinds {
    static void attempt(Runnable action) {
        try {
            action.run();
            System.out.println("ok");
        } catch (NullPointerException e) {
            System.out.println("null");
        } catch (RuntimeException e) {
            boolean fromCopy = e.getStackTrace()[0].isNativeMethod();
            System.out.println(fromCopy ? e.getClass() : e);
        }
    }

    public static void main(String[] args) {
        boolean[] z = new boolean[3];
        byte[] b = new byte[3];
        char[] c = new char[3];
        short[] s = new short[3];
        int[] i = new int[3];
        long[] j = new long[3];
        float[] f = new float[3];
        double[] d = new double[3];
        Object[] o = new String[3];
        for (int at : new int[] {1, 3, -1, Integer.MIN_VALUE}) {
            attempt(() -> z[at] ^= true);
            attempt(() -> b[at] -= 2);
            attempt(() -> c[at] -= 2);
            attempt(() -> s[at] -= 2);
            attempt(() -> i[at] = -2);
            attempt(() -> j[at] = Long.MIN_VALUE + 1);
            attempt(() -> f[at] += 0.5f);
            attempt(() -> d[at] = -0.25);
            attempt(() -> o[at] = "x");
            attempt(() -> o[at] = 1);
            attempt(() -> System.out.println(z[at] + " " + b[at] + " " + (int) c[at] + " " + s[at] + " " + i[at] + " " + j[at] + " " + d[at] + " " + o[at]));
        }
        Object[] all = {z.clone(), b.clone(), c.clone(), s.clone(), i.clone(), j.clone(), f.clone(), d.clone(), o.clone()};
        for (Object array : all) {
            System.arraycopy(array, 0, array, 1, 2);
            System.out.println(array.getClass().getName() + " " + Array.getLength(array) + " " + Array.get(array, 2).hashCode());
        }
        System.out.println(Arrays.deepToString(new Object[] {new int[2][3][1], new long[2][0][5], new String[1][2][], new byte[0][]}));

        int[] none = null;
        attempt(() -> none[-1] = 0);
        attempt(() -> System.out.println(none.length));
        attempt(() -> System.out.println(new int[-1].length));
        attempt(() -> System.out.println(new Object[-2].length));
        attempt(() -> System.out.println(new int[0][-3].length));
        attempt(() -> ((Object[]) new Number[1][1])[0] = new Integer[0]);
        attempt(() -> ((Object[]) new int[1][1])[0] = new long[0]);

        int[] run = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
        System.arraycopy(run, 0, run, 3, 6);
        System.arraycopy(run, 4, run, 1, 5);
        System.out.println(Arrays.toString(run));
        attempt(() -> System.arraycopy(run, 10, run, 10, 0));
        attempt(() -> System.arraycopy(run, 1, run, 0, Integer.MAX_VALUE));
        attempt(() -> System.arraycopy(run, 0, run, 0, -1));
        attempt(() -> System.arraycopy(run, 0, j, 0, 0));
        attempt(() -> System.arraycopy("no array", 0, run, 0, 0));
        attempt(() -> System.arraycopy(null, 0, run, 0, 0));
        attempt(() -> System.arraycopy(new Object[] {"copied", 1, "not copied"}, 0, o, 0, 3));
        System.out.println(Arrays.toString(o));
    }
}
