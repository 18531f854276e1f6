import java.util.concurrent.locks.LockSupport;

/** Shares its process with tests/launcher/native/process.c. The arguments are that library and what to try. */
public class Hosted {
    static native void makeTable();
    static native int lookUp(int microseconds);
    static native int fork();
    static native void leave();
    static native int await(int child);
    static native void quit(int signal, int microseconds);
    static native void callBackOnOwnThread();
    static native void callBackWhileEnding();
    static native void handleFaults();
    static native int touchGuarded();
    static native int recurse(int depth);
    static native void keepToOneProcessor();

    static volatile double tiny = Double.MIN_NORMAL;

    record Box(int value) {}

    static int sum(Box[] boxes) {
        int sum = 0;
        for (Box box : boxes) sum += box.value;
        return sum;
    }

    /** Optimised code finds the null by a fault. */
    static void meetNull() {
        Box[] boxes = new Box[16];
        java.util.Arrays.fill(boxes, new Box(1));
        for (int round = 0; round < 50_000; round++) sum(boxes);
        boxes[7] = null;
        try {
            sum(boxes);
        } catch (NullPointerException e) {
            System.out.println("caught");
        }
    }

    static void calledBack() {
        meetNull();
        System.out.println("subnormal " + Double.doubleToRawLongBits(tiny / 4));
    }

    /** Enough for the collector to start its threads. */
    static void collectMuch() {
        var list = new java.util.LinkedList<Object>();
        while (list.size() < 500_000) list.add(list);
        System.gc();
        System.out.println("collected");
    }

    static void loadAnew() throws ClassNotFoundException {
        System.out.println(Class.forName("Echo", false, new ClassLoader() {}));
    }

    static int ofParent(int x) { return x * 31 + 7; }
    static int ofChild(int x) { return (x ^ 0x5bd1e995) >>> 3; }

    static int runParent() {
        int x = 1;
        for (int i = 0; i < 300; i++) x = ofParent(x);
        return x;
    }

    static int runChild() {
        int x = 1;
        for (int i = 0; i < 300; i++) x = ofChild(x);
        return x;
    }

    /** Each process compiles code of its own, at the same place. The child then gets SIGTERM. */
    static void forkAndCompile() throws InterruptedException {
        await(0);
        quit(0, 0);
        makeTable();
        lookUp(0);
        int child = fork();
        if (child == 0) {
            lookUp(200_000);
            runChild();
            quit(15, 1000);
        }
        int before = runParent(), status = await(child);
        Thread.sleep(100);
        System.out.println(before + " " + runParent() + ", the child's status " + status);
    }

    static boolean mapsCounters() throws java.io.IOException {
        try (var maps = new java.io.FileInputStream("/proc/self/maps")) {
            return new String(maps.readAllBytes()).contains("hsperfdata_");
        }
    }

    static void forkAndExit() throws java.io.IOException {
        await(0);
        System.out.println(mapsCounters());
        int child = fork();
        if (child == 0) {
            System.out.println(mapsCounters());
            leave();
        }
        await(child);
        String folder = "/tmp/hsperfdata_" + System.getProperty("user.name");
        System.out.println(new java.io.File(folder, "" + ProcessHandle.current().pid()).exists());
    }

    static void pollUntilExit(int microseconds) throws InterruptedException {
        makeTable();
        Thread poller = new Thread(() -> {
            while (true) {
                lookUp(microseconds);
                LockSupport.parkNanos(100_000);
            }
        });
        poller.setDaemon(true);
        poller.start();
        Thread.sleep(50);
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        switch (args[1]) {
            case "subnormal" -> System.out.println(Double.doubleToRawLongBits(tiny / 4));
            case "return" -> pollUntilExit(0);
            case "exit" -> {
                pollUntilExit(20_000);
                System.exit(0);
            }
            case "fork" -> forkAndCompile();
            case "counters" -> forkAndExit();
            case "attach" -> callBackOnOwnThread();
            case "chain" -> {
                handleFaults();
                meetNull();
                System.out.println(touchGuarded());
            }
            case "load" -> { }
            case "ending" -> callBackWhileEnding();
            case "child" -> {
                Process child = new ProcessBuilder("sleep", "30").start();
                child.destroy();
                System.out.println(child.waitFor());
            }
            case "overflow" -> recurse(1);
            case "processors" -> {
                Runtime.getRuntime().availableProcessors();
                keepToOneProcessor();
                Thread.sleep(50);
                System.out.println(Runtime.getRuntime().availableProcessors());
            }
            default -> throw new IllegalArgumentException(args[1]);
        }
    }
}
