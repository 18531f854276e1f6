// The thread dump that the library writes for itself shows what a thread holds and what it waits for.
// release: 25

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

public class ThreadDumps {
    static class Held {}
    static class Wanted {}

    static void enter(Object held, Object wanted) {
        synchronized (held) {
            synchronized (wanted) {
                System.out.println("entered");
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Object wanted = new Wanted();
        Path file = Path.of("dump").toAbsolutePath();
        synchronized (wanted) {
            Thread blocked = Thread.ofPlatform().name("subject").start(() -> enter(new Held(), wanted));
            while (blocked.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
            Files.readAllLines(file).stream()
                    .dropWhile(line -> !line.contains("subject"))
                    .takeWhile(line -> !line.isEmpty())
                    .forEach(line -> System.out.println(line.replaceAll("#\\d+|@\\w+|\\d{4}-.*|:\\d+", "")));
        }
    }
}
