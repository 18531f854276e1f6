// OutOfMemoryError can be caught, more than once, and the memory can be used again afterwards.
// flags: -Xmx16m
import java.util.ArrayList;
import java.util.List;

public class OutOfMemory {
    record Link(Link next, long[] payload) {}

    static void small() {
        for (Link list = null; ; ) list = new Link(list, new long[30]);
    }

    static void large() {
        for (List<byte[]> all = new ArrayList<>(); ; ) all.add(new byte[1 << 20]);
    }

    static void attempt(Runnable action) {
        try {
            action.run();
            System.out.println("fits");
        } catch (OutOfMemoryError e) {
            System.out.println(e.getClass());
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println(Runtime.getRuntime().maxMemory() <= 16 << 20);
        for (int i = 0; i < 2; i++) {
            attempt(OutOfMemory::small);
            attempt(OutOfMemory::large);
            attempt(() -> new byte[2 << 20].clone());
        }
        attempt(() -> new long[Integer.MAX_VALUE].clone());
        attempt(() -> new Object[1 << 30].clone());
        attempt(() -> new int[4000][4000].clone());
        attempt(() -> "x".repeat(1 << 26));
        Thread thread = new Thread(() -> attempt(OutOfMemory::small));
        thread.start();
        thread.join();
    }
}
