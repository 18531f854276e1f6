// The optimised code of `get` has no call. Its exits rebuild frames that call it again, until the stack is full.
public class RecursionThroughExits {
    static Throwable last;

    static int get(int[] array, int index) {
        try {
            return array[index];
        } catch (Throwable e) {
            last = e;
            return get(array, index);
        }
    }

    public static void main(String[] args) throws Exception {
        int[] array = new int[4];
        for (int i = 0; i < 100_000; i++) get(array, i & 3);
        for (int[] bad : new int[][] {array, null}) {
            Thread thread = new Thread(null, () -> {
                try {
                    System.out.println(get(bad, 4));
                } catch (StackOverflowError e) {
                    System.out.println("overflow");
                }
            }, "deep", 160 << 10);
            thread.start();
            thread.join();
        }
    }
}
