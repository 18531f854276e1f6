import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;

/** Writes Parquet, and joins, groups and ranks it. */
public class Sales {
    static final int ROWS = 2_000_000;

    public static void main(String[] args) {
        SparkSession spark = SparkSession.builder().appName("sales")
                .config("spark.sql.shuffle.partitions", 8)
                // So that the join shuffles both of its sides.
                .config("spark.sql.autoBroadcastJoinThreshold", -1)
                .getOrCreate();
        spark.range(0, ROWS, 1, 4).selectExpr("id", "pmod(hash(id), 50000) AS customer", "id % 997 AS cents").write().parquet("sales");
        spark.read().parquet("sales").createOrReplaceTempView("sales");
        spark.range(0, 50_000, 1, 4).selectExpr("id", "concat('region ', id % 7) AS region").createOrReplaceTempView("customers");

        long expected = 0;
        for (int id = 0; id < ROWS; id++) expected += id % 997;
        long total = 0;
        for (var row : spark.sql("""
                WITH spent AS (
                  SELECT region, customer, sum(cents) AS cents, row_number() OVER (PARTITION BY region ORDER BY sum(cents) DESC, customer) AS place
                  FROM sales JOIN customers ON customer = customers.id GROUP BY region, customer)
                SELECT region, sum(cents), count(*), min_by(customer, place) FROM spent GROUP BY region ORDER BY region""").collectAsList()) {
            System.out.println(row);
            total += row.getLong(1);
        }
        if (total != expected) throw new AssertionError(total + " is not " + expected);

        String vm = System.getProperty("java.vm.name");
        MapFunction<Long, String> describe = id -> "executor " + SparkEnv.get().executorId() + " runs on the driver's VM: " + vm.equals(System.getProperty("java.vm.name"));
        Set<String> executors = new TreeSet<>(spark.range(0, 16, 1, 16).map(describe, Encoders.STRING()).collectAsList());
        executors.forEach(System.out::println);
        spark.stop();
    }
}
