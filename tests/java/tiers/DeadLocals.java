// Optimised code lets go of a local, an argument and a receiver that it will not use again.
// flags: -Xbatch
// modes: optimised (in the other tiers a slot keeps its object until it is overwritten)
import java.lang.ref.WeakReference;

public class DeadLocals {
    static boolean collects;

    static boolean isGone(WeakReference<?> reference) {
        if (collects) System.gc();
        return reference.get() == null;
    }

    static boolean local() {
        Object object = new Object();
        return isGone(new WeakReference<>(object));
    }

    boolean passed(Object argument) {
        WeakReference<?> first = new WeakReference<>(this), second = new WeakReference<>(argument);
        return isGone(first) & isGone(second);
    }

    static String both() {
        return local() + " " + new DeadLocals().passed(new Object());
    }

    public static void main(String[] args) {
        collects = true;
        both();
        collects = false;
        for (int i = 0; i < 20_000; i++) both();
        collects = true;
        System.out.println(both());
    }
}
