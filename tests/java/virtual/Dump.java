// release: 25
// A thread dump has virtual threads, mounted or not, with what they wait for and the monitors that they hold.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class Dump {
    static class Gate {}

    static void pass(Gate gate) { synchronized (gate) {} }

    static void rest(Gate gate) { while (true) LockSupport.park(gate); }

    static void hold(Gate gate) { synchronized (new Gate()) { holdMore(gate); } }

    static void holdMore(Gate gate) { synchronized (new Gate()) { rest(gate); } }

    static volatile boolean spinning;

    static void spin() { synchronized (new Gate()) { for (spinning = true; spinning; ) Thread.onSpinWait(); } }

    public static void main(String[] args) throws Exception {
        Gate gate = new Gate();
        Path file = Path.of("threads.txt").toAbsolutePath();
        synchronized (gate) {
            Thread blocked = Thread.ofVirtual().name("blocked").start(() -> pass(gate));
            Thread parked = Thread.ofVirtual().name("parked").start(() -> hold(gate));
            while (blocked.getState() != Thread.State.BLOCKED || parked.getState() != Thread.State.WAITING) Thread.sleep(1);
            Thread.ofVirtual().name("mounted").start(Dump::spin);
            while (!spinning) Thread.sleep(1);
            for (var info : ManagementFactory.getThreadMXBean().dumpAllThreads(true, false)) {
                if ("mounted".equals(info.getLockOwnerName())) {
                    System.out.println(info.getThreadState() + " " + info.getLockInfo().getClassName() + " " + info.getLockedMonitors().length);
                }
            }
            System.gc();
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        }
        List<String> entries = new ArrayList<>();
        for (String entry : Files.readString(file).split("\n\n")) {
            var lines = entry.lines().filter(line -> line.startsWith("#") || line.contains("Dump.") || line.contains("Dump$Gate"));
            if (entry.contains("Dump$Gate")) entries.add(String.join("\n", lines.toList()).replaceAll("#\\d+ | \\d{4}-.*|@\\w+", ""));
        }
        entries.stream().sorted().forEach(System.out::println);
    }
}
