// Dynamic proxies, and serialisation, which makes objects without running their constructors.
import java.io.*;
import java.lang.reflect.*;
import java.util.*;

public class Proxies {
    interface Service {
        long add(int a, long b);
        void fail();
        default String twice() { return "twice " + add(1, 1); }
    }

    static class Base { int fromConstructor = 5; public Base() {} }

    static class Node extends Base implements Serializable {
        static final List<String> MADE = new ArrayList<>();
        final double weight;
        transient int skipped = 9;
        Object next;

        Node(double weight) {
            this.weight = weight;
            MADE.add("node");
        }
    }

    public static void main(String[] args) throws Exception {
        InvocationHandler handler = (proxy, method, arguments) -> {
            System.out.println("  " + method.getName() + Arrays.toString(arguments));
            if (method.isDefault()) return InvocationHandler.invokeDefault(proxy, method, arguments);
            return switch (method.getName()) {
                case "add" -> (Integer) arguments[0] + (Long) arguments[1];
                case "fail" -> throw new IOException("undeclared");
                case "toString" -> "a proxy";
                default -> 3;
            };
        };
        Service service = (Service) Proxy.newProxyInstance(Service.class.getClassLoader(), new Class<?>[] {Service.class, Comparable.class}, handler);
        System.out.println(service.add(1, 1L << 40) + " " + service.twice() + " " + service.toString() + " " + service.hashCode());
        try {
            service.fail();
        } catch (UndeclaredThrowableException e) {
            System.out.println(e.getCause());
        }
        CharSequence boot = (CharSequence) Proxy.newProxyInstance(null, new Class<?>[] {CharSequence.class}, handler);
        System.out.println(boot.length() + " " + boot.getClass().getModule().isNamed());

        Node node = new Node(2.5);
        node.fromConstructor = 6;
        node.next = new Object[] {node, new TreeMap<>(Map.of("k", new int[] {4})), Thread.State.NEW};
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(node);
        Node copy = (Node) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        System.out.println(copy.weight + " " + copy.skipped + " " + copy.fromConstructor + " " + (((Object[]) copy.next)[0] == copy) + " " + Node.MADE);
        System.out.println(ObjectStreamClass.lookup(Node.class).getSerialVersionUID() + " " + Arrays.hashCode(bytes.toByteArray()));
    }
}
