// scale for -Xint: 0.02
import java.util.*;

/** A tree-walking interpreter of a dynamically typed language: calls with many receiver classes, casts and boxing. */
public class Interpreter {
    static final class Frame {
        final Object[] slots = new Object[6];
        final Map<String, Node> functions;

        Frame(Map<String, Node> functions) { this.functions = functions; }
    }

    interface Node {
        Object evaluate(Frame frame);

        default boolean holds(Frame frame) { return evaluate(frame) instanceof Boolean truth && truth; }
    }

    record Constant(Object value) implements Node {
        public Object evaluate(Frame frame) { return value; }
    }

    record Read(int slot) implements Node {
        public Object evaluate(Frame frame) { return frame.slots[slot]; }
    }

    record Write(int slot, Node value) implements Node {
        public Object evaluate(Frame frame) { return frame.slots[slot] = value.evaluate(frame); }
    }

    record If(Node test, Node then, Node otherwise) implements Node {
        public Object evaluate(Frame frame) { return test.holds(frame) ? then.evaluate(frame) : otherwise.evaluate(frame); }
    }

    record While(Node test, Node body) implements Node {
        public Object evaluate(Frame frame) {
            while (test.holds(frame)) body.evaluate(frame);
            return null;
        }
    }

    record Block(List<Node> statements) implements Node {
        public Object evaluate(Frame frame) {
            Object last = null;
            for (Node statement : statements) last = statement.evaluate(frame);
            return last;
        }
    }

    record Call(String name, Node... arguments) implements Node {
        public Object evaluate(Frame frame) {
            Frame callee = new Frame(frame.functions);
            for (int i = 0; i < arguments.length; i++) callee.slots[i] = arguments[i].evaluate(frame);
            return frame.functions.get(name).evaluate(callee);
        }
    }

    abstract static class Binary implements Node {
        private final Node left, right;

        Binary(Node left, Node right) {
            this.left = left;
            this.right = right;
        }

        abstract Object ofLongs(long a, long b);

        abstract Object ofDoubles(double a, double b);

        public Object evaluate(Frame frame) {
            Object a = left.evaluate(frame), b = right.evaluate(frame);
            if (a instanceof Long x && b instanceof Long y) return ofLongs(x, y);
            return ofDoubles(((Number) a).doubleValue(), ((Number) b).doubleValue());
        }
    }

    static Node plus(Node left, Node right) {
        return new Binary(left, right) {
            Object ofLongs(long a, long b) { return Math.addExact(a, b); }
            Object ofDoubles(double a, double b) { return a + b; }
        };
    }

    static Node times(Node left, Node right) {
        return new Binary(left, right) {
            Object ofLongs(long a, long b) { return Math.multiplyExact(a, b); }
            Object ofDoubles(double a, double b) { return a * b; }
        };
    }

    static Node over(Node left, Node right) {
        return new Binary(left, right) {
            Object ofLongs(long a, long b) { return a / b; }
            Object ofDoubles(double a, double b) { return a / b; }
        };
    }

    static Node less(Node left, Node right) {
        return new Binary(left, right) {
            Object ofLongs(long a, long b) { return a < b; }
            Object ofDoubles(double a, double b) { return a < b; }
        };
    }

    static Node number(long value) { return new Constant(value); }

    static Node block(Node... statements) { return new Block(List.of(statements)); }

    /** The sum of {@code term} while slot 1 runs from 1 to below slot 0. */
    static Node sumOf(Node term) {
        Node n = new Read(0), i = new Read(1), sum = new Read(2);
        return block(new Write(1, number(1)), new Write(2, number(0)),
            new While(less(i, n), block(new Write(2, plus(sum, term)), new Write(1, plus(i, number(1))))), sum);
    }

    static Map<String, Node> library() {
        Node n = new Read(0), i = new Read(1), half = over(n, number(2));
        Map<String, Node> functions = new HashMap<>();
        functions.put("fibonacci", new If(less(n, number(2)), n,
            plus(new Call("fibonacci", plus(n, number(-1))), new Call("fibonacci", plus(n, number(-2))))));
        functions.put("collatz", block(new Write(1, number(0)), new While(less(number(1), n), block(
            new Write(0, new If(less(times(half, number(2)), n), plus(times(n, number(3)), number(1)), half)),
            new Write(1, plus(i, number(1))))), i));
        functions.put("steps", sumOf(new Call("collatz", i)));
        functions.put("basel", sumOf(over(new Constant(1e6), times(i, i))));
        return functions;
    }

    public static void main(String[] args) {
        double rounds = 550 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Frame top = new Frame(library());
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            Node program = plus(new Call("fibonacci", number(18)), plus(new Call("steps", number(200 + round % 50)), new Call("basel", number(5000))));
            checksum = checksum * 31 + ((Number) program.evaluate(top)).longValue();
        }
        System.out.println(checksum);
    }
}
