import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.Random;

/** Programs to profile. The first argument chooses. */
public class Work {
    static volatile Object sink;
    static volatile long result;

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "bytes" -> allocate();
            case "time" -> spin(600);
            case "exit", "halt", "throw", "close", "wait" -> end(arguments[0]);
            case "serve" -> serve();
            case "tasks" -> tasks();
            case "fickle" -> fickle();
            case "nap" -> { allocate(); Thread.sleep(1200); allocate(); }
            case "page" -> page(arguments[1]);
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }

    static void allocate() {
        for (int i = 0; i < 40_000; i++) {
            bytes();
            longs();
        }
    }

    static void bytes() { sink = new byte[2800 - 16]; }
    static void longs() { sink = new long[(1200 - 16) / 8]; }

    /** For so many milliseconds of processor time. */
    static void spin(int millis) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + millis * 1_000_000L;
        while (threads.getCurrentThreadCpuTime() < end) result = hot(result);
    }

    static long hot(long x) {
        for (int i = 0; i < 200_000; i++) x = x * 6364136223846793005L + (x >>> 7) + i;
        return x;
    }

    static void end(String how) throws Exception {
        allocate();
        System.out.println("ready");
        switch (how) {
            case "exit" -> System.exit(7);
            case "halt" -> Runtime.getRuntime().halt(8);
            case "throw" -> throw new IllegalStateException("on purpose");
            case "close" -> System.err.close();
            default -> Thread.sleep(100_000);
        }
    }

    interface Task { void run(); }
    static class Bytes implements Task { public void run() { bytes(); } }
    static class Longs implements Task { public void run() { longs(); } }
    static Task[] tasks = {new Bytes(), new Longs()};

    static void handle(int kind) { tasks[kind].run(); }

    static void tasks() {
        Object[] objects = new Object[25];
        for (int i = 0; i < 300_000; i++) {
            handle(1);
            casts(objects);
        }
    }

    /** `handle` is optimised, deoptimised and optimised again before any tool can attach. */
    static void serve() throws IOException {
        for (int i = 0; i < 60_000; i++) handle(i < 20_000 ? 0 : i & 1);
        Thread worker = new Thread(() -> {
            for (int i = 0; ; i++) {
                handle(i & 1);
                if (i % 2000 == 0) result = hot(result);
            }
        });
        worker.setDaemon(true);
        worker.start();
        System.out.println("ready");
        System.in.readAllBytes();
    }

    /** Each of its casts is wrong in its turn. */
    static void casts(Object[] o) {
        sink = (Task) o[0]; sink = (Task) o[1]; sink = (Task) o[2]; sink = (Task) o[3]; sink = (Task) o[4];
        sink = (Task) o[5]; sink = (Task) o[6]; sink = (Task) o[7]; sink = (Task) o[8]; sink = (Task) o[9];
        sink = (Task) o[10]; sink = (Task) o[11]; sink = (Task) o[12]; sink = (Task) o[13]; sink = (Task) o[14];
        sink = (Task) o[15]; sink = (Task) o[16]; sink = (Task) o[17]; sink = (Task) o[18]; sink = (Task) o[19];
        sink = (Task) o[20]; sink = (Task) o[21]; sink = (Task) o[22]; sink = (Task) o[23]; sink = (Task) o[24];
        sink = new byte[32];
    }

    static void fickle() {
        Object[] objects = new Object[25];
        java.util.Arrays.fill(objects, tasks[0]);
        for (int turn = 0; turn < objects.length; turn++) {
            for (int i = 0; i < (1 << Math.min(turn, 16)) + 300; i++) casts(objects);
            objects[turn] = tasks[1];
        }
        for (int i = 0; i < 600_000; i++) casts(objects);
    }

    /** Deep stacks, very many stacks, and names that are markup. */
    static void page(String folder) throws Exception {
        Runnable odd = (Runnable) new ClassLoader() {
            Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
        }.define(java.nio.file.Files.readAllBytes(Path.of(folder, "odd"))).getConstructor().newInstance();
        Thread named = new Thread(() -> {
            for (int i = 0; i < 400; i++) odd.run();
        }, "</script><img src=x onerror=alert(1)>\u001b[2J\ud800");
        named.start();
        named.join();
        deep(900);
        deep(3000);
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) left(random.nextInt(1 << 20) | 1 << 20);
    }

    static void deep(int depth) {
        if (depth > 0) deep(depth - 1);
        else for (int i = 0; i < 400; i++) sink = new int[100_000];
    }

    static void left(int path) { if (path == 1) leaf(); else if (path % 2 == 0) left(path / 2); else right(path / 2); }
    static void right(int path) { if (path == 1) leaf(); else if (path % 2 == 0) left(path / 2); else right(path / 2); }
    static void leaf() { sink = new byte[200_000]; }
}
