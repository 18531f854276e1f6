import java.util.LinkedHashMap;
import java.util.Map;

/** An LRU cache of pages of varied sizes. Half of the lookups miss, and a fifth of the hits find a stale page. */
final class Cache extends Shape {
    record Page(String name, long version, byte[] body) {}

    private final Map<Integer, Page> pages;

    Cache(long bytes) {
        super(bytes, 3260);
        pages = new LinkedHashMap<>(items * 4 / 3 + 2, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<Integer, Page> eldest) {
                return size() > items;
            }
        };
    }

    /** Most pages are small, and a few are large. */
    private Page load(int key, long version) {
        int kind = random.nextInt(100);
        int limit = kind < 60 ? 1024 : kind < 97 ? 10_240 : 57_344;
        return new Page("/pages/" + key, version, body(random.nextInt(16, limit), key + version));
    }

    @Override
    void add(int item) {
        pages.put(2 * item, load(2 * item, 0));
    }

    /** Three requests in five load a page, so the data is replaced three times. */
    @Override
    long requests() {
        return 5L * items;
    }

    @Override
    long serve(long request) {
        int key = random.nextInt(2 * items);
        Page page = pages.get(key);
        if (page == null || random.nextInt(5) == 0) {
            page = load(key, request);
            pages.put(key, page);
        }
        return page.version() + page.name().length() + digest(page.body());
    }
}
