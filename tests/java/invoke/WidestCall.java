// A call of a method handle whose 254 argument slots leave no room for an appendix.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.WrongMethodTypeException;
import java.util.Collections;

public class WidestCall {
    static long call(MethodHandle handle, long n) throws Throwable {
        return (long) handle.invokeExact(
            n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n,
            n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n,
            n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n,
            n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n);
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle last = MethodHandles.identity(long.class);
        MethodHandle widest = MethodHandles.dropArguments(last, 0, Collections.nCopies(126, long.class));
        long sum = 0;
        for (int i = 0; i < 300; i++) {
            sum += call(widest, i);
        }
        System.out.println(sum);
        try {
            call(last, 1);
        } catch (WrongMethodTypeException e) {
            System.out.println(e.getClass());
        }
    }
}
