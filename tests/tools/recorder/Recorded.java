import java.io.*;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.*;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;
import jdk.jfr.*;
import jdk.jfr.consumer.*;
import jdk.management.jfr.FlightRecorderMXBean;

/** Records itself through the JDK's API, and checks what it reads back. */
public class Recorded extends Checks {
    static class Gate {}
    static class Bell {}
    static class Bench {}

    static class Early extends Event {
        static final EventType TYPE = EventType.getEventType(Early.class);
    }

    static class Unasked extends Event {}

    static class Named extends Event {}

    static class Unused extends Event {
        static { if (true) throw new AssertionError("nothing initialises it"); }
    }

    @Registered(false)
    static class Shy extends Event {}

    /** It is defined by a loader that dies. */
    public static class Visitor extends Event implements Runnable {
        public void run() { commit(); }
    }

    static class Inn extends ClassLoader {
        Inn() { super("inn", null); }

        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    static volatile Object kept;

    public static void main(String[] args) throws Exception {
        ownEvents();
        System.out.println("own");
        eventsOfTheVm();
        System.out.println("vm");
        tlabs();
        copies();
        System.out.println("tlabs");
        samples();
        System.out.println("samples");
        rotation();
        System.out.println("rotation");
        limits();
        System.out.println("limits");
        stream();
        System.out.println("stream");
        bean();
        System.out.println("bean");
    }

    static void deep(int depth) {
        if (depth == 0) order(3, null); else deep(depth - 1);
    }

    static void ownEvents() throws Exception {
        // These are initialised before there is a recorder.
        Unasked unasked = new Unasked();
        same(unasked.isEnabled(), false);
        same(Early.TYPE.getName(), "Recorded$Early");
        same(EventType.getEventType(Named.class).getName(), "Recorded$Named");
        kept = Unused.class;
        String large = "\u20ac\ud800".repeat(100_000);
        Recording recording = new Recording();
        recording.start();
        unasked.commit();
        new Shy().commit();
        int line = new Throwable().getStackTrace()[0].getLineNumber(); order(1, "Ada");
        order(2, large);
        deep(100);
        EventFactory factory = EventFactory.create(
            List.of(new AnnotationElement(Name.class, "shop.Made")), List.of(new ValueDescriptor(int.class, "size")));
        Event made = factory.newEvent();
        made.set(0, 42);
        made.commit();
        recording.stop();
        order(4, "too late");

        Files.writeString(Path.of("dump.jfr"), "A program that names a file asks for it.");
        List<RecordedEvent> events = dump(recording);
        same(PosixFilePermissions.toString(Files.getPosixFilePermissions(Path.of("dump.jfr"))), "rw-------");
        recording.close();
        same(named(events, "shop.Order").size(), 3);
        same(named(events, "Recorded$Unasked").size(), 1);
        same(named(events, "Recorded$Shy").size(), 0);
        only(events, "shop.Made", "size", 42);
        same(only(events, "shop.Order", "number", 2).getString("customer").equals(large), true);
        RecordedStackTrace cut = only(events, "shop.Order", "number", 3).getStackTrace();
        same(cut.isTruncated() + " " + cut.getFrames().size(), "true 64");

        RecordedEvent first = only(events, "shop.Order", "customer", "Ada");
        same(methods(first), List.of("order", "ownEvents", "main"));
        RecordedFrame frame = first.getStackTrace().getFrames().get(1);
        same(frame.getLineNumber(), line);
        same(frame.getMethod().getType().getClassLoader().getName(), "app");
        same(first.getClass("kind").getName(), "java.lang.StringBuilder");
        same(first.getValue("kind.package.module.name"), "java.base");
        same(first.getThread("clerk").getJavaThreadId(), Thread.currentThread().getId());
        same(first.getThread().getThreadGroup().getParent().getName(), "system");
        check(!first.getStartTime().isBefore(recording.getStartTime()) && !first.getEndTime().isAfter(recording.getStopTime().plusMillis(50)), first);
    }

    static WeakReference<ClassLoader> visit() throws Exception {
        Inn inn = new Inn();
        ((Runnable) Class.forName("Recorded$Visitor", true, inn).getConstructor().newInstance()).run();
        return new WeakReference<>(inn);
    }

    static void waitInEachWay() throws Exception {
        Gate gate = new Gate();
        Bell bell = new Bell();
        Thread guest = new Thread(() -> {
            try {
                synchronized (gate) { kept = gate; }
                synchronized (bell) { bell.wait(1_000_000); }
                LockSupport.parkNanos(new Bench(), 1_234_567);
                Thread.sleep(23);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }, "guest");
        synchronized (gate) {
            guest.start();
            awaitState(guest, Thread.State.BLOCKED);
            Thread.sleep(5);
        }
        awaitState(guest, Thread.State.TIMED_WAITING);
        synchronized (bell) { bell.notify(); }
        guest.join();
    }

    static void talk() throws IOException {
        try (FileOutputStream out = new FileOutputStream("ledger")) { out.write(new byte[321]); }
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
             Socket client = new Socket(server.getInetAddress(), server.getLocalPort())) {
            client.getOutputStream().write(new byte[77]);
        }
    }

    static void eventsOfTheVm() throws Exception {
        Map<String, String> settings = new HashMap<>(Configuration.getConfiguration("profile").getSettings());
        settings.replaceAll((name, value) -> name.endsWith("#threshold") ? "0 ns" : value);
        for (String name : List.of("ClassLoad", "ClassDefine", "ClassUnload", "JavaExceptionThrow")) settings.put("jdk." + name + "#enabled", "true");
        for (String name : List.of("CPULoad", "ThreadCPULoad", "ThreadContextSwitchRate", "JavaThreadStatistics", "ClassLoadingStatistics", "ThreadDump")) {
            settings.put("jdk." + name + "#period", "endChunk");
        }
        Recording recording = new Recording(settings);
        recording.start();
        waitInEachWay();
        talk();
        kept = new IllegalStateException("sold out");
        for (WeakReference<ClassLoader> inn = visit(); inn.get() != null;) System.gc();
        var threads = ManagementFactory.getThreadMXBean();
        long before = ((com.sun.management.ThreadMXBean) threads).getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 50_000; i++) kept = new double[512];
        long allocated = ((com.sun.management.ThreadMXBean) threads).getCurrentThreadAllocatedBytes() - before;
        recording.stop();
        List<RecordedEvent> events = dump(recording);
        recording.close();

        RecordedEvent start = only(events, "jdk.ThreadStart", "thread.javaName", "guest");
        same(start.getThread("parentThread").getJavaName(), "main");
        check(methods(start).contains("waitInEachWay") && start.getThread("thread").getOSThreadId() > 0, start);
        only(events, "jdk.ThreadEnd", "thread.javaName", "guest");
        RecordedEvent enter = only(events, "jdk.JavaMonitorEnter", "monitorClass.name", "Recorded$Gate");
        same(enter.getThread().getJavaName() + " " + enter.getThread("previousOwner").getJavaName(), "guest main");
        check(enter.getDuration().toMillis() >= 5, enter);
        same(enter.getClass("monitorClass").getModifiers(), Gate.class.getModifiers());
        RecordedEvent wait = only(events, "jdk.JavaMonitorWait", "monitorClass.name", "Recorded$Bell");
        same(wait.getThread("notifier").getJavaName() + wait.getDuration("timeout") + wait.getBoolean("timedOut"), "mainPT16M40Sfalse");
        same(only(events, "jdk.ThreadPark", "parkedClass.name", "Recorded$Bench").getDuration("timeout").toNanos(), 1_234_567L);
        RecordedEvent sleep = only(events, "jdk.ThreadSleep", "eventThread.javaName", "guest");
        check(sleep.getDuration("time").toMillis() == 23 && sleep.getDuration().toMillis() >= 23, sleep);

        same(only(events, "jdk.FileWrite", "path", "ledger").getLong("bytesWritten"), 321L);
        only(events, "jdk.SocketWrite", "bytesWritten", 77L);
        check(methods(only(events, "jdk.JavaExceptionThrow", "message", "sold out")).contains("eventsOfTheVm"), "exception");

        same(only(events, "jdk.ClassLoad", "loadedClass.name", "Recorded$Visitor").getValue("initiatingClassLoader.name"), "inn");
        same(only(events, "jdk.ClassDefine", "definedClass.name", "Recorded$Visitor").getValue("definingClassLoader.type.name"), "Recorded$Inn");
        same(only(events, "jdk.ClassUnload", "unloadedClass.name", "Recorded$Visitor").getValue("definingClassLoader.name"), "inn");
        same(named(events, "Recorded$Visitor").get(0).getStackTrace().getFrames().get(0).getMethod().getType().getName(), "Recorded$Visitor");

        List<RecordedEvent> collections = named(events, "jdk.GarbageCollection");
        long asked = collections.stream().filter(event -> event.getString("cause").equals("System.gc()")).count();
        check(asked > 0 && asked == named(events, "jdk.SystemGC").size(), collections);
        int young = named(events, "jdk.YoungGarbageCollection").size();
        check(young > 0 && young + named(events, "jdk.OldGarbageCollection").size() == collections.size(), collections);
        int id = collections.get(collections.size() - 1).getInt("gcId");
        only(events, "jdk.GCPhasePause", "gcId", id);
        Map<String, Long> used = new HashMap<>();
        for (RecordedEvent event : named(events, "jdk.GCHeapSummary")) {
            if (event.getInt("gcId") == id) used.put(event.getString("when"), event.getLong("heapUsed"));
        }
        check(used.get("Before GC") > used.get("After GC"), used);
        check(named(events, "jdk.MetaspaceSummary").get(0).getLong("metaspace.used") > 1 << 20, "metaspace");
        same(named(events, "jdk.GCHeapConfiguration").get(0).getLong("maxSize"), 128L << 20);

        long weight = named(events, "jdk.ObjectAllocationSample").stream()
            .filter(event -> event.getClass("objectClass").getName().equals("[D")).mapToLong(event -> event.getLong("weight")).sum();
        check(weight > allocated / 10 && weight < allocated * 2, weight + " for " + allocated);
        check(named(events, "jdk.ThreadAllocationStatistics").stream().anyMatch(
            event -> event.getThread("thread").getJavaName().equals("main") && event.getLong("allocated") > allocated), "allocation");

        same(named(events, "jdk.JVMInformation").get(0).getLong("pid"), ProcessHandle.current().pid());
        same(only(events, "jdk.InitialSystemProperty", "key", "shop").getString("value"), "open");
        check(named(events, "jdk.ThreadDump").get(0).getString("result").contains("Recorded.eventsOfTheVm"), "dump");
        check(named(events, "jdk.ClassLoadingStatistics").get(0).getLong("unloadedClassCount") > 0, "classes");
        check(named(events, "jdk.JavaThreadStatistics").get(0).getLong("activeCount") > 1, "threads");
        RecordedEvent load = named(events, "jdk.CPULoad").get(0);
        check(load.getFloat("jvmUser") > 0 && load.getFloat("machineTotal") <= 1, load);
        check(only(events, "jdk.ThreadCPULoad", "eventThread.javaName", "main").getFloat("user") > 0, "load");
        check(named(events, "jdk.ThreadContextSwitchRate").get(0).getFloat("switchRate") > 0, "switches");
        check(named(events, "jdk.OSInformation").get(0).getString("osVersion").contains(System.getProperty("os.version")), "system");
        check(named(events, "jdk.CPUInformation").get(0).getInt("hwThreads") >= Runtime.getRuntime().availableProcessors(), "processors");
        RecordedEvent memory = named(events, "jdk.PhysicalMemory").get(0);
        check(memory.getLong("usedSize") > 0 && memory.getLong("usedSize") < memory.getLong("totalSize"), memory);
    }

    /** The strings are made by intrinsics, which have a way of their own to a new TLAB. */
    static void allocate() {
        for (int i = 0; i < 100_000; i++) kept = "a string that is long enough to count, number ".concat(Integer.toString(i));
        for (int i = 0; i < 3; i++) kept = new float[100_000];
    }

    /** The events add up to what a thread has allocated, but for the unused ends of its TLABs. */
    static void tlabs() throws Exception {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long[] allocated = {0};
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ObjectAllocationInNewTLAB").withStackTrace();
            recording.enable("jdk.ObjectAllocationOutsideTLAB").withStackTrace();
            recording.start();
            Thread maker = new Thread(() -> { allocate(); allocated[0] = threads.getCurrentThreadAllocatedBytes(); }, "maker");
            maker.start();
            maker.join();
            recording.stop();
            List<RecordedEvent> events = new ArrayList<>(dump(recording));
            events.removeIf(event -> event.getThread() == null || !"maker".equals(event.getThread().getJavaName()));
            List<RecordedEvent> outside = named(events, "jdk.ObjectAllocationOutsideTLAB");
            long sum = named(events, "jdk.ObjectAllocationInNewTLAB").stream().mapToLong(event -> event.getLong("tlabSize")).sum()
                + outside.stream().mapToLong(event -> event.getLong("allocationSize")).sum();
            check(sum >= allocated[0] && sum < allocated[0] * 1.05, sum + " for " + allocated[0]);
            outside.removeIf(event -> !event.getClass("objectClass").getName().equals("[F"));
            same(outside.size() + " " + outside.get(0).getLong("allocationSize") / 100 + methods(outside.get(0)).get(0), "3 4000allocate");
        }
    }

    /** An intrinsic takes its new TLABs itself, and must leave the objects that are due for a sample to the slow path. */
    static void copies() throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ObjectAllocationSample").with("throttle", "off");
            recording.start();
            char[] original = new char[2500];
            for (int i = 0; i < 20_000; i++) kept = Arrays.copyOf(original, original.length);
            recording.stop();
            long weight = named(dump(recording), "jdk.ObjectAllocationSample").stream()
                .filter(event -> event.getClass("objectClass").getName().equals("[C")).mapToLong(event -> event.getLong("weight")).sum();
            // The deviation is five million.
            check(Math.abs(weight - 100_000_000) < 30_000_000, weight);
        }
    }

    static void spin(long millis) {
        var clock = ManagementFactory.getThreadMXBean();
        long x = 0;
        for (long end = clock.getCurrentThreadCpuTime() + millis * 1_000_000; clock.getCurrentThreadCpuTime() < end;) {
            for (int i = 0; i < 200_000; i++) x = x * x + i;
        }
        kept = x;
    }

    static void seventy() { spin(490); }

    static void thirty() { spin(210); }

    static void compress() {
        byte[] bytes = new byte[3 << 20];
        new Random(1).nextBytes(bytes);
        Deflater deflater = new Deflater();
        deflater.setInput(bytes);
        deflater.finish();
        while (!deflater.finished()) deflater.deflate(new byte[1 << 20]);
    }

    /** Both the work and the samples go by the thread's processor time, so the split hardly varies. */
    static void samples() throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(7));
            recording.enable("jdk.NativeMethodSample").withPeriod(Duration.ofMillis(7));
            recording.start();
            compress();
            List<RecordedEvent> events;
            double share;
            int rounds = 0;
            // On a busy machine a late sample brings some of one method's time to the next. More rounds even that out.
            do {
                seventy();
                thirty();
                events = dump(recording);
                List<RecordedEvent> samples = named(events, "jdk.ExecutionSample");
                long seventy = samples.stream().filter(sample -> methods(sample).contains("seventy")).count();
                long thirty = samples.stream().filter(sample -> methods(sample).contains("thirty")).count();
                share = 100.0 * seventy / (seventy + thirty);
                check(++rounds <= 5 && seventy + thirty > 60 * rounds, seventy + " to " + thirty);
            } while (Math.abs(share - 70) > 5);
            check(named(events, "jdk.NativeMethodSample").stream().anyMatch(sample -> methods(sample).get(0).startsWith("deflate")), "native");
        }
    }

    /** Chunks end while threads write. No event may be lost, come twice or lack a constant. */
    static void rotation() throws Exception {
        int count = 20_000;
        Recording recording = new Recording();
        recording.start();
        List<Thread> clerks = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            int first = i * count;
            String name = "a clerk with a long name, number " + i;
            clerks.add(new Thread(() -> { for (int n = 0; n < count; n++) order(first + n, name); }, name));
        }
        clerks.forEach(Thread::start);
        do {
            try (Recording other = new Recording()) { other.start(); }
        } while (clerks.stream().anyMatch(Thread::isAlive));
        recording.stop();
        BitSet seen = new BitSet();
        List<RecordedEvent> orders = named(dump(recording), "shop.Order");
        for (RecordedEvent order : orders) {
            seen.set(order.getInt("number"));
            same(order.getString("customer"), order.getThread().getJavaName());
            same(order.getClass("kind").getName(), "java.lang.StringBuilder");
            same(order.getStackTrace().getFrames().get(0).getMethod().getName(), "order");
        }
        same(orders.size() + " " + seen.cardinality(), 3 * count + " " + 3 * count);
        recording.close();
    }

    /** Memory and chunks are of one megabyte. The newest events stay, with none missing among them. */
    static void limits() throws Exception {
        String filler = "x".repeat(200_000);
        for (String limit : List.of("memory", "size", "age")) {
            Recording recording = new Recording();
            recording.setToDisk(!limit.equals("memory"));
            if (limit.equals("size")) recording.setMaxSize(2 << 20);
            if (limit.equals("age")) recording.setMaxAge(Duration.ofMillis(1));
            if (limit.equals("memory")) recording.setDestination(Path.of("memory.jfr"));
            recording.start();
            int count = 0;
            Set<String> chunks = new HashSet<>();
            while (recording.isToDisk() ? chunks.size() < 5 : count < 30) {
                order(count++, filler);
                if (!recording.isToDisk()) continue;
                File repository = new File(System.getProperty("jdk.jfr.repository"));
                chunks.addAll(List.of(repository.list()));
                Thread.sleep(2);
            }
            // A chunk that has ended late may alone be over the limit, so the last order gets a small one.
            if (recording.isToDisk()) try (Recording other = new Recording()) { other.start(); }
            order(count++, "the last");
            recording.stop();
            List<RecordedEvent> events = limit.equals("memory") ? RecordingFile.readAllEvents(Path.of("memory.jfr")) : dump(recording);
            List<RecordedEvent> orders = named(events, "shop.Order");
            check(orders.size() < count && (limit.equals("age") || !orders.isEmpty()), limit + ": " + orders.size() + " of " + count);
            if (limit.equals("memory")) check(Files.size(Path.of("memory.jfr")) < 1_500_000, limit);
            for (int i = 0; i < orders.size(); i++) {
                same(orders.get(i).getInt("number"), count - orders.size() + i);
                same(orders.get(i).getThread().getJavaName() + methods(orders.get(i)), "main[order, limits, main]");
            }
            recording.close();
        }
    }

    static class Late extends Event {}

    /** Each event is awaited, so they come in flushes of one chunk. The second of those has new metadata. */
    static void stream() throws Exception {
        String customer = "a customer whose name is in the pool";
        BlockingQueue<String> own = new LinkedBlockingQueue<>(), outside = new LinkedBlockingQueue<>();
        try (RecordingStream stream = new RecordingStream()) {
            stream.onEvent("shop.Order", order -> own.add(order.getInt("number") + order.getString("customer")));
            stream.startAsync();
            for (int i = 0; i < 3; i++) order(i, customer);
            for (int i = 0; i < 3; i++) same(own.take(), i + customer);
            try (EventStream reader = EventStream.openRepository(Path.of(System.getProperty("jdk.jfr.repository")))) {
                reader.onEvent("shop.Order", order -> outside.add(order.getInt("number") + order.getThread().getJavaName()));
                reader.startAsync();
                new Late().commit();
                order(3, customer);
                same(own.take(), 3 + customer);
                while (!outside.take().equals("3main")) continue;
            }
        }
    }

    static void bean() throws Exception {
        FlightRecorderMXBean bean = ManagementFactory.getPlatformMXBean(FlightRecorderMXBean.class);
        long id = bean.newRecording();
        bean.startRecording(id);
        order(9, "through the bean");
        bean.stopRecording(id);
        long stream = bean.openStream(id, null);
        try (OutputStream out = new FileOutputStream("bean.jfr")) {
            for (byte[] bytes; (bytes = bean.readStream(stream)) != null;) out.write(bytes);
        }
        only(RecordingFile.readAllEvents(Path.of("bean.jfr")), "shop.Order", "customer", "through the bean");
    }
}
