import java.lang.ref.WeakReference;

// A poll may clear a referent, so its load stays in the loop.
class WeakLoad {
    static int subject(WeakReference<Object> reference, Object wanted, int count) {
        int found = 0;
        for (int i = 0; i != count; i++) if (reference.get() == wanted) found++;
        return found;
    }

    public static void main(String[] args) {
        WeakReference<Object> reference = new WeakReference<>(args);
        for (int i = 0; i < 1000; i++) subject(reference, args, 5);
    }
}

/* after LoopPredication
*/
