// scale for -Xint: 0.002
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

/** Method handles, VarHandles, reflection and proxies, as mappers and containers use them on plain objects. */
public class Handles {
    public interface Priced {
        long price(int quantity);
    }

    public static class Item implements Priced {
        public int stock;
        public long cents;
        public String label = "item";

        public long price(int quantity) { return cents * quantity; }

        public long discounted(int quantity) { return price(quantity) * 9 / 10; }

        public int getStock() { return stock; }

        public long getCents() { return cents; }

        public String getLabel() { return label; }
    }

    static boolean isBulk(Item item, int quantity) { return quantity > 10; }

    static final MethodHandle QUOTE;
    static final VarHandle STOCK, SLOT = MethodHandles.arrayElementVarHandle(long[].class);
    static final List<MethodHandle> GETTERS = new ArrayList<>();
    static final List<Method> METHODS = new ArrayList<>();
    static final Field[] FIELDS = Item.class.getFields();

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MethodType pricing = methodType(long.class, int.class);
            MethodHandle choice = MethodHandles.guardWithTest(
                lookup.findStatic(Handles.class, "isBulk", methodType(boolean.class, Item.class, int.class)),
                lookup.findVirtual(Item.class, "discounted", pricing), lookup.findVirtual(Item.class, "price", pricing));
            MethodHandle sum = lookup.findStatic(Long.class, "sum", methodType(long.class, long.class, long.class));
            QUOTE = MethodHandles.filterReturnValue(choice, MethodHandles.insertArguments(sum, 1, 499L));
            STOCK = lookup.findVarHandle(Item.class, "stock", int.class);
            for (String name : List.of("getStock", "getCents", "getLabel")) {
                METHODS.add(Item.class.getMethod(name));
                GETTERS.add(lookup.unreflect(Item.class.getMethod(name)).asType(methodType(Object.class, Object.class)));
            }
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    static long throughConstants(Item item, long[] sales) throws Throwable {
        long total = 0;
        for (int quantity = 0; quantity < 16; quantity++) {
            total += (long) QUOTE.invokeExact(item, quantity);
            STOCK.setRelease(item, (int) STOCK.getAcquire(item) + quantity);
            SLOT.setOpaque(sales, quantity, (long) SLOT.getVolatile(sales, quantity) + total);
        }
        return total + (int) STOCK.getAndAdd(item, -100);
    }

    static long throughGetters(Object item) throws Throwable {
        long hash = 0;
        for (MethodHandle getter : GETTERS) hash = hash * 31 + ((Object) getter.invokeExact(item)).hashCode();
        for (Method method : METHODS) hash = hash * 31 + method.invoke(item).hashCode();
        return hash;
    }

    static <T> T copy(T original, Constructor<T> constructor) throws ReflectiveOperationException {
        T copy = constructor.newInstance();
        for (Field field : FIELDS) field.set(copy, field.get(original));
        return copy;
    }

    public static void main(String[] args) throws Throwable {
        double rounds = 7000 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Constructor<Item> constructor = Item.class.getConstructor();
        long[] sales = new long[16];
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            Item item = new Item();
            item.cents = round;
            Priced proxy = (Priced) Proxy.newProxyInstance(Handles.class.getClassLoader(), new Class<?>[] {Priced.class},
                (self, method, arguments) -> method.invoke(item, arguments));
            for (int i = 0; i < 1000; i++) checksum += throughConstants(item, sales) + throughGetters(copy(item, constructor)) + proxy.price(i);
        }
        System.out.println(checksum + Arrays.hashCode(sales));
    }
}
