// The divisor is the outcome of a test for an interface, which the object's known class does not show.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

public class DivideByTypeTest {
    static class Plain {}
    static class Copy extends Plain implements Cloneable {}
    static class Twin extends Plain implements Cloneable {}
    static class Third extends Plain implements Cloneable {}

    static Plain held;

    static boolean isCloneable() { return held instanceof Cloneable; }
    static int nineOver(int divisor) { return 9 / divisor; }

    static final MethodHandle QUOTIENT;
    static {
        try {
            var lookup = MethodHandles.lookup();
            MethodHandle test = lookup.findStatic(DivideByTypeTest.class, "isCloneable", MethodType.methodType(boolean.class));
            QUOTIENT = MethodHandles.filterReturnValue(
                MethodHandles.explicitCastArguments(test, MethodType.methodType(int.class)),
                lookup.findStatic(DivideByTypeTest.class, "nineOver", MethodType.methodType(int.class, int.class)));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int quotient() throws Throwable { return (int) QUOTIENT.invokeExact(); }

    public static void main(String[] args) throws Throwable {
        Plain[] all = {new Copy(), new Twin(), new Third()};
        long sum = 0;
        for (int i = 0; i < 30_000; i++) {
            held = all[i % 3];
            sum += quotient();
        }
        held = new Plain();
        try {
            sum += quotient();
        } catch (ArithmeticException e) {
            System.out.println(sum + " " + e.getMessage());
        }
    }
}
