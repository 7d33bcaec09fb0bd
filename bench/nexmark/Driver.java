/*
 * Runs one Nexmark query on a Flink cluster inside this process.
 *
 *   Driver CHECKED.sql ANSWER TIMED.sql RUNS [SETTING=VALUE ...]
 *
 * The first script's changes are written to ANSWER. The second runs into the blackhole, once to
 * warm the JVM and then RUNS times, each of which prints "cost", its wall seconds, its CPU seconds
 * and its peak bytes. A script that ends in an INSERT has a sink of its own.
 */
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import com.sun.management.OperatingSystemMXBean;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.taskexecutor.TaskManagerServices;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.legacy.RichSinkFunction;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

public final class Driver {
    private static final ClassLoader LOADER = Driver.class.getClassLoader();

    /** The function of q14. */
    public static final class CountChar extends ScalarFunction {
        public long eval(
                @DataTypeHint(value = "STRING", bridgedTo = StringData.class) StringData text,
                @DataTypeHint(value = "STRING", bridgedTo = StringData.class) StringData letter) {
            byte wanted = letter.toBytes()[0];
            long count = 0;
            for (byte found : text.toBytes()) {
                count += found == wanted ? 1 : 0;
            }
            return count;
        }
    }

    /** Writes each change as 1 or -1, and then the values as Weir prints them. */
    private static final class AnswerSink extends RichSinkFunction<Row> {
        private static final DateTimeFormatter TIME_FORMAT = new DateTimeFormatterBuilder()
                .appendPattern("uuuu-MM-dd HH:mm:ss")
                .appendFraction(ChronoField.NANO_OF_SECOND, 0, 6, true)
                .toFormatter();

        private final String path;
        private transient Writer writer;

        AnswerSink(String path) {
            this.path = path;
        }

        @Override
        public void open(OpenContext context) throws IOException {
            writer = Files.newBufferedWriter(Path.of(path));
        }

        @Override
        public void invoke(Row row, Context context) throws IOException {
            boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
            writer.write(adds ? "1" : "-1");
            for (int i = 0; i < row.getArity(); i++) {
                writer.write(',');
                writer.write(textOf(row.getField(i)));
            }
            writer.write('\n');
        }

        @Override
        public void close() throws IOException {
            writer.close();
        }

        private static String textOf(Object value) {
            if (value instanceof LocalDateTime time) {
                return TIME_FORMAT.format(time);
            }
            if (value instanceof BigDecimal number) {
                return number.toPlainString();
            }
            return value == null ? "" : value.toString();
        }
    }

    /** Its columns take NULL, so that no operator has to check for it. */
    private static TableDescriptor blackholeFor(Table query) {
        Schema.Builder schema = Schema.newBuilder();
        for (var column : query.getResolvedSchema().getColumns()) {
            schema.column(column.getName(), column.getDataType().nullable());
        }
        return TableDescriptor.forConnector("blackhole").schema(schema.build()).build();
    }

    /** With no answer's path, a query's changes go to the blackhole. */
    private static StreamGraph plan(Configuration settings, String script, String answer)
            throws IOException {
        var streams = StreamExecutionEnvironment.getExecutionEnvironment(settings);
        var tables = StreamTableEnvironment.create(streams);
        tables.createTemporarySystemFunction("count_char", CountChar.class);
        String[] statements = Files.readString(Path.of(script)).strip().split(";\\s*(\n|$)");
        for (int i = 0; i < statements.length - 1; i++) {
            tables.executeSql(statements[i]);
        }

        String last = statements[statements.length - 1];
        if (last.startsWith("INSERT")) {
            tables.createStatementSet().addInsertSql(last).attachAsDataStream();
        } else if (answer == null) {
            Table query = tables.sqlQuery(last);
            tables.createStatementSet().addInsert(blackholeFor(query), query).attachAsDataStream();
        } else {
            tables.toChangelogStream(tables.sqlQuery(last)).addSink(new AnswerSink(answer))
                    .setParallelism(1);
        }
        return streams.getStreamGraph();
    }

    /** The JVM must keep its compiler threads, or their time would be lost with them. */
    private static long compilingNanoseconds() throws IOException {
        long total = 0;
        for (File thread : new File("/proc/self/task").listFiles()) {
            try {
                if (Files.readString(thread.toPath().resolve("comm")).contains("CompilerThre")) {
                    String figures = Files.readString(thread.toPath().resolve("schedstat"));
                    total += Long.parseLong(figures.split(" ")[0]);
                }
            } catch (IOException error) {
                if (thread.exists()) {
                    throw error;
                }
            }
        }
        return total;
    }

    private static long processNanoseconds() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    }

    private static long peakBytes() throws IOException {
        String status = Files.readString(Path.of("/proc/self/status"));
        return 1024 * Long.parseLong(status.split("VmHWM:")[1].strip().split(" ")[0]);
    }

    private static boolean isDeployed(MiniCluster cluster, JobID job) throws Exception {
        int count = 0;
        for (AccessExecutionVertex task :
                cluster.getExecutionGraph(job).get().getAllExecutionVertices()) {
            ExecutionState state = task.getExecutionState();
            if (state != ExecutionState.RUNNING && !state.isTerminal()) {
                return false;
            }
            count++;
        }
        return count > 0;
    }

    /**
     * The clocks start once every task has compiled its operators and is running.
     * The time of the JIT compilers is left out, since a job that ran for long would not spend it.
     */
    private static String run(MiniCluster cluster, StreamGraph plan) throws Exception {
        System.gc();
        Files.writeString(Path.of("/proc/self/clear_refs"), "5"); // forgets the peak so far
        PreparedTables.start = new CompletableFuture<>();
        JobID job = cluster.submitJob(plan.getJobGraph(LOADER, new JobID())).get().getJobID();
        CompletableFuture<JobResult> result = cluster.requestJobResult(job);
        while (!result.isDone() && !isDeployed(cluster, job)) {
            Thread.sleep(5);
        }

        long startCompiling = compilingNanoseconds();
        long startProcess = processNanoseconds();
        long startNanoseconds = System.nanoTime();
        PreparedTables.start.complete(null);
        result.get().toJobExecutionResult(LOADER);
        double wallSeconds = (System.nanoTime() - startNanoseconds) / 1e9;
        long process = processNanoseconds() - startProcess;
        long compiling = compilingNanoseconds() - startCompiling;
        return wallSeconds + " " + (process - compiling) / 1e9 + " " + peakBytes();
    }

    private static Field fieldOf(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    /**
     * Flink gives each job a class loader of its own, so the code that it generates for a query
     * would start cold in every run. No setting turns that off.
     */
    private static void shareCodeAmongJobs(MiniCluster cluster) throws Exception {
        for (Object worker : (List<?>) fieldOf(MiniCluster.class, "taskManagers").get(cluster)) {
            var services = (TaskManagerServices)
                    fieldOf(worker.getClass(), "taskExecutorServices").get(worker);
            Object loaders = services.getLibraryCacheManager();
            fieldOf(loaders.getClass(), "wrapsSystemClassLoader").setBoolean(loaders, true);
        }
    }

    public static void main(String[] arguments) throws Exception {
        var settings = new Configuration();
        for (String setting : List.of(arguments).subList(4, arguments.length)) {
            String[] parts = setting.split("=", 2);
            settings.setString(parts[0], parts[1]);
        }
        var layout = new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(2)
                .build();
        try (var cluster = new MiniCluster(layout)) {
            cluster.start();
            shareCodeAmongJobs(cluster);
            run(cluster, plan(settings, arguments[0], arguments[1]));
            PreparedTables.forget();

            StreamGraph timed = plan(settings, arguments[2], null);
            run(cluster, timed);
            for (int i = 0; i < Integer.parseInt(arguments[3]); i++) {
                System.out.println("cost " + run(cluster, timed));
            }
        }
    }
}
