// Streams, channels, mapped files and file attributes, through the JDK's native libraries.
import java.io.*;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.nio.file.attribute.*;

public class FileAccess {
    public static void main(String[] args) throws Exception {
        Path folder = Files.createDirectories(Path.of("a folder/文件"));
        Path text = Files.writeString(folder.resolve("text.txt"), "one\r\n二\n");
        try (Writer out = new FileWriter(text.toFile(), true)) {
            out.write("three");
        }
        try (BufferedReader in = new BufferedReader(new FileReader(text.toFile()))) {
            System.out.println(in.lines().toList() + " " + text.toFile().length() + " " + String.join(",", folder.toFile().list()));
        }
        try (RandomAccessFile file = new RandomAccessFile("data", "rw"); FileChannel channel = file.getChannel()) {
            file.seek(8192);
            file.writeDouble(2.5);
            var mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 8200);
            mapped.putLong(3, 0x0102030405060708L);
            mapped.force();
            ByteBuffer direct = ByteBuffer.allocateDirect(16);
            System.out.println(channel.read(direct, 0) + " " + direct.getInt(3) + " " + direct.order(ByteOrder.LITTLE_ENDIAN).getInt(3) + " " + channel.size());
            int[] swapped = new int[4];
            direct.flip().order(ByteOrder.BIG_ENDIAN).asIntBuffer().get(swapped);
            System.out.println(java.util.Arrays.toString(swapped) + " " + channel.tryLock().isValid());
        }
        Path link = Files.createSymbolicLink(Path.of("link"), Files.copy(text, Path.of("copy")));
        Files.setPosixFilePermissions(link, PosixFilePermissions.fromString("rw-r-----"));
        Files.setLastModifiedTime(link, FileTime.fromMillis(1_000_000_000_000L));
        PosixFileAttributes attributes = Files.readAttributes(link, PosixFileAttributes.class);
        System.out.println(attributes.size() + " " + attributes.lastModifiedTime() + " " + PosixFilePermissions.toString(attributes.permissions()));
        Files.move(Path.of("data"), folder.resolve("moved"));
        try (var paths = Files.walk(Path.of("."))) {
            System.out.println(paths.sorted().toList());
        }
        for (Closeable mistake : new Closeable[] {() -> new FileInputStream("absent"), () -> Files.size(Path.of("absent")), () -> Files.delete(folder)}) {
            try {
                mistake.close();
            } catch (IOException e) {
                System.out.println(e.toString().replace(Path.of("").toAbsolutePath() + "/", ""));
            }
        }
        System.out.println(System.in.read());
    }
}
