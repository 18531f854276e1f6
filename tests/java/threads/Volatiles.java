// Volatile accesses publish data, are not torn, and keep a store before a later load.
import java.util.concurrent.atomic.AtomicInteger;

public class Volatiles {
    static final int ROUNDS = 200, WIDTH = 500;

    static class Flags {
        volatile int a, b;
        int sawA, sawB;
    }

    static volatile long wide;
    static volatile boolean ready;
    static int[] data;

    static void meet(AtomicInteger arrivals, int round) {
        arrivals.incrementAndGet();
        while (arrivals.get() < 2 * (round + 1)) Thread.yield();
    }

    public static void main(String[] args) throws Exception {
        Thread writer = new Thread(() -> {
            for (int i = 0; i < 200_000; i++) wide = -(i & 1);
            data = new int[] {42};
            ready = true;
        });
        writer.start();
        int torn = 0;
        while (!ready) {
            long seen = wide;
            if (seen != 0 && seen != -1) torn++;
        }
        System.out.println("torn " + torn + ", published " + data[0]);

        Flags[] all = new Flags[ROUNDS * WIDTH];
        for (int i = 0; i < all.length; i++) all[i] = new Flags();
        AtomicInteger arrivals = new AtomicInteger();
        Thread other = new Thread(() -> {
            for (int i = 0; i < all.length; i++) {
                if (i % WIDTH == 0) meet(arrivals, i / WIDTH);
                Flags flags = all[i];
                flags.a = 1;
                flags.sawB = flags.b;
            }
        });
        other.start();
        for (int i = 0; i < all.length; i++) {
            if (i % WIDTH == 0) meet(arrivals, i / WIDTH);
            Flags flags = all[i];
            flags.b = 1;
            flags.sawA = flags.a;
        }
        other.join();
        int reordered = 0;
        for (Flags flags : all) if (flags.sawA + flags.sawB == 0) reordered++;
        System.out.println("reordered " + reordered);
    }
}
