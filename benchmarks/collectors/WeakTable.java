import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;

/**
 * A canonicalising table with a weak reference to each document. Each request opens a new document and lets go of the
 * oldest. A document's contents follow from its id, so no answer depends on when a reference is cleared.
 */
final class WeakTable extends Shape {
    /** `WeakHashMap` removes all stale entries in one call, which would be a long gap of the program's own. */
    private static final int REMOVALS_PER_REQUEST = 4;

    record Document(long id, byte[] body) {}

    static final class Entry extends WeakReference<Document> {
        final Long id;

        Entry(Long id, Document document, ReferenceQueue<Document> queue) {
            super(document, queue);
            this.id = id;
        }
    }

    private final ReferenceQueue<Document> cleared = new ReferenceQueue<>();
    private final Map<Long, Entry> table;
    private final Document[] open;

    WeakTable(long bytes) {
        super(bytes, 500);
        // There is room for every id, so the table never grows, however late its entries are cleared.
        table = new HashMap<>(4 * items, 1);
        open = new Document[items];
    }

    private Document canonical(Long id) {
        Entry entry = table.get(id);
        Document document = entry == null ? null : entry.get();
        if (document == null) {
            document = new Document(id, body(360, id));
            table.put(id, new Entry(id, document, cleared));
        }
        return document;
    }

    @Override
    void add(int item) {
        open[item] = canonical((long) item);
    }

    @Override
    long requests() {
        return 3L * items;
    }

    @Override
    long serve(long request) {
        for (int i = 0; i < REMOVALS_PER_REQUEST && cleared.poll() instanceof Entry stale; i++) {
            table.remove(stale.id, stale);
        }
        long id = items + request;
        int slot = (int) (request % items);
        if (request % 16 == 0) {
            if (canonical(open[slot].id()) != open[slot]) throw new AssertionError("a live document was cleared");
            // An earlier document may be open, unreachable but still in the table, or gone.
            id = random.nextLong(id);
        }
        open[slot] = canonical(id);
        return digest(open[slot].body());
    }
}
