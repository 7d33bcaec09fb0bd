/*
 * Feeds a script's `bids` from a DataStream that has several tasks, at a set pace. Each result goes
 * to files, as a changelog with its timestamps.
 *
 *   FedJob SCRIPT BIDS.csv FOLDER
 */
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.datagen.source.GeneratorFunction;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

import weir.flink.WeirJob;
import weir.flink.WeirResults;

public final class FedJob {
    private static final int ROWS_A_SECOND = 1500;

    /** In another order than the script's columns, with one to spare. */
    private static final TypeInformation<Row> BID = Types.ROW_NAMED(
            new String[] {"Price", "line", "ts", "item", "bidder"},
            Types.INT, Types.LONG, Types.LOCAL_DATE_TIME, Types.LONG, Types.STRING);

    private static final class BidOfLine implements GeneratorFunction<Long, Row> {
        private final String path;
        private transient List<String> lines;

        BidOfLine(String path) {
            this.path = path;
        }

        @Override
        public void open(SourceReaderContext context) throws Exception {
            lines = Files.readAllLines(Path.of(path));
        }

        @Override
        public Row map(Long index) {
            String[] fields = lines.get(index.intValue() + 1).split(",");
            return Row.of(Integer.valueOf(fields[3]), index,
                    LocalDateTime.parse(fields[0].replace(' ', 'T')),
                    Long.valueOf(fields[1]), fields[2]);
        }
    }

    /** A row that comes behind its watermark is marked, so that the answer differs. */
    private static final class AsLine extends ProcessFunction<Row, String> {
        @Override
        public void processElement(Row row, Context context, Collector<String> lines) {
            var line = new StringBuilder().append(context.timestamp())
                    .append(row.getKind() == RowKind.DELETE ? ",-1" : ",1");
            for (String name : row.getFieldNames(true)) {
                line.append(',').append(row.getField(name) == null ? "" : row.getField(name));
            }
            boolean isLate = context.timestamp() <= context.timerService().currentWatermark();
            lines.collect(line + (isLate ? ",late" : ""));
        }
    }

    public static void main(String[] arguments) throws Exception {
        var environment = StreamExecutionEnvironment.getExecutionEnvironment();
        var source = new DataGeneratorSource<>(new BidOfLine(arguments[1]),
                Files.readAllLines(Path.of(arguments[1])).size() - 1,
                RateLimiterStrategy.perSecond(ROWS_A_SECOND), BID);
        WatermarkStrategy<Row> watermarks = WatermarkStrategy
                .<Row>forBoundedOutOfOrderness(Duration.ofSeconds(1))
                .withTimestampAssigner((bid, unused) ->
                        bid.<LocalDateTime>getFieldAs(2).toInstant(ZoneOffset.UTC).toEpochMilli());
        DataStream<Row> bids = environment.fromSource(source, watermarks, "bids").uid("bids");

        WeirResults results =
                WeirJob.read(Path.of(arguments[0])).input("bids", bids).attachTo(environment);
        for (String name : results.names()) {
            DataStream<Row> changes = results.changelog(name);
            var folder = new org.apache.flink.core.fs.Path(arguments[2], name);
            changes.process(new AsLine()).setParallelism(changes.getParallelism())
                    .sinkTo(FileSink.forRowFormat(folder, new SimpleStringEncoder<String>())
                            .withBucketAssigner(new BasePathBucketAssigner<>())
                            .withRollingPolicy(OnCheckpointRollingPolicy.build()).build())
                    .uid(name);
        }
        environment.execute();
    }
}
