/** Asks costs.c for a little of something large, so often that a function which does more would never finish. */
public class Costs {
    static final int TIMES = 200_000;

    /** Each gives the number of different cells that its references have had. */
    static native int walk(Object object, int order, int times);
    static native int globals(Object object, boolean weak, int times);

    /** Whether every reference still has its own object, after deletions in a random order. */
    static native boolean shuffle(Object[] objects, int times);

    static native long stringParts(String text, boolean critical, int times);
    static native long arrayParts(byte[] array, int times);

    public static void main(String[] args) {
        System.load(args[0]);
        for (int order = 0; order < 4; order++) System.out.println("few locals " + (walk("", order, TIMES) < 10));
        System.out.println("few globals " + (globals("", false, TIMES) < 10) + " " + (globals("", true, TIMES) < 10));
        Object[] objects = new Object[50];
        java.util.Arrays.setAll(objects, index -> new Object());
        System.out.println("shuffled " + shuffle(objects, TIMES));
        System.out.println(stringParts("ab".repeat(10 << 20), false, TIMES));
        System.out.println(stringParts("a\u4e2d".repeat(10 << 20), true, TIMES));
        byte[] array = new byte[40 << 20];
        java.util.Arrays.fill(array, (byte) 1);
        System.out.println(arrayParts(array, TIMES));
    }
}
