import java.util.Comparator;
import one.profiler.AsyncProfiler;

public class Profiled {
    static final Object LOCK = new Object();
    static volatile Object kept;
    static volatile long sink;

    static void compute() {
        long x = sink;
        for (int i = 0; i < 100_000; i++) x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        sink = x;
    }

    static void allocate() {
        kept = new long[100];
    }

    static void sleep() {
        try {
            Thread.sleep(10);
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }

    static void contend() {
        Thread other = new Thread(Profiled::enter);
        synchronized (LOCK) {
            other.start();
            sleep();
        }
    }

    static void enter() {
        synchronized (LOCK) {
            sink++;
        }
    }

    /** Prints this class's newest frame in the heaviest stack that has one. */
    static void profile(String event, Runnable work) throws Exception {
        AsyncProfiler profiler = AsyncProfiler.getInstance();
        profiler.execute("start,loglevel=error,event=" + event);
        for (long end = System.nanoTime() + 1_000_000_000; System.nanoTime() < end; ) work.run();
        profiler.execute("stop");
        String heaviest = profiler.execute("collapsed").lines()
                .filter(stack -> stack.contains("Profiled."))
                .max(Comparator.comparingLong(stack -> Long.parseLong(stack.replaceAll(".* ", ""))))
                .orElseThrow();
        System.out.println(event + ": " + heaviest.replaceAll(".*Profiled\\.(\\w+).*", "$1"));
    }

    public static void main(String[] args) throws Exception {
        for (String event : new String[] {"cpu", "itimer", "ctimer"}) profile(event, Profiled::compute);
        profile("wall", Profiled::sleep);
        profile("alloc", Profiled::allocate);
        profile("lock", Profiled::contend);
        profile("Profiled.compute", Profiled::compute);
    }
}
