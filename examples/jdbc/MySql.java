import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.List;
import java.util.StringJoiner;

/** Numbers from a trigger, a function and the procedure, on MySQL or MariaDB. NumberMapper.xml has the same statements. */
public final class MySql {
    private static final String ACME = "6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11";
    private static final String GLOBEX = "b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22";
    private static final LocalDate DAY = LocalDate.of(2027, 3, 1);

    public static void main(String[] args) throws SQLException {
        try (var db = DriverManager.getConnection(System.getenv("DATABASE_URL"))) {
            db.setAutoCommit(false);
            System.out.println("invoice " + addInvoices(db, List.of(ACME)));
            System.out.println("invoices " + addInvoices(db, List.of(ACME, ACME, GLOBEX)));
            System.out.println("quote " + nextQuote(db, 7));
            db.commit();
            // With no transaction open, the procedure commits its own number.
            System.out.println("tickets " + next(db, "ticket") + " " + next(db, "ticket"));
        }
    }

    private static String addInvoices(Connection db, List<String> tenants) throws SQLException {
        var sql = "INSERT INTO invoice (tenant_id, issued_on) VALUES (?, ?)";
        try (var insert = db.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS);
             var select = db.prepareStatement("SELECT number FROM invoice WHERE id = ?")) {
            for (String tenant : tenants) {
                insert.setString(1, tenant);
                insert.setObject(2, DAY);
                insert.addBatch();
            }
            insert.executeBatch();
            var numbers = new StringJoiner(" ");
            for (var ids = insert.getGeneratedKeys(); ids.next(); ) {
                select.setLong(1, ids.getLong(1));
                numbers.add(value(select));
            }
            return numbers.toString();
        }
    }

    private static String nextQuote(Connection db, int shop) throws SQLException {
        try (var select = db.prepareStatement("SELECT next_number('quote', ?, ?)")) {
            select.setInt(1, shop);
            select.setObject(2, DAY);
            return value(select);
        }
    }

    private static String next(Connection db, String key) throws SQLException {
        try (var call = db.prepareCall("{call get_sequence_proc(?)}")) {
            call.setString(1, key);
            return value(call);
        }
    }

    private static String value(PreparedStatement statement) throws SQLException {
        var row = statement.executeQuery();
        row.next();
        return row.getString(1);
    }
}
