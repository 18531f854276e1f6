import java.util.SplittableRandom;

/**
 * A service's data, and its work on it. The data is a number of items of a known mean size, with headers of 8 bytes and
 * references of 4. No step takes longer when there are more items, so a long gap between two steps is the VM's.
 */
abstract class Shape {
    final SplittableRandom random = new SplittableRandom(1);
    final int items;

    Shape(long bytes, int itemBytes) {
        items = Math.toIntExact(bytes / itemBytes);
    }

    /** One step of the set-up, which adds the items in order. */
    abstract void add(int item);

    /** How many requests follow the set-up. */
    abstract long requests();

    /** Serves a request. The answer is the same on every VM. */
    abstract long serve(long request);

    /** A body whose contents depend on the seed. */
    static byte[] body(int length, long seed) {
        byte[] body = new byte[length];
        body[0] = (byte) seed;
        body[length - 1] = (byte) (seed >> 8);
        return body;
    }

    static long digest(byte[] body) {
        return body.length + body[0] * 31L + body[body.length - 1];
    }
}
