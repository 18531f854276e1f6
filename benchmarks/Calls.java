// scale for -Xint: 0.02
/** Recursion and small static methods. */
public class Calls {
    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static long gcd(long a, long b) {
        return b == 0 ? a : gcd(b, a % b);
    }

    static boolean safe(int[] columns, int row, int column) {
        for (int other = 0; other < row; other++) {
            if (columns[other] == column || Math.abs(columns[other] - column) == row - other) return false;
        }
        return true;
    }

    static int queens(int[] columns, int row) {
        if (row == columns.length) return 1;
        int solutions = 0;
        for (int column = 0; column < columns.length; column++) {
            if (safe(columns, row, column)) {
                columns[row] = column;
                solutions += queens(columns, row + 1);
            }
        }
        return solutions;
    }

    public static void main(String[] args) {
        double rounds = 380 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum += fibonacci(28) + queens(new int[9], 0);
            for (int i = 1; i < 50_000; i++) checksum += gcd(i, 720_720 + round);
        }
        System.out.println(checksum);
    }
}
