import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/** What sampling does to the threads of a process, and which of them it shows. */
public class Subscribed {
    static volatile long sink;

    /** It is unloaded while its samples still wait to be read. */
    public static class Fleeting implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 2_000_000; i++) x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
            return x;
        }
    }

    static void burn(int milliseconds) {
        var threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + milliseconds * 1_000_000L;
        while (threads.getCurrentThreadCpuTime() < end) sink += new Fleeting().applyAsLong(sink);
    }

    static long timers() throws Exception {
        Path list = Path.of("/proc/self/timers");
        return Files.exists(list) ? Files.readAllLines(list).stream().filter(it -> it.startsWith("ID")).count() : -1;
    }

    /** How often the kernel has taken the thread of this name off a processor. */
    static List<String> switches(String name) throws Exception {
        try (var tasks = Files.list(Path.of("/proc/self/task"))) {
            for (Path task : tasks.toList()) {
                List<String> status;
                try {
                    status = Files.readAllLines(task.resolve("status"));
                } catch (java.io.IOException ended) {
                    continue;
                }
                if (status.contains("Name:\t" + name) && status.contains("State:\tS (sleeping)")) {
                    return status.stream().filter(line -> line.contains("ctxt_switches")).toList();
                }
            }
        }
        Thread.sleep(10);
        return switches(name);
    }

    static void runAndUnload(byte[] fleeting) throws Exception {
        Class<?> defined = MethodHandles.lookup().defineHiddenClass(fleeting, true).lookupClass();
        sink += ((LongUnaryOperator) defined.getConstructor().newInstance()).applyAsLong(sink);
    }

    public static void main(String[] args) throws Exception {
        byte[] fleeting;
        try (InputStream in = Subscribed.class.getResourceAsStream("Subscribed$Fleeting.class")) {
            fleeting = in.readAllBytes();
        }
        Thread idle = new Thread(() -> { while (true) LockSupport.park(); }, "idle");
        idle.setDaemon(true);
        idle.start();
        System.out.println("no timer before: " + (timers() <= 0));

        Path file = Path.of("samples.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
            recording.start();
            List<String> before = switches("idle");
            long timers = timers();
            Thread late = new Thread(() -> burn(150), "late");
            late.start();
            late.join();
            for (int i = 0; i < 100; i++) {
                Thread brief = new Thread(() -> {});
                brief.start();
                brief.join();
            }
            System.out.println("timers end with their threads: " + (timers != 0 && timers() < timers + 50));
            for (int i = 0; i < 30; i++) {
                runAndUnload(fleeting);
                System.gc();
            }
            System.out.println("the idle thread has slept on: " + before.equals(switches("idle")));
            recording.stop();
            recording.dump(file);
        }
        System.out.println("no timer after: " + (timers() <= 0));

        List<String> found = new ArrayList<>();
        for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
            if (!event.getEventType().getName().equals("jdk.ExecutionSample")) continue;
            RecordedFrame top = event.getStackTrace().getFrames().get(0);
            found.add(event.getThread("sampledThread").getJavaName() + " " + top.getMethod().getName());
        }
        System.out.println("a later thread is sampled: " + found.contains("late applyAsLong"));
        System.out.println("unloaded methods are named: " + found.contains("main applyAsLong"));
        System.out.println("the idle thread has no sample: " + found.stream().noneMatch(it -> it.startsWith("idle")));
    }
}
