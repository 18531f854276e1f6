package lib;

/** The version that the applications are compiled against. */
public class Lib {
    public static long limit;

    public static void greet(String name, int times) {}
    public static void secret() {}
    public static void reset() {}
    public static void shutDown() {}
    public static void draw(Shape shape) {}
    public static void take(Token token) {}

    public static void run(Plugin plugin) { plugin.start(); }

    public interface Plugin { void start(); }
    public static class Shape {}
    public static class Square extends Shape {}
    public static class Base {}
    public static class Newer {}
    public static class Token {}

    public static class Parent { public void inherited() {} }
    public static class Child extends Parent {}

    public static class Bridge {
        static final boolean HAS_EXTRA = Boolean.getBoolean("extra");

        public static void always() { opt.Extra.use(); }
        public static void sometimes() { if (HAS_EXTRA) opt.Extra.use(); }
    }
}
