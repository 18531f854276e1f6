import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** Virtual threads that change carriers between their events, and one that waits for a monitor. */
public class VirtualEvents {
    static class Step extends Event { String walker; }
    static class Gate {}

    static void walk() {
        for (int i = 0; i < 10; i++) {
            Step step = new Step();
            step.walker = Thread.currentThread().getName();
            step.commit();
            Thread.yield();
        }
    }

    /** A class's initialiser pins its thread. */
    static class Pin {
        static { java.util.concurrent.locks.LockSupport.parkNanos(2_000_000); }
    }

    public static void main(String[] args) throws Exception {
        Recording recording = new Recording();
        for (String name : List.of("VirtualThreadStart", "VirtualThreadEnd", "VirtualThreadPinned", "JavaMonitorEnter", "JavaMonitorWait")) {
            recording.enable("jdk." + name).withThreshold(Duration.ZERO).withStackTrace();
        }
        recording.start();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 200; i++) threads.add(Thread.ofVirtual().name("a walker with the number " + i).start(VirtualEvents::walk));
        for (Thread thread : threads) thread.join();
        Gate gate = new Gate();
        Thread guest = Thread.ofVirtual().name("guest").unstarted(() -> {
            synchronized (gate) {
                try { gate.wait(3); } catch (InterruptedException e) { throw new AssertionError(e); }
            }
            new Pin();
        });
        synchronized (gate) {
            guest.start();
            while (guest.getState() != Thread.State.BLOCKED) Thread.yield();
        }
        guest.join();
        recording.dump(Path.of("virtual.jfr"));

        Map<String, Integer> counts = new TreeMap<>();
        for (RecordedEvent event : RecordingFile.readAllEvents(Path.of("virtual.jfr"))) {
            String name = event.getEventType().getName();
            RecordedThread thread = event.getThread();
            boolean counted = switch (name) {
                case "VirtualEvents$Step" -> event.getString("walker").equals(thread.getJavaName())
                    && event.getStackTrace().getFrames().get(0).getMethod().getName().equals("walk");
                case "jdk.JavaMonitorEnter" -> event.getClass("monitorClass").getName().endsWith("Gate")
                    && event.getThread("previousOwner").getJavaName().equals("main");
                case "jdk.JavaMonitorWait" -> event.getBoolean("timedOut") && event.getDuration("timeout").toMillis() == 3;
                case "jdk.VirtualThreadPinned" -> event.getStackTrace().getFrames().stream()
                    .anyMatch(frame -> frame.getMethod().getType().getName().equals("VirtualEvents$Pin"));
                default -> name.equals("jdk.VirtualThreadStart");
            };
            if (counted && thread.isVirtual()) counts.merge(name, 1, Integer::sum);
        }
        System.out.println(counts);
    }
}
