import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Calls the procedure as a MyBatis CALLABLE select does, and prints each number. */
public class Callable {
    static void call(Connection connection) throws SQLException {
        try (CallableStatement statement = connection.prepareCall("{call get_sequence_proc(?)}")) {
            statement.setString(1, "order");
            statement.execute();
            ResultSet rows = statement.getResultSet();
            while (rows.next()) {
                System.out.print(rows.getInt("current_no") + " ");
            }
        }
    }

    public static void main(String[] arguments) throws SQLException {
        try (Connection connection = DriverManager.getConnection(arguments[0])) {
            call(connection);

            // A session that has only selected is rolled back, not committed.
            connection.setAutoCommit(false);
            for (int session = 0; session < 2; session++) {
                call(connection);
                connection.rollback();
            }

            connection.createStatement().execute("INSERT INTO orders VALUES (1)");
            call(connection);
            connection.rollback();
            call(connection);
        }
    }
}
