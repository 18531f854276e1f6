import com.datastax.driver.core.Cluster;
import com.datastax.driver.core.PreparedStatement;
import com.datastax.driver.core.ResultSetFuture;
import com.datastax.driver.core.Row;
import com.datastax.driver.core.Session;
import com.datastax.driver.core.SocketOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** `PORT write ROUND` stores readings, of which a round overwrites half of the last. `PORT read` checks two rounds. */
public class Readings {
    static final int SENSORS = 200;
    static final int TICKS = 100;

    public static void main(String[] args) {
        var patient = new SocketOptions().setConnectTimeoutMillis(120_000).setReadTimeoutMillis(120_000);
        var builder = Cluster.builder().addContactPoint("127.0.0.1").withPort(Integer.parseInt(args[0]));
        try (Cluster cluster = builder.withSocketOptions(patient).withoutMetrics().build()) {
            Session session = cluster.connect();
            if (args[1].equals("write")) write(session, Integer.parseInt(args[2]));
            else read(session);
        }
    }

    static String note(int sensor, int tick, int round) {
        Random random = new Random((sensor * 1000L + tick) * 2 + round);
        return Long.toHexString(random.nextLong()).repeat(1 + random.nextInt(30));
    }

    static void write(Session session, int round) {
        session.execute("CREATE KEYSPACE IF NOT EXISTS sensors WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
        session.execute("CREATE TABLE IF NOT EXISTS sensors.readings (sensor int, tick int, note text, PRIMARY KEY (sensor, tick))");
        PreparedStatement insert = session.prepare("INSERT INTO sensors.readings (sensor, tick, note) VALUES (?, ?, ?)");
        for (int sensor = 0; sensor < SENSORS; sensor++) {
            List<ResultSetFuture> pending = new ArrayList<>();
            for (int tick = round * TICKS / 2; tick < round * TICKS / 2 + TICKS; tick++) {
                pending.add(session.executeAsync(insert.bind(sensor, tick, note(sensor, tick, round))));
            }
            pending.forEach(ResultSetFuture::getUninterruptibly);
        }
        session.execute("DELETE FROM sensors.readings WHERE sensor = ? AND tick < 10", round);
    }

    static void read(Session session) {
        long rows = 0;
        long hash = 0;
        for (Row row : session.execute("SELECT sensor, tick, note FROM sensors.readings")) {
            int tick = row.getInt(1);
            if (!row.getString(2).equals(note(row.getInt(0), tick, tick < TICKS / 2 ? 0 : 1))) throw new AssertionError(row);
            rows++;
            hash = hash * 31 + row.getString(2).hashCode();
        }
        System.out.println(rows + " rows, hash " + hash);
        System.out.println(session.execute("SELECT sensor, count(*), sum(tick) FROM sensors.readings WHERE sensor IN (0, 1, 2) GROUP BY sensor").all());
    }
}
