public class Busy {
    static int down(int levels) {
        return levels == 0 ? 0 : 1 + down(levels - 1);
    }

    static long mix(long sum, int[] numbers) {
        try {
            return sum * 31 + numbers[(int) (sum & 7)];
        } catch (ArrayIndexOutOfBoundsException outside) {
            return sum + 1;
        }
    }

    static void last(Object kept) {
        new StringBuilder().append(kept == null);
    }

    public static void main(String[] args) {
        Object kept = new Object();
        long sum = down(Integer.parseInt(args[0]));
        for (int turn = Integer.parseInt(args[1]); turn > 0; turn--) {
            sum = mix(sum, new int[] {turn, 1, 2, 3, 4, 5, 6});
        }
        last(kept);
        System.out.println(sum);
    }
}
