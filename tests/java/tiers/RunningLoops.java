// Methods that are called once get hot inside a loop, with locals, operands, locks and handlers live.
public class RunningLoops {
    static final int TURNS = 150_000;

    static String everyType(byte b, String s) {
        int i = 0;
        long j = 1L << 40;
        float f = 0;
        double d = 1;
        int[] array = new int[8];
        for (; i < TURNS; i++) {
            j += i * (long) b;
            f += 0.5f;
            d = d * 0.999 + 1;
            array[i & 7] += s.length();
        }
        return i + " " + j + " " + f + " " + d + " " + array[7] + " " + s;
    }

    static synchronized long locked(Object lock) {
        long sum = 0;
        synchronized (lock) {
            try {
                for (int i = TURNS; ; i--) sum += TURNS / i;
            } catch (ArithmeticException e) {
                return Thread.holdsLock(lock) ? sum : -1;
            }
        }
    }

    static String operandsBelow(long base, int kind) {
        return new StringBuilder("sum ").append(base + switch (kind) {
            case 0 -> 0;
            default -> {
                int sum = 0;
                for (int i = 0; i < TURNS; i++) sum += i % 7;
                yield sum;
            }
        }).toString();
    }

    static class Late { static int value = 17; }

    static long nested(int depth) {
        long sum = 0;
        outer:
        for (int i = 0; i < 300; i++) {
            for (int k = 0; ; k++) {
                if (k > i) continue outer;
                sum += i ^ k;
                // Reached only after the loop is hot: a class to initialise, and the method itself.
                if (i == 290 && k == 0) sum += Late.value + (depth > 0 ? nested(depth - 1) : 0);
            }
        }
        return sum;
    }

    static final long AT_INITIALISATION;

    static {
        long sum = 0;
        for (int i = 0; i < TURNS; i++) sum += i;
        AT_INITIALISATION = sum;
    }

    public static void main(String[] args) {
        Object lock = new Object();
        System.out.println(everyType((byte) -3, "text"));
        System.out.println(locked(lock) + " " + Thread.holdsLock(lock) + " " + Thread.holdsLock(RunningLoops.class));
        System.out.println(operandsBelow(1L << 40, 1) + " " + nested(2) + " " + AT_INITIALISATION);
    }
}
