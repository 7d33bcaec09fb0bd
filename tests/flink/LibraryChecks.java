/*
 * What a user of the Java library sees. Each check prints its name and then its findings, for
 * test_flink.py to judge.
 */
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.concurrent.Callable;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

import weir.flink.WeirException;
import weir.flink.WeirJob;

public final class LibraryChecks {
    private static final String READINGS = "CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t; ";

    private static StreamExecutionEnvironment environment;

    private static DataStream<Row> rowsOf(TypeInformation<Row> type, Row... rows) {
        return environment.fromData(List.of(rows), type).setParallelism(1);
    }

    private static DataStream<Row> readings(Row... rows) {
        return rowsOf(Types.ROW(Types.LONG, Types.STRING), rows);
    }

    private static Object sorted(DataStream<?> stream) throws Exception {
        return stream.executeAndCollect(1000).stream().map(Object::toString).sorted().toList();
    }

    private static Object types() throws Exception {
        Row values = Row.of(true, (short) -2, 3, 4L, new BigDecimal("1.50"), 0.25f, -1e300, "é😀",
                new byte[] {0, -1}, LocalDate.of(1969, 12, 31),
                LocalDateTime.of(1969, 1, 2, 3, 4, 5, 6000),
                Instant.parse("2030-01-01T00:00:00.5Z"), "1 day", "{\"a\": [1]}");
        Row nulls = new Row(values.getArity());
        nulls.setField(3, 5L);
        TypeInformation<Row> type = Types.ROW(Types.BOOLEAN, Types.SHORT, Types.INT, Types.LONG,
                Types.BIG_DEC, Types.FLOAT, Types.DOUBLE, Types.STRING,
                Types.PRIMITIVE_ARRAY(Types.BYTE), Types.LOCAL_DATE, Types.LOCAL_DATE_TIME,
                Types.INSTANT, Types.STRING, Types.STRING);
        return sorted(WeirJob.of("""
                CREATE STREAM s (a BOOLEAN, b SMALLINT, c INTEGER, t BIGINT, d DECIMAL(5, 2),
                    e REAL, f DOUBLE PRECISION, g TEXT, h BYTEA, i DATE, j TIMESTAMP, k TIMESTAMPTZ,
                    l INTERVAL, m JSONB) TIME BY t;
                SELECT *, length(g) AS t, -d AS n, d * 10000000000000000 AS o FROM s""")
                .input("s", rowsOf(type, values, nulls)).attachTo(environment).rows());
    }

    private static Object changingTable() throws Exception {
        DataStream<Row> changes = rowsOf(Types.ROW(Types.LONG, Types.STRING, Types.INT),
                Row.of(1L, "a", 10), Row.of(2L, "b", 20), Row.of(3L, "a", 5),
                Row.ofKind(RowKind.DELETE, 4L, "b", null));
        return sorted(WeirJob.of("""
                CREATE TABLE r (_time BIGINT, k TEXT PRIMARY KEY, v INTEGER);
                SELECT sum(v) FROM r""").input("r", changes).attachTo(environment).rows());
    }

    private static Object loadedTable() throws Exception {
        return sorted(WeirJob.of(READINGS + """
                CREATE TABLE names (v INTEGER PRIMARY KEY, name TEXT);
                SELECT name FROM s JOIN names(ACTUAL) USING (v)""")
                .set("small_tables", "names")
                .input("s", readings(Row.of(1L, "7"), Row.of(2L, "8")))
                .input("names", rowsOf(Types.ROW(Types.INT, Types.STRING),
                        Row.of(8, "old"), Row.of(8, "new")))
                .attachTo(environment).changelog());
    }

    private static final class AfterEachRow implements WatermarkGenerator<Row> {
        @Override
        public void onEvent(Row row, long timestamp, WatermarkOutput output) {
            output.emitWatermark(new Watermark(row.getFieldAs(0)));
        }

        @Override
        public void onPeriodicEmit(WatermarkOutput output) {}
    }

    private static Object incidents() throws Exception {
        DataStream<Row> rows =
                readings(Row.of(5L, "0"), Row.of(4L, "1"), Row.of(6L, "many"))
                        .assignTimestampsAndWatermarks(
                                WatermarkStrategy.forGenerator(context -> new AfterEachRow()));
        return sorted(WeirJob.of(READINGS + "SELECT 1 / v FROM s")
                .input("s", rows).attachTo(environment).incidents()
                .map(each -> each.kind() + " " + each.message() + " " + each.record()));
    }

    private static Object fromTable() throws Exception {
        var tables = StreamTableEnvironment.create(environment);
        DataStream<Row> rows = tables.toDataStream(tables.sqlQuery(
                "SELECT 'x' AS extra, ARRAY['a\"b', NULL] AS tags, 7 AS V, CAST(1 AS BIGINT) AS t"));
        return sorted(WeirJob.of("""
                CREATE STREAM s (t BIGINT, unread TEXT, v INTEGER, tags TEXT[]) TIME BY t;
                SELECT v, tags[1], cardinality(tags) AS size FROM s""")
                .input("s", rows).attachTo(environment).changelog());
    }

    private static Object fromChangelog() throws Exception {
        var tables = StreamTableEnvironment.create(environment.setParallelism(1));
        tables.createTemporaryView("numbers", environment.fromData(1, 2, 1));
        DataStream<Row> counts = tables.toChangelogStream(
                tables.sqlQuery("SELECT count(*) AS n, f0 AS k FROM numbers GROUP BY f0"));
        return sorted(WeirJob.of("CREATE TABLE r (k INTEGER, n BIGINT); SELECT * FROM r")
                .input("r", counts).attachTo(environment).changelog());
    }

    private static Object withoutType() throws Exception {
        Row named = Row.withNames();
        named.setField("v", 8);
        named.setField("t", 2L);
        DataStream<Row> rows = rowsOf(Types.GENERIC(Row.class), Row.of(1L, 7), named);
        return sorted(WeirJob.of(READINGS + "SELECT v FROM s").input("s", rows)
                .attachTo(environment).rows());
    }

    private static Object attach(String sql, DataStream<Row> rows) {
        return WeirJob.of(sql).input("s", rows).attachTo(environment).names();
    }

    private static void check(String name, Callable<Object> find) throws Exception {
        environment = StreamExecutionEnvironment.getExecutionEnvironment();
        Object found;
        try {
            found = find.call();
        } catch (WeirException error) {
            found = error.getSqlState() + " "
                    + error.getMessage().lines().findFirst().orElseThrow();
        }
        System.out.write(("check " + name + ": " + found + "\n").getBytes("UTF-8"));
    }

    public static void main(String[] arguments) throws Exception {
        Row one = Row.of(1L, "1");
        check("types", LibraryChecks::types);
        check("changing table", LibraryChecks::changingTable);
        check("loaded table", LibraryChecks::loadedTable);
        check("incidents", LibraryChecks::incidents);
        check("one order", () -> attach(READINGS + "SELECT v FROM s [ROWS 2]", readings(one)));
        check("partitions", () -> attach(READINGS + "SELECT v FROM s [ROWS 2]",
                readings(one).map(row -> row).setParallelism(2).map(row -> row).setParallelism(1)));
        check("missing field", () -> attach(READINGS + "SELECT v FROM s",
                rowsOf(Types.ROW_NAMED(new String[] {"t", "w"}, Types.LONG, Types.STRING), one)));
        check("unread field", () -> sorted(WeirJob.of(READINGS + "SELECT t FROM s")
                .input("s", rowsOf(Types.ROW_NAMED(new String[] {"t"}, Types.LONG), Row.of(3L)))
                .attachTo(environment).changelog()));
        check("table", LibraryChecks::fromTable);
        check("changelog", LibraryChecks::fromChangelog);
        check("no type", LibraryChecks::withoutType);
        check("one name", () -> List.of(attach(READINGS + "SELECT v FROM s", readings(one)),
                attach(READINGS + "SELECT t FROM s", readings(one))));
        check("unknown input", () -> WeirJob.of(READINGS + "SELECT v FROM s")
                .input("s", readings(one)).input("r", readings(one)).explain());
        check("batch", () -> {
            environment.setRuntimeMode(RuntimeExecutionMode.BATCH);
            return attach(READINGS + "SELECT v FROM s", readings(one));
        });
        check("unaligned", () -> {
            environment.setRuntimeMode(RuntimeExecutionMode.STREAMING);
            environment.enableCheckpointing(100).getCheckpointConfig().enableUnalignedCheckpoints();
            return attach(READINGS + "SELECT v FROM s", readings(one));
        });
    }
}
