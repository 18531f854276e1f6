import java.lang.reflect.Array;
import java.util.*;

/** The arguments of each call. They are tame at first, so that the compilers make bets, and then turn wild. */
class Inputs {
    record Pair(int first, long second) {}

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
    /** How many rounds of this program have had wild inputs. */
    static int wildRounds;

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

    /** A distance between indices, up to more than a vector. */
    static int distance() { return oneIn(2) ? below(10) : below(36); }

    /** Leaves the tame range by one step at a time. */
    private static int creep() { return wild && oneIn(2) ? below(2 + wildRounds / 40) : 0; }

    static int creepingCount() { return length - 3 + creep() + creep() + creep(); }

    static int creepingOffset() { return below(3) + creep() - creep(); }

    static int mostly(int usual) { return wild && oneIn(24) ? (oneIn(2) ? below(5) - 2 : any_int()) : usual; }

    /** Small, or at an edge or beside one, even while other inputs are tame. */
    static long sharp() {
        if (oneIn(2)) return below(21) - 10;
        return oneIn(4) ? state * state >> below(64) : EDGES[below(EDGES.length)] + (oneIn(2) ? 0 : below(3) - 1);
    }

    static double sharpReal() { return oneIn(2) ? REAL_EDGES[below(REAL_EDGES.length)] : sharp() / (oneIn(2) ? 1.0 : 3.0); }

    /** Never null or short. */
    static <T> T sameLength(Class<T> type) {
        T alias = alias(type);
        return alias != null ? alias : filled(type, length);
    }

    /** An instance of one of these classes. A wild one may be null. */
    static Object oneOf(Class<?>... types) {
        if (wild && oneIn(40)) return null;
        Object object = instance(types[below(types.length)], length);
        given.add(object);
        return object;
    }

    /** Its elements are of all these classes. */
    static Object[] mixture(Class<?>... types) {
        Object[] array = new Object[length];
        for (int i = 0; i < length; i++) array[i] = i < 3 ? instance(types[below(types.length)], length) : array[below(3)];
        return array;
    }

    private static Object instance(Class<?> type, int size) {
        if (type.isArray()) {
            Object array = Array.newInstance(type.getComponentType(), wild && oneIn(40) ? 0 : size);
            if (array instanceof Object[] row) {
                for (int i = 0; i < row.length; i++) row[i] = i < 2 ? instance(type.getComponentType(), size) : row[i & 1];
                if (wild && oneIn(20) && row.length > 0) row[below(2)] = null;
            } else {
                System.arraycopy(STOCKS.get(type.getComponentType()), below(STOCK), array, 0, Array.getLength(array));
            }
            return array;
        }
        if (type == Object.class) return instance(oneIn(2) ? Comparable.class : Box.class, size);
        if (type == Comparable.class) return instance(oneIn(2) ? String.class : Number.class, size);
        if (type == Number.class) return instance(oneIn(2) ? Integer.class : Long.class, size);
        if (type == Cloneable.class) return instance(oneIn(2) ? int[].class : long[].class, size);
        if (type == Integer.class) return (int) sharp();
        if (type == Long.class) return sharp();
        if (type == Pair.class) return new Pair((int) sharp(), sharp());
        if (type == Box.class && !oneIn(4)) return new Box((int) sharp());
        if (Box.class.isAssignableFrom(type)) return new Box.Wide((int) sharp());
        return oneIn(2) ? "text" : "\u4e00\u4e8c";
    }

    /** Often one that this call has already. */
    static <T> T array(Class<T> type) {
        if (wild && oneIn(40)) return null;
        T alias = alias(type);
        if (alias != null) return alias;
        return filled(type, wild && oneIn(10) ? below(length + 4) : length);
    }

    private static <T> T filled(Class<T> type, int size) {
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
