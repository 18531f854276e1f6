import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Uses every part of the JNI through natives.c, and prints what comes back. */
public class Natives {
    interface Greeter {
        int LIMIT = 77;

        default String greet() { return "default"; }
    }

    static class Base implements Greeter {
        String name() { return "base"; }
    }

    static class Values extends Base {
        boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;
        static boolean Z; static byte B; static char C; static short S; static int I; static long J;
        static float F; static double D; static Object L;

        Values(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l) {
            this.z = z; this.b = b; this.c = c; this.s = s; this.i = i; this.j = j;
            this.f = f; this.d = d; this.l = l;
        }

        boolean z() { return z; } byte b() { return b; } char c() { return c; } short s() { return s; }
        int i() { return i; } long j() { return j; } float f() { return f; } double d() { return d; }
        Object l() { return l; }

        @Override String name() { return "values"; }

        @Override public String toString() { return Arrays.asList(z, b, (int) c, s, i, j, f, d, l).toString(); }
    }

    static class Defined {}

    static void print(Object value) { System.out.println(value); }

    static void fail(String message) { throw new IllegalStateException(message); }

    static void greetFromC() {
        Thread thread = Thread.currentThread();
        print(thread.getName() + " " + thread.isDaemon() + " " + thread.getThreadGroup().getName());
    }

    /** Enters the monitor, calls back, and leaves it. */
    static native void descend(Object lock);

    static void descendAgain(Object lock) { descend(lock); }

    static void overflow() {
        try {
            descend(Natives.class);
        } catch (StackOverflowError e) {
            print("overflow, holding " + Thread.holdsLock(Natives.class));
        }
    }

    /** Stores a new string in the field and another in the array. */
    static native void store(Values old, Object[] array);

    static Object garbage;

    static void barriers(Values old, Object[] array) {
        System.gc();
        store(old, array);
        for (int i = 0; i < 10_000; i++) garbage = new byte[4000];
        print(old.l + " " + array[500]);
    }

    static native String spill(boolean z, byte b, char c, short s, int i, long j, String l, float f1, double d2,
            float f3, double d4, float f5, double d6, float f7, double d8, float f9, int last, double d10);
    static native boolean sloppyBoolean(int bits);
    static native byte sloppyByte(int bits);
    static native char sloppyChar(int bits);
    static native short sloppyShort(int bits);
    static native float over_loaded(float value);
    static native double over_loaded(double[] values, String unused);
    static native int registered(int value);
    static native void unregister();
    static native void missing(int[] values, String text);
    synchronized native boolean holdsOwnLock();

    static native void calls();
    static native Object copyFields(Values from, Values to);
    static native String strings(String text);
    static native Object[] arrays(int[] values);
    static native void references();
    static native void misuse(int how);
    static native Throwable caught();
    static native ByteBuffer buffers(ByteBuffer direct, ByteBuffer heap);
    static native Object[] reflect(Method method, Field field, Field staticField);
    static native Class<?> define(ClassLoader loader, byte[] bytes);
    static native void threads();

    static void attempt(Callable<?> work, boolean withMessage) {
        try {
            print(work.call());
        } catch (Throwable e) {
            print(withMessage ? e : e.getClass());
        }
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        attempt(() -> { System.load(args[0] + ".absent"); return null; }, false);
        print(spill(true, (byte) -2, '\uffff', (short) -4, -5, 1L << 40, "s", 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 10));
        print(Arrays.asList(sloppyBoolean(0x100), sloppyBoolean(2), sloppyByte(0x1ff),
                (int) sloppyChar(-1), sloppyShort(0x18000)));
        print(over_loaded(1.5f) + " " + over_loaded(new double[] {1, 2.25}, null) + " " + registered(20));
        print(new Natives().holdsOwnLock());
        attempt(() -> { missing(null, null); return null; }, true);

        calls();
        Values to = new Values(false, (byte) 0, '\0', (short) 0, 0, 0, 0, 0, null);
        print(copyFields(new Values(true, (byte) -1, '\ufffe', (short) -3, 4, -5L << 33, 6.5f, 7.25, "l"), to));
        print(to + " " + Values.J + " " + Values.L);
        print(Arrays.toString(strings("a\0\u00e9\u4e2d\ud83d\ude00").chars().toArray()));
        int[] values = {1, 2, 3, 4};
        print(Arrays.deepToString(arrays(values)) + Arrays.toString(values));
        references();
        for (int how = 0; how < 14; how++) {
            int chosen = how;
            attempt(() -> { misuse(chosen); return "nothing"; }, how < 9);
        }
        print(caught());
        ByteBuffer direct = ByteBuffer.allocateDirect(5);
        print(buffers(direct, ByteBuffer.allocate(1)).get(2) + " " + direct.get(4));
        print(Arrays.toString(reflect(Values.class.getDeclaredMethod("j"), Values.class.getDeclaredField("d"),
                Values.class.getDeclaredField("S"))));
        try (InputStream in = Natives.class.getResourceAsStream("Natives$Defined.class")) {
            ClassLoader loader = new ClassLoader() {};
            Class<?> defined = define(loader, in.readAllBytes());
            print(defined + " " + (defined.getClassLoader() == loader));
        }
        threads();
        overflow();
        Thread small = new Thread(null, Natives::overflow, "small", 1);
        small.start();
        small.join();
        barriers(to, new Object[1000]);
        unregister();
        attempt(() -> registered(1), true);
        print(over_loaded(2f));
    }
}
