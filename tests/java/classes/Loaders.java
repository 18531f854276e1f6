// User loaders: separate namespaces and packages, lazy resolution, and the errors of loading.
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.function.Supplier;

public class Loaders {
    public static class Plugin implements Supplier<Object> {
        static int count;
        public Object get() { return Helper.next(); }
    }

    public static class Helper {
        public static int next() { return ++Plugin.count; }
    }

    public static class Intruder implements Supplier<Object> {
        public Object get() { return packagePrivate(); }
    }

    public static class Constrained implements Supplier<Object> {
        public Object get() { return take(new Helper()); }
    }

    static Object packagePrivate() { return "reached"; }

    public static Object take(Helper helper) { return "taken"; }

    static byte[] bytes(String name) {
        try (InputStream in = Loaders.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    static class Isolating extends ClassLoader {
        String withheld = "";

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("Loaders$")) return super.loadClass(name, resolve);
            System.out.println("  asked for " + name);
            if (name.equals(withheld)) throw new ClassNotFoundException(name);
            Class<?> known = findLoadedClass(name);
            return known != null ? known : define(name, bytes(name));
        }

        Class<?> define(String name, byte[] bytes) { return defineClass(name, bytes, 0, bytes.length); }

        Object call(String name) throws Exception {
            return ((Supplier<?>) Class.forName(name, true, this).getConstructor().newInstance()).get();
        }
    }

    static void attempt(java.util.concurrent.Callable<Object> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable e) {
            System.out.println(e.getClass());
        }
    }

    public static void main(String[] args) throws Exception {
        Isolating one = new Isolating(), two = new Isolating(), three = new Isolating();
        System.out.println(one.call("Loaders$Plugin") + " " + one.call("Loaders$Plugin") + " " + two.call("Loaders$Plugin") + " " + Plugin.count);
        Class<?> array = Class.forName("[[LLoaders$Plugin;", false, one);
        System.out.println((array.getClassLoader() == one) + " " + (array == Plugin[][].class) + " " + (array.getModule() == one.getUnnamedModule()));
        attempt(() -> (Plugin) one.loadClass("Loaders$Plugin").getConstructor().newInstance());
        attempt(() -> one.call("Loaders$Intruder"));
        new Helper();
        attempt(() -> one.call("Loaders$Constrained"));

        three.withheld = "Loaders$Helper";
        attempt(() -> three.call("Loaders$Plugin"));
        three.withheld = "";
        // The failure of a symbolic reference is remembered (JVMS 5.4.3).
        attempt(() -> three.call("Loaders$Plugin"));

        byte[] plugin = bytes("Loaders$Plugin");
        attempt(() -> one.define("Loaders$Plugin", plugin));
        attempt(() -> new Isolating().define("Wrong", plugin));
        attempt(() -> new Isolating().define("java.lang.Wrong", plugin));
        attempt(() -> new Isolating().define(null, plugin));
        attempt(() -> new Isolating().define(null, Arrays.copyOf(plugin, 40)));
        plugin[7] = 99;
        attempt(() -> new Isolating().define(null, plugin));
        for (String name : new String[] {"Absent", "java/lang/String", "int", "[I", "[V", "[Ljava.lang.String", ""}) attempt(() -> Class.forName(name));
        System.out.println(String.class.getClassLoader() + " " + java.sql.Date.class.getClassLoader().getName() + " " + Loaders.class.getClassLoader().getName());
    }
}
