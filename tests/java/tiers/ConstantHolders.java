// An array stays mutable when a constant list, map or method handle holds it, though their fields are stable.
import java.lang.invoke.*;
import java.util.*;

public class ConstantHolders {
    static final int[] A = {1}, B = {1}, C = {1};
    static final String[][] D = {{"a"}};
    static final List<int[]> SHORT = List.of(A), LONG = List.of(B, B, B);
    static final Map<String, String[][]> MAP = Map.of("key", D);
    static final MethodHandle BOUND = MethodHandles.arrayElementGetter(int[].class).bindTo(C);

    static int inShort() { return SHORT.get(0)[0]; }
    static int inLong() { return LONG.get(2)[0]; }
    static int inMap() { return MAP.get("key")[0][0].length(); }
    static int bound() throws Throwable { return (int) BOUND.invokeExact(0); }

    public static void main(String[] args) throws Throwable {
        long[] sums = new long[4];
        for (int i = 1; i < 20_000; i++) {
            A[0] = B[0] = C[0] = i;
            D[0][0] = i % 7 == 0 ? "seven" : "x";
            sums[0] += inShort();
            sums[1] += inLong();
            sums[2] += inMap();
            sums[3] += bound();
        }
        System.out.println(Arrays.toString(sums));
    }
}
