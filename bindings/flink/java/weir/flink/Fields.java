package weir.flink;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.typeutils.RowTypeInfo;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.types.Row;

/** Where an input's columns are among the fields of a DataStream's rows. */
final class Fields implements Serializable {
    private static final int UNREAD = -1;

    /** A class apart, so that a job without Flink's tables need not have their jars. */
    private static final class OfTables {
        static List<String> namesOf(TypeInformation<Row> type) {
            return type instanceof DataTypeQueryable table
                    ? DataType.getFieldNames(table.getDataType()) : null;
        }
    }

    private final List<String> names;
    private final int[] positions;

    /** By name, in any case. Fields that have no names of their own go by position. */
    private Fields(Plan.Input input, List<String> names) {
        List<Plan.Column> columns = input.columns();
        boolean isByPosition = names.equals(defaultNames(columns.size()));
        this.names = new ArrayList<>(names);
        positions = new int[columns.size()];
        for (int i = 0; i < positions.length; i++) {
            if (!columns.get(i).isRead()) {
                positions[i] = UNREAD;
            } else {
                positions[i] = isByPosition ? i : find(input, columns.get(i).name());
            }
        }
    }

    /** Null if the type does not say which fields its rows have. */
    static Fields ofType(Plan.Input input, TypeInformation<Row> type) {
        List<String> names = null;
        if (type instanceof RowTypeInfo row) {
            names = List.of(row.getFieldNames());
        } else if (type.getClass().getName().startsWith("org.apache.flink.table.")) {
            names = OfTables.namesOf(type);
        }
        return names == null ? null : new Fields(input, names);
    }

    static Fields ofRow(Plan.Input input, Row row) {
        Set<String> names = row.getFieldNames(true);
        return new Fields(input, names == null ? defaultNames(row.getArity()) : List.copyOf(names));
    }

    private static List<String> defaultNames(int count) {
        return IntStream.range(0, count).mapToObj(position -> "f" + position).toList();
    }

    private int find(Plan.Input input, String column) {
        int position = names.indexOf(column);
        for (int i = 0; position < 0 && i < names.size(); i++) {
            position = names.get(i).equalsIgnoreCase(column) ? i : -1;
        }
        if (position < 0) {
            throw WeirException.of(WeirException.INVALID_PARAMETER,
                    "the DataStream for \"" + input.name() + "\" has no field for column \""
                            + column + "\"; it has " + String.join(", ", names),
                    "name its fields with Types.ROW_NAMED, or give just one for each column");
        }
        return position;
    }

    /** Null for a column that no query reads. A row of {@link Row#withNames} goes by name. */
    Object valueOf(Row row, boolean isByName, int column) {
        int position = positions[column];
        if (position == UNREAD) {
            return null;
        }
        return isByName ? row.getField(names.get(position)) : row.getField(position);
    }
}
