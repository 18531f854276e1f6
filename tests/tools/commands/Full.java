import java.io.*;

/** Leaks until no object fits into the heap. */
public class Full {
    record Leak(Leak next) {}

    static Leak leaks;

    public static void main(String[] args) throws IOException {
        OutputStream out = new FileOutputStream(FileDescriptor.out);
        InputStream in = new FileInputStream(FileDescriptor.in);
        byte[] ready = "ready\n".getBytes(), input = new byte[1];
        // These link the calls while there is room.
        out.write(ready, 0, 0);
        in.read(input, 0, 0);
        try {
            while (true) leaks = new Leak(leaks);
        } catch (OutOfMemoryError e) {
            out.write(ready, 0, ready.length);
            in.read(input, 0, 1);
        }
        leaks = null;
    }
}
