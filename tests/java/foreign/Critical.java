// A critical function works on arrays in place, while another thread keeps asking for collections.
// release: 25
// flags: --enable-native-access=ALL-UNNAMED

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

public class Critical {
    static final Linker LINKER = Linker.nativeLinker();
    static final MethodHandle COPY =
        link("memmove", FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_LONG), Linker.Option.critical(true));

    static volatile Object garbage;

    static MethodHandle link(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), descriptor, options);
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle strlen = link("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.critical(false));
        System.out.println((long) strlen.invokeExact(Arena.ofAuto().allocateFrom("native")));
        try {
            strlen.invoke(MemorySegment.ofArray(new byte[1]));
        } catch (IllegalArgumentException e) {
            System.out.println("no heap segment unless it is allowed");
        }

        int[] state = new int[2];
        MethodHandle chdir = link("chdir", FunctionDescriptor.of(JAVA_INT, ADDRESS),
            Linker.Option.critical(true), Linker.Option.captureCallState("errno"));
        Object status = chdir.invoke(MemorySegment.ofArray(state).asSlice(4), MemorySegment.ofArray("missing\0".getBytes()));
        System.out.println(status + " " + Arrays.toString(state));

        Thread.ofPlatform().daemon().start(() -> {
            while (true) {
                garbage = new byte[10_000];
            }
        });
        MemorySegment outside = Arena.ofAuto().allocate(4000);
        int wrong = 0;
        for (int i = 0; i < 20_000; i++) {
            int[] from = new int[1001], to = new int[1000];
            from[1] = from[1000] = i;
            COPY.invokeExact(outside, MemorySegment.ofArray(from).asSlice(4), 4000L);
            COPY.invokeExact(MemorySegment.ofArray(to), outside, 4000L);
            wrong += to[0] == i && to[999] == i ? 0 : 1;
        }
        System.out.println(wrong + " wrong");
    }
}
