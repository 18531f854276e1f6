import java.io.InputStream;
import java.io.Serializable;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.List;

/** Asks the agent about classes, their members and modules. */
public class Classes {
    interface Named extends Serializable {
        String NAME = "é\0𝄞";

        String name();
    }

    protected abstract static class Sample<T extends Number> implements Named, Comparable<T> {
        static volatile long total;
        private List<T> items;
        int größe;

        abstract void todo(long a, double b);

        native int outside(int a);

        static void empty() {}

        synchronized <U> U pick(List<U> from, long index) {
            for (U item : from) {
                if (index-- == 0) {
                    return item;
                }
            }
            Runnable later = () -> total++;
            return null;
        }

        public int compareTo(T other) {
            assert other != null;
            return 0;
        }
    }

    static class Base {
        static {
            System.out.println("initialising Base");
        }
    }

    static class Watched extends Base implements Named {
        public String name() {
            return "watched";
        }
    }

    static class Raced {
        static {
            System.out.println("initialising Raced");
        }

        static void touch() {}
    }

    static class Failing {
        static int value = Integer.parseInt("no");
    }

    static class Brief {
        static void run() {}
    }

    static native void describe(Class<?> type);

    static native int status(Class<?> type);

    static native String signature(Class<?> type);

    static native void misuse(Class<?> sample, Class<?> other);

    static native void watch(boolean on);

    static native void remember(Method method);

    static native int askAboutRemembered();

    static native void askAboutMethods(Class<?> type);

    static native void awaitUnloading();

    static native void awaitPreparation();

    static native int redirected();

    static native int intercepted();

    static native Object[] modules();

    static native int open(Object module, String name, Object to);

    static byte[] bytesOf(String name) throws Exception {
        try (InputStream in = Classes.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        }
    }

    static WeakReference<Class<?>> rememberBrief() throws Exception {
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytesOf("Classes$Brief"), true).lookupClass();
        System.out.println(signature(hidden.arrayType()).equals(hidden.arrayType().descriptorString()));
        remember(hidden.getDeclaredMethod("run"));
        System.out.println("loaded: " + askAboutRemembered());
        return new WeakReference<>(hidden);
    }

    public static void main(String[] args) throws Exception {
        watch(true);
        Class<?> watched = Class.forName("Classes$Watched", false, Classes.class.getClassLoader());
        describe(watched);
        watched.getDeclaredMethods();
        System.out.println("linked: " + status(watched));
        System.out.println(new Watched().name());
        Thread racer = new Thread(() -> {
            awaitPreparation();
            Raced.touch();
        });
        racer.start();
        Raced.class.getDeclaredMethods();
        racer.join();
        watch(false);
        try {
            Failing.value++;
        } catch (ExceptionInInitializerError e) {
            System.out.println("failed: " + status(Failing.class));
        }
        Sample.empty();
        for (Class<?> type : List.of(Sample.class, Named.class, Sample[][].class, int[].class, void.class)) {
            describe(type);
        }
        misuse(Sample.class, Base.class);
        System.out.println(redirected() + " " + intercepted());

        WeakReference<Class<?>> brief = rememberBrief();
        for (int round = 0; round < 20 && brief.get() != null; round++) {
            System.gc();
        }
        awaitUnloading();
        System.out.println("unloaded: " + askAboutRemembered());
        // Some method of these is likely to lie where that one has lain.
        Class<?>[] heirs = new Class<?>[200];
        for (int i = 0; i < heirs.length; i++) {
            heirs[i] = MethodHandles.lookup().defineHiddenClass(bytesOf("Classes$Brief"), true).lookupClass();
            askAboutMethods(heirs[i]);
        }
        System.out.println("succeeded: " + askAboutRemembered());

        Module base = Object.class.getModule(), own = Classes.class.getModule();
        List<Object> modules = List.of(modules());
        System.out.println(modules.containsAll(ModuleLayer.boot().modules()) + " " + modules.contains(own));
        System.out.println(open(base, "no.such", own) + " " + open("text", "java.util", own) + " " + open(base, "java.util", null));
        System.out.println(base.isOpen("java.util", own) + " " + open(base, "java.util", own) + " " + base.isOpen("java.util", own));
    }
}
