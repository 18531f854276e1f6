// flags: -Xmx128m -XX:+UseSerialGC
// no-stress: it prints how many collections there have been

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GcInfo;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

/** Pools and collectors follow what the program allocates, and tell their listeners. */
public class MemoryBeans {
    static final int MB = 1 << 20;
    /** The serial collector has no such bean. */
    static final String CYCLES = "Concurrent Marking Cycles";
    static Object kept;

    static List<String> managersOf(MemoryPoolMXBean pool) {
        return Arrays.stream(pool.getMemoryManagerNames()).filter(name -> !name.equals(CYCLES)).sorted().toList();
    }

    public static void main(String[] args) throws Exception {
        Map<String, MemoryPoolMXBean> pools = new TreeMap<>();
        for (var pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP) pools.put(pool.getName(), pool);
            else if (!pool.isUsageThresholdSupported()) System.out.println("no threshold outside the heap");
            if (pool.getUsage().getUsed() > pool.getPeakUsage().getUsed()) System.out.println("above its peak");
        }
        long outside = 0;
        for (var pool : ManagementFactory.getMemoryPoolMXBeans()) if (pool.getType() != MemoryType.HEAP) outside += pool.getUsage().getUsed();
        MemoryUsage total = ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage();
        System.out.println((Math.abs(total.getUsed() - outside) < MB) + " " + total.getMax());
        pools.forEach((name, pool) -> System.out.println(name + " " + managersOf(pool)
                + " " + pool.isUsageThresholdSupported() + " " + pool.isCollectionUsageThresholdSupported()));
        var collectors = ManagementFactory.getPlatformMXBeans(com.sun.management.GarbageCollectorMXBean.class);
        collectors.stream().filter(collector -> !collector.getName().equals(CYCLES))
                .forEach(collector -> System.out.println(collector.getName() + " " + List.of(collector.getMemoryPoolNames())));
        var young = collectors.get(0);
        var full = collectors.get(1);
        System.out.println(full.getCollectionCount() + " " + full.getLastGcInfo());

        BlockingQueue<Notification> collections = new LinkedBlockingQueue<>(), crossings = new LinkedBlockingQueue<>();
        var memory = ManagementFactory.getMemoryMXBean();
        ((NotificationEmitter) full).addNotificationListener((news, __) -> collections.add(news), null, null);
        ((NotificationEmitter) memory).addNotificationListener((news, __) -> crossings.add(news), null, null);
        var tenured = pools.get("Tenured Gen");
        tenured.setUsageThreshold(15 * MB);
        tenured.setCollectionUsageThreshold(15 * MB);

        kept = new byte[20 * MB];
        memory.gc();
        System.out.println(memory.getHeapMemoryUsage().getUsed() / (10 * MB) + " " + tenured.getCollectionUsage().getUsed() / (10 * MB));
        var news = GarbageCollectionNotificationInfo.from((CompositeData) collections.take().getUserData());
        System.out.println(news.getGcName() + ", " + news.getGcAction() + ", " + news.getGcCause() + ", " + news.getGcInfo().getId());
        System.out.println(new TreeSet<>(List.of(crossings.take().getType(), crossings.take().getType())));

        kept = null;
        System.gc();
        GcInfo last = full.getLastGcInfo();
        System.out.println(last.getId() + " " + full.getCollectionCount() + " " + (last.getEndTime() >= last.getStartTime()) + " "
                + last.getMemoryUsageBeforeGc().get("Tenured Gen").getUsed() / (10 * MB) + " "
                + last.getMemoryUsageAfterGc().get("Tenured Gen").getUsed() / (10 * MB));
        System.out.println(tenured.getPeakUsage().getUsed() / (10 * MB));
        tenured.resetPeakUsage();
        System.out.println(tenured.getPeakUsage().getUsed() / (10 * MB));

        for (long count = young.getCollectionCount(); young.getCollectionCount() == count; ) kept = new byte[10_000];
        System.out.println((young.getLastGcInfo().getId() > 0) + " " + (memory.getNonHeapMemoryUsage().getUsed() > 0));
    }
}
