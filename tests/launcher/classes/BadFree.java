import java.nio.Buffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;

import static java.nio.file.StandardOpenOption.*;

/** Makes the C library read beyond the end of a mapped file, while the thread is in the VM. */
public class BadFree {
    public static void main(String[] args) throws Exception {
        try (FileChannel channel = FileChannel.open(Files.createTempFile("free", null), READ, WRITE, DELETE_ON_CLOSE)) {
            Buffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4096);
            channel.truncate(0);
            long offset = Crash.UNSAFE.objectFieldOffset(Buffer.class.getDeclaredField("address"));
            Crash.UNSAFE.freeMemory(Crash.UNSAFE.getLong(mapped, offset) + 64);
        }
    }
}
