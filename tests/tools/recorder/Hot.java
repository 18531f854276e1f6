import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.*;
import java.util.function.LongUnaryOperator;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** Prints how the samples are split between two methods, of which one does 70 per cent of the work. Run it with -Xbatch. */
public class Hot extends Checks {
    static long sink;

    // Each step needs the one before, so each takes the same time.
    static long seventy(long x) {
        for (int i = 0; i < 700; i++) x = x * x + i;
        return x;
    }

    static long thirty(long x) {
        for (int i = 0; i < 300; i++) x = x * x + i;
        return x;
    }

    static long both(long x, int turns) {
        for (int i = 0; i < turns; i++) x = thirty(seventy(x));
        return turns < 0 ? 0 : x;
    }

    /** A split that is five points off would seldom come as near as two, so no more samples are needed. */
    static boolean isPlain(int seventy, int thirty) {
        return seventy + thirty >= 450 && Math.abs(100.0 * seventy / (seventy + thirty) - 70) < 2;
    }

    public static void main(String[] args) throws Exception {
        Recording recording = new Recording();
        recording.enable("jdk.Compilation").withThreshold(Duration.ZERO);
        recording.enable("jdk.Deoptimization").withStackTrace();
        recording.start();
        for (int i = 0; i < 30_000; i++) sink += both(i, 2);

        int wanted = Integer.parseInt(args[0]), seventy = 0, thirty = 0, inlined = 0;
        var clock = ManagementFactory.getThreadMXBean();
        while (seventy + thirty < wanted && !isPlain(seventy, thirty)) {
            try (Recording samples = new Recording()) {
                samples.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
                samples.start();
                for (long end = clock.getCurrentThreadCpuTime() + 500_000_000; clock.getCurrentThreadCpuTime() < end;) sink += both(sink, 1000);
                samples.stop();
                Set<java.time.Instant> times = new HashSet<>();
                for (RecordedEvent sample : named(dump(samples), "jdk.ExecutionSample")) {
                    // A sample that stands for several periods is repeated.
                    if (!times.add(sample.getStartTime())) continue;
                    RecordedFrame top = sample.getStackTrace().getFrames().get(0);
                    String name = top.getMethod().getName();
                    if (name.equals("seventy")) seventy++; else if (name.equals("thirty")) thirty++; else continue;
                    same(methods(sample) + sample.getThread("sampledThread").getJavaName(), "[" + name + ", both, main]main");
                    if (top.getType().equals("Inlined")) inlined++;
                }
            }
        }

        sink += both(0, -1);
        List<RecordedEvent> events = dump(recording);
        check(named(events, "jdk.Compilation").stream().anyMatch(event -> event.getValue("method.name").equals("both")
            && event.getInt("compileLevel") == 4 && event.getBoolean("succeded") && event.getLong("inlinedBytes") > 0), "compilation");
        check(named(events, "jdk.Deoptimization").stream().anyMatch(event -> event.getValue("method.name").equals("both")
            && event.getString("reason").equals("unreached") && methods(event).equals(List.of("both", "main"))), "deoptimisation");
        System.out.println(100 * seventy / (seventy + thirty) + " " + 100 * inlined / (seventy + thirty));
    }
}
