// flags: -Xmx200m -XX:MaxMetaspaceSize=16m
// no-stress: it defines thousands of classes
import java.lang.management.*;
import java.lang.ref.SoftReference;
import java.util.*;

/** Classes that die, or that only soft references keep, never fill the metaspace. Those that leak do. */
public class MetaspaceBound extends ClassLoader {
    static byte[] bytes;

    static Class<?> define() {
        return new MetaspaceBound().defineClass(null, bytes, 0, bytes.length);
    }

    public static void main(String[] args) throws Exception {
        bytes = MetaspaceBound.class.getResourceAsStream("MetaspaceBound.class").readAllBytes();
        MemoryPoolMXBean pool = null;
        for (var each : ManagementFactory.getMemoryPoolMXBeans()) if (each.getName().equals("Metaspace")) pool = each;
        System.out.println(pool.getType());
        System.out.println(Arrays.toString(pool.getMemoryManagerNames()));
        long max = pool.getUsage().getMax(), atFirst = pool.getUsage().getUsed();
        System.out.println(max >> 20);

        List<Object> kept = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) kept.add(new SoftReference<>(define()));
        kept.clear();
        try {
            while (kept.size() < 100_000) kept.add(define());
        } catch (OutOfMemoryError e) {
            MemoryUsage full = pool.getUsage();
            int count = kept.size();
            kept.clear();
            System.out.println(e.getMessage());
            System.out.println(count > 1000 && full.getUsed() > max / 2 && full.getMax() == max);
        }
        System.out.println(define().getName());
        System.out.println(pool.getUsage().getUsed() < atFirst + max / 8 && pool.getPeakUsage().getUsed() > max / 2);
    }
}
