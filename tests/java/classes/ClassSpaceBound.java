// flags: -XX:CompressedClassSpaceSize=16m
// bromo-flags: -XX:CompressedClassSpaceSize=1m
// no-stress: it defines thousands of classes
import java.util.*;

/** A small class space fills, and has room again once classes have died. */
public class ClassSpaceBound extends ClassLoader {
    public static void main(String[] args) throws Exception {
        byte[] bytes = ClassSpaceBound.class.getResourceAsStream("ClassSpaceBound.class").readAllBytes();
        List<Object> kept = new ArrayList<>();
        try {
            while (kept.size() < 50_000) kept.add(new ClassSpaceBound().defineClass(null, bytes, 0, bytes.length));
        } catch (OutOfMemoryError e) {
            kept.clear();
            System.out.println(e.getMessage());
        }
        System.out.println(new ClassSpaceBound().defineClass(null, bytes, 0, bytes.length));
    }
}
