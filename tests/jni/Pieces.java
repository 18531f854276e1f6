import java.lang.management.*;
import java.util.*;
import java.util.function.BooleanSupplier;

/** Passes long arrays and strings through pieces.c, under a stress that collects between any two pieces of a copy. */
public class Pieces {
    static native void throughRegions(int[] from, int[] to);
    static native void incrementElements(int[] array);
    static native Object[] filled(int length, Object value);
    static native String throughChars(String text);
    static native String throughUtf(String text);
    static native String throughRegion(String text, int start, int count, boolean asUtf);

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(bean -> bean.getCollectionCount()).sum();
    }

    static void check(String name, Runnable work, BooleanSupplier isRight) {
        long before = collections();
        work.run();
        System.out.println(name + " " + (collections() - before >= 4) + " " + isRight.getAsBoolean());
    }

    public static void main(String[] args) {
        System.load(args[0]);
        int n = 140_000;
        int[] from = new int[n], to = new int[n];
        Arrays.setAll(from, i -> i);
        check("regions", () -> throughRegions(from, to), () -> to[n - 1] == 0 && Arrays.equals(from, 1, n, to, 0, n - 1));
        check("elements", () -> incrementElements(from), () -> Arrays.equals(from, 0, n - 1, to, 0, n - 1));
        Object[] result = new Object[1];
        Object value = new Object();
        check("filled", () -> result[0] = filled(n, value), () -> Arrays.stream((Object[]) result[0]).allMatch(it -> it == value));
        for (String text : List.of("abcdefg".repeat(80_000), "ab\u4e2d\0\u00e9fg".repeat(40_000))) {
            String part = text.substring(3);
            check("chars", () -> result[0] = throughChars(text), () -> text.equals(result[0]));
            check("utf", () -> result[0] = throughUtf(text), () -> text.equals(result[0]));
            check("region", () -> result[0] = throughRegion(text, 3, part.length(), false), () -> part.equals(result[0]));
            check("utf region", () -> result[0] = throughRegion(text, 3, part.length(), true), () -> part.equals(result[0]));
        }
    }
}
