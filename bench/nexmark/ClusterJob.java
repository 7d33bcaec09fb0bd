/*
 * Submits one Nexmark query, on tables that Flink's own connector reads, to a cluster.
 *
 *   ClusterJob FLINK.sql ANSWER            Flink SQL runs the script's last statement
 *   ClusterJob FLINK.sql ANSWER WEIR.sql   Weir runs its own script, fed from those tables
 *   ClusterJob FLINK.sql none WEIR.sql     what would feed it is read, and dropped
 *
 * The changes go to files in the folder ANSWER, each as 1 or -1 and its values. With "-" for that,
 * they are computed and dropped.
 */
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;

import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.Expressions;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

import weir.flink.WeirJob;
import weir.flink.WeirResults;

public final class ClusterJob {
    /** The only times in these queries' results are the ends of windows. */
    private static final DateTimeFormatter TIME_FORMAT =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss");

    private static String asLine(Row row) {
        boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
        var line = new StringBuilder(adds ? "1" : "-1");
        for (int i = 0; i < row.getArity(); i++) {
            Object value = row.getField(i);
            line.append(',').append(
                    value instanceof LocalDateTime time ? TIME_FORMAT.format(time) : value);
        }
        return line.toString();
    }

    private static void write(DataStream<Row> changes, String folder) {
        var path = new org.apache.flink.core.fs.Path(folder);
        changes.map(ClusterJob::asLine)
                .sinkTo(FileSink.forRowFormat(path, new SimpleStringEncoder<String>()).build());
    }

    private static void addFlinkQuery(StreamTableEnvironment tables, Table query, String answer) {
        if (!answer.equals("-")) {
            write(tables.toChangelogStream(query), answer);
            return;
        }
        Schema.Builder schema = Schema.newBuilder();
        for (var column : query.getResolvedSchema().getColumns()) {
            schema.column(column.getName(), column.getDataType().nullable());
        }
        var blackhole = TableDescriptor.forConnector("blackhole").schema(schema.build()).build();
        tables.createStatementSet().addInsert(blackhole, query).attachAsDataStream();
    }

    /** Only the columns that the query names, as Flink's planner reads for its own. */
    private static DataStream<Row> read(StreamTableEnvironment tables, String input, String query) {
        Table table = tables.from("timed_" + input);
        List<String> words = List.of(query.split("\\W+"));
        return tables.toDataStream(table.select(table.getResolvedSchema().getColumnNames().stream()
                .filter(column -> column.equals("ts") || words.contains(column))
                .map(Expressions::$).toArray(Expression[]::new)));
    }

    /** Like Flink's, its result is made into rows, which no sink takes. */
    private static void addWeirQuery(StreamExecutionEnvironment streams,
            StreamTableEnvironment tables, Path script, String answer) throws Exception {
        WeirJob job = WeirJob.read(script);
        String sql = Files.readString(script);
        String query = sql.substring(sql.indexOf("SELECT"));
        for (String input : List.of("auction", "bid")) {
            if (!sql.contains("CREATE STREAM " + input)) {
                continue;
            }
            DataStream<Row> rows = read(tables, input, query);
            job.input(input, rows);
            if (answer.equals("none")) {
                rows.sinkTo(new DiscardingSink<>());
            }
        }
        if (answer.equals("none")) {
            return;
        }
        WeirResults results = job.attachTo(streams);
        if (!answer.equals("-")) {
            write(results.changelog(), answer);
        }
    }

    public static void main(String[] arguments) throws Exception {
        var streams = StreamExecutionEnvironment.getExecutionEnvironment();
        var tables = StreamTableEnvironment.create(streams);
        String[] statements = Files.readString(Path.of(arguments[0])).strip().split(";\\s*(\n|$)");
        for (int i = 0; i < statements.length - 1; i++) {
            tables.executeSql(statements[i]);
        }
        if (arguments.length > 2) {
            addWeirQuery(streams, tables, Path.of(arguments[2]), arguments[1]);
        } else {
            addFlinkQuery(tables, tables.sqlQuery(statements[statements.length - 1]), arguments[1]);
        }
        streams.execute();
    }
}
