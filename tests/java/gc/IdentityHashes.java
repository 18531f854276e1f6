// An identity hash survives moves, locking and inflation, and a clone gets its own.
// flags: -Xmx32m
import java.util.*;

public class IdentityHashes {
    static Object garbage;

    public static void main(String[] args) throws Exception {
        Object[] objects = new Object[3000];
        int[] hashes = new int[objects.length];
        Map<Object, Integer> indices = new IdentityHashMap<>();
        for (int i = 0; i < objects.length; i++) {
            Object o = objects[i] = i % 3 == 0 ? new Object() : i % 3 == 1 ? new byte[i % 17] : new StringBuilder();
            if (i % 2 == 0) hashes[i] = o.hashCode();
            synchronized (o) {
                if (i % 500 < 2) o.wait(1);
                if (i % 2 == 1) hashes[i] = System.identityHashCode(o);
                if (i % 1000 == 1) System.gc();
            }
            indices.put(o, i);
        }
        for (int round = 0; round < 4; round++) {
            for (int i = 0; i < 5000; i++) garbage = new byte[8000];
            if (round == 2) System.gc();
            int kept = 0;
            for (int i = 0; i < objects.length; i++) if (objects[i].hashCode() == hashes[i] && indices.get(objects[i]) == i) kept++;
            System.out.println(kept);
        }
        int shared = 0;
        for (int i = 1; i < objects.length; i += 3) if (((byte[]) objects[i]).clone().hashCode() == hashes[i]) shared++;
        System.out.println((Arrays.stream(hashes).distinct().count() > 2900) + " " + (shared < 10) + " " + System.identityHashCode(null));
    }
}
