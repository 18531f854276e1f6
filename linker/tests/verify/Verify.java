import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;

/**
 * Reads a library of classes and then cases, each a name and a class file. Links each case in a loader of its own,
 * and prints a line: the error, or the library's classes that were loaded.
 */
public class Verify extends ClassLoader {
    static final Map<String, byte[]> LIBRARY = new HashMap<>();
    final TreeSet<String> loaded = new TreeSet<>();

    Verify() {
        super(null);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = LIBRARY.get(name);
        if (bytes == null) throw new ClassNotFoundException(name);
        loaded.add(name);
        return defineClass(name, bytes, 0, bytes.length);
    }

    String link(String name, byte[] bytes) {
        try {
            Class<?> defined = defineClass(name, bytes, 0, bytes.length);
            // Either links the class without initialising it.
            if (defined.isInterface()) defined.getDeclaredFields();
            else defined.getConstructors();
            return "ok " + String.join(" ", loaded);
        } catch (LinkageError error) {
            return error.toString().lines().findFirst().get();
        }
    }

    public static void main(String[] args) throws Exception {
        var in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])));
        for (int left = in.readInt(); left > 0; left--) LIBRARY.put(in.readUTF(), in.readNBytes(in.readInt()));
        for (int left = in.readInt(); left > 0; left--) {
            System.out.println(new Verify().link(in.readUTF(), in.readNBytes(in.readInt())));
        }
    }
}
