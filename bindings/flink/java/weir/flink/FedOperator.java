package weir.flink;

import java.io.Serializable;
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

    /** Where a column is in a row. The name is for one that is made by {@link Row#withNames}. */
    record Field(int position, String name) implements Serializable {}

    private final List<Field> fields;
    private transient Message.Writer batch;
    private transient ListState<byte[]> waitingRows;

    FedOperator(TaskRecipe recipe, List<Field> fields) {
        super(recipe);
        this.fields = fields;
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
        List<Plan.Column> columns = recipe.stage().input().columns();
        batch.addInteger(isRemoval ? -1 : 1);
        for (int i = 0; i < columns.size(); i++) {
            Field field = fields.get(i);
            if (field == null) {
                batch.addNull();
            } else {
                columns.get(i).type().write(
                        isByName ? row.getField(field.name()) : row.getField(field.position()),
                        batch);
            }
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
            LOG.warn("A task of Weir's input {} is idle, and holds its query back. Call "
                    + "rebalance() on the stream, so that Flink sets idle partitions aside before "
                    + "they reach Weir.", recipe.stage().input().name());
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
