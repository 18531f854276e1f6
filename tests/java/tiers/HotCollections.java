// Objects move while hot frames hold them in locals, arguments, operands and locks.
// flags: -Xmx24m
public class HotCollections {
    static class Tree {
        final Tree left, right;
        final long[] payload;

        Tree(Tree left, long value, Tree right) {
            this.left = left;
            this.right = right;
            payload = new long[60];
            payload[59] = value;
        }

        synchronized long sum() { return payload[59] + (left == null ? 0 : left.sum() * 3 + right.sum()); }
    }

    static int leaves;

    static Tree build(int depth, double noise, int[] counter) {
        if (depth == 0) {
            if (++leaves % 30_000 == 0) System.gc();
            return new Tree(null, counter[0]++, null);
        }
        Object lock = new Object();
        synchronized (lock) {
            Tree tree = new Tree(build(depth - 1, noise * 1.5, counter), (long) noise, build(depth - 1, noise + 1, counter));
            return Thread.holdsLock(lock) ? tree : null;
        }
    }

    public static void main(String[] args) {
        Tree kept = build(11, 1, new int[1]);
        long sum = 0;
        for (int round = 0; round < 100; round++) sum = sum * 31 + build(10, round, new int[] {round}).sum();
        System.out.println(sum + " " + kept.sum());
    }
}
