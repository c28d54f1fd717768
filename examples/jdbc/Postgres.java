import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;

/** Numbers from a trigger, a call, a column default and a commit, on PostgreSQL. */
public final class Postgres {
    private static final UUID ACME = UUID.fromString("6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11");
    private static final UUID GLOBEX = UUID.fromString("b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22");
    private static final LocalDate DAY = LocalDate.of(2027, 3, 1);

    public static void main(String[] args) throws SQLException {
        try (var db = DriverManager.getConnection(System.getenv("DATABASE_URL"))) {
            db.setAutoCommit(false);
            System.out.println("invoice " + addInvoices(db, List.of(ACME)));
            System.out.println("invoices " + addInvoices(db, List.of(ACME, ACME, GLOBEX)));
            System.out.println("quote " + nextQuote(db, 7));
            System.out.println("order " + addOrders(db, List.of("tea")));
            System.out.println("orders " + addOrders(db, List.of("milk", "sugar")));
            long receipt = addReceipt(db, 7);
            db.commit();
            System.out.println("receipt " + receiptNumber(db, receipt));
        }
    }

    private static String addInvoices(Connection db, List<UUID> tenants) throws SQLException {
        var sql = "INSERT INTO invoice (tenant_id, issued_on) VALUES (?, ?)";
        try (var insert = db.prepareStatement(sql, new String[] {"number"})) {
            for (UUID tenant : tenants) {
                insert.setObject(1, tenant);
                insert.setObject(2, DAY);
                insert.addBatch();
            }
            insert.executeBatch();
            return join(insert.getGeneratedKeys());
        }
    }

    private static String nextQuote(Connection db, int shop) throws SQLException {
        try (var select = db.prepareStatement("SELECT next_number('quote', ?, ?)")) {
            select.setInt(1, shop);
            select.setObject(2, DAY);
            return join(select.executeQuery());
        }
    }

    private static String addOrders(Connection db, List<String> items) throws SQLException {
        var sql = "INSERT INTO orders (item) SELECT unnest(?) RETURNING number";
        try (var insert = db.prepareStatement(sql)) {
            insert.setArray(1, db.createArrayOf("text", items.toArray()));
            return join(insert.executeQuery());
        }
    }

    private static long addReceipt(Connection db, int shop) throws SQLException {
        try (var insert = db.prepareStatement("INSERT INTO receipt (shop_id) VALUES (?) RETURNING id")) {
            insert.setInt(1, shop);
            var row = insert.executeQuery();
            row.next();
            return row.getLong(1);
        }
    }

    private static String receiptNumber(Connection db, long id) throws SQLException {
        try (var select = db.prepareStatement("SELECT number FROM receipt WHERE id = ?")) {
            select.setLong(1, id);
            return join(select.executeQuery());
        }
    }

    private static String join(ResultSet rows) throws SQLException {
        var numbers = new StringJoiner(" ");
        while (rows.next()) {
            numbers.add(rows.getString(1));
        }
        return numbers.toString();
    }
}
