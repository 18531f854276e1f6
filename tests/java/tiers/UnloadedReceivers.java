// A call's profile and its class's subclasses name a class that is unloaded before the caller is optimised.
// bromo-flags: -XX:GCStress=1000000
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;

public class UnloadedReceivers {
    public abstract static class Base { abstract Object run(); }
    static class Lasting extends Base { Object run() { return "lasting"; } }
    public static class Passing extends Base { Object run() { return Passing.class; } }

    static int call(Base base) { return base.run() instanceof String ? 1 : 2; }

    static WeakReference<?> visit(byte[] bytes) throws Exception {
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        Base base = (Base) hidden.getConstructor().newInstance();
        for (int i = 0; i < 36; i++) call(base);
        return new WeakReference<>(hidden);
    }

    public static void main(String[] args) throws Exception {
        Base lasting = new Lasting();
        WeakReference<?> hidden = visit(UnloadedReceivers.class.getResourceAsStream("UnloadedReceivers$Passing.class").readAllBytes());
        System.gc();
        System.out.println(hidden.get());
        // These take the place of the class's mirror.
        long[][] fill = new long[20][];
        for (int i = 0; i < fill.length; i++) java.util.Arrays.fill(fill[i] = new long[100_000], -1);
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum += call(lasting);
        System.gc();
        System.out.println(sum + " " + fill.length);
    }
}
