// The generated methods of records, and what reflection says of records, sealed types and enums.
import java.util.*;

public class Records {
    sealed interface Tree permits Leaf, Branch {}
    record Leaf() implements Tree {}
    record Branch(Tree left, int value, Tree right) implements Tree {
        Branch { Objects.requireNonNull(left, "left"); }
    }
    record All<T>(boolean z, byte b, char c, short s, long j, float f, double d, List<T> list) {}
    enum Colour { RED, GREEN { @Override public String toString() { return "green"; } } }

    static int sum(Tree tree) { return tree instanceof Branch b ? sum(b.left()) + b.value() + sum(b.right()) : 0; }

    static All<String> all(double d) { return new All<>(true, (byte) 1, 'c', (short) 2, 1L << 40, Float.NaN, d, List.of("x")); }

    public static void main(String[] args) throws Exception {
        Tree tree = new Branch(new Branch(new Leaf(), 1, null), 2, new Leaf());
        System.out.println(tree + " " + sum(tree) + " " + tree.hashCode() + " " + tree.equals(new Leaf()));
        System.out.println(all(0) + " " + all(0).hashCode() + " " + all(0).equals(all(0)) + " " + all(0).equals(all(-0.0)));
        for (var component : All.class.getRecordComponents()) {
            System.out.println(component + " " + component.getGenericType() + " " + component.getAccessor().invoke(all(1)));
        }
        System.out.println(Leaf.class.isRecord() + " " + Tree.class.isRecord() + " " + Arrays.toString(Tree.class.getPermittedSubclasses()) + " " + Leaf.class.isSealed());
        var field = Branch.class.getDeclaredField("value");
        field.setAccessible(true);
        try {
            field.setInt(tree, 9);
        } catch (IllegalAccessException e) {
            System.out.println("components are final");
        }
        System.out.println(EnumSet.allOf(Colour.class) + " " + Colour.valueOf("GREEN").getDeclaringClass() + " " + Colour.GREEN.getClass().isEnum());
    }
}
