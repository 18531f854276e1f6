// flags: -Xmx64m
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntUnaryOperator;

/**
 * New classes take the memory of unloaded ones, and no cache or compiled code mistakes one for the other.
 * With an argument it makes that many loaders, and prints the memory of the process on the way.
 */
public class LoaderChurn {
    public abstract static class Base {
        public abstract int step(int value);
    }

    public static class Adds extends Base implements IntUnaryOperator {
        int by = 3;

        public int step(int value) {
            return value + by;
        }

        public int applyAsInt(int value) {
            return step(value) + 1;
        }
    }

    public static class Flips extends Base implements IntUnaryOperator {
        int mask = 0x55;

        public int step(int value) {
            return value ^ mask;
        }

        public int applyAsInt(int value) {
            return "flip".length() - step(value);
        }
    }

    static class Host extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static int drive(Object guest, int value) {
        for (int i = 0; i < 150; i++) {
            value = 31 * ((IntUnaryOperator) guest).applyAsInt(value) + ((Base) guest).step(i);
            if (guest instanceof Comparable) value++;
        }
        return value;
    }

    static byte[] bytes(String name) throws Exception {
        try (InputStream in = LoaderChurn.class.getResourceAsStream("LoaderChurn$" + name + ".class")) {
            return in.readAllBytes();
        }
    }

    static Object guest(int turn, byte[] bytes) throws Exception {
        Class<?> loaded = new Host().define(bytes);
        if (turn % 7 == 0) loaded = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        if (turn % 50 == 0) Proxy.newProxyInstance(new Host(), new Class<?>[] {Runnable.class}, (p, m, a) -> null);
        return loaded.getConstructor().newInstance();
    }

    public static void main(String[] args) throws Exception {
        int turns = args.length > 0 ? Integer.parseInt(args[0]) : 1500, value = 0;
        byte[][] kinds = {bytes("Adds"), bytes("Flips")};
        for (int turn = 1; turn <= turns; turn++) {
            // Each run of one kind ends with a collection, so the next finds its caches stale.
            int run = turn < 100 ? turn / 2 : turn / 100;
            value = drive(guest(turn, kinds[run % 2]), value);
            if (args.length == 0 && (turn < 100 ? turn % 2 == 1 : turn % 100 == 99)) System.gc();
            if (args.length > 0 && turn % (turns / 10) == 0) {
                String status = Files.readString(Path.of("/proc/self/status"));
                System.out.println(turn + " loaders: " + status.replaceAll("(?s).*VmHWM:\\s*(\\d+ kB).*", "$1") + " at most");
            }
        }
        System.out.println(value);
        System.out.println(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > turns / 2);
    }
}
