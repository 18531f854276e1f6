// flags: -Xmx48m
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.concurrent.Callable;
import java.util.function.Function;

/** What keeps a class loaded, and that nothing else does. */
public class Unloading {
    public static class Guest implements Function<Runnable, Object> {
        static final Object[] STATE = {new Guest(), new byte[1 << 20]};

        public Object apply(Runnable work) {
            int length = 0;
            for (int i = 0; i < 2000; i++) {
                Function<Integer, String> text = number -> "guest " + number;
                length += text.apply(i).length();
            }
            work.run();
            return new Error("made in the guest after " + length);
        }

        public static boolean outlives(Runnable work) {
            work.run();
            return STATE[0] instanceof Guest;
        }
    }

    public static class Plain {}

    static byte[] bytes(String name) throws Exception {
        try (InputStream in = Unloading.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        }
    }

    static class Host extends ClassLoader {
        final Class<?> guest;

        Host() throws Exception {
            byte[] bytes = bytes("Unloading$Guest");
            guest = defineClass("Unloading$Guest", bytes, 0, bytes.length);
        }
    }

    interface Holder {
        Object from(Class<?> loaded) throws Exception;
    }

    static Object held;

    static boolean isCleared(WeakReference<?> reference) {
        for (int i = 0; i < 3 && reference.get() != null; i++) System.gc();
        return reference.get() == null;
    }

    static WeakReference<Class<?>> hold(Callable<Class<?>> define, Holder holder) throws Exception {
        Class<?> loaded = define.call();
        held = holder.from(loaded);
        return new WeakReference<>(loaded);
    }

    static void check(String what, Callable<Class<?>> define, Holder holder) throws Exception {
        WeakReference<Class<?>> loaded = hold(define, holder);
        boolean early = isCleared(loaded);
        held = null;
        System.out.println(what + ": unloaded while held " + early + ", afterwards " + isCleared(loaded));
    }

    @SuppressWarnings("unchecked")
    static Object run(Class<?> guest) throws Exception {
        return ((Function<Runnable, Object>) guest.getConstructor().newInstance()).apply(System::gc);
    }

    public static void main(String[] args) throws Exception {
        Callable<Class<?>> guest = () -> new Host().guest;
        check("nothing", guest, loaded -> null);
        check("class", guest, loaded -> loaded);
        check("loader", guest, Class::getClassLoader);
        check("instance", guest, loaded -> loaded.getConstructor().newInstance());
        check("array", guest, loaded -> Array.newInstance(loaded, 0, 0));

        byte[] plain = bytes("Unloading$Plain");
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        check("hidden", () -> lookup.defineHiddenClass(plain, true).lookupClass(),
                loaded -> loaded.getConstructor().newInstance());
        check("strong hidden",
                () -> lookup.defineHiddenClass(plain, true, MethodHandles.Lookup.ClassOption.STRONG).lookupClass(),
                loaded -> null);

        // Linking a lambda fills soft caches with the guest's types, so these are only checked while held.
        WeakReference<Class<?>> traced = hold(guest, Unloading::run);
        System.out.println("stack trace: " + isCleared(traced) + " " + ((Error) held).getStackTrace()[0].getMethodName());
        System.out.println(guest.call().getMethod("outlives", Runnable.class).invoke(null, (Runnable) System::gc));

        // Each holds a megabyte in a static field.
        for (int i = 0; i < 150; i++) guest.call().getConstructor().newInstance();
        System.out.println("done");
    }
}
