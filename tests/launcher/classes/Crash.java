/** Writes to a bad address, after so many writes to a good one. */
public class Crash {
    static final sun.misc.Unsafe UNSAFE = unsafe();

    static sun.misc.Unsafe unsafe() {
        try {
            var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (sun.misc.Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void write(long address) { UNSAFE.putInt(address, 1); }

    public static void main(String[] args) {
        long memory = UNSAFE.allocateMemory(4);
        for (int i = Integer.parseInt(args[0]); i >= 0; i--) write(i > 0 ? memory : 8);
    }
}
