// VarHandles on fields, arrays and byte views, in plain and atomic modes.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

public class VarHandles {
    static long total;
    byte small = -1, neighbour = 3;
    double real;
    Object reference;
    final int fixed = 1;

    public static void main(String[] args) throws Exception {
        var lookup = MethodHandles.lookup();
        VarHandles o = new VarHandles();
        VarHandle total = lookup.findStaticVarHandle(VarHandles.class, "total", long.class);
        total.setRelease(1L << 40);
        System.out.println((long) total.getAndAdd(2L) + " " + total.compareAndSet(0L, 1L) + " " + total.getAndBitwiseOr(4) + " " + total.getVolatile());
        VarHandle small = lookup.findVarHandle(VarHandles.class, "small", byte.class);
        System.out.println(small.compareAndExchange(o, (byte) -1, (byte) 127) + " " + small.getAndAdd(o, (byte) 1) + " " + o.small + " " + o.neighbour);
        VarHandle real = lookup.findVarHandle(VarHandles.class, "real", double.class);
        System.out.println(real.compareAndSet(o, -0.0, 1.0) + " " + real.getAndAdd(o, 0.5) + " " + real.getOpaque(o));
        VarHandle reference = lookup.unreflectVarHandle(VarHandles.class.getDeclaredField("reference"));
        System.out.println(reference.compareAndSet(o, null, "a") + " " + reference.getAndSet(o, "b") + " " + reference.getAcquire(o));

        VarHandle element = MethodHandles.arrayElementVarHandle(Object[].class);
        String[] strings = new String[2];
        element.setVolatile(strings, 1, "x");
        byte[] bytes = new byte[10];
        MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN).set(bytes, 1, 0x0102030405060708L);
        VarHandle.fullFence();
        System.out.println(Arrays.toString(strings) + Arrays.toString(bytes) + total.toMethodHandle(VarHandle.AccessMode.GET).type());

        VarHandle fixed = lookup.findVarHandle(VarHandles.class, "fixed", int.class);
        Runnable[] mistakes = {() -> element.set(strings, 2, "x"), () -> element.set(strings, 0, 1), () -> fixed.set(o, 2),
            () -> real.set(o, "text"), () -> real.get((VarHandles) null), () -> total.withInvokeExactBehavior().set(1)};
        for (Runnable mistake : mistakes) {
            try {
                mistake.run();
            } catch (RuntimeException e) {
                System.out.println(e.getClass());
            }
        }
    }
}
