// Calls that the class hierarchy has bound, and a subclass that arrives while they run. Each family of classes
// changes the selection in another way.
import java.io.InputStream;
import java.util.function.Supplier;

public class LateSubclasses {
    static final int TURNS = 40_000;
    static final int LATE = 30_000;

    public interface Greets { default int id() { return 1; } }
    public interface Louder extends Greets { default int id() { return 2; } }
    public static class Inherits implements Greets {}
    public static class InheritsLouder extends Inherits implements Louder {}

    public interface Declares { int id(); }
    public abstract static class Silent implements Declares {}
    public static class First extends Silent { int field = 3; public int id() { return field; } }
    public interface Supplies extends Declares { default int id() { return 4; } }
    public static class Second extends Silent implements Supplies {}

    public static class Top { public int id() { return 5; } }
    public abstract static class Middle extends Top { public int id() { return 6; } }
    public static class Bottom extends Middle {}

    public static class Quiet { public int id() { return 7; } }
    public static class Allocated extends Quiet { public int id() { return 8; } }

    public static class Private { int id() { return 9; } }
    // Another loader defines it, so it overrides nothing.
    public static class Foreign extends Private { int id() { return 10; } }
    public static class Opens extends Private { public int id() { return 11; } }

    public abstract static class Closed { int id() { return 12; } }
    public static class Widens extends Closed { public int id() { return super.id(); } }
    // Another loader defines it, and it overrides through the class between.
    public static class Through extends Widens { public int id() { return 13; } }

    // A method of an interface is bound only where the receiver's class is declared.
    static Inherits inherits = new Inherits();
    static Silent silent = new First();

    static long defaults(Supplier<Object> late) {
        long sum = 0;
        for (int i = 0; i < TURNS; i++) {
            if (i % 1000 == 0) inherits = next(i, inherits, late);
            sum += inherits.id() + 100 * ((Greets) inherits).id();
        }
        return sum;
    }

    static long undeclared(Supplier<Object> late) {
        long sum = 0;
        for (int i = 0; i < TURNS; i++) {
            if (i % 1000 == 0) silent = next(i, silent, late);
            sum += silent.id();
        }
        return sum;
    }

    static long between(Top object, Supplier<Object> late) {
        long sum = 0;
        for (int i = 0; i < TURNS; i++) {
            if (i % 1000 == 0) object = next(i, object, late);
            sum += object.id();
        }
        return sum;
    }

    static long unconstructed(Quiet object, Supplier<Object> late) {
        long sum = 0;
        for (int i = 0; i < TURNS; i++) {
            if (i % 1000 == 0) object = next(i, object, late);
            sum += object.id();
        }
        return sum;
    }

    static long packaged(Private object, Supplier<Object> late) {
        long sum = 0;
        for (int i = 0; i < TURNS; i++) {
            if (i % 1000 == 0) object = next(i, object, late);
            sum += object.id();
        }
        return sum;
    }

    static long transitive(Closed object, Supplier<Object> late) {
        long sum = 0;
        for (int i = 0; i < TURNS; i++) {
            if (i % 1000 == 0) object = next(i, object, late);
            sum += object.id();
        }
        return sum;
    }

    // It has no branch, so that the optimised frame is still there when the class arrives.
    @SuppressWarnings("unchecked")
    static <T> T next(int turn, T object, Supplier<Object> late) {
        Supplier<?>[] choices = {() -> object, late};
        try {
            return (T) Supplier.class.getMethod("get").invoke(choices[turn / LATE]);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    interface Maker { Object make() throws Exception; }

    static Supplier<Object> late(Maker maker) {
        return () -> {
            try {
                return maker.make();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        };
    }

    static Class<?> named(String name) throws Exception {
        return Class.forName("LateSubclasses$" + name, false, LateSubclasses.class.getClassLoader());
    }

    static Supplier<Object> own(String name) {
        return late(() -> named(name).getConstructor().newInstance());
    }

    static Supplier<Object> foreign(String name) {
        return late(() -> {
            try (InputStream in = LateSubclasses.class.getResourceAsStream("LateSubclasses$" + name + ".class")) {
                byte[] bytes = in.readAllBytes();
                Class<?> defined = new ClassLoader(LateSubclasses.class.getClassLoader()) {
                    final Class<?> it = defineClass(null, bytes, 0, bytes.length);
                }.it;
                return defined.getConstructor().newInstance();
            }
        });
    }

    static Supplier<Object> allocated(String name) {
        return late(() -> {
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            var field = unsafe.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return unsafe.getMethod("allocateInstance", Class.class).invoke(field.get(null), named(name));
        });
    }

    public static void main(String[] args) {
        System.out.println(defaults(own("InheritsLouder")));
        System.out.println(undeclared(own("Second")));
        System.out.println(between(new Top(), own("Bottom")));
        System.out.println(unconstructed(new Quiet(), allocated("Allocated")));
        System.out.println(packaged(new Private(), foreign("Foreign")));
        System.out.println(packaged(new Private(), own("Opens")));
        System.out.println(transitive(new Widens(), foreign("Through")));
    }
}
