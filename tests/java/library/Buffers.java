// flags: -XX:MaxDirectMemorySize=16m

import java.lang.management.*;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.ArrayList;

import static java.nio.file.StandardOpenOption.*;

/** Direct buffers are limited and freed, mapped ones share their file, and a truncated file is no crash. */
public class Buffers {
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

    public static void main(String[] args) throws Exception {
        ByteBuffer direct = ByteBuffer.allocateDirect(64).putLong(0x0102030405060708L).putDouble(1.5).flip();
        System.out.println(direct.order(ByteOrder.LITTLE_ENDIAN).getInt(1) + " " + direct.order(ByteOrder.BIG_ENDIAN).getDouble(8));
        int[] swapped = new int[2];
        direct.asIntBuffer().get(swapped);
        System.out.println(Integer.toHexString(swapped[1]) + " " + direct.slice(2, 4).mismatch(ByteBuffer.wrap(new byte[] {3, 4, 0})));

        for (int i = 0; i < 40; i++) ByteBuffer.allocateDirect(1 << 20).put((byte) 1);
        var kept = new ArrayList<ByteBuffer>();
        try {
            while (true) kept.add(ByteBuffer.allocateDirect(3 << 20));
        } catch (OutOfMemoryError e) {
            System.out.println(kept.size() + " " + e.getMessage().startsWith("Cannot reserve"));
        }
        for (var pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
            System.out.println(pool.getName() + " " + (pool.getTotalCapacity() >> 20));
        }

        Path file = Files.createTempFile("buffers", null);
        try (FileChannel channel = FileChannel.open(file, READ, WRITE, DELETE_ON_CLOSE)) {
            MappedByteBuffer shared = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4 << 20);
            shared.putInt(8192, 42).put(shared.limit() - 1, (byte) 7);
            shared.force().load();
            MappedByteBuffer own = channel.map(FileChannel.MapMode.PRIVATE, 8192, 8);
            own.putInt(4, 9);
            ByteBuffer read = ByteBuffer.allocate(8);
            channel.read(read, 8192);
            System.out.println(read.getInt(0) + " " + read.getInt(4) + " " + own.getLong(0) + " " + channel.size());

            channel.truncate(4096);
            faulting("load", () -> sink = shared.getInt(8192));
            faulting("store", () -> shared.putLong(8192, 1));
            faulting("copy", () -> shared.get(8192, new byte[300]));
            faulting("long copy", () -> kept.get(0).put(0, shared, 0, 2 << 20));
            System.out.println(shared.putInt(0, 5).getInt(0));
        }
    }
}
