// Weak, soft and phantom references, their queues, and what is built on them.
// flags: -Xmx32m
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;

public class References {
    static Object strong = new Object(), other = new Object();

    public static void main(String[] args) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        WeakReference<Object> weak = new WeakReference<>(strong, queue);
        PhantomReference<Object> phantom = new PhantomReference<>(strong, queue);
        SoftReference<Object> soft = new SoftReference<>(other);
        WeakReference<Object> behindSoft = new WeakReference<>(other);
        Map<Object, String> map = new WeakHashMap<>(Map.of(strong, "goes", References.class, "stays"));
        CountDownLatch cleaned = new CountDownLatch(1);
        Cleaner.create().register(strong, cleaned::countDown);
        System.gc();
        System.out.println("held: " + (weak.get() == strong) + " " + phantom.get() + " " + phantom.refersTo(strong) + " " + queue.poll() + " " + map.size());

        strong = other = null;
        System.gc();
        System.out.println("dropped: " + weak.get() + " " + phantom.refersTo(null) + " " + Set.of(queue.remove(), queue.remove()).equals(Set.of(weak, phantom)));
        cleaned.await();
        while (map.size() > 1) Thread.sleep(1);
        System.out.println(map + " " + (soft.get() != null) + " " + (behindSoft.get() == soft.get()));

        // Soft references must give way before memory runs out.
        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 400; i++) cache.add(new SoftReference<>(new byte[256 << 10]));
        System.out.println("some cleared: " + cache.stream().anyMatch(entry -> entry.get() == null));

        WeakReference<Object> byHand = new WeakReference<>(cache, queue);
        System.out.println(byHand.enqueue() + " " + byHand.enqueue() + " " + byHand.get() + " " + (queue.poll() == byHand));
    }
}
