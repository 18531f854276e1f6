/** Spends its time in {@link #spin}, which it calls so often, and then waits for the end of its input. */
public class Spinning {
    static long sink;

    static long spin(long x) {
        for (int i = 0; i < 5000; i++) x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        return x;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < Integer.parseInt(args[0]); i++) sink += spin(i);
        System.out.println("ready");
        System.in.readAllBytes();
    }
}
