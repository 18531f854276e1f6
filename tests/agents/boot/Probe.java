/** What transformed boot classes call. */
public class Probe {
    public static int hits;

    public static void hit() {
        hits++;
    }
}
