import java.io.FileInputStream;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** What the process takes from the system. The argument says what to look at. */
public class Resources {
    /** In megabytes: what mlockall would make resident. */
    static long accessible() throws Exception {
        long sum = 0;
        for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
            String[] fields = line.split("[- ]", 3);
            if (fields[2].startsWith("rw")) sum += Long.parseLong(fields[1], 16) - Long.parseLong(fields[0], 16);
        }
        return sum >> 20;
    }

    static long faults() throws Exception {
        String stat = Files.readString(Path.of("/proc/self/stat"));
        return Long.parseLong(stat.substring(stat.lastIndexOf(')') + 2).split(" ")[7]);
    }

    static void startThreads(int count) {
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(() -> { while (true) LockSupport.park(); });
            thread.setDaemon(true);
            thread.start();
        }
    }

    public static void main(String[] args) throws Exception {
        List<Object> held = new ArrayList<>();
        switch (args[0]) {
            case "files" -> {
                while (held.size() < 300) held.add(new FileInputStream("/dev/null"));
                System.out.println(held.size());
            }
            case "accessible" -> {
                System.out.println(accessible());
                startThreads(50);
                System.out.println(accessible());
            }
            case "reads" -> {
                byte[] buffer = new byte[256 << 10];
                long before = faults();
                try (InputStream in = new FileInputStream("/dev/zero")) {
                    for (int i = 0; i < 1000; i++) in.read(buffer);
                }
                System.out.println(faults() - before);
            }
            case "fill" -> {
                startThreads(50);
                long max = Runtime.getRuntime().maxMemory();
                while (held.size() < max / 10 * 8 >> 16) held.add(new byte[1 << 16]);
                System.out.println(max >> 20);
            }
            case "initial" -> System.out.println(java.lang.management.ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getInit());
            case "direct" -> System.out.println(java.nio.ByteBuffer.allocateDirect(16 << 20).capacity());
            case "huge" -> System.out.println(new long[1 << 26].length);
            case "attach" -> {
                var self = com.sun.tools.attach.VirtualMachine.attach(Long.toString(ProcessHandle.current().pid()));
                System.out.println(self.getSystemProperties().containsKey("java.home"));
                self.detach();
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
