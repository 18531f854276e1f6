// scale for -Xint: 0.02
import java.util.*;

/** Maps, lists, sets and queues of boxed values: shortest paths in a random graph. */
public class Containers {
    record Edge(int to, int length) {}

    static Map<Integer, Integer> distances(Map<Integer, List<Edge>> graph, int start) {
        Map<Integer, Integer> settled = new HashMap<>();
        PriorityQueue<Edge> frontier = new PriorityQueue<>(Comparator.comparingInt(Edge::length));
        frontier.add(new Edge(start, 0));
        while (!frontier.isEmpty()) {
            Edge nearest = frontier.poll();
            if (settled.putIfAbsent(nearest.to, nearest.length) != null) continue;
            for (Edge edge : graph.getOrDefault(nearest.to, List.of())) {
                if (!settled.containsKey(edge.to)) frontier.add(new Edge(edge.to, nearest.length + edge.length));
            }
        }
        return settled;
    }

    public static void main(String[] args) {
        double rounds = 200 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        Map<Integer, List<Edge>> graph = new HashMap<>();
        for (int i = 0; i < 25_000; i++) {
            graph.computeIfAbsent(random.nextInt(5000), from -> new ArrayList<>()).add(new Edge(random.nextInt(5000), 1 + random.nextInt(100)));
        }
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            TreeMap<Integer, Set<Integer>> rings = new TreeMap<>();
            for (Map.Entry<Integer, Integer> entry : distances(graph, round % 5000).entrySet()) {
                rings.computeIfAbsent(entry.getValue(), distance -> new LinkedHashSet<>()).add(entry.getKey());
            }
            checksum = checksum * 31 + rings.headMap(200).hashCode();
        }
        System.out.println(checksum);
    }
}
