package weir.flink;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupStatePartitionStreamProvider;
import org.apache.flink.runtime.state.KeyedStateCheckpointOutputStream;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** A task of a stage that receives packets. Weir's key groups are Flink's own. */
final class ReceivingOperator extends TaskOperator<byte[]> {
    static final int KEY_GROUPS = 128;
    static final String ROW_COUNT = "weir-rows-"; // and the name of a result

    /** Gives a packet the least key that Flink puts in the packet's key group. */
    static final class KeyOfPacket implements KeySelector<byte[], Integer> {
        private static final int[] KEYS =
                IntStream.range(0, KEY_GROUPS).map(KeyOfPacket::findKey).toArray();

        private static int findKey(int group) {
            int key = 0;
            while (KeyGroupRangeAssignment.assignToKeyGroup(key, KEY_GROUPS) != group) {
                key++;
            }
            return key;
        }

        @Override
        public Integer getKey(byte[] packet) {
            return KEYS[new Message.Reader(packet).takeCount()];
        }
    }

    private transient Counter rowMetric;
    private transient LongCounter rowTotal;
    private transient long watermark;

    ReceivingOperator(TaskRecipe recipe) {
        super(recipe);
    }

    @Override
    protected boolean isUsingCustomRawKeyedState() {
        return true;
    }

    @Override
    void findSections(StateInitializationContext context, List<byte[]> sections)
            throws IOException {
        for (KeyGroupStatePartitionStreamProvider group : context.getRawKeyedStateInputs()) {
            var input = new DataInputStream(group.getStream());
            sections.add(input.readNBytes(input.readInt()));
        }
    }

    @Override
    Engine.Listener<Exception> keepSections(StateSnapshotContext context) throws Exception {
        KeyedStateCheckpointOutputStream groups = context.getRawKeyedOperatorStateOutput();
        var bytes = new DataOutputStream(groups);
        return section -> {
            groups.startNewKeyGroup(new Message.Reader(section).takeCount());
            bytes.writeInt(section.length);
            bytes.write(section);
        };
    }

    @Override
    public void open() {
        super.open();
        watermark = Long.MIN_VALUE;
        if (recipe.stage().result() != null) {
            rowMetric = getMetricGroup().addGroup("weir").counter("rows");
            String name = recipe.stage().result().name();
            rowTotal = getRuntimeContext().getLongCounter(ROW_COUNT + name);
        }
    }

    @Override
    public void processElement(StreamRecord<byte[]> packet) {
        Engine.Outcome outcome = call(packet.getValue(), packet.getValue().length);
        if (recipe.stage().result() == null) {
            flushSoon();
            return;
        }
        long newRows = outcome.rowCount() - rowMetric.getCount();
        rowMetric.inc(newRows);
        rowTotal.add(newRows);
        if (outcome.watermark() != Long.MIN_VALUE) {
            advanceTo(FlinkTime.watermarkOfTicks(outcome.watermark(), recipe.stage()));
        }
    }

    private void advanceTo(long time) {
        if (time > watermark) {
            watermark = time;
            output.emitWatermark(new Watermark(time));
        }
    }

    /** The packets say how far their senders have come. */
    @Override
    public void processWatermark(Watermark ignored) {}

    @Override
    public void endInput() {
        flush();
        advanceTo(Long.MAX_VALUE);
    }
}
