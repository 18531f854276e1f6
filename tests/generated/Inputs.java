import java.lang.reflect.Array;
import java.util.*;

/** The arguments of each call. They are tame at first, so that the compilers make bets, and then turn wild. */
class Inputs {
    private static final long[] EDGES = {
        0, 1, -1, 2, -2, 31, 32, 33, 63, 64, 127, 128, -128, -129, 255, 256, 32767, 32768, -32768, 65535, 65536,
        Integer.MAX_VALUE, Integer.MAX_VALUE - 1, Integer.MIN_VALUE, Integer.MIN_VALUE + 1, 1L << 31, 1L << 32,
        0xffffffffL, (1L << 53) + 1, (1 << 24) + 1, Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1,
    };
    private static final double[] REAL_EDGES = {
        0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -1, 0.49999999999999994, Double.NaN, Double.NaN, Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Double.MAX_VALUE, Float.MIN_VALUE, -Float.MAX_VALUE, 0x1p31, -0x1p31,
        0x1p31 - 0.5, 0x1p63, -0x1p63, 0x1p52 + 1, 1e10,
    };
    private static final int STOCK = 1024;
    /** Elements to copy from, by type: the tame ones and then the wild. */
    private static final Map<Class<?>, Object> STOCKS = new HashMap<>();

    /** The arrays and boxes that this call was given. */
    static final List<Object> given = new ArrayList<>();
    static boolean wild;
    /** The length of a tame array in this call: at least 8. */
    static int length;
    static long state;

    static {
        for (Class<?> type : List.of(boolean.class, byte.class, short.class, char.class, int.class, long.class, float.class, double.class)) {
            Object stock = Array.newInstance(type, 2 * STOCK);
            for (int i = 0; i < 2 * STOCK; i++) {
                wild = i >= STOCK;
                if (type == boolean.class) Array.set(stock, i, oneIn(2));
                else if (type == char.class) Array.set(stock, i, any_char());
                else if (type == byte.class) Array.set(stock, i, any_byte());
                else if (type == short.class) Array.set(stock, i, any_short());
                else if (type == int.class) Array.set(stock, i, any_int());
                else if (type == long.class) Array.set(stock, i, any_long());
                else if (type == float.class) Array.set(stock, i, any_float());
                else Array.set(stock, i, any_double());
            }
            STOCKS.put(type, stock);
        }
    }

    static int below(int limit) {
        state = state * 6364136223846793005L + 1442695040888963407L;
        return (int) (state >>> 33) % limit;
    }

    static boolean oneIn(int count) { return below(count) == 0; }

    static long any_long() {
        if (!wild) return 1 + below(100);
        return oneIn(2) ? EDGES[below(EDGES.length)] : state * state >> below(64);
    }

    static double any_double() {
        if (!wild) return (1 + below(1000)) / 7.0;
        return oneIn(3) ? REAL_EDGES[below(REAL_EDGES.length)] : any_long() / 3.0;
    }

    static boolean any_boolean() { return !wild || oneIn(2); }

    static byte any_byte() { return (byte) any_long(); }

    static short any_short() { return (short) any_long(); }

    static char any_char() { return (char) any_long(); }

    static int any_int() { return (int) any_long(); }

    static float any_float() { return (float) any_double(); }

    /** A bound for loops. A tame one leaves two elements to spare. */
    static int count() { return wild && oneIn(3) ? below(length + 6) - 3 : length - 2 - below(3); }

    /** A distance between indices. A tame one is 0, 1 or 2. */
    static int offset() { return wild && oneIn(4) ? (oneIn(4) ? any_int() : below(20) - 10) : below(3); }

    /** Often one that this call has already. */
    static <T> T array(Class<T> type) {
        if (wild && oneIn(40)) return null;
        T alias = alias(type);
        if (alias != null) return alias;
        int size = wild && oneIn(10) ? below(length + 4) : length;
        Object array = Array.newInstance(type.getComponentType(), size);
        System.arraycopy(STOCKS.get(type.getComponentType()), below(STOCK - size) + (wild ? STOCK : 0), array, 0, size);
        given.add(array);
        return type.cast(array);
    }

    static Box box() {
        if (wild && oneIn(30)) return null;
        Box box = alias(Box.class);
        if (box != null) return box;
        box = wild && oneIn(4) ? new Box.Wide(any_int()) : new Box(any_int());
        if (wild && oneIn(10)) box.next = alias(Box.class);
        given.add(box);
        return box;
    }

    /** A tame one takes any element. */
    static Object[] objects() {
        Object[] array = switch (wild ? below(8) : 0) {
            case 1 -> new Box[length];
            case 2 -> new Number[length];
            case 3 -> new Comparable<?>[length];
            case 4 -> new Object[length][];
            default -> new Object[length];
        };
        given.add(array);
        return array;
    }

    /** A tame one is an Integer. */
    static Object object() {
        return switch (wild ? below(12) : 0) {
            case 1 -> null;
            case 2 -> "text";
            case 3 -> any_long();
            case 4 -> box();
            case 5 -> new int[2];
            case 6 -> new String[1];
            default -> any_int();
        };
    }

    private static <T> T alias(Class<T> type) {
        if (!oneIn(wild ? 2 : 4)) return null;
        for (int i = given.size() - 1; i >= 0; i--) {
            if (type.isInstance(given.get(i))) return type.cast(given.get(i));
        }
        return null;
    }
}
