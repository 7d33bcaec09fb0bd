package weir.flink;

import java.util.ArrayList;
import java.util.List;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** An operator that is one of Weir's tasks. It emits the engine's messages, for a Dispatcher. */
abstract class TaskOperator<IN> extends AbstractStreamOperator<byte[]>
        implements OneInputStreamOperator<IN, byte[]>, BoundedOneInput {
    /** The longest that a row waits here for its batch or its packet to fill. */
    private static final long FLUSH_MILLISECONDS = 20;

    protected final TaskRecipe recipe;
    private transient Engine engine;
    private transient ListState<byte[]> commonSections;
    private transient boolean willFlush;

    TaskOperator(TaskRecipe recipe) {
        this.recipe = recipe;
    }

    static ListStateDescriptor<byte[]> sectionList(String name) {
        return new ListStateDescriptor<>(name, BytePrimitiveArraySerializer.INSTANCE);
    }

    /** Adds the sections of key groups that are this task's now. */
    abstract void findSections(StateInitializationContext context, List<byte[]> sections)
            throws Exception;

    /** Gives a listener that keeps the sections of key groups, in the place of any before. */
    abstract Engine.Listener<Exception> keepSections(StateSnapshotContext context) throws Exception;

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        commonSections = context.getOperatorStateStore().getUnionListState(sectionList("common"));
        List<byte[]> sections = new ArrayList<>();
        commonSections.get().forEach(sections::add);
        findSections(context, sections);
        TaskInfo task = getRuntimeContext().getTaskInfo();
        engine = recipe.start(
                task.getIndexOfThisSubtask(), task.getNumberOfParallelSubtasks(), sections);
        getContainingTask().getCancelables().registerCloseable(engine::interrupt);
    }

    @Override
    public void open() {
        flushSoon();
    }

    Engine.Outcome call(byte[] request, int length) {
        return engine.call(request, length, message -> output.collect(new StreamRecord<>(message)));
    }

    Engine.Outcome call(Message.Writer request) {
        return call(request.array(), request.length());
    }

    void flush() {
        call(new Message.Writer(Message.Kind.FLUSH));
    }

    void flushSoon() {
        if (willFlush) {
            return;
        }
        willFlush = true;
        long due = getProcessingTimeService().getCurrentProcessingTime() + FLUSH_MILLISECONDS;
        getProcessingTimeService().registerTimer(due, time -> {
            willFlush = false;
            flush();
        });
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) {
        flush();
    }

    @Override
    public OperatorSnapshotFutures snapshotState(long checkpoint, long time,
            CheckpointOptions options, CheckpointStreamFactory streams) throws Exception {
        if (!options.isExactlyOnceMode() || options.needsChannelState()) {
            throw Wiring.unalignedCheckpoints();
        }
        return super.snapshotState(checkpoint, time, options, streams);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        List<byte[]> common = new ArrayList<>();
        Engine.Listener<Exception> keeper = keepSections(context);
        engine.call(new Message.Writer(Message.Kind.SAVE), section -> {
            if (new Message.Reader(section).takeInteger() < 0) {
                common.add(section);
            } else {
                keeper.hear(section);
            }
        });
        commonSections.update(common);
    }

    @Override
    public void close() throws Exception {
        if (engine != null) {
            engine.close();
        }
        super.close();
    }
}
