// A variable's scope ends, but its slot in the frame holds the reference until another variable takes it.
// flags: -Xint
// modes: interpreted (compiled code may drop a dead variable at once)
import java.lang.ref.WeakReference;

public class SlotReuse {
    static boolean survivesInItsSlot() {
        WeakReference<byte[]> watch;
        {
            byte[] array = new byte[64 << 20];
            watch = new WeakReference<>(array);
        }
        System.gc();
        return watch.get() != null;
    }

    static boolean survivesReuseOfItsSlot() {
        WeakReference<byte[]> watch;
        {
            byte[] array = new byte[64 << 20];
            watch = new WeakReference<>(array);
        }
        int next = 0;
        System.gc();
        return watch.get() != null;
    }

    public static void main(String[] args) {
        System.out.println("out of scope, the array survives: " + survivesInItsSlot());
        System.out.println("slot reused, the array survives:  " + survivesReuseOfItsSlot());
    }
}
