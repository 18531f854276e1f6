// What only a dead object with a finaliser holds is not strongly reachable, whichever of the two is older.
// no-stress: a young collection would find the holder dead first
import java.lang.ref.WeakReference;

public class FinalizedHolder {
    static volatile Object saved;
    static Object held = new Object();

    static class Holder {
        final Object object = held;

        @SuppressWarnings({"deprecation", "removal"})
        @Override protected void finalize() { saved = object; }
    }

    static void drop() {
        new Holder();
        held = null;
    }

    public static void main(String[] args) throws Exception {
        var weak = new WeakReference<>(held);
        System.gc();
        drop();
        System.gc();
        while (saved == null) Thread.sleep(5);
        System.out.println("cleared: " + (weak.get() == null));
    }
}
