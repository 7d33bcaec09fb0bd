package weir.flink;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;

/** A script in stages, as weir.h's {@code weir_job} has it. */
record Plan(byte[] recipe, String explanation, List<Stage> stages, List<String> notices) {
    enum StageKind { READS, IS_FED, RECEIVES }

    enum ResultKind { CONTENTS, STREAM, CHANGES, COUNT }

    record Column(String name, ColumnType type, boolean isRead) implements Serializable {}

    record Input(String name, boolean mustEnd, List<Column> columns) implements Serializable {}

    record Result(String name, boolean showsTime, ResultKind kind, String csvHeader,
            List<Column> columns) implements Serializable {
        /** The columns from that one on. */
        TypeInformation<Row> rowType(int first) {
            List<Column> shown = columns.subList(first, columns.size());
            List<String> names = new ArrayList<>();
            for (Column column : shown) {
                String name = column.name();
                for (int copy = 2; names.contains(name); copy++) {
                    name = column.name() + "_" + copy;
                }
                names.add(name);
            }
            return Types.ROW_NAMED(names.toArray(String[]::new), shown.stream()
                    .map(column -> column.type().information).toArray(TypeInformation<?>[]::new));
        }
    }

    /** The input and the result may be null. */
    record Stage(StageKind kind, String name, boolean isSingle, boolean hasIntegerTime,
            List<Integer> receivers, Input input, Result result) implements Serializable {}

    static Plan of(String sql, List<Engine.Setting> settings) {
        List<String> notices = new ArrayList<>();
        List<Plan> plans = new ArrayList<>();
        try (var engine = new Engine(settings)) {
            engine.call(new Message.Writer(Message.Kind.PLAN).addText(sql), message -> {
                var values = new Message.Reader(message);
                switch (Message.kindOf(message)) {
                    case JOB -> plans.add(read(values, notices));
                    case NOTICE -> notices.add(readNotice(values));
                    default -> notices.add(Incident.read(values).toString());
                }
            });
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return plans.get(0);
    }

    static String readNotice(Message.Reader values) {
        String notice = "notice: " + values.takeText();
        String hint = values.takeText();
        return hint == null || hint.isEmpty() ? notice : notice + "\nhint: " + hint;
    }

    private static Plan read(Message.Reader values, List<String> notices) {
        var plan = new Plan(values.takeBytes(), values.takeText(), new ArrayList<>(), notices);
        while (values.hasMore()) {
            plan.stages.add(new Stage(StageKind.values()[values.takeCount()], values.takeText(),
                    values.takeFlag(), values.takeFlag(), readReceivers(values), readInput(values),
                    readResult(values)));
        }
        return plan;
    }

    private static List<Integer> readReceivers(Message.Reader values) {
        List<Integer> receivers = new ArrayList<>();
        for (int left = values.takeCount(); left > 0; left--) {
            receivers.add(values.takeCount());
        }
        return receivers;
    }

    private static Input readInput(Message.Reader values) {
        String name = values.takeText();
        return name == null ? null : new Input(name, values.takeFlag(), readColumns(values));
    }

    private static Result readResult(Message.Reader values) {
        String name = values.takeText();
        return name == null ? null : new Result(name, values.takeFlag(),
                ResultKind.values()[values.takeCount()], values.takeText(), readColumns(values));
    }

    private static List<Column> readColumns(Message.Reader values) {
        List<Column> columns = new ArrayList<>();
        for (int left = values.takeCount(); left > 0; left--) {
            columns.add(new Column(values.takeText(), ColumnType.numbered(values.takeCount()),
                    values.takeFlag()));
        }
        return columns;
    }
}
