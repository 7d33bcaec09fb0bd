package weir.flink;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;

import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.typeutils.RowTypeInfo;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.RowUtils;
import org.apache.flink.util.Collector;

/**
 * What a script gives. A result has the name of its sink, or else "query", "query2" and so on.
 *
 * <p>Each task gives its rows in time order, and equal rows come from one task. Rows have their
 * {@code _time} for a timestamp, and watermarks follow them.
 */
public final class WeirResults {
    private final Plan plan;
    private final List<SingleOutputStreamOperator<byte[]>> outputs;

    WeirResults(Plan plan, List<SingleOutputStreamOperator<byte[]>> outputs) {
        this.plan = plan;
        this.outputs = outputs;
    }

    /** In the order of the script. */
    public List<String> names() {
        return plan.stages().stream().map(Plan.Stage::result).filter(Objects::nonNull)
                .map(Plan.Result::name).toList();
    }

    /** What the script's author should know. They are logged too. */
    public List<String> notices() {
        return List.copyOf(plan.notices());
    }

    /**
     * The columns that {@code weir run} prints: of a relation, {@code _time} and {@code _diff}
     * first.
     */
    public DataStream<Row> rows(String name) {
        return outputs.get(stageOf(name)).getSideOutput(Dispatcher.rowsOf(resultOf(name)));
    }

    /** Of the script's only result. */
    public DataStream<Row> rows() {
        return rows(onlyName());
    }

    /** Just the query's own columns, in rows of the kinds INSERT and DELETE. */
    public DataStream<Row> changelog(String name) {
        Plan.Result result = resultOf(name);
        boolean hasDiff = result.kind() == Plan.ResultKind.CHANGES;
        int first = (result.showsTime() ? 1 : 0) + (hasDiff ? 1 : 0);
        TypeInformation<Row> type = result.rowType(first);
        DataStream<Row> rows = rows(name);
        return rows.flatMap(new ToChangelog(first, hasDiff, positionsOf(type)), type)
                .name(name + " as a changelog").setParallelism(rows.getParallelism());
    }

    /** Of the script's only result. */
    public DataStream<Row> changelog() {
        return changelog(onlyName());
    }

    /** Of all the script's tasks. */
    public DataStream<Incident> incidents() {
        return outputs.stream()
                .<DataStream<Incident>>map(output -> output.getSideOutput(Dispatcher.INCIDENTS))
                .reduce(Wiring::union)
                .orElseThrow();
    }

    /** Runs of whole lines, if the script was attached with such a form. */
    DataStream<byte[]> lines(String name) {
        return outputs.get(stageOf(name)).getSideOutput(Dispatcher.LINES);
    }

    Plan.Result resultOf(String name) {
        return plan.stages().get(stageOf(name)).result();
    }

    private int stageOf(String name) {
        for (int stage = 0; stage < plan.stages().size(); stage++) {
            Plan.Result result = plan.stages().get(stage).result();
            if (result != null && result.name().equals(name)) {
                return stage;
            }
        }
        throw WeirException.of(WeirException.INVALID_PARAMETER,
                "no result is named \"" + name + "\"",
                "the script has " + String.join(", ", names()));
    }

    private String onlyName() {
        if (names().size() > 1) {
            throw WeirException.of(WeirException.INVALID_PARAMETER,
                    "the script has several results", "name one of " + String.join(", ", names()));
        }
        return names().get(0);
    }

    static LinkedHashMap<String, Integer> positionsOf(TypeInformation<Row> type) {
        var positions = new LinkedHashMap<String, Integer>();
        for (String field : ((RowTypeInfo) type).getFieldNames()) {
            positions.put(field, positions.size());
        }
        return positions;
    }

    private record ToChangelog(int first, boolean hasDiff, LinkedHashMap<String, Integer> positions)
            implements FlatMapFunction<Row, Row> {
        @Override
        public void flatMap(Row change, Collector<Row> changelog) {
            long diff = hasDiff ? change.<Long>getFieldAs(1) : 1;
            for (long copy = 0; copy < Math.abs(diff); copy++) {
                var fields = new Object[positions.size()];
                for (int i = 0; i < fields.length; i++) {
                    fields[i] = change.getField(first + i);
                }
                RowKind kind = diff < 0 ? RowKind.DELETE : RowKind.INSERT;
                changelog.collect(RowUtils.createRowWithNamedPositions(kind, fields, positions));
            }
        }
    }
}
