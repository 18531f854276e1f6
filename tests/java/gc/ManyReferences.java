// flags: -Xmx256m
// modes: mixed (the tiers have no part in it)
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

/** More references die in one collection than the VM hands over at once, and each reaches its queue. */
public class ManyReferences {
    static Object referent = new Object();

    public static void main(String[] args) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<?>[] references = new Reference<?>[1_200_000];
        for (int i = 0; i < references.length; i++) references[i] = new WeakReference<>(referent, queue);
        referent = null;
        System.gc();
        int count = 0;
        while (count < references.length && queue.remove(60_000) != null) count++;
        System.out.println(count + " of " + references.length);
    }
}
