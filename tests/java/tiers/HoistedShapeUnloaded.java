// The optimiser reads a class out of a field once, before the loop. That class must stay loaded when the field changes.
// modes: mixed optimised (the others would take long, and read the field in every turn)
// no-stress: the loop is long
import java.io.IOException;

public class HoistedShapeUnloaded {
    public static class Plugin implements Runnable {
        public void run() {}
    }

    static class Holder {
        Class<?> type;
    }

    static class Loader extends ClassLoader {
        Class<?> plugin() throws IOException {
            byte[] bytes = Holder.class.getResourceAsStream("HoistedShapeUnloaded$Plugin.class").readAllBytes();
            return defineClass("HoistedShapeUnloaded$Plugin", bytes, 0, bytes.length);
        }
    }

    static long countOthers(Holder holder, long turns) {
        long others = 0;
        for (long i = 0; i < turns; i++) if (!Runnable.class.isAssignableFrom(holder.type)) others++;
        return others;
    }

    static void install(Holder holder) throws IOException {
        holder.type = new Loader().plugin();
    }

    public static void main(String[] args) throws Exception {
        Holder holder = new Holder();
        for (int i = 0; i < 30_000; i++) {
            holder.type = i % 2 == 0 ? Thread.class : String.class;
            countOthers(holder, 20);
        }
        install(holder);
        Thread replacer = new Thread(() -> {
            java.util.concurrent.locks.LockSupport.parkNanos(20_000_000);
            holder.type = Thread.class;
            System.gc();
        });
        replacer.start();
        System.out.println(countOthers(holder, 300_000_000));
        replacer.join();
    }
}
