import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/** Calls the library of shapes.c, which calls back. A second argument names a misuse that must end the VM. */
public class Shapes {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.global();
    static final Map<Thread, Integer> SUMS = new ConcurrentHashMap<>();

    static MethodHandle link(String name, FunctionDescriptor descriptor) {
        return LINKER.downcallHandle(SymbolLookup.loaderLookup().find(name).orElseThrow(), descriptor);
    }

    static MemorySegment stub(String name, FunctionDescriptor descriptor, Arena arena) throws Exception {
        MethodHandle target = MethodHandles.lookup().findStatic(Shapes.class, name, descriptor.toMethodType());
        return LINKER.upcallStub(target, descriptor, arena);
    }

    static MemorySegment show(MemorySegment struct) {
        System.out.println("  " + HexFormat.of().formatHex(struct.toArray(JAVA_BYTE)));
        return struct;
    }

    static byte print(Object[] values) {
        System.out.println(Arrays.stream(values).map(value -> value instanceof Character c ? "#" + (int) c : value).toList());
        return -7;
    }

    static double halve(double value) {
        return value / 2;
    }

    static void add(int value) {
        SUMS.merge(Thread.currentThread(), value, Integer::sum);
    }

    static void struct(String name, MemoryLayout... members) throws Throwable {
        StructLayout layout = structLayout(members);
        MemorySegment value = ARENA.allocate(layout);
        for (int i = 0; i < layout.byteSize(); i++) {
            value.set(JAVA_BYTE, i, (byte) (i + 1));
        }
        System.out.println(name);
        MethodHandle twice = link(name + "_twice", FunctionDescriptor.of(layout, layout, ADDRESS));
        show((MemorySegment) twice.invoke(ARENA, value, stub("show", FunctionDescriptor.of(layout, layout), ARENA)));
    }

    static void misuse(String how) throws Throwable {
        FunctionDescriptor descriptor = FunctionDescriptor.ofVoid(JAVA_INT);
        Arena arena = Arena.ofConfined();
        MemorySegment address = MemorySegment.ofAddress(stub("add", descriptor, arena).address());
        if (how.equals("closed")) {
            arena.close();
            LINKER.downcallHandle(address, descriptor).invoke(1);
        } else {
            Object critical = Runtime.version().feature() == 21
                ? Linker.Option.class.getMethod("isTrivial").invoke(null)
                : Linker.Option.class.getMethod("critical", boolean.class).invoke(null, false);
            LINKER.downcallHandle(address, descriptor, (Linker.Option) critical).invoke(1);
        }
    }

    public static void main(String[] args) throws Throwable {
        if (args.length > 1) {
            misuse(args[1]);
            return;
        }
        System.load(args[0]);
        struct("ints", JAVA_INT, JAVA_INT);
        struct("floats", JAVA_FLOAT, JAVA_FLOAT);
        struct("longs", JAVA_LONG, JAVA_LONG);
        struct("doubles", JAVA_DOUBLE, JAVA_DOUBLE);
        struct("long_double", JAVA_LONG, JAVA_DOUBLE);
        struct("double_long", JAVA_DOUBLE, JAVA_LONG);
        struct("large", JAVA_LONG, JAVA_LONG, JAVA_LONG);

        FunctionDescriptor many = FunctionDescriptor.of(JAVA_BYTE,
            JAVA_BOOLEAN, JAVA_BYTE, JAVA_SHORT, JAVA_CHAR, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_FLOAT,
            JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_FLOAT, JAVA_DOUBLE);
        MethodHandle print = MethodHandles.lookup()
            .findStatic(Shapes.class, "print", MethodType.methodType(byte.class, Object[].class))
            .asCollector(Object[].class, many.argumentLayouts().size())
            .asType(many.toMethodType());
        System.out.println(link("reverse_many", many.appendArgumentLayouts(ADDRESS)).invoke(
            false, (byte) 1, (short) 2, (char) 3, -4, 5L << 40, -6L, 7, 8.5f, 9.5, 10.5, 11.5, 12.5, 13.5, 14.5, 15.5, 16.5f, 17.5,
            LINKER.upcallStub(print, many, ARENA)));

        MemorySegment halve = stub("halve", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE), ARENA);
        MethodHandle flushing = link("while_flushing_to_zero", FunctionDescriptor.of(JAVA_DOUBLE, ADDRESS, JAVA_DOUBLE));
        System.out.println(flushing.invoke(halve, Double.MIN_NORMAL));

        link("count_on_threads", FunctionDescriptor.ofVoid(ADDRESS)).invoke(stub("add", FunctionDescriptor.ofVoid(JAVA_INT), ARENA));
        SUMS.forEach((thread, sum) -> System.out.println(sum + " " + thread.isAlive()));
    }
}
