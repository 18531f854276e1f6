// flags: -Xmx1g
// modes: mixed (it fills a gigabyte, and the tier is no part of it)
// no-stress: each of its hundreds of pauses would verify most of a gigabyte
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** Scatters large arrays, keeps only the last, and then fills three quarters of the heap with small objects. */
public class OldMeetsFixed {
    static final int MB = 1 << 20;
    static final List<byte[]> kept = new ArrayList<>(), dropped = new ArrayList<>();
    static Class<?> type = short.class;

    static void phase(int count, int size, int keepEvery) {
        for (int i = 1; i <= count; i++) {
            (i % keepEvery == 0 ? kept : dropped).add(new byte[size]);
            // A new class between two arrays stops their holes from merging.
            if (size == 4 * MB) type = Array.newInstance(type, 0).getClass();
        }
        dropped.clear();
        System.gc();
    }

    public static void main(String[] args) {
        try {
            phase(235, 4 * MB, 1000);
            phase(228, 4 * MB + 100_000, 12);
            phase(17, 50 * MB, 17);
        } catch (OutOfMemoryError e) {
            dropped.clear();
            if (kept.isEmpty()) kept.add(new byte[50 * MB]);
        }
        byte[] zeros = kept.get(kept.size() - 1);
        kept.clear();
        System.gc();
        Object[] chain = null;
        for (int i = 0; i < 850_000; i++) chain = new Object[] {chain, "x".repeat(1000).getBytes()};
        System.gc();
        int changed = 0, links = 0;
        for (byte b : zeros) if (b != 0) changed++;
        for (; chain != null; chain = (Object[]) chain[0]) links++;
        System.out.println("changed bytes " + changed + ", links " + links);
    }
}
