// flags: -XX:-OmitStackTraceInFastThrow
/** Instructions throw often, to handlers that drop the exception and to others that must still get it whole. */
public class IgnoredExceptions {
    static final Object[] THINGS = {"a", 1, null, "bc"};
    static final int[][] ROWS = {new int[3], null, new int[10]};
    static final Object LOCK = new Object();
    static int effects;

    static long dropped(int i) {
        long sum = i;
        try {
            sum += 5;
            ROWS[i % 3][i % 7] += 100 / (i % 5);
            sum *= 3;
            sum += ((String) THINGS[i & 3]).length() % (long) (i % 11);
        } catch (ArrayIndexOutOfBoundsException e) {
            sum ^= 1 << 20;
        } catch (ArithmeticException | ClassCastException e) {
            sum ^= 1 << 21;
        } catch (RuntimeException e) {
            sum ^= 1 << 22;
        }
        return sum;
    }

    static int inner(int i) {
        effects++;
        return ROWS[i % 3][i % 5];
    }

    static int locked(int i) {
        synchronized (LOCK) {
            return inner(i);
        }
    }

    static long throughCallees(int i) {
        long sum = 0;
        for (int turn = 0; turn < 3; turn++) {
            try {
                sum += turn == 0 ? locked(i) : inner(i + turn);
            } catch (NullPointerException e) {
                sum += e.getMessage().length() + e.getStackTrace()[0].getLineNumber();
            } catch (IndexOutOfBoundsException e) {
                continue;
            } finally {
                effects += 2;
            }
            sum <<= 1;
        }
        return sum;
    }

    static int untilTheEnd(int[] row) {
        int count = 0;
        try {
            for (;;) effects += row[count++] & 1;
        } catch (Throwable e) {
            return count;
        }
    }

    static int readLate(int i) {
        Exception kept = null;
        try {
            effects += 7 / (i & 1);
        } catch (ArithmeticException e) {
            kept = e;
        }
        return i % 1000 == 998 ? kept.getMessage().length() : 0;
    }

    public static void main(String[] args) {
        long hash = 0;
        for (int i = 0; i < 60_000; i++) {
            hash = 31 * hash + dropped(i) + throughCallees(i) + untilTheEnd(ROWS[i % 3]) + readLate(i);
        }
        System.out.println(hash + " " + effects + " " + Thread.holdsLock(LOCK));
    }
}
