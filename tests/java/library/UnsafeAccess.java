// Unsafe on fields, statics, arrays and native memory. Offsets are used, never printed.
import java.lang.reflect.Field;
import java.util.Arrays;
import sun.misc.Unsafe;

public class UnsafeAccess {
    static class Fields {
        static long shared = 1;
        static Object sharedReference;
        boolean z;
        byte b = 1;
        char c;
        short s;
        int i = 2;
        long j;
        float f;
        double d;
        Object o;
    }

    static Unsafe unsafe;

    static long offset(String name) throws Exception { return unsafe.objectFieldOffset(Fields.class.getDeclaredField(name)); }

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe u = unsafe = (Unsafe) instance.get(null);

        Fields o = (Fields) u.allocateInstance(Fields.class);
        System.out.println(o.b + " " + o.i + " " + Fields.shared);
        u.putBoolean(o, offset("z"), true);
        u.putByteVolatile(o, offset("b"), (byte) -2);
        u.putChar(o, offset("c"), '\uffff');
        u.putShort(o, offset("s"), (short) -3);
        u.putFloat(o, offset("f"), 0.5f);
        u.putDoubleVolatile(o, offset("d"), 0.25);
        System.out.println(u.compareAndSwapInt(o, offset("i"), 1, 5) + " " + u.compareAndSwapInt(o, offset("i"), 0, 6) + " " + u.getAndAddLong(o, offset("j"), 1L << 40));
        System.gc();
        System.out.println(u.compareAndSwapObject(o, offset("o"), null, new StringBuilder("young")));
        Field shared = Fields.class.getDeclaredField("shared"), reference = Fields.class.getDeclaredField("sharedReference");
        u.putLong(u.staticFieldBase(shared), u.staticFieldOffset(shared), -7);
        u.putObject(u.staticFieldBase(reference), u.staticFieldOffset(reference), new StringBuilder("static"));
        System.gc();
        System.out.println(Arrays.asList(o.z, o.b, (int) o.c, o.s, o.i, o.j, o.f, o.d, o.o, Fields.shared, Fields.sharedReference));
        System.out.println(u.getByte(o, offset("b")) + " " + (int) u.getChar(o, offset("c")) + " " + u.getShortVolatile(o, offset("s")));

        String[] strings = {"a", "b", "c"};
        System.out.println(u.getAndSetObject(strings, u.arrayBaseOffset(String[].class) + 2L * u.arrayIndexScale(String[].class), "z") + strings[2]);
        long address = u.reallocateMemory(u.allocateMemory(8), 32);
        u.setMemory(address, 32, (byte) 9);
        u.putLong(address + 1, 0x0102030405060708L);
        byte[] bytes = new byte[12];
        u.copyMemory(null, address, bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + 1, 10);
        System.out.println(Arrays.toString(bytes) + " " + u.getInt(address + 3) + " " + u.getInt(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + 3L) + " " + u.addressSize());
        u.freeMemory(address);
        try {
            u.allocateInstance(Number.class);
        } catch (InstantiationException e) {
            System.out.println(e.getClass());
        }
        try {
            u.throwException(new java.io.IOException("undeclared"));
        } catch (Exception e) {
            System.out.println(e);
        }
    }
}
