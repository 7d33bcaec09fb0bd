package weir.flink;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.RowUtils;
import org.apache.flink.util.OutputTag;

/** Follows each task in its chain, and sorts its messages into side outputs. */
final class Dispatcher extends AbstractStreamOperator<byte[]>
        implements OneInputStreamOperator<byte[], byte[]> {
    static final TypeInformation<byte[]> BYTES =
            PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
    static final OutputTag<Incident> INCIDENTS =
            new OutputTag<>("incidents", Types.POJO(Incident.class));
    static final OutputTag<byte[]> LINES = new OutputTag<>("lines", BYTES);
    static final String INCIDENT_COUNT = "weir-incidents";

    private final Plan.Stage stage;
    private final Map<Integer, OutputTag<byte[]>> packets = new HashMap<>();
    private final OutputTag<Row> rows;
    private transient LinkedHashMap<String, Integer> positions;
    private transient MetricGroup weirMetrics;
    private transient Counter incidents;
    private transient Map<String, Counter> incidentsByKind;
    private transient LongCounter incidentTotal;

    Dispatcher(Plan.Stage stage) {
        this.stage = stage;
        stage.receivers().forEach(receiver -> packets.put(receiver, packetsFor(receiver)));
        rows = stage.result() == null ? null : rowsOf(stage.result());
    }

    static OutputTag<byte[]> packetsFor(int receiver) {
        return new OutputTag<>("stage " + receiver, BYTES);
    }

    static OutputTag<Row> rowsOf(Plan.Result result) {
        return new OutputTag<>("rows", result.rowType(0));
    }

    @Override
    public void open() {
        positions = rows == null ? null : WeirResults.positionsOf(rows.getTypeInfo());
        weirMetrics = getMetricGroup().addGroup("weir");
        incidents = weirMetrics.counter("incidents");
        incidentsByKind = new HashMap<>();
        incidentTotal = getRuntimeContext().getLongCounter(INCIDENT_COUNT);
    }

    @Override
    public void processElement(StreamRecord<byte[]> element) {
        byte[] message = element.getValue();
        var values = new Message.Reader(message);
        switch (Message.kindOf(message)) {
            case PACKET -> {
                values.takeInteger();
                output.collect(packets.get(values.takeCount()), new StreamRecord<>(message));
            }
            case ROWS -> emitRows(values);
            case LINES -> output.collect(LINES, new StreamRecord<>(values.takeBytes()));
            case INCIDENT -> emitIncident(Incident.read(values));
            default -> LOG.info(Plan.readNotice(values));
        }
    }

    private void emitRows(Message.Reader values) {
        List<Plan.Column> columns = stage.result().columns();
        while (values.hasMore()) {
            var fields = new Object[columns.size()];
            for (int i = 0; i < fields.length; i++) {
                fields[i] = columns.get(i).type().read(values);
            }
            var row = new StreamRecord<>(
                    RowUtils.createRowWithNamedPositions(RowKind.INSERT, fields, positions));
            if (stage.result().showsTime()) {
                row.setTimestamp(FlinkTime.timestampOf(fields[0]));
            }
            output.collect(rows, row);
        }
    }

    private void emitIncident(Incident incident) {
        incidents.inc();
        incidentsByKind.computeIfAbsent(incident.kind(), weirMetrics::counter).inc();
        incidentTotal.add(1);
        output.collect(INCIDENTS, new StreamRecord<>(incident));
    }
}
