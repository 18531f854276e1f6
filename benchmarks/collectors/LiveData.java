import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Keeps so many megabytes of small objects alive, and replaces them at random, four times over. Nine tenths of what
 * it allocates dies at once. The work is in proportion to the data.
 */
public class LiveData {
    /** About what a session takes, with its entry in the map. */
    static final int SESSION_BYTES = 1000;

    record Line(String text, long amount) {}

    static class Session {
        final List<Line> lines = new ArrayList<>();
        final byte[] token = new byte[64];
        Line latest;

        Session(long seed) {
            for (int i = 0; i < 10; i++) lines.add(new Line("line " + (seed + i) % 1_000_000, seed * i));
        }
    }

    static Session passing;

    public static void main(String[] args) {
        int count = (int) (Long.parseLong(args[0]) * (1 << 20) / SESSION_BYTES);
        Map<Integer, Session> sessions = new HashMap<>();
        for (int i = 0; i < count; i++) sessions.put(i, new Session(i));
        SplittableRandom random = new SplittableRandom(1);
        long sum = 0;
        for (int turn = 0; turn < 4 * count; turn++) {
            for (int i = 0; i < 9; i++) passing = new Session(turn + i);
            sum += sessions.put(random.nextInt(count), new Session(turn)).lines.get(3).amount();
            sessions.get(random.nextInt(count)).latest = new Line(null, turn);
        }
        System.gc();
        System.out.println(sum + " " + sessions.size());
    }
}
