import com.sun.jna.*;
import com.sun.jna.ptr.*;
import java.util.Arrays;
import java.util.Random;

public class Calls {
    public interface Order extends Callback { int compare(Pointer left, Pointer right); }

    public interface Start extends Callback { Pointer run(Pointer argument); }

    @Structure.FieldOrder({"quotient", "remainder"})
    public static class Division extends Structure implements Structure.ByValue {
        public int quotient, remainder;
    }

    public interface C extends Library {
        Division div(int dividend, int divisor);
        int snprintf(byte[] buffer, long size, String format, Object... arguments);
        void qsort(int[] items, long count, long size, Order order);
        int chdir(String path) throws LastErrorException;
        int pthread_create(LongByReference thread, Pointer attributes, Start start, Pointer argument);
        int pthread_join(long thread, PointerByReference result);
    }

    static native double ldexp(double value, int exponent);

    public static void main(String[] args) {
        C c = Native.load("c", C.class);
        Division division = c.div(47, 5);
        byte[] buffer = new byte[64];
        c.snprintf(buffer, buffer.length, "%d r %d, %s %.3f", division.quotient, division.remainder, "π ≈", Math.PI);
        System.out.println(Native.toString(buffer));

        int[] items = new Random(5).ints(10_000, 0, 1_000_000).toArray();
        c.qsort(items, items.length, Integer.BYTES, (left, right) -> Integer.compare(left.getInt(0), right.getInt(0)));
        System.out.println(Arrays.toString(Arrays.copyOf(items, 8)) + " " + Arrays.hashCode(items));

        try {
            c.chdir("missing");
        } catch (LastErrorException e) {
            System.out.println("errno " + e.getErrorCode());
        }

        Start start = argument -> argument.share(Thread.currentThread().getStackTrace().length);
        var thread = new LongByReference();
        var result = new PointerByReference();
        c.pthread_create(thread, null, start, new Pointer(0x1000));
        c.pthread_join(thread.getValue(), result);
        java.lang.ref.Reference.reachabilityFence(start);
        System.out.println(result.getValue());

        Native.register(Calls.class, "m");
        double sum = 0;
        for (int i = 0; i < 500_000; i++) sum += ldexp(i, -(i % 16));
        System.out.println(sum);
    }
}
