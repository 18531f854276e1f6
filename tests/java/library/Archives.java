// Compression, whose natives hold arrays in critical sections, and classes and resources from a jar.
import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.jar.*;
import java.util.zip.*;

public class Archives {
    public static class Packed {
        @Override public String toString() {
            return getClass().getProtectionDomain().getCodeSource().getLocation().getPath().endsWith("/a.jar") ? "from the jar" : "from elsewhere";
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] data = new byte[100_000];
        Random random = new Random(1);
        for (int i = 0; i < data.length; i++) data[i] = (byte) ('a' + random.nextInt(4));
        for (Checksum sum : List.of(new CRC32(), new Adler32(), new CRC32C())) {
            sum.update(data);
            System.out.println(sum.getValue());
        }
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(data);
        }
        System.out.println(packed.size() + " " + Arrays.equals(data, new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes()));
        try {
            new InflaterInputStream(new ByteArrayInputStream(data)).read();
        } catch (ZipException e) {
            System.out.println(e);
        }
        try (JarOutputStream jar = new JarOutputStream(new FileOutputStream("a.jar"))) {
            jar.putNextEntry(new ZipEntry("Archives$Packed.class"));
            Archives.class.getResourceAsStream("Archives$Packed.class").transferTo(jar);
            jar.putNextEntry(new ZipEntry("数据.txt"));
            jar.write(data);
        }
        try (URLClassLoader loader = new URLClassLoader(new URL[] {new File("a.jar").toURI().toURL()}, null)) {
            System.out.println(loader.loadClass("Archives$Packed").getConstructor().newInstance() + " " + loader.getResourceAsStream("数据.txt").readAllBytes().length);
        }
        try (var zip = FileSystems.newFileSystem(Path.of("a.jar"))) {
            System.out.println(Files.size(zip.getPath("数据.txt")));
        }
    }
}
