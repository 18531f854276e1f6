// Virtual and interface calls from sites that see one, two and many classes.
import java.util.List;

public class Dispatch {
    interface Shape { int sides(); }
    interface Named { String name(); }
    abstract static class Base implements Shape, Named {
        Base() { System.out.println("constructing " + name()); }
        Object covariant() { return "base"; }
        // Here sides() is declared by the interface alone.
        final int twice() { return 2 * sides(); }
    }
    static class Triangle extends Base {
        String label = "triangle".trim();
        public int sides() { return 3; }
        public String name() { return label; }
        @Override String covariant() { return "triangle<" + super.covariant(); }
    }
    static class Skipped extends Triangle {}
    static class Square extends Skipped {
        public int sides() { return super.sides() + 1; }
        @Override String covariant() { return "square<" + super.covariant(); }
    }
    static class Unrelated { public int sides() { return 7; } }
    static class Adopted extends Unrelated implements Comparable<Adopted>, Shape {
        public int compareTo(Adopted other) { return 5; }
    }
    enum Special implements Shape {
        DOT { public int sides() { return 0; } },
        LINE { public int sides() { return 1; } }
    }
    static class Hiding { int x = 1; private int own() { return x; } }
    static class Hider extends Hiding { int x = 2; int own() { return x; } }

    static int sum(List<? extends Shape> shapes) {
        int sum = 0;
        for (int i = 0; i < 5000; i++) sum = sum * 3 + shapes.get(i % shapes.size()).sides();
        return sum;
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] args) {
        List<Base> bases = List.of(new Triangle(), new Skipped(), new Square());
        for (Base base : bases) System.out.println(base.name() + " " + base.twice() + " " + base.covariant());
        System.out.println(sum(bases.subList(0, 1)) + " " + sum(bases) + " " + sum(List.of(new Adopted(), Special.DOT, Special.LINE, () -> 9, bases.get(2))));
        System.out.println(((Comparable) new Adopted()).compareTo(new Adopted()));
        Shape shape = Special.LINE;
        System.out.println(shape.toString() + " " + shape.equals(shape) + " " + shape.getClass().getName());
        Hider hider = new Hider();
        System.out.println(hider.x + " " + ((Hiding) hider).x + " " + hider.own() + " " + ((Hiding) hider).own());
    }
}
