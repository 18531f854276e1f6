import java.util.concurrent.atomic.AtomicInteger;

/** An object is finalizable only once the constructor of Object has run on it (JLS 12.6.1). */
public class Unconstructed {
    static final AtomicInteger WHOLE = new AtomicInteger(), BROKEN = new AtomicInteger();

    static class Base {}

    static class Middle extends Base {}

    static class Guarded extends Middle {
        final boolean whole;

        Guarded(int number) {
            this(check(number), true);
        }

        Guarded(int number, boolean whole) {
            this.whole = whole;
        }

        static int check(int number) {
            if (number % 3 == 0) throw new IllegalArgumentException();
            return number;
        }

        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() {
            (whole ? WHOLE : BROKEN).incrementAndGet();
        }
    }

    static void make(int number) {
        try {
            new Guarded(number);
        } catch (IllegalArgumentException refused) {
            new Middle();
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) make(i);
        for (int i = 0; i < 1000 && (i < 3 || WHOLE.get() < 2000); i++) {
            System.gc();
            System.runFinalization();
        }
        System.out.println(WHOLE + " whole, " + BROKEN + " broken");
    }
}
