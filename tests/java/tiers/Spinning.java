// A hot loop sees another thread's write, through each of the things that programs wait with.
import java.lang.invoke.*;
import java.util.concurrent.atomic.*;

public class Spinning {
    static final VarHandle PLAIN, ELEMENTS = MethodHandles.arrayElementVarHandle(int[].class);
    static {
        try {
            PLAIN = MethodHandles.lookup().findVarHandle(Spinning.class, "plain", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    int plain;
    volatile int ordered;
    final int[] array = new int[1];
    final AtomicInteger atomic = new AtomicInteger();

    synchronized int locked() { return plain; }

    void await(int way) {
        switch (way) {
            case 0 -> { while (ordered == 0) {} }
            case 1 -> { while (locked() == 0) {} }
            case 2 -> { while ((int) PLAIN.getOpaque(this) == 0) {} }
            case 3 -> { while ((int) ELEMENTS.getAcquire(array, 0) == 0) {} }
            case 4 -> { while (plain == 0) VarHandle.acquireFence(); }
            case 5 -> { while (plain == 0) atomic.get(); }
            case 6 -> { while (plain == 0) Thread.onSpinWait(); }
            default -> { while (!Thread.currentThread().isInterrupted()) {} }
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 8; i++) {
            int way = i;
            Spinning shared = new Spinning();
            Thread waiter = new Thread(() -> shared.await(way));
            waiter.start();
            Thread.sleep(30);
            synchronized (shared) {
                shared.plain = shared.array[0] = 1;
            }
            shared.ordered = 1;
            waiter.interrupt();
            waiter.join();
            System.out.println("seen " + way);
        }
    }
}
