/*
 * The Flink connector 'prepared': the rows of a CSV file, parsed while the query is planned and
 * kept in Flink's own form. They can be scanned, or looked up by their first column.
 */
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.api.connector.source.lib.util.IteratorSourceReaderBase;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.NumberSequenceIterator;

public final class PreparedTables implements DynamicTableSourceFactory {
    private static final int PAGE_BYTES = 1 << 20;
    private static final Map<String, LocalDateTime> MINUTES = new HashMap<>();
    private static final Map<String, RowData[]> ROWS_BY_PATH = new ConcurrentHashMap<>();

    /** No scan hands out a row before this is complete. */
    static volatile CompletableFuture<Void> start;

    static void forget() {
        ROWS_BY_PATH.clear();
    }

    private static final class Reader extends
            IteratorSourceReaderBase<Long, RowData, NumberSequenceIterator, NumberSequenceSplit> {
        private final String path;
        private RowData[] rows;

        Reader(SourceReaderContext context, String path) {
            super(context);
            this.path = path;
        }

        @Override
        protected RowData convert(Long index) {
            if (rows == null) {
                start.join();
                rows = ROWS_BY_PATH.get(path);
            }
            return rows[index.intValue()];
        }
    }

    /** Not a SourceFunction, from which Flink would serialize each row to reach the sink. */
    private record Scan(String path, NumberSequenceSource indexes)
            implements Source<RowData, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
        @Override
        public Boundedness getBoundedness() {
            return Boundedness.BOUNDED;
        }

        @Override
        public Reader createReader(SourceReaderContext context) {
            return new Reader(context, path);
        }

        @Override
        public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>>
                createEnumerator(SplitEnumeratorContext<NumberSequenceSplit> context) {
            return indexes.createEnumerator(context);
        }

        @Override
        public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>>
                restoreEnumerator(SplitEnumeratorContext<NumberSequenceSplit> context,
                                  Collection<NumberSequenceSplit> splits) {
            return indexes.restoreEnumerator(context, splits);
        }

        @Override
        public SimpleVersionedSerializer<NumberSequenceSplit> getSplitSerializer() {
            return indexes.getSplitSerializer();
        }

        @Override
        public SimpleVersionedSerializer<Collection<NumberSequenceSplit>>
                getEnumeratorCheckpointSerializer() {
            return indexes.getEnumeratorCheckpointSerializer();
        }
    }

    public static final class Lookup extends LookupFunction {
        private final String path;
        private transient Map<Long, List<RowData>> rowsByKey;

        Lookup(String path) {
            this.path = path;
        }

        @Override
        public void open(FunctionContext context) {
            rowsByKey = new HashMap<>();
            for (RowData row : ROWS_BY_PATH.get(path)) {
                rowsByKey.put(row.getLong(0), List.of(row));
            }
        }

        @Override
        public Collection<RowData> lookup(RowData key) {
            return rowsByKey.getOrDefault(key.getLong(0), List.of());
        }
    }

    private record Table(String path) implements ScanTableSource, LookupTableSource {
        @Override
        public ChangelogMode getChangelogMode() {
            return ChangelogMode.insertOnly();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            var indexes = new NumberSequenceSource(0, ROWS_BY_PATH.get(path).length - 1);
            return SourceProvider.of(new Scan(path, indexes));
        }

        @Override
        public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
            return LookupFunctionProvider.of(new Lookup(path));
        }

        @Override
        public DynamicTableSource copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return path;
        }
    }

    private static TimestampData parseTime(String text) {
        LocalDateTime minute = MINUTES.computeIfAbsent(
                text.substring(0, 16), key -> LocalDateTime.parse(key.replace(' ', 'T')));
        long milliseconds = Long.parseLong(text.substring(17).replace(".", ""));
        return TimestampData.fromLocalDateTime(minute.plus(milliseconds, ChronoUnit.MILLIS));
    }

    private static void parse(String line, List<LogicalType> types, BinaryRowWriter writer) {
        String[] fields = line.split(",");
        writer.reset();
        for (int i = 0; i < types.size(); i++) {
            switch (types.get(i).getTypeRoot()) {
                case BIGINT -> writer.writeLong(i, Long.parseLong(fields[i]));
                case VARCHAR -> writer.writeString(i, StringData.fromString(fields[i]));
                default -> writer.writeTimestamp(i, parseTime(fields[i]), 3);
            }
        }
        writer.complete();
    }

    /** Operators read a GenericRowData faster than a packed row. */
    private static RowData unpack(RowData packed, RowData.FieldGetter[] getters) {
        var row = new GenericRowData(getters.length);
        for (int i = 0; i < getters.length; i++) {
            row.setField(i, getters[i].getFieldOrNull(packed));
        }
        return row;
    }

    /** The texts lie in large pages, which leaves the collector few objects to follow. */
    private static RowData[] load(String path, List<LogicalType> types) {
        var parsed = new BinaryRowData(types.size());
        var writer = new BinaryRowWriter(parsed);
        var getters = new RowData.FieldGetter[types.size()];
        Arrays.setAll(getters, i -> RowData.createFieldGetter(types.get(i), i));
        var rows = new ArrayList<RowData>();
        MemorySegment[] page = null;
        int usedBytes = PAGE_BYTES;
        try (BufferedReader file = Files.newBufferedReader(Path.of(path))) {
            for (String line = file.readLine(); line != null; line = file.readLine()) {
                parse(line, types, writer);
                int size = parsed.getSizeInBytes();
                if (usedBytes + size > PAGE_BYTES) {
                    page = new MemorySegment[] {MemorySegmentFactory.wrap(new byte[PAGE_BYTES])};
                    usedBytes = 0;
                }
                parsed.getSegments()[0].copyTo(0, page[0], usedBytes, size);
                var packed = new BinaryRowData(types.size());
                packed.pointTo(page, usedBytes, size);
                rows.add(unpack(packed, getters));
                usedBytes += size;
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return rows.toArray(RowData[]::new);
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        String path = context.getCatalogTable().getOptions().get("path");
        List<LogicalType> types = context.getPhysicalRowDataType().getLogicalType().getChildren();
        ROWS_BY_PATH.computeIfAbsent(path, key -> load(key, types));
        return new Table(path);
    }

    @Override
    public String factoryIdentifier() {
        return "prepared";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }
}
