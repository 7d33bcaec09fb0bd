// The JDBC driver, against the server that PGHOST and PGPORT name. tests/test_clients.py runs this.

import java.io.StringReader;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.sql.*;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.*;
import java.util.concurrent.FutureTask;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

public class TestJdbc {
    static final int WRITES = 100;

    interface Action {
        void run() throws Exception;
    }

    static Connection connect() throws SQLException {
        Map<String, String> env = System.getenv();
        String url = "jdbc:postgresql://" + env.get("PGHOST") + ":" + env.get("PGPORT") + "/weir"
                + "?sslmode=" + env.get("PGSSLMODE") + "&sslrootcert=" + env.get("PGSSLROOTCERT");
        return DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"));
    }

    static void expect(Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual)) {
            throw new AssertionError("expected " + expected + ", but found " + actual);
        }
    }

    static void expectFailure(String sqlstate, Action action) throws Exception {
        try {
            action.run();
        } catch (SQLException error) {
            expect(sqlstate, error.getSQLState());
            return;
        }
        throw new AssertionError("expected the error " + sqlstate);
    }

    /** The named columns, as "a b; c d". */
    static String show(ResultSet rows, String... columns) throws SQLException {
        StringJoiner all = new StringJoiner("; ");
        while (rows.next()) {
            StringJoiner row = new StringJoiner(" ");
            for (String column : columns) {
                row.add(rows.getString(column));
            }
            all.add(row.toString());
        }
        return all.toString();
    }

    static void execute(Connection db, String sql) throws SQLException {
        try (Statement statement = db.createStatement()) {
            statement.execute(sql);
        }
    }

    static String keys(Connection db) throws SQLException {
        return show(db.createStatement().executeQuery("SELECT k FROM jdbc_t ORDER BY k"), "k");
    }

    /** From the fifth run on, the driver names the statement and asks for binary values. */
    static void testPreparedStatements(Connection db, Connection other) throws Exception {
        Object[] values = {true, (short) -7, 8, Long.MIN_VALUE, 0.5f, 1e-300,
            new BigDecimal("-12345.678"), "it's \u00e9", new byte[] {0, -1},
            LocalDate.of(1969, 12, 31), LocalDateTime.of(2024, 2, 29, 1, 2, 3, 456789000),
            OffsetDateTime.parse("1999-12-31T23:59:00Z")};
        execute(db, "CREATE TABLE jdbc_all (a BOOLEAN, b SMALLINT, c INTEGER, d BIGINT, e REAL, "
                + "f FLOAT8, g NUMERIC(12, 3), h TEXT, i BYTEA, j DATE, "
                + "k TIMESTAMP, l TIMESTAMPTZ)");
        String marks = "?" + ", ?".repeat(values.length - 1);
        PreparedStatement insert =
                db.prepareStatement("INSERT INTO jdbc_all VALUES (" + marks + ") RETURNING *");
        for (int run = 0; run < 8; run++) {
            for (int i = 0; i < values.length; i++) {
                insert.setObject(i + 1, values[i]);
            }
            ResultSet row = insert.executeQuery();
            expect(true, row.next());
            for (int i = 0; i < values.length; i++) {
                Class<?> type = values[i].getClass();
                expect(values[i],
                       type == byte[].class ? row.getBytes(i + 1) : row.getObject(i + 1, type));
            }
        }
        expect("numeric", insert.getParameterMetaData().getParameterTypeName(7));
        expect(3, insert.getMetaData().getScale(7));
    }

    static void testAStatementOutlivesANewColumn(Connection db, Connection other) throws Exception {
        PreparedStatement select = db.prepareStatement("SELECT * FROM jdbc_t");
        for (int run = 0; run < 8; run++) {
            expect(2, select.executeQuery().getMetaData().getColumnCount());
        }
        execute(other, "ALTER TABLE jdbc_t ADD COLUMN w INTEGER");
        expect(3, select.executeQuery().getMetaData().getColumnCount());
    }

    static void testTransactionsAndBatches(Connection db, Connection other) throws Exception {
        db.setAutoCommit(false);
        PreparedStatement insert = db.prepareStatement("INSERT INTO jdbc_t VALUES (?, ?)");
        for (int key : new int[] {1, 2, 3}) {
            insert.setInt(1, key);
            insert.setNull(2, Types.VARCHAR);
            insert.addBatch();
        }
        expect(new int[] {1, 1, 1}, insert.executeBatch());
        expect("", keys(other));
        db.commit();
        execute(db, "DELETE FROM jdbc_t WHERE k = 1");
        expectFailure("23505", insert::executeUpdate);
        db.rollback();
        expect("1; 2; 3", keys(other));

        db.setReadOnly(true);
        expectFailure("25006", () -> execute(db, "DELETE FROM jdbc_t"));
        expect(Connection.TRANSACTION_READ_COMMITTED, other.getTransactionIsolation());
        expect(true, other.isValid(60));
    }

    static void testCopy(Connection db, Connection other) throws Exception {
        CopyManager copy = db.unwrap(PGConnection.class).getCopyAPI();
        String data = "1,\"a,b\"\n2,\n";
        expect(2L, copy.copyIn("COPY jdbc_t FROM STDIN (FORMAT csv)", new StringReader(data)));
        StringWriter output = new StringWriter();
        copy.copyOut("COPY (SELECT * FROM jdbc_t ORDER BY k) TO STDOUT (FORMAT csv)", output);
        expect(data, output.toString());
    }

    static void testSubscribeWhileAnotherWrites(Connection db, Connection other) throws Exception {
        execute(other, "INSERT INTO jdbc_t VALUES (0)");
        FutureTask<Void> writer = new FutureTask<>(() -> {
            for (int key = 1; key < WRITES; key++) {
                execute(other, "INSERT INTO jdbc_t VALUES (" + key + ")");
            }
            return null;
        });
        new Thread(writer).start();
        db.setAutoCommit(false);
        try (Statement statement = db.createStatement()) {
            statement.setFetchSize(1000);
            ResultSet changes = statement.executeQuery("SUBSCRIBE jdbc_t");
            for (int key = 0; key < WRITES; key++) {
                expect(true, changes.next());
                expect(List.of(1, key), List.of(changes.getInt("_diff"), changes.getInt("k")));
            }
        }
        db.commit();
        writer.get();
    }

    static void testCancel(Connection db, Connection other) throws Exception {
        Statement statement = db.createStatement();
        statement.unwrap(org.postgresql.jdbc.PgStatement.class).setQueryTimeoutMs(100);
        expectFailure("57014", () -> statement.executeQuery("SUBSCRIBE jdbc_t"));
        expect("", keys(db));
    }

    static void testMetadata(Connection db, Connection other) throws Exception {
        execute(db, "CREATE VIEW jdbc_v AS SELECT k FROM jdbc_t; CREATE INDEX jdbc_i ON jdbc_t (v);"
                + "CREATE MATERIALIZED VIEW jdbc_m AS SELECT count(*) AS n FROM jdbc_t");
        DatabaseMetaData meta = db.getMetaData();
        expect(15, meta.getDatabaseMajorVersion());
        expect("public", db.getSchema());
        expect("weir", show(meta.getCatalogs(), "TABLE_CAT"));
        expect("public", show(meta.getSchemas(null, "pub%"), "TABLE_SCHEM"));
        String[] kinds = {"TABLE", "VIEW", "MATERIALIZED VIEW"};
        expect("jdbc_m MATERIALIZED VIEW; jdbc_t TABLE; jdbc_v VIEW",
               show(meta.getTables(null, "public", "jdbc__", kinds), "TABLE_NAME", "TABLE_TYPE"));
        expect("k int4 NO; v text YES", show(meta.getColumns(null, "public", "jdbc_t", "%"),
                                             "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE"));
        expect("k 1",
               show(meta.getPrimaryKeys(null, "public", "jdbc_t"), "COLUMN_NAME", "KEY_SEQ"));
        expect("jdbc_t_pkey k; jdbc_i v",
               show(meta.getIndexInfo(null, "public", "jdbc_t", false, true),
                    "INDEX_NAME", "COLUMN_NAME"));
        expect("", show(meta.getImportedKeys(null, "public", "jdbc_t"), "FK_NAME"));
        expect(true, show(meta.getTypeInfo(), "TYPE_NAME").contains("timestamptz"));
        execute(db, "DROP VIEW jdbc_v; DROP MATERIALIZED VIEW jdbc_m");
    }

    public static void main(String[] arguments) {
        int passed = 0;
        int failed = 0;
        for (Method method : TestJdbc.class.getDeclaredMethods()) {
            if (!method.getName().startsWith("test")) {
                continue;
            }
            try (Connection db = connect(); Connection other = connect()) {
                execute(db, "DROP TABLE IF EXISTS jdbc_t CASCADE; DROP TABLE IF EXISTS jdbc_all;"
                        + "CREATE TABLE jdbc_t (k INTEGER PRIMARY KEY, v TEXT)");
                method.invoke(null, db, other);
                passed++;
            } catch (Exception error) {
                System.err.println(method.getName() + " failed");
                (error.getCause() != null ? error.getCause() : error).printStackTrace();
                failed++;
            }
        }
        System.out.println(passed + " passed, " + failed + " failed");
        System.exit(failed == 0 ? 0 : 1);
    }
}
