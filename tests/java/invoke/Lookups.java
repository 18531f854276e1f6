// What a lookup resolves each kind of member to, and how it fails.
// flags: -esa
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.util.*;

public class Lookups {
    interface Action { Object run() throws Throwable; }
    interface Named { default String name() { return "default"; } String kind(); private String secret() { return "secret"; } static String make() { return "made"; } }
    static abstract class Base implements Named { static int count = 3; long size = 4; public String toString() { return "base"; } }
    static final class Leaf extends Base { public String kind() { return "leaf"; } public String toString() { return "leaf"; } static MethodHandles.Lookup lookup() { return MethodHandles.lookup(); } }
    record Point(int x) {}

    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    static final MethodType TEXT = methodType(String.class);

    static void attempt(Action action) {
        try {
            System.out.println(action.run());
        } catch (Throwable e) {
            System.out.println(e.toString().replaceAll("@(0x)?\\p{XDigit}+", "") + " / " + (e.getCause() == null ? null : e.getCause().getClass()));
        }
    }

    static String call(MethodHandle handle, Object... arguments) throws Throwable {
        return LOOKUP.revealDirect(handle) + " = " + handle.invokeWithArguments(arguments);
    }

    public static void main(String[] args) {
        Leaf leaf = new Leaf();
        for (Class<?> c : List.of(Named.class, Base.class, Leaf.class)) {
            for (String name : List.of("name", "kind", "secret", "make", "toString", "missing")) {
                attempt(() -> call(LOOKUP.findVirtual(c, name, TEXT), leaf));
                attempt(() -> call(LOOKUP.findStatic(c, name, TEXT)));
                // HotSpot puts off the error for an inherited abstract method until the call.
                if (c != Base.class || !name.equals("kind")) attempt(() -> Leaf.lookup().findSpecial(c, name, TEXT, Leaf.class).invoke(leaf));
                attempt(() -> call(LOOKUP.unreflect(c.getMethod(name)), name.equals("make") ? new Object[0] : new Object[] {leaf}));
            }
            attempt(() -> call(LOOKUP.findVirtual(c, "getClass", methodType(Class.class)), leaf));
            attempt(() -> LOOKUP.findConstructor(c, methodType(void.class)).invoke());
        }
        attempt(() -> call(LOOKUP.findGetter(Leaf.class, "size", long.class), leaf));
        attempt(() -> call(LOOKUP.findStaticGetter(Leaf.class, "count", int.class)));
        attempt(() -> LOOKUP.findGetter(Leaf.class, "count", int.class));
        attempt(() -> LOOKUP.findStaticSetter(Leaf.class, "size", long.class));
        attempt(() -> LOOKUP.findGetter(Leaf.class, "size", int.class));
        attempt(() -> LOOKUP.findSetter(Point.class, "x", int.class));
        attempt(() -> LOOKUP.findGetter(String.class, "value", byte[].class));
        attempt(() -> LOOKUP.findVirtual(String.class, "isLatin1", methodType(boolean.class)));
        attempt(() -> LOOKUP.findVirtual(int.class, "toString", TEXT));
        attempt(() -> LOOKUP.findStatic(Base.class, "<clinit>", methodType(void.class)));
        attempt(() -> LOOKUP.findVirtual(MethodHandle.class, "invokeBasic", TEXT));
        attempt(() -> MethodHandles.publicLookup().findVirtual(String.class, "length", methodType(int.class)).invoke("four"));
        attempt(() -> MethodHandles.publicLookup().findVirtual(String.class, "isLatin1", methodType(boolean.class)));
        attempt(() -> LOOKUP.unreflect(MethodHandle.class.getMethod("invoke", Object[].class)).invoke(MethodHandles.zero(int.class), new Object[0]));
    }
}
