// flags: -Xmx32m
// modes: mixed optimised (only the optimiser removes objects)
/** A short-lived object is live across a ready-made exception, and the loop allocates nothing else. */
public class RebuiltForever {
    static class Skip extends RuntimeException {}

    static class Range {
        long from, to, step, sum;

        Range(long from, long to) {
            this.from = from;
            this.to = to;
        }
    }

    static RuntimeException signal = new Skip();

    static void check(int i) {
        if (i >= 0) throw signal;
    }

    static long width(int i) {
        Range range = new Range(i, 2L * i);
        try {
            check(i);
            return 0;
        } catch (Skip skip) {
            signal = skip;
            return range.to - range.from;
        }
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 5_000_000; i++) sum += width(i);
        System.out.println(sum);
    }
}
