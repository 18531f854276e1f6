// flags: -Xmx24m -XX:MaxDirectMemorySize=4m -XX:ReservedCodeCacheSize=4m
import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Each kind of memory runs out with its error, on many threads at once too, and the program goes on. */
public class Exhaustion {
    static String fill(java.util.function.Supplier<Object> piece) {
        List<Object> all = new ArrayList<>();
        try {
            for (;;) all.add(piece.get());
        } catch (OutOfMemoryError e) {
            all = null;
            return e.getClass().getSimpleName();
        }
    }

    public static void main(String[] args) throws Exception {
        SoftReference<byte[]> soft = new SoftReference<>(new byte[6 << 20]);
        System.out.println(fill(() -> new long[100]) + ", and the soft reference holds " + soft.get());

        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 200; i++) cache.add(new SoftReference<>(new byte[1 << 20]));
        System.out.println("a soft cache never runs out");

        for (int i = 0; i < 2; i++) System.out.println(fill(() -> ByteBuffer.allocateDirect(1 << 20)));
        System.out.println(ByteBuffer.allocateDirect(3 << 20).capacity());

        AtomicInteger caught = new AtomicInteger();
        Thread[] threads = new Thread[4];
        Object lock = new Object();
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                synchronized (lock) {}
                try {
                    for (Object[] chain = null; ; ) chain = new Object[] {chain, new byte[5000]};
                } catch (OutOfMemoryError e) {
                    caught.incrementAndGet();
                }
            });
        }
        synchronized (lock) {
            for (Thread thread : threads) thread.start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(caught + " " + new byte[8 << 20].length);
    }
}
