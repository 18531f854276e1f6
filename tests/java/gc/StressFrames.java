// References in awkward places of a frame survive a collection at nearly any allocation.
// bromo-flags: -XX:GCStress=37
public class StressFrames {
    static class Box {
        final Object left, right;
        Box(Object left, long padding, Object right) { this.left = left; this.right = right; }
        synchronized Box wrap(int n) { return new Box(this, n, new int[n]); }
        int weight() { return weigh(left) * 3 + weigh(right); }
    }

    static int weigh(Object o) { return o instanceof Box box ? box.weight() : o instanceof int[] array ? array.length : o instanceof Object[] array ? weigh(array[1]) : 1; }

    static class Thrown extends Exception {
        final Object payload = new int[5];
    }

    static int awkward(int n) {
        // Objects that are allocated but not yet constructed wait on the operand stack.
        Box box = new Box(new Box(new int[1], 0x7f00_0000_1234L, n % 2 == 0 ? new int[2] : null), n, new int[2][3][n % 4]);
        int sum = 0;
        // One slot holds a reference on one path and a number on the other.
        if (n % 3 == 0) {
            Object slot = new int[7];
            sum += box.wrap(1).weight() + weigh(slot);
        } else {
            long slot = 0x1234_5678_9abcL * n;
            sum += box.wrap(2).weight() + (int) slot;
        }
        synchronized (new Box(null, 0, null)) {
            try {
                if (n % 5 == 0) throw new Thrown();
                return sum + (n % 4 == 0 ? 0 : awkward(n - 1)) + box.weight();
            } catch (Thrown e) {
                return box.wrap(3).weight() + weigh(e.payload);
            } finally {
                box.wrap(4);
            }
        }
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int n = 0; n < 300; n++) sum = sum * 31 + awkward(n);
        System.out.println(sum);
    }
}
