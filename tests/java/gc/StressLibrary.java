// The virtual machine's own references survive frequent collections in linking, reflection, JNI and threads.
// bromo-flags: -XX:GCStress=101
import java.nio.file.*;
import java.util.*;

public class StressLibrary {
    record Pair(String name, double value) {}

    public static Object make(String name, long value) { return new Pair(name.intern(), value); }

    public static void main(String[] args) throws Exception {
        List<Object> results = Collections.synchronizedList(new ArrayList<>());
        Thread worker = new Thread(() -> {
            for (int i = 0; i < 200; i++) results.add(new Throwable().getStackTrace()[0].getMethodName().length() + i);
        });
        worker.start();
        for (int i = 0; i < 20; i++) {
            results.add(StressLibrary.class.getMethod("make", String.class, long.class).invoke(null, "n" + i, i));
            results.add(Files.readString(Files.writeString(Path.of("file"), "text " + i)));
            results.add(String.join(",", new java.io.File(".").list()));
        }
        worker.join();
        System.out.println(results.stream().map(Object::toString).sorted().toList());
    }
}
