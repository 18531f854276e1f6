/** Calls of each kind that a compile command can change. */
public class Commanded {
    static int total;

    static void sink(double value, Object object) {}

    static void busy(int value) { total += value; }

    static int small(int x) { return x + 1; }

    static long small(long x) { return x + 2; }

    static int large(int x) {
        x = x * 31 ^ x >>> 3; x = x * 33 ^ x >>> 4; x = x * 35 ^ x >>> 5; x = x * 37 ^ x >>> 6;
        x = x * 39 ^ x >>> 3; x = x * 41 ^ x >>> 4; x = x * 43 ^ x >>> 5; x = x * 45 ^ x >>> 6;
        x = x * 47 ^ x >>> 3; x = x * 49 ^ x >>> 4; x = x * 51 ^ x >>> 5; x = x * 53 ^ x >>> 6;
        x = x * 55 ^ x >>> 3; x = x * 57 ^ x >>> 4; x = x * 59 ^ x >>> 5; x = x * 61 ^ x >>> 6;
        x = x * 63 ^ x >>> 3; x = x * 65 ^ x >>> 4; x = x * 67 ^ x >>> 5; x = x * 69 ^ x >>> 6;
        x = x * 71 ^ x >>> 3; x = x * 73 ^ x >>> 4; x = x * 75 ^ x >>> 5; x = x * 77 ^ x >>> 6;
        x = x * 79 ^ x >>> 3; x = x * 81 ^ x >>> 4; x = x * 83 ^ x >>> 5; x = x * 85 ^ x >>> 6;
        x = x * 87 ^ x >>> 3; x = x * 89 ^ x >>> 4; x = x * 91 ^ x >>> 5; x = x * 93 ^ x >>> 6;
        x = x * 95 ^ x >>> 3; x = x * 97 ^ x >>> 4; x = x * 99 ^ x >>> 5; x = x * 101 ^ x >>> 6;
        x = x * 103 ^ x >>> 3; x = x * 105 ^ x >>> 4; x = x * 107 ^ x >>> 5; x = x * 109 ^ x >>> 6;
        x = x * 111 ^ x >>> 3; x = x * 113 ^ x >>> 4; x = x * 115 ^ x >>> 5; x = x * 117 ^ x >>> 6;
        x = x * 119 ^ x >>> 3; x = x * 121 ^ x >>> 4; x = x * 123 ^ x >>> 5; x = x * 125 ^ x >>> 6;
        x = x * 127 ^ x >>> 3; x = x * 129 ^ x >>> 4; x = x * 131 ^ x >>> 5; x = x * 133 ^ x >>> 6;
        x = x * 135 ^ x >>> 3; x = x * 137 ^ x >>> 4; x = x * 139 ^ x >>> 5; x = x * 141 ^ x >>> 6;
        x = x * 143 ^ x >>> 3; x = x * 145 ^ x >>> 4; x = x * 147 ^ x >>> 5; x = x * 149 ^ x >>> 6;
        x = x * 151 ^ x >>> 3; x = x * 153 ^ x >>> 4; x = x * 155 ^ x >>> 5; x = x * 157 ^ x >>> 6;
        return x;
    }

    static int subject(int x) {
        sink(Math.sqrt(x), new Commanded());
        busy(x);
        return small(x) + (int) small((long) x) + large(x);
    }

    public static void main(String[] arguments) {
        int sum = 0;
        for (int i = 0; i < 3000; i++) sum += subject(i);
        System.out.println("result " + sum + " " + total);
    }
}
