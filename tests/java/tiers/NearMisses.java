// Each method lacks one condition of a transformation that it otherwise suits.
import java.lang.ref.WeakReference;
import java.util.function.IntToLongFunction;

public class NearMisses {
    static final int[] SQUARES = new int[40], TABLE = {1, 2, 3};
    static Object shared;

    static class Refusal extends RuntimeException {
        Refusal() { super(null, null, false, false); }
    }

    static final RuntimeException[] THROWN = {new Refusal(), new IllegalStateException()};

    /** Not every turn tests the counter, so it may pass its limit. */
    static long seldomTested(int mask) {
        long sum = 0;
        for (int i = 0; ; i++) {
            if ((i & mask) == 0 && i >= 9) return sum;
            if (i > 10) sum += 100;
        }
    }

    /** The counter's next value comes from another variable. */
    static long borrowedStep(int step) {
        long sum = 0;
        int other = 0;
        for (int i = 0; i < 20; i = other + 1) {
            if (i > 20 || i < 0) sum += 1000;
            other = sum++ == 2 ? -step : other + 3;
        }
        return sum;
    }

    /** The index is in range in the first turn and in the last, but is no line. */
    static long curved(int turns) {
        long sum = 0;
        try {
            for (int i = 0; i <= turns; i++) sum += SQUARES[i * (turns - i)];
        } catch (ArrayIndexOutOfBoundsException e) {
            return -sum;
        }
        return sum;
    }

    /** The loop's test does not come first. */
    static long testedLate(int turns) {
        long sum = 0;
        for (int i = 0; ; i++) {
            if ((i & 15) == 3) sum = sum * 3 / (turns | 1);
            if (i >= turns) return sum;
            sum += i;
        }
    }

    /** Narrow lanes lack the bits that come down. */
    static long shifted(int seed) {
        short[] shorts = new short[70];
        java.util.Arrays.fill(shorts, (short) -seed);
        for (int i = 0; i < shorts.length; i++) shorts[i] >>>= 3;
        return shorts[5];
    }

    /** The collector must see a reference, even if no other code does. */
    static long weak(int turn) {
        var reference = new WeakReference<>(TABLE);
        if (turn % 4096 == 4095) System.gc();
        return reference.get().length;
    }

    /** A new object can be loaded again. */
    static long reloaded(int turn) {
        int[] fresh = new int[1];
        shared = turn % 3 == 0 ? TABLE : fresh;
        Thread.onSpinWait();
        return shared == fresh ? 1 : 0;
    }

    /** A constant array's elements are not constants. */
    static long rewritten(int turn) {
        int before = TABLE[1];
        TABLE[1] = turn + 1;
        return before;
    }

    /** Only the exception's class tells which handler it goes to. */
    static long undecided(int turn) {
        try {
            throw THROWN[turn & 1];
        } catch (Refusal e) {
            return 1;
        } catch (RuntimeException e) {
            return 2;
        }
    }

    static void show(String name, IntToLongFunction method) {
        long hash = 0;
        for (int turn = 0; turn < 13_000; turn++) hash = 31 * hash + method.applyAsLong(turn);
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        java.util.Arrays.setAll(SQUARES, i -> i * i);
        show("seldom tested", turn -> seldomTested(turn % 4 == 0 ? 7 : 1));
        show("borrowed step", turn -> borrowedStep(turn % 7));
        show("curved", turn -> curved(turn < 12_900 ? 12 : 14));
        show("tested late", turn -> testedLate(30 + turn % 5));
        show("shifted", NearMisses::shifted);
        show("weak", NearMisses::weak);
        show("reloaded", NearMisses::reloaded);
        show("rewritten", NearMisses::rewritten);
        show("undecided", NearMisses::undecided);
    }
}
