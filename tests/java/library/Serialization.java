import java.io.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.Function;

/** Streams have the same bytes as on any JVM, and objects come back without their constructors. */
public class Serialization {
    static class Base {
        int made = 1;
    }

    static class Node extends Base implements Serializable {
        static final Object INITIALIZED = new Object();
        final String name;
        transient int cache = 5;
        Node next = this;
        double[] values = {1.5, Double.NaN};

        Node(String name) {
            this.name = name;
            made = 2;
        }

        private void writeObject(ObjectOutputStream out) throws IOException {
            out.defaultWriteObject();
            out.writeInt(cache * 2);
        }

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            cache += in.readInt();
        }
    }

    record Point(int x, List<String> tags) implements Serializable {}

    record Answer(String text) implements InvocationHandler, Serializable {
        public Object invoke(Object proxy, Method method, Object[] args) {
            return text;
        }
    }

    static byte[] write(Object object) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        }
        return bytes.toByteArray();
    }

    @SuppressWarnings("unchecked")
    static <T> T copy(T object) throws Exception {
        return (T) new ObjectInputStream(new ByteArrayInputStream(write(object))).readObject();
    }

    public static void main(String[] args) throws Exception {
        System.out.println(ObjectStreamClass.lookup(Node.class).getSerialVersionUID() + " " + ObjectStreamClass.lookup(int[][].class).getSerialVersionUID());
        System.out.println(HexFormat.of().formatHex(write(new Node("é"))));
        Node node = copy(new Node("n"));
        System.out.println(node.name + " " + node.made + " " + node.cache + " " + (node.next == node) + " " + node.values[1]);
        System.out.println(copy(new Point(3, List.of("a"))) + " " + copy(new TreeMap<>(Map.of(Thread.State.NEW, int.class))));
        System.out.println(copy((Function<String, String> & Serializable) text -> text + args.length).apply("captured "));
        System.out.println(copy(Proxy.newProxyInstance(Node.class.getClassLoader(), new Class<?>[] {Runnable.class}, new Answer("proxy"))));
        try {
            node.next = null;
            node.next.next = null;
        } catch (NullPointerException e) {
            System.out.println(copy(e).getStackTrace()[0] + " " + copy(new Error(e)).getMessage());
        }
        try {
            write(List.of(new Base()));
        } catch (NotSerializableException e) {
            System.out.println(e);
        }
    }
}
