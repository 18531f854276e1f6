// Exceptions pass through hot and cold frames, with finally blocks run, locks released and lines exact.
public class HotExceptions {
    static final Object LOCK = new Object();
    static long finished;
    int value = 3;

    static int leaf(int divisor, int[] array, Object object, HotExceptions receiver, Runnable extra) {
        int result = 100 / divisor;
        result += array[divisor];
        result += ((String) object).length();
        result += receiver.value;
        if (extra != null) extra.run();
        return result + new int[divisor - 1 + array[0]].length;
    }

    static int middle(int fault) {
        synchronized (LOCK) {
            try {
                return leaf(fault == 1 ? 0 : fault == 2 ? 9 : 1, new int[] {fault == 3 ? -1 : 0, 5}, fault == 4 ? LOCK : "s",
                    fault == 5 ? null : new HotExceptions(), fault == 6 ? HotExceptions::cold : null);
            } finally {
                finished++;
            }
        }
    }

    static void cold() {
        middle(1);
    }

    static long outer(int fault, boolean report) {
        long kept = fault * 1_000_000_007L;
        try {
            kept += middle(fault);
        } catch (RuntimeException e) {
            if (report) System.out.println(e.getClass() + " " + java.util.Arrays.toString(e.getStackTrace()));
            kept = -kept;
        }
        return kept;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 40_000; i++) sum += outer(0, false);
        for (int fault = 1; fault <= 6; fault++) sum += outer(fault, true);
        // No trace is printed from here on: java leaves it out once a site has thrown often.
        for (int i = 0; i < 20_000; i++) sum += outer(i % 6, false);
        System.out.println(sum + " " + finished + " " + Thread.holdsLock(LOCK));
    }
}
