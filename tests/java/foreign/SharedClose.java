// Closing a shared arena ends the accesses of other threads, even in loops that are optimised to check only once.
// The memory is unmapped, so an access that came too late would be a crash.
// release: 21
// preview: 21
// flags: --enable-native-access=ALL-UNNAMED

import static java.lang.foreign.ValueLayout.*;

import java.io.RandomAccessFile;
import java.lang.foreign.*;
import java.nio.channels.FileChannel;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

public class SharedClose {
    static final int SIZE = 2 << 20;
    static FileChannel channel;
    static Object kept;

    static void read(MemorySegment segment) {
        for (int sum = 0; sum != -1; ) {
            sum |= segment.get(JAVA_INT, 0) & 0xff;
        }
    }

    static void write(MemorySegment segment) {
        for (int i = 0; ; i++) {
            segment.setAtIndex(JAVA_LONG, i & 1023, i);
        }
    }

    /** This loop also stops for the runtime to allocate. */
    static void allocate(MemorySegment segment) {
        while (true) {
            kept = new byte[20_000 + segment.get(JAVA_BYTE, 0)];
        }
    }

    static void copy(MemorySegment segment) {
        while (true) {
            MemorySegment.copy(segment, 0, segment, SIZE / 2, SIZE / 2);
        }
    }

    static void compare(MemorySegment segment) {
        while (true) {
            segment.asSlice(SIZE / 2).mismatch(segment.asSlice(SIZE / 2 + 1));
        }
    }

    static void close(Arena arena) {
        while (true) {
            try {
                arena.close();
                return;
            } catch (IllegalStateException busy) {
                // HotSpot 21 refuses while another thread is in an access.
            }
        }
    }

    static void race(String name, Consumer<MemorySegment> loop) throws Exception {
        int[] stopped = {0};
        for (int round = 0; round < 5; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = channel.map(FileChannel.MapMode.READ_WRITE, 0, SIZE, arena);
            CountDownLatch started = new CountDownLatch(1);
            Thread user = (round % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual()).unstarted(() -> {
                try {
                    started.countDown();
                    loop.accept(segment);
                } catch (IllegalStateException closed) {
                    stopped[0]++;
                }
            });
            user.start();
            started.await();
            Thread.sleep(round < 2 ? 150 : 20);
            // Closing another arena must neither disturb the loop nor wait for it.
            close(Arena.ofShared());
            Thread.sleep(5);
            close(arena);
            user.join();
        }
        System.out.println(name + " stopped " + stopped[0] + " times");
    }

    public static void main(String[] args) throws Exception {
        try (RandomAccessFile file = new RandomAccessFile("shared", "rw")) {
            channel = file.getChannel();
            race("read", SharedClose::read);
            race("write", SharedClose::write);
            race("allocate", SharedClose::allocate);
            race("copy", SharedClose::copy);
            race("compare", SharedClose::compare);
        }
    }
}
