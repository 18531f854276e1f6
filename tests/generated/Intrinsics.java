import static java.nio.charset.StandardCharsets.*;

import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.*;
import java.nio.charset.Charset;
import java.security.MessageDigest;
import java.util.*;
import java.util.function.DoubleBinaryOperator;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/**
 * Drives the library intrinsics through the public API with random arguments, wrong ones among them, and prints a hash for each
 * family. The first argument is the seed. A second one prints every value too.
 */
public class Intrinsics {
    interface Case {
        void run() throws Throwable;
    }

    interface Call {
        Object result() throws Throwable;
    }

    static Random random;
    static boolean verbose;
    static long hash;
    static int calls, thrown;

    public static void main(String[] args) throws Throwable {
        long seed = args.length > 0 ? Long.parseLong(args[0]) : 1;
        verbose = args.length > 1;
        family(seed, "arrays", 1200, Intrinsics::arrays);
        family(seed, "references", 600, Intrinsics::references);
        family(seed, "buffers", 500, Intrinsics::buffers);
        family(seed, "strings", 500, Intrinsics::strings);
        family(seed, "charsets", 500, Intrinsics::charsets);
        family(seed, "numbers", 300, Intrinsics::numbers);
        family(seed, "checksums", 300, Intrinsics::checksums);
        family(seed, "base64", 400, Intrinsics::base64);
        family(seed, "digests", 150, Intrinsics::digests);
        family(seed, "ciphers", 150, Intrinsics::ciphers);
        family(seed, "math", 600, Intrinsics::math);
        family(seed, "classes", 400, Intrinsics::classes);
    }

    static void family(long seed, String name, int rounds, Case work) throws Throwable {
        random = new Random(new SplittableRandom(seed).nextLong() + name.hashCode());
        hash = calls = thrown = 0;
        for (int round = 0; round < rounds; round++) work.run();
        if (calls - thrown < rounds) throw new AssertionError(name + ": too few calls have returned");
        System.out.println(name + " " + calls + " calls, " + thrown + " thrown: " + Long.toHexString(hash));
    }

    // Results are hashed by plain loops, so that no intrinsic checks itself.

    static void mix(long value) {
        hash = (hash ^ hash >>> 29 ^ value) * 0x9e3779b97f4a7c15L + 1;
    }

    static void note(Object value) {
        if (value == null) mix(-1);
        else if (value instanceof byte[] a) for (byte e : a) mix(e);
        else if (value instanceof boolean[] a) for (boolean e : a) mix(e ? 1 : 0);
        else if (value instanceof char[] a) for (char e : a) mix(e);
        else if (value instanceof short[] a) for (short e : a) mix(e);
        else if (value instanceof int[] a) for (int e : a) mix(e);
        else if (value instanceof long[] a) for (long e : a) mix(e);
        else if (value instanceof float[] a) for (float e : a) mix(Float.floatToIntBits(e));
        else if (value instanceof double[] a) for (double e : a) mix(Double.doubleToLongBits(e));
        else if (value instanceof String s) for (int i = 0; i < s.length(); i++) mix(s.charAt(i));
        else if (value instanceof BigInteger number) note(number.toByteArray());
        else if (value instanceof Class<?> type) note(type.getName());
        else if (value instanceof Object[] a) {
            note(a.getClass());
            for (Object e : a) note(e);
        } else mix(value.hashCode());
    }

    /** Only an exception's class counts, since `java` drops the message of one that is thrown often. */
    static void call(Call call) {
        Object result;
        try {
            result = call.result();
        } catch (Error e) {
            throw e;
        } catch (Throwable e) {
            result = e.getClass();
            thrown++;
        }
        note(result);
        mix(++calls);
        if (verbose) System.out.println(calls + " " + Arrays.deepToString(new Object[] {result}));
    }

    /** `target` counts also after an exception. */
    static void change(Object target, Case change) {
        call(() -> {
            change.run();
            return null;
        });
        call(() -> target);
    }

    static boolean oneIn(int count) {
        return random.nextInt(count) == 0;
    }

    @SafeVarargs
    static <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** Mostly short, or near a size at which an intrinsic changes its method. */
    static int length() {
        if (oneIn(100)) return random.nextInt(40_000);
        if (oneIn(4)) return (4 << random.nextInt(9)) + random.nextInt(7) - 3;
        return random.nextInt(oneIn(4) ? 600 : 70);
    }

    static int within(int from, int to) {
        return oneIn(4) ? pick(from, to) : from + random.nextInt(to - from + 1);
    }

    /** Sometimes outside the range. */
    static int index(int from, int to) {
        if (oneIn(12)) return pick(-1, from - 1, to + 1, Integer.MIN_VALUE, Integer.MAX_VALUE);
        return from < 0 || to < from || to == Integer.MAX_VALUE ? 0 : within(from, to);
    }

    static long bits() {
        return oneIn(3) ? pick(0L, -1L, 1L, Long.MIN_VALUE, 0x80808080_80808080L, 0x7ff80000_7fc00001L) : random.nextLong();
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        if (oneIn(8)) Arrays.fill(bytes, (byte) -1);
        else random.nextBytes(bytes);
        return bytes;
    }

    static Object value(Class<?> type) {
        long bits = bits();
        if (type == boolean.class) return bits < 0;
        if (type == byte.class) return (byte) bits;
        if (type == char.class) return (char) bits;
        if (type == short.class) return (short) bits;
        if (type == int.class) return (int) bits;
        if (type == float.class) return Float.intBitsToFloat((int) bits);
        if (type == double.class) return Double.longBitsToDouble(bits);
        return bits;
    }

    static final Class<?>[] PRIMITIVES = {
        boolean.class, byte.class, char.class, short.class, int.class, float.class, long.class, double.class
    };

    static Object array(Class<?> type, int length) {
        Object array = Array.newInstance(type, length);
        for (int i = 0; i < length; i++) Array.set(array, i, value(type));
        return array;
    }

    /** The overload of a method of `Arrays`. In `shape`, `a` is an array, `e` an element and `i` an index. */
    static Object overload(String name, Class<?> type, String shape, Object... arguments) throws Throwable {
        Class<?>[] types = new Class<?>[shape.length()];
        for (int i = 0; i < types.length; i++) {
            types[i] = shape.charAt(i) == 'a' ? type.arrayType() : shape.charAt(i) == 'e' ? type : int.class;
        }
        try {
            return Arrays.class.getMethod(name, types).invoke(null, arguments);
        } catch (java.lang.reflect.InvocationTargetException e) {
            throw e.getCause();
        }
    }

    static void arrays() throws Throwable {
        Class<?> type = pick(PRIMITIVES);
        int length = length(), from = index(0, length), to = index(from, length);
        Object a = oneIn(50) ? null : array(type, length);
        Object b = a == null ? array(type, length) : overload("copyOf", type, "ai", a, length);
        if (length > 0 && !oneIn(4)) Array.set(b, within(0, length - 1), value(type));
        call(() -> overload("hashCode", type, "a", a));
        call(() -> overload("equals", type, "aa", a, b));
        call(() -> overload("compare", type, "aa", a, b));
        call(() -> overload("mismatch", type, "aiiaii", a, from, to, b, from, index(from, length)));
        call(() -> overload("copyOf", type, "ai", a, random.nextInt(length + 20) - 1));
        call(() -> overload("copyOfRange", type, "aii", a, Math.max(from, -1), random.nextInt(length + 20)));
        Object target = oneIn(2) ? a : oneIn(20) ? array(pick(PRIMITIVES), length) : b;
        change(target, () -> System.arraycopy(a, from, target, oneIn(2) ? from + pick(-1, 1) : index(0, length - (to - from)), to - from));
        change(b, () -> overload("fill", type, "aiie", b, from, to, value(type)));
        if (oneIn(4)) change(a, () -> overload("fill", type, "ae", a, value(type)));
    }

    static final Class<?>[] COMPONENTS = {Object.class, String.class, Comparable.class, Number.class, Integer.class, int[].class};

    static Object element() {
        return pick(null, "text" + random.nextInt(9), random.nextInt(), (long) random.nextInt(), new int[] {random.nextInt()});
    }

    static Object[] objects(int length) {
        Class<?> component = pick(COMPONENTS), usual = oneIn(2) ? component : pick(COMPONENTS);
        Object[] array = (Object[]) Array.newInstance(component, length);
        for (int i = 0; i < length; i++) {
            Object element = element();
            if (component.isInstance(element) && (usual.isInstance(element) || oneIn(40))) array[i] = element;
        }
        return array;
    }

    @SuppressWarnings("unchecked")
    static void references() {
        int length = length() % 700, from = index(0, length), to = index(from, length);
        Object[] a = objects(length), b = oneIn(3) ? a : objects(length);
        Class<Object[]> type = (Class<Object[]>) pick(COMPONENTS).arrayType();
        call(() -> a.clone());
        call(() -> Arrays.copyOf(a, random.nextInt(length + 9) - 1));
        call(() -> Arrays.copyOf(a, random.nextInt(length + 9), type));
        call(() -> Arrays.copyOfRange(a, Math.max(from, -1), random.nextInt(length + 9), type));
        change(b, () -> System.arraycopy(a, from, b, index(0, length - (to - from)), to - from));
        change(a, () -> Arrays.fill(a, from, to, element()));
        change(b, () -> Arrays.fill(b, element()));
    }

    /** It starts anywhere in its memory. */
    static ByteBuffer buffer(byte[] bytes) {
        int skip = random.nextInt(9), size = skip + bytes.length;
        ByteBuffer whole = oneIn(2) ? ByteBuffer.allocate(size) : ByteBuffer.allocateDirect(size);
        return whole.put(skip, bytes).position(skip).slice().order(pick(ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN));
    }

    static byte[] contents(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.capacity()];
        for (int i = 0; i < bytes.length; i++) bytes[i] = buffer.get(i);
        return bytes;
    }

    static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);
    static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);

    static void buffers() {
        int length = length(), from = within(0, length), count = within(0, length - from);
        byte[] bytes = bytes(length);
        ByteBuffer a = buffer(bytes), b = buffer(bytes);
        if (length > 0 && oneIn(2)) b.put(within(0, length - 1), (byte) bits());
        call(() -> a.mismatch(b));
        call(() -> a.slice(from, count).compareTo(b.slice(from, length - from)));
        call(() -> a.asCharBuffer().mismatch(b.asCharBuffer()));
        call(() -> a.getLong(index(0, length)) + a.getChar(index(0, length)));
        call(() -> contents(a.putInt(index(0, length), (int) bits())));
        call(() -> contents(a.put(index(0, length - count), pick(a, b), from, count)));
        short[] shorts = new short[length / 2];
        int[] ints = new int[length / 4];
        long[] longs = new long[length / 8];
        change(shorts, () -> a.asShortBuffer().get(shorts));
        change(ints, () -> a.asIntBuffer().get(from / 4, ints, 0, count / 4));
        change(longs, () -> a.asLongBuffer().get(longs));
        call(() -> b.asIntBuffer().put(ints).position() + ":" + b.asLongBuffer().put(longs, 0, count / 8).position());
        call(() -> contents(b));
        call(() -> (int) INTS.compareAndExchange(ints, index(0, ints.length), 0, (int) bits()));
        call(() -> (long) LONGS.getAndAdd(longs, index(0, longs.length), bits()));
        call(() -> new Object[] {ints, longs});
    }

    static final String[] ALPHABETS = {"ab", "a\0\u007f", "ab\u0080\u00ff", "a\u0161\u6100", "a\u0100\uffff\ud83d\ude00"};

    /** Its chars are all random, or all but one the same. */
    static char[] chars(int length) {
        String alphabet = pick(ALPHABETS);
        boolean plain = oneIn(2);
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = alphabet.charAt(plain ? 0 : random.nextInt(alphabet.length()));
        if (length > 0) chars[within(0, length - 1)] = alphabet.charAt(random.nextInt(alphabet.length()));
        return chars;
    }

    static void strings() {
        int length = length() % 3000, from = within(0, length), to = within(from, length);
        char[] chars = chars(length);
        String text = new String(chars);
        call(() -> text);
        call(() -> text.hashCode());
        call(() -> new String(chars, index(0, from), index(0, length - from)));
        call(() -> text.substring(index(0, from), index(from, length)));
        String changed = text.substring(0, from) + new String(chars(to - from)) + text.substring(to);
        StringBuilder builder = new StringBuilder(text).append("ab");
        builder.setLength(length);
        for (String other : List.of(changed, text.substring(from, to), text.substring(0, to), new String(chars(random.nextInt(5))))) {
            call(() -> new int[] {text.equals(other) ? 1 : 0, text.compareTo(other), text.indexOf(other)});
            call(() -> new int[] {text.indexOf(other, index(0, length)), builder.indexOf(other, index(0, length))});
        }
        call(() -> text.indexOf(pick(-1, 0, (int) 'b', 0x7f, 0xff, 0x161, 0xffff, 0x10061, 0x1f600), index(0, length)));
        char[] target = new char[length + 3];
        change(target, () -> text.getChars(from, index(from, length), target, index(0, from + 3)));
        call(() -> builder.insert(from, chars(3)).append(changed).append(chars).delete(from, to).toString());
    }

    static void charsets() {
        Charset charset = pick(UTF_8, ISO_8859_1, US_ASCII);
        int length = length() % 3000, from = within(0, length);
        char[] chars = chars(length);
        byte[] bytes = new String(chars).getBytes(charset), target = new byte[within(0, length + 3)];
        call(() -> bytes);
        call(() -> new String(bytes, pick(UTF_8, ISO_8859_1, US_ASCII)));
        call(() -> new String(bytes, index(0, from / 2), index(0, bytes.length - from / 2), charset));
        call(() -> charset.decode(ByteBuffer.wrap(bytes)).toString());
        CharBuffer in = CharBuffer.wrap(chars, from, length - from);
        ByteBuffer out = ByteBuffer.wrap(target).position(within(0, target.length / 2));
        call(() -> charset.newEncoder().encode(in, out, true) + " " + in.position() + " " + out.position());
        call(() -> Arrays.copyOf(target, out.position()));
    }

    static BigInteger number(int limit) {
        byte[] bytes = bytes(oneIn(2) ? 4 * random.nextInt(limit / 4) : random.nextInt(oneIn(2) ? limit : 20));
        // Runs of equal bits make carries go far.
        if (oneIn(3)) Arrays.fill(bytes, within(0, bytes.length / 2), within(bytes.length / 2, bytes.length), pick((byte) 0, (byte) -1));
        return new BigInteger(pick(1, 1, -1), bytes);
    }

    static void numbers() {
        BigInteger a = number(oneIn(10) ? 1500 : 330), b = oneIn(10) ? a : number(330);
        call(() -> a.add(b));
        call(() -> a.subtract(b));
        call(() -> a.multiply(b));
        call(() -> a.divideAndRemainder(b));
        call(() -> a.multiply(b).subtract(BigInteger.ONE).divideAndRemainder(b));
        call(() -> a.shiftLeft(random.nextInt(200) - 100));
        call(() -> a.pow(random.nextInt(4)));
        call(() -> a.modPow(number(4).add(BigInteger.valueOf(random.nextInt(999))), oneIn(3) ? b : b.abs().setBit(0)));
        if (oneIn(8)) call(() -> a.gcd(b).toString());
    }

    static void checksums() {
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            byte[] bytes = bytes(length());
            int from = within(0, bytes.length / 4);
            checksum.update((int) bits());
            change(null, () -> checksum.update(bytes, from, index(0, bytes.length - from)));
            checksum.update(buffer(bytes).position(from));
            call(checksum::getValue);
        }
    }

    static void base64() {
        int kind = random.nextInt(3);
        Base64.Encoder encoder = List.of(Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder()).get(kind);
        Base64.Decoder decoder = List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()).get(kind);
        byte[] bytes = bytes(length() % 3000), text = encoder.encode(bytes);
        call(() -> text);
        call(() -> decoder.decode(text));
        call(() -> encoder.encode(bytes, new byte[text.length + random.nextInt(3) - 1]));
        if (text.length > 0) text[within(0, text.length - 1)] = (byte) (char) pick('=', '-', '/', '\n', '\u00e9', 'A');
        call(() -> decoder.decode(text));
    }

    static void digests() throws Exception {
        MessageDigest digest = MessageDigest.getInstance(
            pick("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA-512/256", "SHA3-224", "SHA3-256", "SHA3-384", "SHA3-512"));
        for (int piece = 0; piece < 3; piece++) {
            byte[] bytes = bytes(length() % 3000);
            int from = within(0, bytes.length / 4);
            change(null, () -> digest.update(bytes, from, index(0, bytes.length - from)));
            call(() -> ((MessageDigest) digest.clone()).digest());
        }
    }

    static void ciphers() throws Exception {
        String mode = pick("ECB/PKCS5Padding", "CBC/PKCS5Padding", "CBC/NoPadding", "CTR/NoPadding", "CFB/NoPadding", "GCM/NoPadding");
        String name = mode.startsWith("GCM") || !oneIn(8) ? "AES" : "DESede";
        Cipher cipher = Cipher.getInstance(name + "/" + mode);
        var key = new SecretKeySpec(bytes(name.equals("AES") ? pick(16, 24, 32) : 24), name);
        byte[] iv = bytes(mode.startsWith("GCM") && oneIn(2) ? 12 : cipher.getBlockSize());
        var spec = mode.startsWith("ECB") ? null : mode.startsWith("GCM") ? new GCMParameterSpec(128, iv) : new IvParameterSpec(iv);
        byte[][] data = {bytes(length() % 3000 & pick(-1, -16))};
        for (int direction : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
            cipher.init(direction, key, spec);
            int length = data[0].length, shift = pick(0, 0, 5, 16), cut = within(0, length);
            byte[] in = new byte[length + 64];
            System.arraycopy(data[0], 0, in, 16, length);
            call(() -> {
                // In place, the output starts before, at or after the input.
                if (oneIn(2)) {
                    int at = 16 + pick(-shift, shift);
                    return data[0] = Arrays.copyOfRange(in, at, at + cipher.doFinal(in, 16, length, in, at));
                }
                byte[] out = new byte[length + 64];
                int done = cipher.update(in, 16, cut, out, 0);
                return data[0] = Arrays.copyOf(out, done + cipher.doFinal(in, 16 + cut, length - cut, out, done));
            });
        }
    }

    static double real() {
        if (oneIn(3)) {
            return pick(Double.NaN, Double.POSITIVE_INFINITY, Double.MAX_VALUE, Double.MIN_VALUE, 0.0, 0.5, 1.0, 2.0, 3.0, 10.0) * pick(1, -1);
        }
        return oneIn(4) ? Double.longBitsToDouble(bits()) : Math.scalb(random.nextDouble() - 0.3, random.nextInt(16) - 6);
    }

    /** `Math` may differ from `StrictMath` in the last place, but not in a NaN or in the sign of a zero. */
    static void near(double x, double y, DoubleBinaryOperator quick, DoubleBinaryOperator strict) {
        double found = quick.applyAsDouble(x, y), expected = strict.applyAsDouble(x, y);
        call(() -> expected);
        call(() -> Double.compare(found, expected) == 0 || found != expected && Math.abs(found - expected) <= 2 * Math.ulp(expected));
    }

    static void math() {
        double a = real(), b = real(), c = real();
        near(a, b, (x, y) -> Math.sin(x), (x, y) -> StrictMath.sin(x));
        near(a, b, (x, y) -> Math.cos(x), (x, y) -> StrictMath.cos(x));
        near(a, b, (x, y) -> Math.tan(x), (x, y) -> StrictMath.tan(x));
        near(a, b, (x, y) -> Math.exp(x), (x, y) -> StrictMath.exp(x));
        near(a, b, (x, y) -> Math.log(x), (x, y) -> StrictMath.log(x));
        near(a, b, (x, y) -> Math.log10(x), (x, y) -> StrictMath.log10(x));
        near(a, b, Math::pow, StrictMath::pow);
        call(() -> new double[] {
            Math.sqrt(a), Math.fma(a, b, c), Math.floor(a), Math.ceil(a), Math.rint(a), Math.abs(a), StrictMath.asin(a),
            StrictMath.acos(a), StrictMath.atan(a), StrictMath.sinh(a), StrictMath.cosh(a), StrictMath.tanh(a),
            StrictMath.expm1(a), StrictMath.log1p(a), StrictMath.atan2(a, b), StrictMath.IEEEremainder(a, b)
        });
    }

    static class Plain {
        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    private static final class Copyable extends Plain implements Cloneable {
        final long number = bits();
        final byte small = (byte) bits();
        final Object element = element();
    }

    static final Class<?>[] CLASSES = {
        Object.class, int.class, void.class, int[].class, Object[].class, Comparable[].class, Comparable[][].class,
        Comparable.class, Integer.class, Number.class, String.class, Cloneable.class, Copyable.class, Copyable[].class, null
    };

    static void classes() {
        Class<?> type = pick(CLASSES), other = pick(CLASSES);
        Object object = oneIn(3) ? objects(0) : element();
        call(() -> new boolean[] {type.isArray(), type.isPrimitive(), type.isInterface(), type.isHidden(), type.isInstance(object)});
        call(() -> type.isAssignableFrom(other));
        call(() -> new Object[] {type.getSuperclass(), type.getModifiers()});
        call(() -> Array.newInstance(type, random.nextInt(5) - 1));
        call(() -> Array.getLength(object));
        call(() -> new boolean[] {new WeakReference<>(object).refersTo(pick(object, null, "other")), object == null});
        Plain original = oneIn(5) ? new Plain() : new Copyable();
        call(() -> {
            Copyable copy = (Copyable) original.copy();
            return new Object[] {copy.number, copy.small, copy.element, copy.hashCode() == System.identityHashCode(copy)};
        });
    }
}
