import java.io.*;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/** Takes memory until it is refused. */
public class Fill {
    static final int MB = 1 << 20;
    static final List<Object> kept = new ArrayList<>();
    static Object chain, spare;

    public static void main(String[] args) throws Exception {
        System.out.println(args[0].equals("untouched") ? untouched() : resident(args[0]));
    }

    /** The megabytes of arrays that the heap holds. They take next to no memory. */
    static long untouched() {
        long held = 0;
        for (int size : new int[] {4096, 1024, 128}) {
            try {
                for (; ; held += size) kept.add(new long[size * (MB / 8)]);
            } catch (OutOfMemoryError full) {
                System.gc();
            }
        }
        return held;
    }

    /** The megabytes that the kernel could not take back, once other memory and then the heap have been full. */
    static long resident(String other) throws Exception {
        byte[] bytes = Fill.class.getResourceAsStream("Fill.class").readAllBytes();
        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var unsafe = (sun.misc.Unsafe) field.get(null);
        spare = new byte[3 * MB];
        charged();
        try {
            // The bound is for a VM that never refuses.
            for (int i = 0; i < 100_000 && (i % 100 > 0 || charged() < 500); i++) {
                switch (other) {
                    case "direct" -> kept.add(ByteBuffer.allocateDirect(MB / 4));
                    case "unsafe" -> unsafe.setMemory(unsafe.allocateMemory(MB / 4), MB / 4, (byte) 1);
                    case "classes" -> kept.add(MethodHandles.lookup().defineHiddenClass(bytes, true));
                    default -> new Thread(null, LockSupport::park, "", 0) {{ setDaemon(true); }}.start();
                }
            }
        } catch (OutOfMemoryError full) {
            // The heap is next.
        }
        try {
            while (true) chain = new Object[] {chain, new byte[200]};
        } catch (OutOfMemoryError full) {
            spare = null;
        }
        return charged();
    }

    static long charged() throws IOException {
        long kilobytes = 0;
        try (var lines = new BufferedReader(new FileReader("/proc/self/status"))) {
            for (String line; (line = lines.readLine()) != null; ) {
                if (line.startsWith("RssAnon:") || line.startsWith("RssShmem:")) {
                    kilobytes += Long.parseLong(line.substring(line.indexOf(':') + 1, line.length() - 2).trim());
                }
            }
        }
        return kilobytes / 1024;
    }
}
