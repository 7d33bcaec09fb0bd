package weir.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.transformations.WithBoundedness;
import org.apache.flink.types.Row;

/** Turns a plan's stages into Flink's operators. */
final class Wiring {
    private final StreamExecutionEnvironment environment;
    private final Plan plan;
    private final Map<String, DataStream<Row>> inputs;
    private final String name;

    /** For each stage so far, its Dispatcher. */
    private final List<SingleOutputStreamOperator<byte[]>> outputs = new ArrayList<>();

    /** The inputs go by their names in lower case. */
    Wiring(StreamExecutionEnvironment environment, Plan plan, Map<String, DataStream<Row>> inputs,
            String name) {
        this.environment = environment;
        this.plan = plan;
        this.inputs = inputs;
        this.name = name;
    }

    static WeirException unalignedCheckpoints() {
        return WeirException.of(WeirException.NOT_SUPPORTED,
                "Weir needs checkpoints that are aligned and exactly once",
                "set execution.checkpointing.mode to EXACTLY_ONCE, and "
                        + "execution.checkpointing.unaligned.enabled to false");
    }

    /** Whether the order of its rows would depend on which of several tasks is the faster. */
    static boolean isPartitioned(DataStream<Row> rows) {
        int usual = rows.getExecutionEnvironment().getParallelism();
        return rows.getTransformation().getTransitivePredecessors().stream().anyMatch(step ->
                (step.getParallelism() > 0 ? step.getParallelism() : usual) != 1
                        || step.getInputs().size() > 1);
    }

    List<SingleOutputStreamOperator<byte[]>> wire(List<Engine.Setting> settings, ResultForm form) {
        checkEnvironment();
        int[] taskCounts = plan.stages().stream().mapToInt(this::countTasks).toArray();
        for (Plan.Stage stage : plan.stages()) {
            int number = outputs.size();
            var recipe = new TaskRecipe(settings, plan.recipe(), taskCounts, number, stage, form);
            SingleOutputStreamOperator<byte[]> task = switch (stage.kind()) {
                case READS -> environment.fromSource(new ReadingSource(recipe),
                        WatermarkStrategy.noWatermarks(), stage.name(), Dispatcher.BYTES);
                case IS_FED -> feed(recipe);
                case RECEIVES -> receive(recipe);
            };
            SingleOutputStreamOperator<byte[]> output = identify(task, recipe, "")
                    .transform("output", Dispatcher.BYTES, new Dispatcher(stage));
            outputs.add(identify(output, recipe, " output"));
        }
        return outputs;
    }

    /** Flink finds an operator's state in a savepoint by its uid. */
    private SingleOutputStreamOperator<byte[]> identify(SingleOutputStreamOperator<byte[]> operator,
            TaskRecipe recipe, String suffix) {
        String id = name + " " + recipe.stage().name() + suffix;
        if (environment.getTransformations().stream().anyMatch(step -> id.equals(step.getUid()))) {
            throw WeirException.of(WeirException.INVALID_PARAMETER,
                    "the job has another script with the name \"" + name + "\"",
                    "give each its own with WeirJob.name()");
        }
        return operator.name(id).uid(id).setParallelism(recipe.taskCount());
    }

    private void checkEnvironment() {
        var mode = environment.getConfiguration().get(ExecutionOptions.RUNTIME_MODE);
        if (mode != RuntimeExecutionMode.STREAMING) {
            throw WeirException.of(WeirException.NOT_SUPPORTED,
                    "Weir needs its packets in their order, which Flink's batch mode does not keep",
                    "set execution.runtime-mode to STREAMING; it serves finite inputs too");
        }
        CheckpointConfig checkpoints = environment.getCheckpointConfig();
        boolean areAligned = !checkpoints.isUnalignedCheckpointsEnabled()
                && checkpoints.getCheckpointingConsistencyMode() == CheckpointingMode.EXACTLY_ONCE;
        if (checkpoints.isCheckpointingEnabled() && !areAligned) {
            throw unalignedCheckpoints();
        }
    }

    private DataStream<Row> inputOf(Plan.Stage stage) {
        return inputs.get(stage.input().name().toLowerCase(Locale.ROOT));
    }

    private int countTasks(Plan.Stage stage) {
        int count = stage.kind() == Plan.StageKind.IS_FED ? inputOf(stage).getParallelism() : -1;
        count = count > 0 ? count : environment.getParallelism();
        if (!stage.isSingle() && (count < 1 || count > ReceivingOperator.KEY_GROUPS)) {
            throw WeirException.of(WeirException.INVALID_PARAMETER,
                    "stage " + stage.name() + " would have a parallelism of " + count,
                    "set one from 1 to " + ReceivingOperator.KEY_GROUPS);
        }
        return stage.isSingle() ? 1 : count;
    }

    private SingleOutputStreamOperator<byte[]> feed(TaskRecipe recipe) {
        Plan.Input input = recipe.stage().input();
        DataStream<Row> rows = inputOf(recipe.stage());
        Stream<Transformation<?>> upstream =
                rows.getTransformation().getTransitivePredecessors().stream();
        if (input.mustEnd() && upstream.anyMatch(step -> step instanceof WithBoundedness source
                && source.getBoundedness() != Boundedness.BOUNDED)) {
            throw WeirException.of(WeirException.NOT_SUPPORTED,
                    "table \"" + input.name() + "\" has no TIME BY, so its changes could not be "
                            + "put in one order with other rows, and its DataStream does not end",
                    "give it a TIME BY, or a bounded source");
        }
        var operator = new FedOperator(recipe, Fields.ofType(input, rows.getType()));
        return rows.transform("fed", Dispatcher.BYTES, operator);
    }

    private SingleOutputStreamOperator<byte[]> receive(TaskRecipe recipe) {
        DataStream<byte[]> packets = null;
        for (int sender = 0; sender < outputs.size(); sender++) {
            if (plan.stages().get(sender).receivers().contains(recipe.stageNumber())) {
                DataStream<byte[]> sent = outputs.get(sender)
                        .getSideOutput(Dispatcher.packetsFor(recipe.stageNumber()));
                packets = packets == null ? sent : union(packets, sent);
            }
        }
        return packets.keyBy(new ReceivingOperator.KeyOfPacket(), Types.INT)
                .transform("receiving", Dispatcher.BYTES, new ReceivingOperator(recipe))
                .setMaxParallelism(ReceivingOperator.KEY_GROUPS);
    }

    @SuppressWarnings("unchecked")
    static <T> DataStream<T> union(DataStream<T> first, DataStream<T> second) {
        return first.union(second);
    }
}
