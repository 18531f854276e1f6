import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Indexes made-up articles in bulk, and prints the answers to searches and aggregations. */
public class Articles {
    static final int BULKS = 40;
    static final int PER_BULK = 1000;
    static final HttpClient CLIENT = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    static String base;

    public static void main(String[] args) throws Exception {
        base = "http://127.0.0.1:" + args[0];
        send("PUT", "/articles?timeout=5m", """
            {"settings": {"number_of_shards": 2, "number_of_replicas": 0},
             "mappings": {"properties": {"text": {"type": "text"}, "topic": {"type": "keyword"}, "serial": {"type": "long"}}}}""");
        int matching = index();
        send("POST", "/articles/_forcemerge?max_num_segments=1", "");
        send("POST", "/articles/_refresh", "");

        String count = send("POST", "/articles/_count?filter_path=count", "{\"query\": {\"match\": {\"text\": \"w77\"}}}");
        if (!count.equals("{\"count\":" + matching + "}")) throw new AssertionError(count + " is not " + matching);
        System.out.println(count);
        search("""
            {"query": {"match": {"text": "w5 w123 w700"}}, "sort": ["_score", "serial"], "size": 5}""");
        search("""
            {"query": {"match_phrase": {"text": "w1 w2"}}, "sort": ["serial"], "size": 5}""");
        search("""
            {"size": 0, "query": {"range": {"serial": {"gte": 1234}}},
             "aggs": {"topics": {"terms": {"field": "topic"}, "aggs": {"serials": {"stats": {"field": "serial"}}}}}}""");
        // The node must know its pools and its collectors by their names.
        String statistics = send("GET", "/_nodes/stats/jvm?filter_path=nodes.*.jvm.mem.pools.*.max_in_bytes,nodes.*.jvm.gc.*.*.collection_count", "");
        System.out.println(Pattern.compile("(\\w+)\":\\{\"(max_in_bytes|collection_count)").matcher(statistics).results()
                .map(found -> found.group(2) + " of " + found.group(1)).sorted().toList());
    }

    /** Returns how many articles have the word `w77`. */
    static int index() throws Exception {
        Random random = new Random(1);
        int matching = 0;
        for (int bulk = 0; bulk < BULKS; bulk++) {
            StringBuilder lines = new StringBuilder();
            for (int serial = bulk * PER_BULK; serial < (bulk + 1) * PER_BULK; serial++) {
                String text = random.ints(60, 1, 5000).mapToObj(bound -> "w" + random.nextInt(bound)).collect(Collectors.joining(" ", " ", " "));
                if (text.contains(" w77 ")) matching++;
                lines.append("{\"index\": {\"_id\": \"%d\"}}\n".formatted(serial));
                lines.append("{\"serial\": %d, \"topic\": \"t%d\", \"text\": \"%s\"}\n".formatted(serial, random.nextInt(5), text));
            }
            String answer = send("POST", "/articles/_bulk?filter_path=errors", lines.toString());
            if (!answer.equals("{\"errors\":false}")) throw new AssertionError(answer);
        }
        return matching;
    }

    static void search(String query) throws Exception {
        System.out.println(send("POST", "/articles/_search?filter_path=hits.total,hits.hits.sort,aggregations", query));
    }

    static String send(String method, String path, String body) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(base + path)).header("Content-Type", "application/json");
        request.method(method, HttpRequest.BodyPublishers.ofString(body));
        var response = CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() != 200) throw new AssertionError(path + ": " + response.body());
        return response.body();
    }
}
