// flags: -Xmx16m
// modes: mixed optimised (only the optimiser removes objects)
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** Large arrays, static fields and rebuilt objects all count towards the heap's maximum. */
public class WithinMaximum {
    static class Link {
        long a, b, c, d, e, f;
        Link next;
    }

    static class Signal extends RuntimeException {}

    static RuntimeException signal = new Signal();
    static Link links;
    static Object[] ballast;
    static Object sink;
    static boolean hasPassed;

    static void look() {
        hasPassed |= Runtime.getRuntime().totalMemory() > Runtime.getRuntime().maxMemory();
    }

    static void raise(int turn) {
        if (turn >= 0) throw signal;
    }

    /** The object is needed only in the handler. */
    static void link(int turn) {
        Link link = new Link();
        link.a = turn;
        try {
            raise(turn);
        } catch (Signal caught) {
            signal = caught;
            link.next = links;
            links = link;
        }
    }

    /** A class with so many static fields of type long. */
    static byte[] classWith(int fields) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeLong(0xcafebabe_0000_0034L);
        out.writeShort(6 + fields);
        for (String text : new String[] {"Wide", "java/lang/Object", "J"}) {
            out.write(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        for (int i = 0; i < fields; i++) {
            out.write(1);
            out.writeUTF("f" + i);
        }
        for (int word : new int[] {0x21, 4, 5, 0, fields}) out.writeShort(word);
        for (int i = 0; i < fields; i++) {
            for (int word : new int[] {9, 6 + i, 3, 0}) out.writeShort(word);
        }
        out.writeInt(0);
        return bytes.toByteArray();
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws IOException {
        byte[] wide = classWith(16_000);
        for (int i = 0; i < 9000; i++) ballast = new Object[] {ballast, new byte[1000]};
        for (int i = 0; i < 20_000; i++) {
            sink = new byte[i % 300 == 0 ? 1_100_000 : 4000];
            look();
        }
        System.out.println("passed by large arrays: " + hasPassed);

        for (int i = 0; i < 50; i++) {
            sink = new Loader().define(wide);
            look();
        }
        System.out.println("passed by static fields: " + hasPassed);

        try {
            for (int turn = 0; ; turn++) {
                link(turn);
                if (turn % 500 == 0) look();
            }
        } catch (OutOfMemoryError e) {
            ballast = null;
        }
        System.out.println("passed by rebuilt objects: " + hasPassed);
    }
}
