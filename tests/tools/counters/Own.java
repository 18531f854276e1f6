import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;

/** Uses the class library's interface to the counters on its own process. */
public class Own {
    static Class<?> type;
    static Object perf;

    public static void main(String[] args) throws Exception {
        type = Class.forName("jdk.internal.perf.Perf");
        perf = type.getMethod("getPerf").invoke(null);
        String pid = "" + ProcessHandle.current().pid();
        System.out.println("file " + Files.exists(Path.of("/tmp/hsperfdata_" + System.getProperty("user.name"), pid)));
        ByteBuffer counter = create("own.number", 2);
        counter.putLong(0, counter.getLong(0) + 1);
        System.out.println("counts " + counter.getLong(0));
        System.out.println("twice " + refusal("own.number", 2) + ", invalid " + refusal("own.other", 9));
        ByteBuffer all = (ByteBuffer) (Runtime.version().feature() == 17
            ? type.getMethod("attach", int.class, String.class).invoke(perf, 0, "r")
            : type.getMethod("attach", int.class).invoke(perf, 0));
        System.out.println("visible " + StandardCharsets.ISO_8859_1.decode(all).toString().contains("own.number"));
        // These are more than there is room for.
        long sum = 0;
        for (int i = 0; i < 2000; i++) sum += create("own.number." + i, 3).getLong(0);
        System.out.println("sum " + sum);
    }

    static ByteBuffer create(String name, int variability) throws Exception {
        var create = type.getMethod("createLong", String.class, int.class, int.class, long.class);
        return ((ByteBuffer) create.invoke(perf, name, variability, 1, 41L)).order(ByteOrder.nativeOrder());
    }

    static String refusal(String name, int variability) throws Exception {
        try {
            return "none " + create(name, variability);
        } catch (java.lang.reflect.InvocationTargetException e) {
            return e.getCause().getClass().getSimpleName();
        }
    }
}
