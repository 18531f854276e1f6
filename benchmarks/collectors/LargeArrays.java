/** A table of rows in arrays of 2 MB. Requests replace and swap rows at random, and now and then copy an array. */
final class LargeArrays extends Shape {
    private static final int SEGMENT_ROWS = 1 << 19;
    /** A request replaces so many neighbouring rows. */
    private static final int BATCH = 8;
    private static final int REQUESTS_PER_COPY = 20_000;

    record Row(long id, byte[] cells) {}

    private final Row[][] segments;

    LargeArrays(long bytes) {
        super(bytes, 556);
        segments = new Row[(items + SEGMENT_ROWS - 1) / SEGMENT_ROWS][];
    }

    private Row get(int index) {
        return segments[index / SEGMENT_ROWS][index % SEGMENT_ROWS];
    }

    private void set(int index, Row row) {
        segments[index / SEGMENT_ROWS][index % SEGMENT_ROWS] = row;
    }

    private static Row row(long id) {
        return new Row(id, body(512, id));
    }

    @Override
    void add(int item) {
        if (item % SEGMENT_ROWS == 0) segments[item / SEGMENT_ROWS] = new Row[Math.min(SEGMENT_ROWS, items - item)];
        set(item, row(item));
    }

    @Override
    long requests() {
        return 3L * items / BATCH;
    }

    @Override
    long serve(long request) {
        int start = random.nextInt(items);
        for (int i = 0; i < BATCH; i++) set((start + i) % items, row(items + request * BATCH + i));

        int left = random.nextInt(items), right = random.nextInt(items);
        Row moved = get(left);
        set(left, get(right));
        set(right, moved);

        if (request % REQUESTS_PER_COPY == 0) {
            int segment = random.nextInt(segments.length);
            segments[segment] = segments[segment].clone();
        }
        return moved.id() + digest(moved.cells());
    }
}
