// scale for -Xint: 0.025
/** Short-lived trees, values and boxes beside a persistent search tree that keeps changing. */
public class Allocation {
    record Node(Node left, int key, Node right) {}

    record Point(long x, long y) {
        Point plus(Point other) { return new Point(x + other.x, y + other.y); }
    }

    static Node complete(int depth) {
        return depth == 0 ? null : new Node(complete(depth - 1), depth, complete(depth - 1));
    }

    static Node insert(Node node, int key) {
        if (node == null) return new Node(null, key, null);
        if (key < node.key) return new Node(insert(node.left, key), node.key, node.right);
        return key == node.key ? node : new Node(node.left, node.key, insert(node.right, key));
    }

    static long sum(Node node) {
        return node == null ? 0 : sum(node.left) + node.key + sum(node.right);
    }

    static long boxes(int count) {
        java.util.List<Double> halves = new java.util.ArrayList<>();
        for (int i = 0; i < count; i++) halves.add(i / 2.0);
        Long total = 0L;
        for (Double half : halves) total += half.longValue();
        return total;
    }

    public static void main(String[] args) {
        double rounds = 950 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        java.util.Random random = new java.util.Random(1);
        Node kept = null;
        Point position = new Point(0, 0);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum += sum(complete(15)) + boxes(10_000);
            for (int i = 0; i < 1000; i++) kept = insert(kept, random.nextInt(200_000));
            for (int i = 0; i < 10_000; i++) position = position.plus(new Point(i, round));
        }
        System.out.println(checksum + sum(kept) + position.x + position.y);
    }
}
