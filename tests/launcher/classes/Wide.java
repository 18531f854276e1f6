import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentSkipListSet;

/** Defines a class with large tables again and again: first to throw each away, and then until there is no room. */
public class Wide extends ClassLoader {
    static Class<?> define(byte[] bytes) {
        return new Wide().defineClass(null, bytes, 0, bytes.length);
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Files.readAllBytes(Path.of(args[0]));
        for (int i = 0; i < 600; i++) define(bytes);
        String status = Files.readString(Path.of("/proc/self/status"));
        System.out.println(Integer.parseInt(status.replaceAll("(?s).*VmHWM:\\s*(\\d+) kB.*", "$1")) < 250_000);
        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) kept.add(define(bytes));
        } catch (OutOfMemoryError e) {
            System.out.println(new ConcurrentSkipListSet<>(List.of(e.getMessage())));
            kept.clear();
        }
        System.out.println(define(bytes));
    }
}
