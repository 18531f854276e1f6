// Plain accesses and those through Unsafe, VarHandles and buffers see each other's writes in hot code.
import java.lang.invoke.*;
import java.lang.reflect.Field;
import java.nio.*;
import java.util.Arrays;
import sun.misc.Unsafe;

public class MixedAccesses {
    static final Unsafe UNSAFE;
    static final long NUMBER, LETTER, OTHER, STATIC;
    static final Object STATICS;
    static final VarHandle REAL, LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle SHORTS = MethodHandles.arrayElementVarHandle(short[].class);
    static final Field FIXED;
    static {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            UNSAFE = (Unsafe) field.get(null);
            NUMBER = UNSAFE.objectFieldOffset(MixedAccesses.class.getDeclaredField("number"));
            LETTER = UNSAFE.objectFieldOffset(MixedAccesses.class.getDeclaredField("letter"));
            OTHER = UNSAFE.objectFieldOffset(MixedAccesses.class.getDeclaredField("other"));
            STATIC = UNSAFE.staticFieldOffset(MixedAccesses.class.getDeclaredField("shared"));
            STATICS = UNSAFE.staticFieldBase(MixedAccesses.class.getDeclaredField("shared"));
            REAL = MethodHandles.lookup().findVarHandle(MixedAccesses.class, "real", double.class);
            (FIXED = MixedAccesses.class.getDeclaredField("fixed")).setAccessible(true);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int shared;
    long number;
    char letter;
    double real;
    Object other;
    final int fixed = shared;

    static long fields(MixedAccesses object, Object same, int i) throws Exception {
        object.number = i;
        UNSAFE.putInt(object, NUMBER + 4, i);
        UNSAFE.putByte(object, NUMBER, (byte) 7);
        long sum = object.number + UNSAFE.getInt(object, NUMBER);
        UNSAFE.putLong(same, NUMBER, sum * 3);
        sum += object.number + UNSAFE.getAndAddLong(object, NUMBER, 5) + object.number;
        object.letter = (char) -i;
        sum += UNSAFE.getShort(object, LETTER) + UNSAFE.getChar(object, LETTER);
        UNSAFE.putShort(object, LETTER, (short) (i * 99));
        shared = i;
        UNSAFE.putInt(STATICS, STATIC, shared + 1);
        object.real = i;
        sum += (double) REAL.getAndAdd(object, 0.5) + object.real * 2 + object.fixed;
        FIXED.setInt(object, i);
        object.other = null;
        UNSAFE.compareAndSwapObject(object, OTHER, null, new int[] {i});
        return sum + object.letter + shared + object.fixed + ((int[]) object.other)[0];
    }

    static long arrays(byte[] bytes, ByteBuffer view, ByteBuffer direct, short[] shorts, int i) {
        long sum = 0;
        for (int at = 0; at < 12; at++) {
            sum += bytes[9];
            LONGS.set(bytes, at, sum * i);
            bytes[at + 1] ^= 0x55;
            sum += view.getInt(at) + bytes[3];
            view.putFloat(2, at + i);
            direct.putLong(at, sum).put(at + 2, bytes[3]);
            shorts[1] = (short) sum;
            sum += direct.getDouble(at) > 0 ? direct.getChar(at + 1) : (short) SHORTS.getAndAdd(shorts, 1, (short) at);
            sum += shorts[1];
        }
        int[] local = {i, 2};
        UNSAFE.putByte(local, (long) Unsafe.ARRAY_INT_BASE_OFFSET + 5, (byte) i);
        return sum + local[1] + UNSAFE.getLong(local, (long) Unsafe.ARRAY_INT_BASE_OFFSET);
    }

    public static void main(String[] args) throws Exception {
        MixedAccesses old = new MixedAccesses();
        System.gc();
        byte[] bytes = new byte[20];
        ByteBuffer direct = ByteBuffer.allocateDirect(20);
        long[] sums = new long[2];
        for (int i = 0; i < 12_000; i++) {
            MixedAccesses object = i % 2 == 0 ? old : new MixedAccesses();
            sums[0] = sums[0] * 31 + fields(object, object, i);
            sums[1] = sums[1] * 31 + arrays(bytes, ByteBuffer.wrap(bytes), direct, new short[2], i);
        }
        System.out.println(Arrays.toString(sums));
    }
}
