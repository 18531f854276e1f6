// Long operations let collections in between their pieces, which move their arrays, and are right at the pieces' edges.
// flags: --add-opens java.base/java.math=ALL-UNNAMED
// bromo-flags: -XX:GCStress=1000 -Dcollects.between.pieces=true
// modes: interpreted optimised (the callers' frames differ, and the work is the same)
// no-stress: it sets its own

import static java.nio.charset.StandardCharsets.*;

import java.lang.management.*;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.nio.*;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

public class LongWork {
    static final int PIECE = 256 << 10, SIZE = 2 * PIECE + 4800, SLOTS = 32 << 10, COUNT = 2 * SLOTS + 100;
    static final List<GarbageCollectorMXBean> COLLECTORS = ManagementFactory.getGarbageCollectorMXBeans();
    static final byte[] NOISE = new byte[SIZE], ASCII = new byte[SIZE];
    static final int[] WORDS = new int[SIZE / 4];
    static final Object[] NAMES = new Object[COUNT];

    interface Work<T> {
        Object run(T input) throws Exception;
    }

    static long collections() {
        long count = 0;
        for (int i = 0; i < COLLECTORS.size(); i++) count += COLLECTORS.get(i).getCollectionCount();
        return count;
    }

    /** A young copy, made in steps that are too short for a collection. */
    @SuppressWarnings("unchecked")
    static <T> T fresh(T array) {
        int length = java.lang.reflect.Array.getLength(array);
        T copy = (T) java.lang.reflect.Array.newInstance(array.getClass().getComponentType(), length);
        for (int at = 0; at < length; at += 8192) System.arraycopy(array, at, copy, at, Math.min(8192, length - at));
        return copy;
    }

    static <T> void check(String name, T input, Work<T> work) throws Exception {
        long before = collections();
        Object result = work.run(input);
        if (Boolean.getBoolean("collects.between.pieces") && collections() - before < 2) name += " (held collections off)";
        System.out.println(name + " " + Arrays.deepHashCode(new Object[] {result}));
    }

    static byte[] with(byte[] bytes, int at, int value) {
        bytes = fresh(bytes);
        bytes[at] = (byte) value;
        return bytes;
    }

    static Object copy(Object from, int start, Object to, int at, int count) {
        try {
            System.arraycopy(from, start, to, at, count);
            return to;
        } catch (ArrayStoreException e) {
            return new Object[] {to, "refused"};
        }
    }

    static void arrays() throws Exception {
        check("copy up", fresh(NOISE), a -> copy(a, 0, a, 3, SIZE - 3));
        check("copy down", fresh(WORDS), a -> copy(a, 5, a, 0, SIZE / 4 - 5));
        check("copy references up", fresh(NAMES), a -> copy(a, 0, a, 1, COUNT - 1));
        check("copy references down", fresh(NAMES), a -> copy(a, 1, a, 0, COUNT - 1));
        check("copy with checks", fresh(NAMES), a -> Arrays.copyOf(a, COUNT, String[].class));
        Object[] spoilt = fresh(NAMES);
        spoilt[2 * SLOTS] = 1;
        check("copy until refused", spoilt, a -> copy(a, 0, new String[COUNT], 0, COUNT));
        check("clone", fresh(NOISE), a -> a.clone());
        check("clone references", fresh(NAMES), a -> a.clone());
        check("fill", fresh(WORDS), a -> { Arrays.fill(a, 1, a.length - 1, 7); return a; });
        check("fill references", fresh(NAMES), a -> { Arrays.fill(a, 1, COUNT - 1, new String("new")); return a; });
        check("hash", fresh(WORDS), Arrays::hashCode);
        check("equals", fresh(NOISE), a -> Arrays.equals(a, fresh(NOISE)));
        for (int at : new int[] {2 * PIECE, SIZE - 1}) {
            check("differs", with(ASCII, at, 0), a -> Arrays.equals(a, fresh(ASCII)));
            check("mismatch", with(ASCII, at, 0), a -> Arrays.mismatch(a, fresh(ASCII)));
        }
        ByteBuffer direct = ByteBuffer.allocateDirect(SIZE);
        check("to a buffer", fresh(NOISE), a -> direct.put(0, a).get(SIZE - 1));
        check("from a buffer", new byte[SIZE], a -> { direct.get(0, a); return a; });
        check("swapped", new int[SIZE / 4], a -> { direct.asIntBuffer().get(a); return a; });
        check("buffers differ", with(NOISE, 2 * PIECE + 1, 0), a -> ByteBuffer.wrap(a).mismatch(direct));
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            check("checksum", fresh(NOISE), a -> { sum.update(a, 1, SIZE - 1); return sum.getValue(); });
            check("checksum of a buffer", direct.duplicate(), a -> { sum.update(a); return sum.getValue(); });
        }
    }

    static void strings() throws Exception {
        String plain = new String(ASCII, ISO_8859_1), wide = "\u4e2d" + plain;
        for (String text : List.of(plain, wide)) {
            check("string hash", text + "!", String::hashCode);
            check("compare", text + "!", s -> s.compareTo(text + "#"));
            check("index of a char", text + "!", s -> s.indexOf('!', 1));
            check("get chars", text, String::toCharArray);
            String first = (text + "?").intern();
            check("intern", text + "?", s -> s.intern() == first);
            for (int at = 3 * PIECE - 1; at <= 3 * PIECE; at++) {
                check("index of a string", text.repeat(2).substring(0, at) + "!#$" + text.substring(0, 9), s -> s.indexOf("!#$"));
            }
        }
        String dull = "a".repeat(3000) + "ba";
        check("index of a string that nearly fits", "a".repeat(300) + "ba", dull::indexOf);
        check("decode", with(ASCII, SIZE - 9, 0xff), a -> new String(a, US_ASCII).charAt(SIZE - 9));
        check("compress", fresh(plain.toCharArray()), String::new);
        check("encode", fresh((plain + "\u4e2d").toCharArray()), a -> ISO_8859_1.encode(CharBuffer.wrap(a)).get(SIZE - 1));
        check("to base 64", fresh(NOISE), Base64.getEncoder()::encode);
        check("from base 64", fresh(Base64.getEncoder().encode(Arrays.copyOf(NOISE, SIZE - 2))), Base64.getDecoder()::decode);
    }

    static void ciphers() throws Exception {
        SecretKeySpec key = new SecretKeySpec(NOISE, 0, 16, "AES");
        for (String mode : List.of("ECB", "CBC", "CTR")) {
            for (int direction : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
                Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
                cipher.init(direction, key, mode.equals("ECB") ? null : new IvParameterSpec(NOISE, 16, 16));
                if (mode.equals("CTR")) cipher.update(new byte[5]);
                // Later releases cut the input of the other two modes themselves.
                if (mode.equals("ECB")) check(mode, fresh(NOISE), cipher::update);
                else System.out.println(mode + " " + Arrays.hashCode(cipher.update(fresh(NOISE))));
            }
        }
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, NOISE, 0, 12));
        check("GHASH", fresh(NOISE), a -> { cipher.updateAAD(a); return cipher.doFinal(); });
    }

    static Object inner(String name, Object... arguments) throws Exception {
        Method method = Arrays.stream(BigInteger.class.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findAny().get();
        method.setAccessible(true);
        return method.invoke(null, arguments);
    }

    static void numbers() throws Exception {
        int n = WORDS.length;
        check("multiply", fresh(WORDS), a -> inner("implMultiplyToLen", a, n - 1, a, 5, new int[n + 4]));
        System.out.println("square " + Arrays.hashCode((int[]) inner("implSquareToLen", WORDS, 1101, new int[2202], 2202)));
        check("multiply and add", fresh(WORDS), a -> new Object[] {inner("implMulAdd", a, fresh(WORDS), 1, n - 1, -3), a});
        check("shift left in place", fresh(WORDS), a -> { inner("shiftLeftImplWorker", a, a, 0, 5, n - 1); return a; });
        check("shift right in place", fresh(WORDS), a -> { inner("shiftRightImplWorker", a, a, 1, 5, n - 1); return a; });
    }

    public static void main(String[] args) throws Exception {
        new Random(1).nextBytes(NOISE);
        ByteBuffer.wrap(NOISE).asIntBuffer().get(WORDS);
        for (int i = 0; i < SIZE; i++) ASCII[i] = (byte) ('A' + (NOISE[i] & 31));
        String[] few = "a b c d e f g".split(" ");
        for (int i = 0; i < COUNT; i++) NAMES[i] = few[(NOISE[i] & 0xff) % few.length];
        arrays();
        strings();
        ciphers();
        numbers();
    }
}
