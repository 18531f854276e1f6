// Each way to reach a mapped file beyond its end gives an InternalError, and the program goes on.
// flags: -Xbatch

import java.lang.invoke.*;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;

import static java.nio.file.StandardOpenOption.*;

public class TruncatedFile {
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    static final int[] TABLE = new int[256];
    static volatile int sink;

    static void faulting(String what, Runnable access) {
        try {
            access.run();
            // The error is asynchronous.
            for (int i = 0; i < 100; i++) Thread.sleep(1);
            System.out.println(what + " went unnoticed");
        } catch (InternalError | InterruptedException e) {
            System.out.println(what + ": " + e.getClass().getName());
        }
    }

    /** The index needs no check, provided that the load gives a byte. */
    static int lookUp(ByteBuffer buffer, int at) {
        return TABLE[buffer.get(at) + 128];
    }

    public static void main(String[] args) throws Exception {
        try (FileChannel channel = FileChannel.open(Files.createTempFile("truncated", null), READ, WRITE, DELETE_ON_CLOSE)) {
            ByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 64 << 20);
            for (int i = 0; i < 50_000; i++) sink = lookUp(mapped, i & 4095);
            channel.truncate(4096);
            faulting("index", () -> sink = lookUp(mapped, 8192));
            faulting("volatile load", () -> sink = (int) INTS.getVolatile(mapped, 8192));
            faulting("volatile store", () -> INTS.setVolatile(mapped, 8192, 1));
            faulting("short copy", () -> mapped.put(8192, new byte[40]));
            faulting("overlapping copy", () -> mapped.put(4, mapped, 0, 60 << 20));
            System.out.println(mapped.putInt(0, 5).getInt(0));
        }
    }
}
