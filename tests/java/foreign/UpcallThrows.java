// An exception cannot pass through C, so one that leaves an upcall is printed and ends the program.
// release: 21
// preview: 21
// flags: --enable-native-access=ALL-UNNAMED
// compare: stderr
// exit: 1

import java.lang.foreign.*;
import java.lang.invoke.*;

public class UpcallThrows {
    static void fail() {
        throw new IllegalStateException("from an upcall");
    }

    public static void main(String[] args) throws Throwable {
        FunctionDescriptor nothing = FunctionDescriptor.ofVoid();
        MethodHandle target = MethodHandles.lookup().findStatic(UpcallThrows.class, "fail", nothing.toMethodType());
        MemorySegment stub = Linker.nativeLinker().upcallStub(target, nothing, Arena.global());
        System.out.println("calling");
        try {
            Linker.nativeLinker().downcallHandle(stub, nothing).invokeExact();
        } finally {
            System.out.println("not reached");
        }
    }
}
