// Table and lookup switches at the ends of the int range, and those that javac builds on them.
import java.time.DayOfWeek;

public class Switches {
    static int table(int x) {
        int sum = 0;
        switch (x) {
            case -2: sum += 1;
            case -1: sum += 10; break;
            case 1: return 7;
            default: sum += 100;
            case 2: sum += 1000;
        }
        return sum;
    }

    static int top(int x) {
        return switch (x) { case 0x7ffffffd -> 1; case 0x7ffffffe -> 2; case 0x7fffffff -> 3; default -> 0; };
    }

    static int bottom(int x) {
        return switch (x) { case 0x80000000 -> 1; case 0x80000001 -> 2; case 0x80000002 -> 3; default -> 0; };
    }

    static long sparse(int x) {
        // Operands stay on the stack across the switch.
        return 5L * x + switch (x) { case Integer.MIN_VALUE -> 1; case -1000 -> 2; case 0 -> 3; case 77 -> 4; case 65536 -> 5; case Integer.MAX_VALUE -> 6; default -> -1; };
    }

    static int empty(int x) {
        switch (x) { default: return 9; }
    }

    public static void main(String[] args) {
        for (int middle : new int[] {Integer.MIN_VALUE, -1000, 0, 77, 65536}) {
            for (int step = -3; step <= 3; step++) {
                int x = middle + step;
                System.out.println(x + ": " + table(x) + " " + top(x) + " " + bottom(x) + " " + sparse(x) + " " + empty(x));
            }
        }
        // The first three have one hash code.
        for (String s : new String[] {"Aa", "BB", "C#", "", "中"}) {
            System.out.println(switch (s) { case "Aa" -> 1; case "BB" -> 2; case "", "中" -> 3; default -> 0; });
        }
        for (DayOfWeek day : DayOfWeek.values()) {
            System.out.println(switch (day) { case SATURDAY, SUNDAY -> "rest"; case FRIDAY -> { yield "nearly"; } default -> "work"; });
        }
    }
}
