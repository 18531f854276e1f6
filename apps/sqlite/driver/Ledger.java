import java.sql.*;
import java.util.Random;
import org.sqlite.Function;

public class Ledger {
    public static void main(String[] args) throws Exception {
        try (Connection connection = DriverManager.getConnection("jdbc:sqlite:ledger.db");
                Statement statement = connection.createStatement()) {
            Function.create(connection, "backwards", new Function() {
                @Override
                protected void xFunc() throws SQLException {
                    result(new StringBuilder(value_text(0)).reverse().toString());
                }
            });
            statement.execute("create table entry (id integer primary key, owner text, amount real, receipt blob)");
            fill(connection);
            try (ResultSet rows = statement.executeQuery(
                    "select backwards(owner), count(*), sum(amount), max(receipt) from entry group by 1 order by 1")) {
                while (rows.next()) {
                    System.out.printf("%s %d %.2f %s%n", rows.getString(1), rows.getInt(2), rows.getDouble(3),
                            java.util.HexFormat.of().formatHex(rows.getBytes(4)));
                }
            }
            try {
                statement.execute("insert into entry (id) values (1)");
            } catch (SQLException e) {
                System.out.println(e.getMessage());
            }
        }
    }

    static void fill(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        var random = new Random(3);
        try (PreparedStatement insert = connection.prepareStatement("insert into entry values (?, ?, ?, ?)")) {
            for (int id = 0; id < 100_000; id++) {
                byte[] receipt = new byte[8];
                random.nextBytes(receipt);
                insert.setInt(1, id);
                insert.setString(2, "Zoë 😀 " + random.nextInt(12));
                insert.setDouble(3, random.nextInt(10_000) / 100.0);
                insert.setBytes(4, receipt);
                insert.executeUpdate();
            }
        }
        connection.commit();
    }
}
