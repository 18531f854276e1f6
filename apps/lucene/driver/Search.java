import java.nio.file.Path;
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.MMapDirectory;

public class Search {
    public static void main(String[] args) throws Exception {
        var analyzer = new StandardAnalyzer();
        try (var directory = new MMapDirectory(Path.of("index"))) {
            try (var writer = new IndexWriter(directory, new IndexWriterConfig(analyzer).setMaxBufferedDocs(1500))) {
                var random = new Random(1);
                for (int id = 0; id < 20_000; id++) writer.addDocument(document(id, random));
                writer.deleteDocuments(IntPoint.newRangeQuery("id", 100, 999));
                writer.forceMerge(1);
            }
            try (var reader = DirectoryReader.open(directory)) {
                var searcher = new IndexSearcher(reader);
                var order = new Sort(SortField.FIELD_SCORE, new SortField("order", SortField.Type.LONG));
                for (String text : new String[] {"w1a", "+w2 +w3 -w4", "\"w0 w1\"~2", "w1f*", "w2bc~1", "[wa TO wc]"}) {
                    Query query = new QueryParser("body", analyzer).parse(text);
                    System.out.print(query + ": " + searcher.count(query));
                    for (ScoreDoc hit : searcher.search(query, 3, order, true).scoreDocs) {
                        System.out.print(" " + searcher.storedFields().document(hit.doc).get("name") + "=" + hit.score);
                    }
                    System.out.println();
                }
            }
            try (var checker = new CheckIndex(directory)) {
                System.out.println("clean: " + checker.checkIndex().clean);
            }
        }
    }

    static Document document(int id, Random random) {
        var body = new StringBuilder();
        for (int i = 0; i < 50; i++) body.append(" w").append(Integer.toString((int) Math.pow(9000, random.nextDouble()) - 1, 36));
        var document = new Document();
        document.add(new IntPoint("id", id));
        document.add(new NumericDocValuesField("order", id));
        document.add(new StoredField("name", "d" + id));
        document.add(new TextField("body", body.toString(), Field.Store.YES));
        return document;
    }
}
