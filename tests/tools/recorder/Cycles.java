import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GarbageCollectorMXBean;
import java.lang.management.*;
import java.nio.file.*;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;

/** Has cycles run, at its request and by its allocation, and compares what the beans, the recorder and the log tell. */
public class Cycles extends Checks {
    static final int MB = 1 << 20;
    static final Map<String, GarbageCollectorMXBean> collectors = new HashMap<>();
    static Object kept;

    public static void main(String[] args) throws Exception {
        for (var bean : ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class)) collectors.put(bean.getName(), bean);
        List<RecordedEvent> events;
        try (Recording recording = new Recording()) {
            String names = "GarbageCollection OldGarbageCollection GCPhasePause GCPhaseConcurrent GCHeapSummary GCConfiguration SystemGC";
            for (String name : names.split(" ")) recording.enable("jdk." + name);
            recording.start();
            // No cycle is under way after this one.
            System.gc();
            beans();
            System.out.println("beans");
            System.gc();
            events = dump(recording);
        }
        List<RecordedEvent> cycles = events(events);
        System.out.println("events");
        log(cycles);
        System.out.println("log");
    }

    static void beans() throws Exception {
        var cycles = collectors.get("Concurrent Marking Cycles");
        same(List.of(cycles.getMemoryPoolNames()), List.of("Tenured Gen"));
        var tenured = ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().equals("Tenured Gen")).findAny().get();
        BlockingQueue<Notification> ends = new LinkedBlockingQueue<>(), crossings = new LinkedBlockingQueue<>();
        ((NotificationEmitter) cycles).addNotificationListener((news, __) -> ends.add(news), null, null);
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((news, __) -> crossings.add(news), null, null);
        tenured.setCollectionUsageThreshold(20 * MB);

        long count = cycles.getCollectionCount(), start = System.nanoTime();
        kept = new byte[20 * MB];
        System.gc();
        check(inspectionAge() <= (System.nanoTime() - start) / 1_000_000 + 2, "the age");
        same(cycles.getCollectionCount(), count + 1);
        same(tenured.getCollectionUsage().getUsed() / (20 * MB), 1L);
        same(crossings.take().getType(), MemoryNotificationInfo.MEMORY_COLLECTION_THRESHOLD_EXCEEDED);
        var news = GarbageCollectionNotificationInfo.from((CompositeData) ends.take().getUserData());
        same(List.of(news.getGcAction(), news.getGcCause(), news.getGcInfo().getId()), List.of("end of GC cycle", "No GC", count + 1));
        same(news.getGcInfo().get("GcThreadCount"), 3);
        same(collectors.get("Copy").getLastGcInfo().get("GcThreadCount"), 2);

        kept = null;
        System.gc();
        same(cycles.getLastGcInfo().getMemoryUsageBeforeGc().get("Tenured Gen").getUsed() / (20 * MB), 1L);
        same(tenured.getCollectionUsage().getUsed() / (20 * MB), 0L);
        same(collectors.get("MarkSweepCompact").getCollectionCount(), 0L);

        // The collector's own thread ends this one, and nothing but the notification tells of that.
        ends.take();
        List<Object> growth = new ArrayList<>();
        while (!Files.readString(Path.of("gc.log")).contains("(Heap Growth)")) growth.add(new byte[4 * MB]);
        ends.take();
    }

    static long inspectionAge() throws Exception {
        var age = Class.forName("sun.rmi.transport.GC").getMethod("maxObjectInspectionAge");
        age.setAccessible(true);
        return (Long) age.invoke(null);
    }

    static List<RecordedEvent> of(List<RecordedEvent> events, String name, int id) {
        return named(events, name).stream().filter(event -> event.getInt("gcId") == id).toList();
    }

    /** Gives the cycles. */
    static List<RecordedEvent> events(List<RecordedEvent> events) {
        List<RecordedEvent> cycles = new ArrayList<>();
        for (RecordedEvent collection : named(events, "jdk.GarbageCollection")) {
            int id = collection.getInt("gcId");
            only(events, "jdk.GarbageCollection", "gcId", id);
            var pauses = of(events, "jdk.GCPhasePause", id).stream().map(RecordedEvent::getDuration).toList();
            same(collection.getDuration("sumOfPauses"), pauses.stream().reduce(Duration.ZERO, Duration::plus));
            same(collection.getDuration("longestPause"), pauses.stream().max(Duration::compareTo).orElse(Duration.ZERO));
            same(of(events, "jdk.GCHeapSummary", id).size(), 2);
            if (!collection.getString("name").equals("ConcurrentMarkSweep")) continue;
            cycles.add(collection);
            only(events, "jdk.OldGarbageCollection", "gcId", id);
            check(collection.getDuration().compareTo(collection.getDuration("sumOfPauses")) > 0, collection);
            var phases = of(events, "jdk.GCPhaseConcurrent", id).stream().map(phase -> phase.getString("name")).toList();
            check(phases.containsAll(List.of("Concurrent Marking", "Concurrent Clearing", "Concurrent Sweeping")), phases);
        }
        List<String> causes = cycles.stream().map(cycle -> cycle.getString("cause")).toList();
        check(Collections.frequency(causes, "System.gc()") == 4 && causes.contains("Heap Growth"), causes);
        same(named(events, "jdk.SystemGC").stream().filter(event -> event.getBoolean("invokedConcurrent")).count(), 4L);
        RecordedEvent settings = named(events, "jdk.GCConfiguration").get(0);
        same(List.of(settings.getInt("parallelGCThreads"), settings.getInt("concurrentGCThreads")), List.of(2, 3));
        check(settings.getDuration("pauseTarget").toMillis() == 7 && settings.getBoolean("isExplicitGCConcurrent"), settings);
        return cycles;
    }

    static void log(List<RecordedEvent> cycles) throws Exception {
        List<String> lines = Files.readAllLines(Path.of("gc.log"));
        for (RecordedEvent cycle : cycles) {
            String id = "GC(" + cycle.getInt("gcId") + ") ", name = id + "Concurrent Cycle (" + cycle.getString("cause") + ")";
            check(lines.contains(name) && lines.stream().anyMatch(line -> line.startsWith(id + "Concurrent Marking ")), lines);
            check(Math.abs(millis(lines, name + " ") - cycle.getDuration().toNanos() / 1e6) < 0.01, cycle);
            check(Math.abs(millis(lines, id + "Pause Young (") - cycle.getDuration("sumOfPauses").toNanos() / 1e6) < 0.1, cycle);
        }
    }

    /** The sum of the times in the lines that begin so. */
    static double millis(List<String> lines, String start) {
        return lines.stream().filter(line -> line.startsWith(start))
            .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1).replace("ms", ""))).sum();
    }
}
