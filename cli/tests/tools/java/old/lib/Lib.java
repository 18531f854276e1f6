package lib;

/** The version that the applications are run with. */
public class Lib {
    public static int limit;

    public static void greet(long id) {}
    public static void greet(String name) {}
    private static void secret() {}
    public void reset() {}
    public static void shutdown() {}
    public static void draw(Shape shape) {}

    public static void run(Plugin plugin) { plugin.stop(); }

    public interface Plugin { void start(); void stop(); }
    public static class Shape {}
    public static class Square {}
    public static final class Base {}

    public static class Parent {}
    public static class Child extends Parent {}
}
