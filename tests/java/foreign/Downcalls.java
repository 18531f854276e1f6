// Calls of the C library: numbers, pointers, structs by value, variadic functions, errno and look-up.
// release: 21
// preview: 21
// flags: --enable-native-access=ALL-UNNAMED

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

public class Downcalls {
    static final Linker LINKER = Linker.nativeLinker();
    static final MethodHandle LABS = link("labs", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));
    static final MethodHandle LDEXP = link("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT));

    static MethodHandle link(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), descriptor, options);
    }

    static MemorySegment text(Arena arena, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return arena.allocate(bytes.length + 1).copyFrom(MemorySegment.ofArray(bytes));
    }

    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            MethodHandle strlen = link("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS));
            System.out.println((long) strlen.invokeExact(text(arena, "gr\u00fc\u00dfe")));
            System.out.println((float) link("fabsf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT)).invokeExact(-1.5f));
            structs(arena);
            variadic(arena);
            errno(arena);
        }
        lookUp();
        hot();
        collectionDuringACall();
    }

    static void structs(Arena arena) throws Throwable {
        MethodHandle div = link("div", FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_INT, JAVA_INT), JAVA_INT, JAVA_INT));
        MemorySegment small = (MemorySegment) div.invoke(arena, -17, 5);
        System.out.println(small.get(JAVA_INT, 0) + " " + small.get(JAVA_INT, 4));

        StructLayout longs = MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG);
        MethodHandle ldiv = link("ldiv", FunctionDescriptor.of(longs, JAVA_LONG, JAVA_LONG));
        MemorySegment large = (MemorySegment) ldiv.invoke(arena, Long.MAX_VALUE, 1_000_000_007L);
        System.out.println(large.get(JAVA_LONG, 0) + " " + large.get(JAVA_LONG, 8));

        // A complex number is passed as a struct of two doubles is.
        StructLayout complex = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_DOUBLE);
        MemorySegment number = arena.allocate(complex).copyFrom(MemorySegment.ofArray(new double[] {3, 4}));
        number = (MemorySegment) link("conj", FunctionDescriptor.of(complex, complex)).invoke(arena, number);
        System.out.println(number.get(JAVA_DOUBLE, 0) + " " + number.get(JAVA_DOUBLE, 8));
    }

    /** There are more arguments of both kinds than registers. */
    static void variadic(Arena arena) throws Throwable {
        MemorySegment buffer = arena.allocate(500);
        List<MemoryLayout> layouts = new ArrayList<>(List.of(ADDRESS, JAVA_LONG, ADDRESS));
        List<Object> values = new ArrayList<>(List.of(buffer, buffer.byteSize(), text(arena, "%d %.2f %ld %s; ".repeat(11))));
        for (int i = 0; i < 11; i++) {
            layouts.addAll(List.of(JAVA_INT, JAVA_DOUBLE, JAVA_LONG, ADDRESS));
            values.addAll(List.of(-i, i / 4.0, (long) i << 33, text(arena, "s" + i)));
        }
        FunctionDescriptor descriptor = FunctionDescriptor.of(JAVA_INT, layouts.toArray(MemoryLayout[]::new));
        int length = (int) link("snprintf", descriptor, Linker.Option.firstVariadicArg(3)).invokeWithArguments(values);
        System.out.println(new String(buffer.asSlice(0, length).toArray(JAVA_BYTE), StandardCharsets.UTF_8));
    }

    static void errno(Arena arena) throws Throwable {
        Linker.Option capture = Linker.Option.captureCallState("errno");
        MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
        MethodHandle chdir = link("chdir", FunctionDescriptor.of(JAVA_INT, ADDRESS), capture);
        System.out.println((int) chdir.invokeExact(state, text(arena, "missing")) + " errno " + state.get(JAVA_INT, 0));
        MethodHandle close = link("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), capture);
        System.out.println((int) close.invokeExact(state, -1) + " errno " + state.get(JAVA_INT, 0));
    }

    static void lookUp() throws Throwable {
        System.out.println(LINKER.defaultLookup().find("no_such_function").isPresent());
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment function = SymbolLookup.libraryLookup("libm.so.6", arena).find("cbrt").orElseThrow();
            MethodHandle cbrt = LINKER.downcallHandle(function, FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE));
            System.out.println((double) cbrt.invokeExact(64.0));
            SymbolLookup.libraryLookup("libmissing.so", arena);
        } catch (IllegalArgumentException e) {
            System.out.println(e);
        }
    }

    /** Through constant handles, and through one that the compilers cannot know. */
    static void hot() throws Throwable {
        MethodHandle[] cases = {
            link("toupper", FunctionDescriptor.of(JAVA_INT, JAVA_INT)), link("tolower", FunctionDescriptor.of(JAVA_INT, JAVA_INT))
        };
        long sum = 0;
        for (int i = 0; i < 30_000; i++) {
            sum += (long) LABS.invokeExact((long) -i) + (long) (double) LDEXP.invokeExact(i + 0.5, i & 3);
            sum += (int) cases[i & 1].invokeExact(i % 127);
        }
        System.out.println(sum);
    }

    /** The reader stays in C until the collection is over. */
    static void collectionDuringACall() throws Throwable {
        FunctionDescriptor transfer = FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG);
        MemorySegment ends = Arena.ofAuto().allocate(8, 4), received = Arena.ofAuto().allocate(1);
        link("pipe", FunctionDescriptor.of(JAVA_INT, ADDRESS)).invoke(ends);
        MethodHandle read = link("read", transfer);
        Thread reader = new Thread(() -> {
            try {
                StringBuilder kept = new StringBuilder("read ");
                System.out.println(kept.append((long) read.invokeExact(ends.get(JAVA_INT, 0), received, 1L)));
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
        reader.start();
        Thread.sleep(100);
        System.gc();
        link("write", transfer).invoke(ends.get(JAVA_INT, 4), text(Arena.ofAuto(), "x"), 1L);
        reader.join();
        System.out.println((char) received.get(JAVA_BYTE, 0));
    }
}
