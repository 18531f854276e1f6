// The lifetimes of memory segments, and the errors that guard them.
// release: 21
// preview: 21
// flags: --enable-native-access=ALL-UNNAMED

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.Arrays;
import java.util.concurrent.*;

public class Arenas {
    static void attempt(String what, Runnable action) {
        try {
            action.run();
            System.out.println(what + ": done");
        } catch (RuntimeException e) {
            System.out.println(what + ": " + e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        Arena confined = Arena.ofConfined();
        MemorySegment segment = confined.allocate(64, 32);
        segment.reinterpret(confined, ignored -> System.out.println("cleaned up"));
        System.out.println(segment.address() % 32 + " " + segment.mismatch(MemorySegment.ofArray(new long[8])));
        segment.fill((byte) 1).set(JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN), 4, 0x01020304);
        System.out.println(Long.toHexString(segment.get(JAVA_LONG_UNALIGNED, 1)) + " " + segment.asByteBuffer().getInt(4));
        attempt("beyond the end", () -> segment.get(JAVA_INT, 64));
        attempt("misaligned", () -> segment.get(JAVA_INT, 1));
        attempt("read-only", () -> segment.asReadOnly().set(JAVA_INT, 0, 0));
        CompletableFuture.runAsync(() -> attempt("another thread", () -> segment.get(JAVA_INT, 0))).join();
        confined.close();
        attempt("closed", () -> segment.get(JAVA_INT, 0));
        attempt("closed twice", confined::close);

        Path file = Files.write(Path.of("mapped"), new byte[] {1, 2, 3, 4});
        try (Arena shared = Arena.ofShared();
             FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemorySegment mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4, shared);
            CompletableFuture.runAsync(() -> mapped.set(JAVA_SHORT, 2, (short) 0x0908)).join();
            mapped.force();
        }
        System.out.println(Arrays.toString(Files.readAllBytes(file)));

        CountDownLatch freed = new CountDownLatch(1);
        MemorySegment.NULL.reinterpret(Arena.ofAuto(), ignored -> freed.countDown());
        while (!freed.await(10, TimeUnit.MILLISECONDS)) {
            System.gc();
        }
        System.out.println("an automatic arena is freed");
    }
}
