package weir.flink;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A Weir script as a part of a Flink job.
 *
 * <pre>{@code
 * WeirResults results = WeirJob.of(sql).input("bids", bids).attachTo(environment);
 * results.rows().sinkTo(sink);
 * }</pre>
 */
public final class WeirJob {
    private static final Logger LOG = LoggerFactory.getLogger(WeirJob.class);

    private final String sql;
    private final List<Engine.Setting> settings = new ArrayList<>();
    private final Map<String, DataStream<Row>> inputs = new LinkedHashMap<>();
    private String name = "weir";

    private WeirJob(String sql) {
        this.sql = withoutNul(sql);
        set("emit", "auto");
    }

    /** Relative paths in it start from this process's working directory. */
    public static WeirJob of(String sql) {
        return new WeirJob(sql).set("directory", Path.of("").toAbsolutePath().toString());
    }

    /** Relative paths in it start from the script's folder. */
    public static WeirJob read(Path script) throws IOException {
        return new WeirJob(Files.readString(script))
                .set("script_name", script.toString())
                .set("directory", script.toAbsolutePath().getParent().toString());
    }

    /** One of the settings in weir.h, such as "until", "memory" or "small_tables". */
    public WeirJob set(String setting, String value) {
        settings.add(new Engine.Setting(withoutNul(setting), withoutNul(value)));
        return this;
    }

    /**
     * Gives one of the script's streams or tables its rows, whatever its FROM says. Fields match
     * columns by name, or by position if they have no names. The stream's watermarks are the
     * input's.
     */
    public WeirJob input(String input, DataStream<Row> rows) {
        if (input.contains(",")
                || inputs.putIfAbsent(input.toLowerCase(Locale.ROOT), rows) != null) {
            throw WeirException.of(WeirException.INVALID_PARAMETER,
                    "input \"" + input + "\" is given twice, or has a comma in its name",
                    "give it once; union() joins DataStreams");
        }
        return this;
    }

    /** Tells its operators, and their saved state, from those of another script in the same job. */
    public WeirJob name(String prefix) {
        name = prefix;
        return this;
    }

    /** The stages, as EXPLAIN (STAGES) shows them. */
    public String explain() {
        return Plan.of(sql, allSettings()).explanation();
    }

    /**
     * Plans the script, and adds its operators with the environment's parallelism.
     *
     * @throws WeirException for an error in the script, or if it could not run exactly here
     */
    public WeirResults attachTo(StreamExecutionEnvironment environment) {
        WeirResults results = attachTo(environment, ResultForm.ROWS);
        results.notices().forEach(LOG::warn);
        return results;
    }

    WeirResults attachTo(StreamExecutionEnvironment environment, ResultForm form) {
        List<Engine.Setting> all = allSettings();
        Plan plan = Plan.of(sql, all);
        return new WeirResults(plan, new Wiring(environment, plan, inputs, name).wire(all, form));
    }

    private List<Engine.Setting> allSettings() {
        List<Engine.Setting> all = new ArrayList<>(settings);
        List<String> partitioned = inputs.keySet().stream()
                .filter(input -> Wiring.isPartitioned(inputs.get(input)))
                .toList();
        all.add(new Engine.Setting("fed_inputs", String.join(",", inputs.keySet())));
        all.add(new Engine.Setting("partitioned_inputs", String.join(",", partitioned)));
        return all;
    }

    /** The engine would take it for the end. */
    private static String withoutNul(String text) {
        if (text.indexOf('\0') >= 0) {
            throw WeirException.of(WeirException.INVALID_PARAMETER,
                    "the script or a setting has a NUL character", "save it as UTF-8");
        }
        return text;
    }
}
