import java.lang.invoke.*;
import java.lang.reflect.Method;
import java.nio.ByteOrder;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/**
 * The superclass of each generated program. It folds all that a kernel returns, throws and changes into a hash
 * for that kernel, and prints the hashes every 100 rounds. With any argument, a program prints them at every call.
 */
class Harness extends Inputs {
    static class Failure extends RuntimeException {
        final int code;

        Failure(int code, boolean hasTrace) {
            super(null, null, false, hasTrace);
            this.code = code;
        }
    }

    /** Unlike a {@link Box}, it does not refer to itself, which would keep it from being removed. */
    static class Cell {
        boolean f_boolean;
        byte f_byte;
        short f_short;
        char f_char;
        int f_int;
        long f_long;
        float f_float;
        double f_double;
        Cell next;
    }

    enum Colour { RED, GREEN, BLUE, GREY }

    static final Colour[] COLOURS = Colour.values();
    static final String[] WORDS = {"", "Aa", "BB", "one", "caf\u00e9", "\u4e00\u4e8c", "abcabcabd", "a-text-that-is-longer-than-one-vector-register"};
    static final VarHandle FIELD_boolean = field(Box.class, "f_boolean"), FIELD_byte = field(Box.class, "f_byte");
    static final VarHandle FIELD_short = field(Box.class, "f_short"), FIELD_char = field(Box.class, "f_char");
    static final VarHandle FIELD_int = field(Box.class, "f_int"), FIELD_long = field(Box.class, "f_long");
    static final VarHandle FIELD_float = field(Box.class, "f_float"), FIELD_double = field(Box.class, "f_double");
    static final VarHandle STATIC_boolean = field(Harness.class, "s_boolean"), STATIC_byte = field(Harness.class, "s_byte");
    static final VarHandle STATIC_short = field(Harness.class, "s_short"), STATIC_char = field(Harness.class, "s_char");
    static final VarHandle STATIC_int = field(Harness.class, "s_int"), STATIC_long = field(Harness.class, "s_long");
    static final VarHandle STATIC_float = field(Harness.class, "s_float"), STATIC_double = field(Harness.class, "s_double");
    static final VarHandle ELEMENT_boolean = element(boolean[].class), ELEMENT_byte = element(byte[].class);
    static final VarHandle ELEMENT_short = element(short[].class), ELEMENT_char = element(char[].class);
    static final VarHandle ELEMENT_int = element(int[].class), ELEMENT_long = element(long[].class);
    static final VarHandle ELEMENT_float = element(float[].class), ELEMENT_double = element(double[].class);
    static final VarHandle NEXT = field(Box.class, "next");
    static final VarHandle VIEW_short = MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle VIEW_char = MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.LITTLE_ENDIAN);
    static final VarHandle VIEW_int = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle VIEW_long = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    static final MethodHandle IS_ODD = handle(MethodHandles.lookup(), "isOdd", MethodType.methodType(boolean.class, int.class));
    static final MethodHandle CALL_HIDDEN = foreign.Base.hiddenHandle();
    static MethodHandle callHidden = CALL_HIDDEN;
    /** True of a constant only where the optimiser has compiled the call, so a kernel can tell which tier it ends in. */
    static final MethodHandle IS_CONSTANT = isConstant();
    /** Not final, so that the collection comes from a real call in whatever code uses this. */
    static MethodHandle COLLECT = handle(MethodHandles.lookup(), "collect", MethodType.methodType(void.class));
    static final int[] INTS = {1, 2, 3, 4, 5, 6, 7, 8};

    /** Whether the kernel has reached its end in optimised code. No output depends on this. */
    static boolean isOptimised;
    /** The calls of kernels so far in this VM, and those of them that ended in optimised code. */
    static long calls, optimisedCalls;

    static int round;
    static boolean s_boolean;
    static byte s_byte;
    static short s_short;
    static char s_char;
    static int s_int;
    static long s_long;
    static float s_float;
    static double s_double;
    static volatile int sv_int;
    static volatile long sv_long;
    /** Where an object goes to escape. */
    static Object escaped;

    private static final boolean PAUSES = Boolean.getBoolean("pause");
    private static final Map<String, long[]> hashes = new LinkedHashMap<>();
    private static boolean printsAll, hasCollected;
    private static long seed, seen;
    private static int exceptions;

    /** Its profile is of all callers, so no guess about the array's class lasts. */
    static void put(Object[] array, int index, Object value) { array[index] = value; }

    private static VarHandle field(Class<?> holder, String name) {
        try {
            return MethodHandles.lookup().unreflectVarHandle(holder.getDeclaredField(name));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static VarHandle element(Class<?> array) { return MethodHandles.arrayElementVarHandle(array); }

    /** Always false unless {@code java.lang.invoke} has been opened. */
    private static MethodHandle isConstant() {
        try {
            Method method = Class.forName("java.lang.invoke.MethodHandleImpl").getDeclaredMethod("isCompileConstant", Object.class);
            if (method.trySetAccessible()) return MethodHandles.lookup().unreflect(method);
            return MethodHandles.empty(MethodType.methodType(boolean.class, Object.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** A generated method that makes an object of the kind with this number. */
    static MethodHandle maker(MethodHandles.Lookup lookup, String name) {
        return handle(lookup, name, MethodType.methodType(Object.class, int.class));
    }

    /** A generated method that returns {@code type}. */
    static MethodHandle helper(MethodHandles.Lookup lookup, String name, Class<?> type) {
        return handle(lookup, name, MethodType.methodType(type, int.class, type, Box.class));
    }

    private static MethodHandle handle(MethodHandles.Lookup lookup, String name, MethodType type) {
        try {
            return lookup.findStatic(lookup.lookupClass(), name, type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static boolean isOdd(int value) { return (value & 1) != 0; }

    /** With the property {@code pause}, this gives an optimiser in the background time to keep up. */
    static void beginRound(boolean isWild) {
        wild = isWild;
        if (wild) wildRounds++;
        if (PAUSES && round % 10 == 0 && round < 600) LockSupport.parkNanos(3_000_000);
    }

    /** Moves the objects under its caller, in a few late rounds and once in a kernel. */
    static void collect() {
        if (round != 290 && round != 555 || hasCollected) return;
        hasCollected = true;
        System.gc();
    }

    static void start(Class<?> program, String[] args) {
        state = seed = program.getName().hashCode();
        printsAll = args.length > 0;
        hashes.clear();
        exceptions = wildRounds = 0;
        for (int i = 0; i < INTS.length; i++) INTS[i] = i;
    }

    /**
     * Comes before each call. Most arrays are short, whatever {@code maxLength} is. The inputs do not depend on the
     * calls before, so a kernel fails as before when the others are taken out.
     */
    static void begin(int maxLength) {
        state = mix(mix(seed, round) * 0x9e3779b97f4a7c15L, maxLength) * 0xbf58476d1ce4e5b9L;
        given.clear();
        length = 8 + below(oneIn(4) ? maxLength - 7 : Math.min(maxLength - 7, 12));
        s_boolean = wild;
        s_long = s_int = s_short = s_byte = any_byte();
        s_double = s_float = s_char = any_char();
        seen = sv_long = sv_int = 0;
        escaped = null;
        hasCollected = false;
    }

    /** In place of {@link #begin}, for longer arrays. */
    static void beginLong(int minLength, int spread) {
        begin(minLength);
        length = minLength + below(spread);
    }

    static void returned(String kernel, long result) {
        calls++;
        if (isOptimised) optimisedCalls++;
        isOptimised = false;
        see(result);
        see(bits(s_boolean) + s_byte + 3 * s_short + 5 * s_char + 7L * s_int + 9 * s_long + 11L * sv_int + 13 * sv_long);
        see(bits(s_float) + bits(s_double) + digest(escaped, 2));
        for (int i = 0; i < given.size(); i++) see(digest(given.get(i), 2));
        long[] hash = hashes.get(kernel);
        if (hash == null) hashes.put(kernel, hash = new long[1]);
        hash[0] = mix(hash[0], seen);
        if (printsAll || round % 100 == 99) print(kernel, "returns " + result + ", hash " + hash[0]);
    }

    static void threw(String kernel, Throwable thrown) {
        if (printsAll) print(kernel, "throws " + describe(thrown));
        returned(kernel, caught(thrown));
    }

    static void finish() {
        hashes.forEach((kernel, hash) -> print(kernel, "ends with hash " + hash[0]));
        // The next program's static initialiser reads this.
        round = 0;
    }

    /** Stack traces are slow, so only a sample is printed: every one at first, then fewer and fewer. */
    static int caught(Throwable thrown) {
        exceptions++;
        if (exceptions % Math.max(1, Integer.highestOneBit(exceptions) / 2) == 0) print("a handler", "catches " + describe(thrown));
        return thrown.getClass().getName().hashCode() + (thrown instanceof Failure failure ? failure.code : 0);
    }

    private static String describe(Throwable thrown) {
        StringBuilder text = new StringBuilder(thrown.toString());
        // What follows the names of the classes differs between HotSpot's own tiers.
        if (thrown instanceof ClassCastException && text.indexOf(" (") >= 0) text.setLength(text.indexOf(" ("));
        for (StackTraceElement frame : thrown.getStackTrace()) {
            text.append(' ').append(frame.getMethodName()).append(':').append(frame.getLineNumber());
            if (frame.getMethodName().equals("main")) break;
        }
        return text.toString();
    }

    private static void print(String who, String what) { System.out.println("round " + round + ": " + who + " " + what); }

    /** The shift keeps a difference in the high bits from being multiplied away. */
    static long mix(long hash, long value) { return (hash ^ hash >>> 29) * 31 + value; }

    static void see(long value) { seen = mix(seen, value); }

    static long bits(boolean value) { return value ? 1 : 0; }

    static long bits(long value) { return value; }

    static long bits(float value) { return Float.floatToIntBits(value); }

    static long bits(double value) { return Double.doubleToLongBits(value); }

    static long digest(Object object, int depth) {
        if (object == null || depth < 0) return 0;
        if (object instanceof Box box) {
            long hash = bits(box.f_boolean) + box.f_byte + 3 * box.f_short + 5 * box.f_char + 7L * box.f_int + 9 * box.f_long;
            hash = mix(hash, bits(box.f_float) + bits(box.f_double) + 11L * box.v_int + 13 * box.v_long + box.id);
            hash = mix(hash, bits(Thread.holdsLock(box)) + digest(box.ref, depth - 1));
            return box.next == box ? hash : mix(hash, digest(box.next, depth - 1));
        }
        if (object instanceof Cell cell) {
            long hash = bits(cell.f_boolean) + cell.f_byte + 3 * cell.f_short + 5 * cell.f_char + 7L * cell.f_int + 9 * cell.f_long;
            return mix(hash, bits(cell.f_float) + bits(cell.f_double) + bits(Thread.holdsLock(cell)) + digest(cell.next, depth - 1));
        }
        if (object instanceof Object[] array) {
            long hash = array.length;
            for (Object element : array) hash = hash * 31 + (element == null ? 0 : digest(element, depth - 1));
            return hash;
        }
        if (object.getClass().isArray()) return Arrays.deepHashCode(new Object[] {object});
        return object instanceof Number || object instanceof String || object instanceof Pair ? object.hashCode() : 1;
    }
}
