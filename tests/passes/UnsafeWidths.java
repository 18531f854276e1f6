// An access through Unsafe is one of a field only if it has that field's width.
import sun.misc.Unsafe;

class UnsafeWidths {
    static final Unsafe UNSAFE;
    static final long NUMBER;
    static {
        try {
            var field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            UNSAFE = (Unsafe) field.get(null);
            NUMBER = UNSAFE.objectFieldOffset(UnsafeWidths.class.getDeclaredField("number"));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    int number;

    void subject() {
        UNSAFE.putInt(this, NUMBER, 300);
        UNSAFE.putByte(this, NUMBER, (byte) 1);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) new UnsafeWidths().subject();
    }
}
/* after Simplify
b0:
  v0 = Param 16
  Store UnsafeWidths+8 v0, 300
  RawStore(Byte, Anything) v0, 8, 1
  Return
*/
