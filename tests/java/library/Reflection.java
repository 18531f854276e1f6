// What classes say of themselves, and access to fields, methods and constructors by reflection.
// javac-flags: -parameters
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

public class Reflection {
    protected static class Sample<T extends Comparable<T>> extends ArrayList<T> implements Runnable {
        static long shared = 1;
        private volatile Map<String, ? extends T> map;
        transient char letter = 'a';
        Sample() {}
        private Sample(char letter) throws java.io.IOException { this.letter = letter; }
        public void run() { throw new IllegalStateException("inside"); }
        static synchronized double mix(byte b, long j, float f, String... rest) { return b + j + f + rest.length; }
    }

    class Inner {}

    static void attempt(Callable<Object> action) {
        try {
            System.out.println(action.call());
        } catch (Exception e) {
            System.out.println(e.getClass() + (e instanceof InvocationTargetException ? " " + e.getCause() : ""));
        }
    }

    public static void main(String[] args) throws Exception {
        class Local {}
        for (Class<?> c : List.of(Sample.class, Inner.class, Local.class, new Object() {}.getClass(), Map.Entry.class, Inner[][].class, long[].class, int.class, void.class, Object.class)) {
            System.out.println(c.toGenericString() + " | " + c.getSimpleName() + " | " + c.getCanonicalName() + " | " + c.getModifiers() + " | " + c.getGenericSuperclass()
                + " | " + Arrays.toString(c.getInterfaces()) + " | " + c.getDeclaringClass() + " | " + c.getEnclosingMethod() + " | " + c.getComponentType() + " | " + c.getNestHost());
        }
        for (Object[] members : new Object[][] {Sample.class.getDeclaredFields(), Sample.class.getDeclaredMethods(), Sample.class.getDeclaredConstructors(),
                Reflection.class.getDeclaredClasses(), Reflection.class.getNestMembers(), int[].class.getMethods()}) {
            System.out.println(Arrays.stream(members).map(Object::toString).sorted().toList());
        }
        Method mix = Sample.class.getDeclaredMethod("mix", byte.class, long.class, float.class, String[].class);
        System.out.println(Arrays.toString(mix.getParameters()) + " " + Sample.class.getDeclaredField("map").getGenericType());
        Constructor<?> constructor = Sample.class.getDeclaredConstructor(char.class);
        double sum = 0;
        // After 15 calls the library generates an accessor class.
        for (int i = 0; i < 40; i++) sum += (Double) mix.invoke(null, (byte) i, 'a', 1L, new String[i]) + ((Sample<?>) constructor.newInstance('z')).letter;
        System.out.println(sum);

        Sample<String> sample = new Sample<>();
        Field letter = Sample.class.getDeclaredField("letter"), shared = Sample.class.getDeclaredField("shared");
        letter.set(sample, '字');
        shared.setInt(null, -9);
        System.out.println(letter.getInt(sample) + " " + shared.get(null) + " " + List.class.getMethod("add", Object.class).invoke(sample, "x") + " " + sample);
        Method run = Runnable.class.getMethod("run"), abs = Math.class.getMethod("abs", int.class);
        attempt(() -> run.invoke(sample));
        attempt(() -> run.invoke("wrong receiver"));
        attempt(() -> run.invoke(null));
        attempt(() -> abs.invoke(null));
        attempt(() -> abs.invoke(null, 1L));
        attempt(() -> abs.invoke(null, new Object[1]));
        attempt(() -> abs.invoke(null, (short) -4));
        attempt(() -> letter.getByte(sample));
        attempt(() -> Number.class.getConstructor().newInstance());
        attempt(() -> Math.class.getDeclaredConstructor().newInstance());
        attempt(() -> Arrays.deepToString((Object[]) Array.newInstance(short.class, 2, 1)));
        attempt(() -> Array.newInstance(void.class, 1));
        attempt(() -> Array.getDouble(new int[] {3}, 0));
        attempt(() -> Array.getInt(new long[1], 0));
        attempt(() -> Array.get(new long[1], 1));
    }
}
