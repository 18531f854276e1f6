// C calls Java: from a downcall, nested, and on a thread of its own.
// release: 21
// preview: 21
// flags: --enable-native-access=ALL-UNNAMED

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.Arrays;
import java.util.Random;

public class Upcalls {
    static final Linker LINKER = Linker.nativeLinker();
    static final AddressLayout INT_POINTER = ADDRESS.withTargetLayout(JAVA_INT);
    static final FunctionDescriptor NUMBERS = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG);
    static final MethodHandle CALL = LINKER.downcallHandle(NUMBERS);

    static int comparisons;
    static MemorySegment factorial;
    static Arena shortLived;
    static Thread visitor;

    static MethodHandle link(String name, FunctionDescriptor descriptor) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), descriptor);
    }

    static MemorySegment stub(String name, FunctionDescriptor descriptor, Arena arena) throws Exception {
        MethodHandle target = MethodHandles.lookup().findStatic(Upcalls.class, name, descriptor.toMethodType());
        return LINKER.upcallStub(target, descriptor, arena);
    }

    static int compare(MemorySegment left, MemorySegment right) {
        if (comparisons++ % 10_000 == 0) {
            System.gc();
        }
        return Integer.compare(left.get(JAVA_INT, 0), right.get(JAVA_INT, 0));
    }

    static long factorial(long n) {
        try {
            if (n > 1) {
                return n * (long) CALL.invokeExact(factorial, n - 1);
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
        System.out.println(Arrays.stream(new Throwable().getStackTrace()).map(StackTraceElement::getMethodName).toList());
        return 1;
    }

    static long closeOwnArena(long n) {
        shortLived.close();
        return -n;
    }

    static long visit(long n) {
        visitor = Thread.currentThread();
        System.out.println("daemon " + visitor.isDaemon() + " in " + visitor.getThreadGroup().getName());
        System.gc();
        return n + 1;
    }

    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            int[] numbers = new Random(1).ints(3000).toArray();
            MemorySegment array = arena.allocate(4L * numbers.length, 4).copyFrom(MemorySegment.ofArray(numbers));
            link("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS)).invokeExact(
                array, (long) numbers.length, 4L, stub("compare", FunctionDescriptor.of(JAVA_INT, INT_POINTER, INT_POINTER), arena));
            Arrays.sort(numbers);
            System.out.println("sorted " + Arrays.equals(numbers, array.toArray(JAVA_INT)));

            factorial = stub("factorial", NUMBERS, arena);
            System.out.println(factorial(5));

            MemorySegment id = arena.allocate(JAVA_LONG), result = arena.allocate(JAVA_LONG);
            link("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG))
                .invoke(id, MemorySegment.NULL, stub("visit", NUMBERS, arena), 41L);
            link("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(id.get(JAVA_LONG, 0), result);
            System.out.println(result.get(JAVA_LONG, 0) + " " + visitor.getState());
        }

        // Stubs are used again once their arena is closed. A bare address does not keep that open.
        long sum = 0;
        for (long i = 0; i < 300; i++) {
            shortLived = Arena.ofConfined();
            sum += (long) CALL.invokeExact(MemorySegment.ofAddress(stub("closeOwnArena", NUMBERS, shortLived).address()), i);
        }
        System.out.println(sum);
    }
}
