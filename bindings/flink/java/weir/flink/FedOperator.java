package weir.flink;

import java.util.List;

import org.apache.flink.api.common.state.ListState;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** A task that is fed the rows and the watermarks of a DataStream, a batch at a time. */
final class FedOperator extends TaskOperator<Row> {
    private static final int BATCH_BYTES = 128 << 10;

    private final Fields declaredFields; // null if only each row can tell
    private transient Message.Writer batch;
    private transient ListState<byte[]> waitingRows;

    FedOperator(TaskRecipe recipe, Fields declaredFields) {
        super(recipe);
        this.declaredFields = declaredFields;
    }

    @Override
    void findSections(StateInitializationContext context, List<byte[]> sections) throws Exception {
        waitingRows = context.getOperatorStateStore().getListState(sectionList("groups"));
        waitingRows.get().forEach(sections::add);
    }

    @Override
    Engine.Listener<Exception> keepSections(StateSnapshotContext context) {
        waitingRows.clear();
        return waitingRows::add;
    }

    @Override
    public void open() {
        super.open();
        batch = new Message.Writer(Message.Kind.FEED);
    }

    @Override
    public void processElement(StreamRecord<Row> element) {
        Row row = element.getValue();
        boolean isByName = row.getFieldNames(false) != null;
        boolean isRemoval =
                row.getKind() == RowKind.DELETE || row.getKind() == RowKind.UPDATE_BEFORE;
        Plan.Input input = recipe.stage().input();
        Fields fields = declaredFields != null ? declaredFields : Fields.ofRow(input, row);
        batch.addInteger(isRemoval ? -1 : 1);
        for (int i = 0; i < input.columns().size(); i++) {
            input.columns().get(i).type().write(fields.valueOf(row, isByName, i), batch);
        }
        feedIfFull();
    }

    /** The last one only announces the end of input. */
    @Override
    public void processWatermark(Watermark watermark) {
        if (watermark.getTimestamp() != Long.MAX_VALUE) {
            batch.addInteger(0).addInteger(
                    FlinkTime.ticksOfWatermark(watermark.getTimestamp(), recipe.stage()));
            feedIfFull();
        }
    }

    /** Other tasks would come to different views on whether its next rows are late. */
    @Override
    public void processWatermarkStatus(WatermarkStatus status) {
        if (status.isIdle()) {
            LOG.warn("A task of Weir's input {} is idle, and holds its query back. If other "
                    + "partitions are busy, call rebalance() on the stream. If all are idle, its "
                    + "watermarks must go on without rows.", recipe.stage().input().name());
        }
    }

    private void feedIfFull() {
        if (batch.length() >= BATCH_BYTES) {
            feed();
        }
        flushSoon();
    }

    private void feed() {
        if (batch.hasValues()) {
            call(batch);
            batch.clearValues();
        }
    }

    @Override
    void flush() {
        feed();
        super.flush();
    }

    @Override
    public void endInput() {
        feed();
        call(new Message.Writer(Message.Kind.END));
    }
}
