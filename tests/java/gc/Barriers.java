// flags: -Xmx32m
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import sun.misc.Unsafe;

/** A young object survives in an old one, however it was stored there. So do its hash and its lock. */
public class Barriers {
    static class Holder {
        Object field;
        // Too long for the elements that are used to share a card with anything else.
        Object[] array = new Object[1000];
    }

    interface Way {
        /** Stores the object in the field or at index 500. */
        void store(Holder old, Object young) throws Throwable;
    }

    static Object garbage, shared;

    static void collectYoung() {
        for (int i = 0; i < 3000; i++) garbage = new byte[4000];
    }

    public static void main(String[] args) throws Throwable {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe"), field = Holder.class.getDeclaredField("field");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);
        long offset = unsafe.objectFieldOffset(field);
        long element = Unsafe.ARRAY_OBJECT_BASE_OFFSET + 500L * Unsafe.ARRAY_OBJECT_INDEX_SCALE;
        VarHandle variable = MethodHandles.lookup().unreflectVarHandle(field);
        VarHandle elements = MethodHandles.arrayElementVarHandle(Object[].class);
        MethodHandle setter = MethodHandles.lookup().unreflectSetter(field);

        Map<String, Way> ways = new LinkedHashMap<>();
        ways.put("field", (old, young) -> old.field = young);
        ways.put("element", (old, young) -> old.array[500] = young);
        ways.put("copy", (old, young) -> System.arraycopy(new Object[] {young}, 0, old.array, 500, 1));
        ways.put("checked copy", (old, young) -> System.arraycopy(new Object[] {young}, 0, old.array, 500, 1));
        ways.put("copy within", (old, young) -> {
            old.array[0] = young;
            System.arraycopy(old.array, 0, old.array, 500, 400);
            old.array[0] = null;
        });
        ways.put("fill", (old, young) -> Arrays.fill(old.array, 500, 600, young));
        ways.put("reflection", (old, young) -> field.set(old, young));
        ways.put("reflected array", (old, young) -> Array.set(old.array, 500, young));
        ways.put("handle", (old, young) -> setter.invoke(old, young));
        ways.put("release", (old, young) -> variable.setRelease(old, young));
        ways.put("compare and set", (old, young) -> variable.compareAndSet(old, old.field, young));
        ways.put("exchange", (old, young) -> elements.compareAndExchange(old.array, 500, old.array[500], young));
        ways.put("swap", (old, young) -> elements.getAndSet(old.array, 500, young));
        ways.put("unsafe", (old, young) -> unsafe.putObject(old, offset, young));
        ways.put("unsafe element", (old, young) -> unsafe.putObjectVolatile(old.array, element, young));
        ways.put("unsafe swap", (old, young) -> unsafe.compareAndSwapObject(old, offset, old.field, young));

        for (var way : ways.entrySet()) {
            Holder old = new Holder();
            if (way.getKey().equals("checked copy")) old.array = new int[1000][];
            for (int i = 0; i < 300; i++) way.getValue().store(old, new int[] {-1});
            System.gc();
            way.getValue().store(old, new int[] {42});
            collectYoung();
            System.out.println(way.getKey() + " " + ((int[]) (old.field != null ? old.field : old.array[500]))[0]);
        }

        // A copy of a large array is old at once.
        Object[] large = new Object[1 << 20];
        large[777_777] = new int[] {43};
        large = large.clone();
        collectYoung();
        large[333_333] = new int[] {44};
        large = Arrays.copyOf(large, large.length + 1);
        shared = new int[] {45};
        collectYoung();
        System.out.println(((int[]) large[777_777])[0] + " " + ((int[]) large[333_333])[0] + " " + ((int[]) shared)[0]);

        Object moved = new Object();
        int hash = moved.hashCode();
        Thread rival = new Thread(() -> {
            synchronized (moved) {
                System.out.println("entered, with the same hash: " + (moved.hashCode() == hash));
            }
        });
        synchronized (moved) {
            rival.start();
            while (rival.getState() != Thread.State.BLOCKED) Thread.yield();
            collectYoung();
            System.gc();
            System.out.println(Thread.holdsLock(moved) + " " + rival.getState());
        }
        rival.join();
    }
}
