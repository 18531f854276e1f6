// The messages and causes of reflective calls and array accesses that fail, and who counts as a caller.
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

public class ReflectiveCalls {
    interface Action { Object run() throws Throwable; }
    sealed interface Shape permits Circle, Square { default int sides() { return 0; } private int secret() { return 7; } }
    record Circle(int radius, List<String> tags) implements Shape {}
    static final class Square implements Shape { final int size = Integer.parseInt("2"); public int sides() { return 4; } }
    static class Broken { static { if (true) throw new IllegalStateException("static"); } static void run() {} }
    static class Refusing { Refusing(long reason) { throw new IllegalStateException("reason " + reason); } }

    static void attempt(Action action) {
        try {
            System.out.println(action.run());
        } catch (Throwable e) {
            System.out.println((e instanceof NullPointerException ? e.getClass() : e) + " / " + e.getCause());
        }
    }

    static Object store(Object array, int index, Object value) {
        Array.set(array, index, value);
        return Array.get(array, index);
    }

    public static void main(String[] args) throws Throwable {
        Method sides = Shape.class.getMethod("sides"), abs = Math.class.getMethod("abs", long.class);
        attempt(() -> sides.invoke(new Square()) + " " + sides.invoke(new Circle(1, null)));
        attempt(() -> Shape.class.getDeclaredMethod("secret").invoke(new Square()));
        attempt(() -> sides.invoke("text"));
        attempt(() -> sides.invoke(new Square(), 1));
        attempt(() -> abs.invoke(null, "text"));
        attempt(() -> abs.invoke(null, (Object) null));
        attempt(() -> abs.invoke("ignored", 'a'));
        attempt(() -> Object.class.getMethod("equals", Object.class).invoke(new int[0], (Object) null));
        attempt(() -> Broken.class.getDeclaredMethod("run").invoke(null));
        attempt(() -> Refusing.class.getDeclaredConstructor(long.class).newInstance((byte) 3));
        MethodHandle handle = MethodHandles.constant(int.class, 1);
        for (String name : List.of("invoke", "invokeExact")) {
            attempt(() -> MethodHandle.class.getMethod(name, Object[].class).invoke(handle, (Object) new Object[0]));
        }
        attempt(() -> ((int[]) MethodHandles.lookup().findVirtual(int[].class, "clone", MethodType.methodType(Object.class)).invoke(new int[2])).length);

        for (Object array : List.of(new boolean[1], new byte[1], new char[1], new short[1], new int[1], new long[1], new float[1], new double[1], new Number[1], "text")) {
            for (Object value : Arrays.asList(true, (byte) -1, 'a', -3L, 0.5f, null)) attempt(() -> store(array, 0, value));
            attempt(() -> store(array, -1, (byte) 1));
            attempt(() -> { Array.setShort(array, 0, (short) -2); return Array.getDouble(array, 0); });
            attempt(() -> Array.getBoolean(array, 0) + " " + Array.getLength(array));
            attempt(() -> Array.getFloat(array, 1));
        }
        attempt(() -> Array.newInstance(int.class, -1));
        attempt(() -> Array.newInstance(int.class, 0, -1));
        attempt(() -> Array.newInstance(int.class, new int[0]));
        attempt(() -> Array.newInstance(int[].class, new int[255]));

        for (String name : List.of("[[I", "[Ljava.lang.String;", "int", "[V", "java/lang/String", "no.Such", "[Lno.Such;", "")) {
            attempt(() -> Class.forName(name));
            attempt(() -> Class.forName(name, false, null));
        }
        attempt(() -> Arrays.toString(Shape.class.getPermittedSubclasses()) + Square.class.getPermittedSubclasses());
        attempt(() -> Arrays.stream(Circle.class.getRecordComponents()).map(c -> c.getGenericType() + " " + c.getAccessor()).toList());
        for (Object holder : List.of(new Square(), new Circle(1, null))) {
            Field field = holder.getClass().getDeclaredFields()[0];
            field.setAccessible(true);
            attempt(() -> { field.setInt(holder, 9); return field.get(holder); });
        }

        // `lookup` is caller-sensitive. After 15 calls the library generates an accessor class.
        Method lookup = MethodHandles.class.getMethod("lookup");
        Set<Object> callers = new HashSet<>();
        for (int i = 0; i < 20; i++) callers.add(((MethodHandles.Lookup) lookup.invoke(null)).lookupClass());
        System.out.println(callers);
        Action reference = MethodHandles::lookup;
        System.out.println(((MethodHandles.Lookup) reference.run()).lookupClass().getNestHost());
        MethodHandle forName = MethodHandles.lookup().findStatic(Class.class, "forName", MethodType.methodType(Class.class, String.class));
        System.out.println(forName.invoke("ReflectiveCalls$Square"));
    }
}
