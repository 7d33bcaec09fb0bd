package weir.flink;

import java.time.Instant;

/** Flink counts milliseconds and Weir microseconds. Integer time is the same to both. */
final class FlinkTime {
    private static final long TICKS_PER_MILLISECOND = 1000;

    private FlinkTime() {}

    /** A watermark closes all of its millisecond. */
    static long ticksOfWatermark(long watermark, Plan.Stage stage) {
        if (stage.hasIntegerTime()) {
            return watermark;
        }
        long most = Long.MAX_VALUE / TICKS_PER_MILLISECOND - 1;
        return (Math.max(-most, Math.min(watermark, most)) + 1) * TICKS_PER_MILLISECOND - 1;
    }

    static long watermarkOfTicks(long closed, Plan.Stage stage) {
        return stage.hasIntegerTime() ? closed
                                      : Math.floorDiv(closed + 1, TICKS_PER_MILLISECOND) - 1;
    }

    /** For a value of the column {@code _time}. */
    static long timestampOf(Object time) {
        Instant instant = ColumnType.asInstant(time);
        return instant != null ? instant.toEpochMilli() : ((Number) time).longValue();
    }
}
