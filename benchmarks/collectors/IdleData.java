import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Orders made of many small objects, which mostly lie untouched. Each request reads one of a few and makes a draft that
 * dies at once. One draft in a hundred is kept, in the place of any order.
 */
final class IdleData extends Shape {
    record Line(String text, long amount) {}

    record Order(List<Line> lines, byte[] token) {}

    private final Map<Integer, Order> orders;
    /** In a field, so that no compiler does away with the garbage. */
    private Order draft;

    IdleData(long bytes) {
        super(bytes, 1025);
        orders = new HashMap<>(items * 4 / 3 + 1);
    }

    private static Order order(long seed) {
        List<Line> lines = new ArrayList<>();
        for (int i = 0; i < 10; i++) lines.add(new Line("line " + (100_000 + (seed + i) % 900_000), seed * i));
        return new Order(lines, body(64, seed));
    }

    @Override
    void add(int item) {
        orders.put(item, order(item));
    }

    /** The garbage is six times the data, and about 6% of the data is replaced. */
    @Override
    long requests() {
        return 6L * items;
    }

    @Override
    long serve(long request) {
        Order read = orders.get(random.nextInt(items / 100));
        draft = order(request);
        if (request % 100 == 0) orders.put(random.nextInt(items), draft);
        Line line = read.lines().get(random.nextInt(10));
        return line.amount() + line.text().charAt(10) + digest(read.token());
    }
}
