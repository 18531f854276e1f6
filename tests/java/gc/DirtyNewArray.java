// flags: -Xmx256m
// modes: mixed (it reads 700 MB byte by byte, and the tier is no part of it)
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** Fills the heap with small objects, frees them in steps, and then scatters large arrays. Each must be all zeroes. */
public class DirtyNewArray {
    static final List<byte[]> kept = new ArrayList<>(), dropped = new ArrayList<>();
    static Class<?> type = short.class;
    static long dirty;

    static void phase(int count, int megabytes, int keepEvery) {
        try {
            for (int i = 1; i <= count; i++) {
                byte[] fresh = new byte[megabytes << 20];
                for (byte b : fresh) if (b != 0) dirty++;
                (i % keepEvery == 0 ? kept : dropped).add(fresh);
                type = Array.newInstance(type, 0).getClass(); // A new class keeps two holes apart.
            }
        } catch (OutOfMemoryError e) {
            // A collector that does not move large arrays may give up.
        }
        dropped.clear();
        System.gc();
    }

    public static void main(String[] args) {
        for (int i = 0; i < 23_000; i++) dropped.add("x".repeat(10_000).getBytes());
        for (int step = 0; step < 6; step++) {
            System.gc();
            dropped.subList(dropped.size() - 150, dropped.size()).clear();
        }
        phase(0, 0, 1);
        phase(13, 17, 100);
        phase(12, 18, 4);
        phase(3, 55, 3);
        phase(1, 120, 1);
        System.out.println("new arrays are all zeroes: " + (dirty == 0));
    }
}
