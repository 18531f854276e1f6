// Hot code meets what it has not seen: a new subclass, another receiver, a failing initialiser, a new target.
import java.lang.invoke.*;
import java.util.function.IntSupplier;

public class LateChanges {
    static class Base implements IntSupplier { public int getAsInt() { return 1; } }
    static class Late extends Base { @Override public int getAsInt() { return 1000; } }
    static class Broken { static int value = Integer.parseInt("broken"); }

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();
    static Base current = new Base();

    static int viaInterface(IntSupplier supplier) { return supplier.getAsInt(); }

    static long run(int changeAt) throws Throwable {
        long sum = 0;
        for (int i = 0; i < 40_000; i++) {
            if (i == changeAt) {
                current = (Base) Class.forName("LateChanges$Late").getDeclaredConstructor().newInstance();
                SITE.setTarget(MethodHandles.constant(int.class, 1_000_000));
                try {
                    sum += Broken.value;
                } catch (ExceptionInInitializerError e) {
                    System.out.println(e.getCause());
                }
            }
            sum += current.getAsInt() + viaInterface(current) + (int) INVOKER.invokeExact();
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        System.out.println(run(-1));
        System.out.println(run(30_000));
        System.out.println(viaInterface(() -> 5) + " " + viaInterface(new Base()));
    }
}
