// Copying, filling, comparing and hashing, at every length around a vector's and with every wrong argument.

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.Callable;

public class ArrayLoops {
    static final Random random = new Random(1);
    static final int[] LONG = {127, 128, 129, 255, 256, 257, 300, 1023, 2047, 2048, 2051};
    static final Class<?>[] TYPES = {
        boolean.class, byte.class, char.class, short.class, int.class, float.class, long.class, double.class, Object.class
    };
    static long sum;

    public static void main(String[] args) throws Exception {
        for (Class<?> type : TYPES) {
            for (int length = 0; length < 70; length++) check(type, length);
            for (int length : LONG) check(type, length);
            System.out.println(type + " " + sum);
        }
        buffers();
        faults();
    }

    static void note(Object value) {
        sum = sum * 1_000_003 + Objects.hashCode(value);
    }

    static void noteElements(Object array) {
        note(array.getClass().getName());
        for (int i = 0; i < Array.getLength(array); i++) note(Array.get(array, i));
    }

    static Object value(Class<?> type) {
        long bits = random.nextInt(4) == 0 ? -random.nextInt(2) : random.nextLong();
        if (type == boolean.class) return bits < 0;
        if (type == byte.class) return (byte) bits;
        if (type == char.class) return (char) bits;
        if (type == short.class) return (short) bits;
        if (type == int.class) return (int) bits;
        if (type == float.class) return Float.intBitsToFloat((int) bits);
        if (type == double.class) return Double.longBitsToDouble(bits);
        return bits == 0 && type == Object.class ? null : bits;
    }

    static Object call(String name, List<Class<?>> types, Object... arguments) throws Exception {
        return Arrays.class.getMethod(name, types.toArray(Class[]::new)).invoke(null, arguments);
    }

    static void check(Class<?> type, int length) throws Exception {
        Object a = Array.newInstance(type, length);
        Class<?> array = a.getClass(), index = int.class;
        for (int i = 0; i < length; i++) Array.set(a, i, value(type));
        note(call("hashCode", List.of(array), a));
        int from = random.nextInt(length + 1), to = from + random.nextInt(length - from + 1);
        noteElements(call("copyOfRange", List.of(array, index, index), a, from, to + random.nextInt(9)));
        Object b = call("copyOf", List.of(array, index), a, length);
        for (int at : new int[] {-1, length - 1, from - 1, length / 3 - 1, Math.min(0, length - 1)}) {
            if (at >= 0) Array.set(b, at, value(type));
            note(call("equals", List.of(array, array), a, b));
            note(call("mismatch", List.of(array, array), a, b));
            note(call("mismatch", List.of(array, index, index, array, index, index), a, from, to, b, from, length));
        }
        System.arraycopy(a, from, a, random.nextInt(length - (to - from) + 1), to - from);
        call("fill", List.of(array, type), b, value(type));
        noteElements(b);
        call("fill", List.of(array, index, index, type), a, from / 4, to, value(type));
        noteElements(a);
    }

    static void buffers() {
        for (int length = 1; length < 200; length++) {
            byte[] bytes = new byte[length];
            random.nextBytes(bytes);
            ByteBuffer direct = ByteBuffer.allocateDirect(length).put(bytes).flip();
            note(direct.mismatch(ByteBuffer.wrap(bytes)));
            bytes[random.nextInt(length)]++;
            note(direct.mismatch(ByteBuffer.wrap(bytes)));
            direct.get(bytes);
            note(Arrays.hashCode(bytes));
        }
        System.out.println("buffers " + sum);
    }

    static void show(Callable<Object> action) {
        try {
            System.out.println(Arrays.deepToString(new Object[] {action.call()}));
        } catch (Exception e) {
            System.out.println(e instanceof NullPointerException ? "null pointer" : e);
        }
    }

    static void faults() {
        int[] ints = {1, 2, 3};
        Object[] mixed = {"a", null, 3, "d"};
        int[] edges = {Integer.MIN_VALUE, -1, 0, 2, 3, 4};
        for (int from : edges) {
            show(() -> Arrays.copyOf(ints, from));
            show(() -> Arrays.copyOf(mixed, from, String[].class));
            show(() -> Array.newInstance(String.class, from));
            for (int to : edges) {
                if (from >= -1 && to >= -1) show(() -> Arrays.copyOfRange(ints, from, to));
                if (from >= -1 && to >= -1) show(() -> Arrays.copyOfRange(mixed, from, to, Comparable[].class));
                show(() -> { Arrays.fill(ints, from, to, from + to); return ints; });
                show(() -> { System.arraycopy(ints, from, ints, 1, to); return ints; });
            }
        }
        String[] strings = new String[4];
        show(() -> { System.arraycopy(mixed, 0, strings, 0, 4); return null; });
        show(() -> { Arrays.fill(strings, 1); return null; });
        show(() -> strings);
        show(() -> Arrays.copyOf((int[]) null, 1));
        show(() -> Arrays.equals((byte[]) null, null) + " " + Arrays.equals(ints, null) + Arrays.hashCode((int[]) null));
        show(() -> Array.newInstance(void.class, 1));
        show(() -> Array.newInstance(void.class, -1));
        show(() -> Array.newInstance(void.class, 1, -2));
        show(() -> Array.getLength("a"));
    }
}
