// A failed initialiser runs once and leaves its class unusable, even from code that ran during it.
public class InitFailures {
    static int fail(RuntimeException e) {
        System.out.println("initialising");
        throw e;
    }

    static class Throws { static int value = fail(new IllegalStateException("first")); static void call() {} }
    static class Child extends Throws { static { System.out.println("never"); } }
    static class Errs { static { if (true) throw new AssertionError("not wrapped"); } }
    static class Late {
        static int value = 5;
        static int get() { return value; }
        static {
            for (int i = 0; i < 30_000; i++) readLate();
            fail(new RuntimeException("late"));
        }
    }

    static int readLate() { return Late.get(); }

    static void twice(Runnable use) {
        for (int i = 0; i < 2; i++) {
            try {
                use.run();
                System.out.println("usable");
            } catch (ExceptionInInitializerError e) {
                System.out.println(e + " / " + e.getCause());
            } catch (Error e) {
                System.out.println(e);
            }
        }
    }

    public static void main(String[] args) {
        twice(() -> Throws.value++);
        twice(() -> Throws.call());
        twice(() -> new Child());
        twice(() -> new Errs());
        twice(() -> readLate());
    }
}
