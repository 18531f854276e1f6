import java.io.File;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;

/** Prints the properties that are named. */
class Show {
    public static void main(String[] names) {
        for (String name : names) {
            System.out.println(System.getProperty(name));
        }
    }
}

/** Prints the entries of the class path, in order of name. */
class Entries {
    public static void main(String[] args) {
        System.out.println(new TreeSet<>(List.of(System.getProperty("java.class.path").split(":"))));
    }
}

/** Needs `jdk.internal.misc` to be exported. */
class Flags {
    public static void main(String[] args) throws Exception {
        Object flags = Class.forName("jdk.internal.misc.VM").getMethod("getRuntimeArguments").invoke(null);
        System.out.println(Arrays.toString((String[]) flags) + " " + System.getProperty("who"));
    }
}

class Limits {
    public static void main(String[] args) {
        Runtime runtime = Runtime.getRuntime();
        System.out.println(switch (args[0]) {
            case "max" -> runtime.maxMemory() >> 20;
            case "total" -> runtime.totalMemory() >> 20;
            case "processors" -> runtime.availableProcessors();
            case "direct" -> directMegabytes();
            case "depth" -> depth();
            default -> throw new IllegalArgumentException(args[0]);
        });
    }

    static int directMegabytes() {
        List<ByteBuffer> buffers = new ArrayList<>();
        try {
            while (true) {
                buffers.add(ByteBuffer.allocateDirect(1 << 20));
            }
        } catch (OutOfMemoryError e) {
            return buffers.size();
        }
    }

    static int depth() {
        try {
            return depth() + 1;
        } catch (StackOverflowError e) {
            return 0;
        }
    }
}

class Collect {
    public static void main(String[] args) {
        System.gc();
    }
}

class Exhaust {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        try {
            throw new OutOfMemoryError("Java heap space");
        } catch (OutOfMemoryError e) {
            System.out.println("thrown");
        }
        try {
            System.out.println(new long[100_000_000].length);
        } catch (OutOfMemoryError e) {
            System.out.println("caught");
        }
    }
}

/** Uses a class from its manifest's class path, a resource of several releases, and an opened package. */
class Packaged {
    public static void main(String[] args) throws Exception {
        Echo.main(args);
        System.out.println(new String(Packaged.class.getResourceAsStream("/release.txt").readAllBytes()));
        System.out.println(String.class.getDeclaredField("value").trySetAccessible());
    }
}

/** Tells what it runs on, and starts so many generations of children as build tools do. */
class Fork {
    public static void main(String[] args) throws Exception {
        boolean hotSpot = Files.readString(Path.of("/proc/self/maps")).contains("/server/libjvm.so");
        System.out.println(System.getProperty("java.vm.name").startsWith("Bromo") + " " + hotSpot);
        int children = Integer.parseInt(args[0]);
        if (children > 0) {
            String java = new File(System.getProperty("java.home"), "bin/java").getPath();
            String path = System.getProperty("java.class.path");
            System.exit(new ProcessBuilder(java, "-cp", path, "Fork", "" + (children - 1)).inheritIO().start().waitFor());
        }
    }
}

/** What `embed.c` calls. */
class Guest {
    static int greet(String caller) {
        String thread = Thread.currentThread().getName();
        System.out.println(caller + " on " + thread + ": " + System.getProperty(System.getProperty("show")));
        if (Boolean.getBoolean("exit")) {
            System.exit(7);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook")));
        int x = 0;
        for (int i = 0; i < 1_000_000; i++) {
            x = Hot.often(x) + new int[i & 63].length;
        }
        return x;
    }
}
