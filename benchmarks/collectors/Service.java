import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/**
 * `Service SHAPE MEGABYTES` builds so much live data, serves requests flat out, and prints the longest gap between two.
 * `Service shrink MEGABYTES` builds the data, drops it, and prints what the idle process still holds and uses.
 */
public class Service {
    private static final String USAGE = "usage: Service cache|queue|arrays|weak|idle|shrink MEGABYTES";

    /** Linux counts a process's time in hundredths of a second. */
    private static final int MILLISECONDS_PER_TICK = 10;

    static final class Gaps {
        private long last = System.nanoTime();
        long longest;

        void step() {
            long now = System.nanoTime();
            longest = Math.max(longest, now - last);
            last = now;
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length != 2 || !args[1].matches("[1-9][0-9]{0,5}")) refuse();
        long bytes = Long.parseLong(args[1]) << 20;
        switch (args[0]) {
            case "cache" -> serve(new Cache(bytes));
            case "queue" -> serve(new MessageQueue(bytes));
            case "arrays" -> serve(new LargeArrays(bytes));
            case "weak" -> serve(new WeakTable(bytes));
            case "idle" -> serve(new IdleData(bytes));
            case "shrink" -> shrink(bytes);
            default -> refuse();
        }
    }

    private static void refuse() {
        System.err.println(USAGE);
        System.exit(2);
    }

    private static void build(Shape shape, Gaps gaps) {
        for (int item = 0; item < shape.items; item++) {
            shape.add(item);
            gaps.step();
        }
    }

    private static void serve(Shape shape) {
        // The first concatenation of strings sets up method handles, which is no gap of the collector's.
        System.out.println("items: " + shape.items);
        Gaps gaps = new Gaps();
        build(shape, gaps);
        long inSetUp = gaps.longest, checksum = 0;
        gaps.longest = 0;
        for (long request = 0, requests = shape.requests(); request < requests; request++) {
            checksum = checksum * 31 + shape.serve(request);
            gaps.step();
        }
        System.out.println("longest gap, ms: " + Math.max(inSetUp, gaps.longest) / 1000 / 1e3);
        System.out.println("longest gap after set-up, ms: " + gaps.longest / 1000 / 1e3);
        System.out.println("checksum: " + checksum);
    }

    private static void shrink(long bytes) throws IOException, InterruptedException {
        // Loads the classes that reading needs now, so that it does not wake the VM later.
        ticks(read("/proc/self/stat"));
        build(new IdleData(bytes), new Gaps());
        Thread.sleep(20_000);
        String before = read("/proc/self/stat");
        Thread.sleep(10_000);
        String after = read("/proc/self/stat"), status = read("/proc/self/status");
        System.out.println("resident, MiB: " + residentKibibytes(status) / 1024);
        System.out.println("processor time, ms: " + (ticks(after) - ticks(before)) * MILLISECONDS_PER_TICK);
    }

    private static String read(String path) throws IOException {
        try (FileInputStream file = new FileInputStream(path)) {
            return new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
    }

    /** `utime` and `stime` are fields 14 and 15 in proc(5). The second, a name in brackets, may hold spaces. */
    private static long ticks(String stat) {
        String[] fromThird = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
        return Long.parseLong(fromThird[14 - 3]) + Long.parseLong(fromThird[15 - 3]);
    }

    private static long residentKibibytes(String status) {
        int start = status.indexOf("VmRSS:") + "VmRSS:".length();
        return Long.parseLong(status.substring(start, status.indexOf("kB", start)).trim());
    }
}
