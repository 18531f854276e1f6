// scale for -Xint: 0.03
import java.util.*;

/** Hash and tree maps with string and object keys, and sorted lists: an index of words behind a cache. */
public class Maps {
    static final class Pair {
        final String first, second;

        Pair(String first, String second) {
            this.first = first;
            this.second = second;
        }

        @Override public boolean equals(Object other) {
            return other instanceof Pair pair && first.equals(pair.first) && second.equals(pair.second);
        }

        @Override public int hashCode() { return Objects.hash(first, second); }
    }

    static class Cache<K, V> extends LinkedHashMap<K, V> {
        Cache() { super(16, 0.75f, true); }

        @Override protected boolean removeEldestEntry(Map.Entry<K, V> eldest) { return size() > 300; }
    }

    static long index(List<String> words) {
        Map<String, Integer> counts = new HashMap<>();
        Map<String, List<Integer>> places = new TreeMap<>();
        Set<Pair> pairs = new HashSet<>();
        Cache<String, Integer> cache = new Cache<>();
        Deque<String> window = new ArrayDeque<>();
        long checksum = 0;
        for (int i = 0; i < words.size(); i++) {
            String word = words.get(i);
            counts.merge(word, 1, Integer::sum);
            if (i % 4 == 0) places.computeIfAbsent(word, key -> new ArrayList<>()).add(i);
            window.addLast(word);
            if (window.size() > 3) pairs.add(new Pair(window.removeFirst(), word));
            Integer seen = cache.get(word);
            if (seen == null) cache.put(word, i);
            else checksum += i - seen;
        }
        List<Map.Entry<String, Integer>> ranking = new ArrayList<>(counts.entrySet());
        ranking.sort(Map.Entry.<String, Integer>comparingByValue().reversed().thenComparing(Map.Entry::getKey));
        for (Iterator<List<Integer>> lists = places.values().iterator(); lists.hasNext(); ) {
            List<Integer> list = lists.next();
            if (list.size() == 1) lists.remove();
            for (int place : list) checksum += place;
        }
        return checksum + pairs.size() + places.size() + ranking.subList(0, 50).hashCode();
    }

    public static void main(String[] args) {
        double rounds = 350 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        String[] vocabulary = new String[3000];
        Arrays.setAll(vocabulary, i -> Integer.toString(random.nextInt(1 << 28), 36));
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            List<String> words = new ArrayList<>();
            for (int i = 0; i < 8000; i++) words.add(vocabulary[random.nextInt(1 + random.nextInt(vocabulary.length))]);
            checksum = checksum * 31 + index(words);
        }
        System.out.println(checksum);
    }
}
