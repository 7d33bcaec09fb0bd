import java.time.Duration;
import java.time.Instant;
import java.util.List;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;

import weir.flink.WeirJob;
import weir.flink.WeirResults;

/** Weir inside a Flink job. Any DataStream of rows can take the list's place. */
public final class HotPages {
    private static final String SCRIPT = """
            CREATE STREAM clicks (at TIMESTAMPTZ, page TEXT) TIME BY at;
            SELECT page FROM clicks [RANGE 1 MINUTE] GROUP BY page HAVING count(*) > 1;""";

    private static Row click(String time, String page) {
        return Row.of(Instant.parse("2030-01-01T" + time + "Z"), page);
    }

    public static void main(String[] arguments) throws Exception {
        var environment = StreamExecutionEnvironment.getExecutionEnvironment();
        var rows = List.of(click("10:00:00", "home"), click("10:00:20", "home"),
                click("10:00:18", "cart"), click("10:01:30", "cart"));
        DataStream<Row> clicks = environment
                .fromData(rows, Types.ROW(Types.INSTANT, Types.STRING))
                .assignTimestampsAndWatermarks(WatermarkStrategy
                        .<Row>forBoundedOutOfOrderness(Duration.ofSeconds(5))
                        .withTimestampAssigner(
                                (row, before) -> row.<Instant>getFieldAs(0).toEpochMilli()));

        WeirResults results = WeirJob.of(SCRIPT).input("clicks", clicks).attachTo(environment);

        results.rows().executeAndCollect().forEachRemaining(System.out::println);
    }
}
