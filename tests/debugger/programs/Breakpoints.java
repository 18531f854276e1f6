package programs;

import static programs.Probe.print;

import java.util.function.IntUnaryOperator;

class Breakpoints {
    static void lines() {
        int sum = 0; // @first
        for (int i = 0; i < 2; i++) { // @loop
            try {
                switch (i) {
                    case 0 -> sum += 1; // @case
                    default -> throw new IllegalStateException();
                }
            } catch (IllegalStateException e) { // @catch
                sum += 10;
            } finally {
                sum *= 2; // @finally
            }
        }
        IntUnaryOperator twice = x -> 2 * x; // @lambda
        print(twice.applyAsInt(sum), new Late().value());
    } // @return

    interface Valued {
        default int value() {
            return 5; // @default
        }
    }

    static class Late implements Valued {
        static int made = Integer.parseInt("1"); // @initialiser

        Late() {
            made++; // @constructor
        }
    }

    /** One decoded instruction may stand for several of these. */
    static int arithmetic(int a, long b, int[] array) {
        int c = a + a;
        array[c & 1] += c;
        return a < c && b > 0 ? (int) (b + array[0]) : -1;
    }

    static void everyInstruction() {
        print(arithmetic(1, 2, new int[2]));
        print(arithmetic(3, 4, new int[2]));
    }

    static void conditional() {
        int sum = 0;
        for (int i = 0; i < 40; i++) {
            sum += i; // @add
        }
        print(sum);
    }

    static boolean isChosen(int i) {
        return i % 17 == 16;
    }

    record Item(int id) {
        int visit() {
            return id; // @visit
        }
    }

    static void filters() throws InterruptedException {
        Item one = new Item(1), two = new Item(2);
        for (int i = 0; i < 3; i++) print(one.visit() + two.visit()); // @items
        Probe.start("other", two::visit).join();
    }

    static void toggled() {
        for (int i = 0; i < 5; i++) {
            print(i); // @toggled
        } // @turn
    }

    static void methods() {
        print(aBoolean(), aByte(), (int) aChar(), aShort(), aLong(), aFloat(), aDouble(), new Item(3).visit());
        print(factorial(3), locked());
        try {
            fails();
        } catch (ArithmeticException e) {
            empty();
        }
    }

    static boolean aBoolean() { return true; }

    static byte aByte() { return -1; }

    static char aChar() { return '\uffff'; }

    static short aShort() { return -2; }

    static long aLong() { return 1L << 40; }

    static float aFloat() { return 1.5f; }

    static double aDouble() { return -2.5; }

    static int factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }

    static synchronized String locked() { return "locked"; }

    static void fails() { throw new ArithmeticException(); }

    static void empty() {}

    static int ones(long bits) {
        return Long.bitCount(bits);
    }

    static void expandedIntrinsic() {
        int sum = 0;
        for (int i = 0; i < 1000; i++) sum += ones(i);
        sum += ones(7); // @warm
        print(sum); // @counted
    }

    static void library() {
        String text = "abc";
        Runtime runtime = Runtime.getRuntime();
        int length = text.length(); // @library
        runtime.gc();
        boolean isSame = java.util.Arrays.equals(new int[] {1}, new int[] {1});
        print(length, isSame); // @called
    }
}
