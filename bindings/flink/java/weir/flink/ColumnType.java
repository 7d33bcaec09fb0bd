package weir.flink;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.StringJoiner;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;

/** Weir's types, in the order of weir.h, and their values in Java. */
enum ColumnType {
    BOOLEAN(Types.BOOLEAN),
    SMALLINT(Types.SHORT),
    INTEGER(Types.INT),
    BIGINT(Types.LONG),
    DECIMAL(Types.BIG_DEC),
    REAL(Types.FLOAT),
    DOUBLE(Types.DOUBLE),
    TEXT(Types.STRING),
    BYTEA(Types.PRIMITIVE_ARRAY(Types.BYTE)),
    DATE(Types.LOCAL_DATE),
    TIMESTAMP(Types.LOCAL_DATE_TIME),
    TIMESTAMPTZ(Types.INSTANT),
    INTERVAL(Types.STRING),
    JSONB(Types.STRING),
    ARRAY(Types.STRING);

    private static final long MICROSECONDS_PER_SECOND = 1_000_000;
    private static final int NANOSECONDS_PER_MICROSECOND = 1000;
    private static final int DIGITS_IN_A_LONG = 18;

    /** Well within what a timestamp can hold. One outside goes as text, for the engine to judge. */
    private static final long MOST_SECONDS = 60_000_000_000L;

    final TypeInformation<?> information;

    ColumnType(TypeInformation<?> information) {
        this.information = information;
    }

    static ColumnType numbered(int number) {
        return values()[number - 1];
    }

    Object read(Message.Reader values) {
        if (values.skipsNull()) {
            return null;
        }
        return switch (this) {
            case BOOLEAN -> Boolean.valueOf(values.takeFlag());
            case SMALLINT -> Short.valueOf((short) values.takeInteger());
            case INTEGER -> Integer.valueOf((int) values.takeInteger());
            case BIGINT -> Long.valueOf(values.takeInteger());
            case DECIMAL -> decimalOf(values.takeBytes());
            case REAL -> Float.valueOf((float) values.takeDouble());
            case DOUBLE -> Double.valueOf(values.takeDouble());
            case BYTEA -> values.takeBytes();
            case DATE -> LocalDate.ofEpochDay(values.takeInteger());
            case TIMESTAMP -> localTimeOf(instantOf(values.takeInteger()));
            case TIMESTAMPTZ -> instantOf(values.takeInteger());
            case TEXT, INTERVAL, JSONB, ARRAY -> values.takeText();
        };
    }

    /** A value that is not of this type's kind goes as its text, and is read as a literal is. */
    void write(Object value, Message.Writer values) {
        if (value == null) {
            values.addNull();
        } else if (value instanceof String text) {
            values.addText(text);
        } else if (value instanceof byte[] bytes) {
            values.addBytes(bytes);
        } else if (!writeAsNumber(value, values)) {
            values.addText(textOf(value));
        }
    }

    private static String textOf(Object value) {
        if (value instanceof Collection<?> elements) {
            return textOf(elements.toArray());
        }
        if (value.getClass().isArray()) {
            var text = new StringJoiner(",", "{", "}");
            for (int i = 0; i < Array.getLength(value); i++) {
                Object element = Array.get(value, i);
                text.add(element == null ? "NULL" : quoted(textOf(element)));
            }
            return text.toString();
        }
        return value instanceof BigDecimal number ? number.toPlainString() : value.toString();
    }

    private static String quoted(String element) {
        return '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    private boolean writeAsNumber(Object value, Message.Writer values) {
        boolean isWhole =
                value instanceof Long || value instanceof Integer || value instanceof Short;
        if (isWhole && (this == BIGINT || this == INTEGER || this == SMALLINT)) {
            values.addInteger(((Number) value).longValue());
        } else if (this == DOUBLE && value instanceof Double
                || this == REAL && value instanceof Float) {
            values.addDouble(((Number) value).doubleValue());
        } else if (this == BOOLEAN && value instanceof Boolean truth) {
            values.addInteger(truth ? 1 : 0);
        } else if (this == DATE && value instanceof LocalDate date) {
            values.addInteger(date.toEpochDay());
        } else if (this == TIMESTAMP || this == TIMESTAMPTZ) {
            return writeAsMicroseconds(asInstant(value), values);
        } else {
            return false;
        }
        return true;
    }

    private static boolean writeAsMicroseconds(Instant time, Message.Writer values) {
        if (time == null || Math.abs(time.getEpochSecond()) > MOST_SECONDS) {
            return false;
        }
        values.addInteger(time.getEpochSecond() * MICROSECONDS_PER_SECOND
                + time.getNano() / NANOSECONDS_PER_MICROSECOND);
        return true;
    }

    /** Null if it is no time. One without a zone is in UTC. */
    static Instant asInstant(Object value) {
        if (value instanceof LocalDateTime time) {
            return time.toInstant(ZoneOffset.UTC);
        }
        return value instanceof Instant time ? time : null;
    }

    /** BigDecimal's own parser takes several times as long over a few digits. */
    private static BigDecimal decimalOf(byte[] text) {
        if (text.length > DIGITS_IN_A_LONG) {
            return new BigDecimal(new String(text, StandardCharsets.US_ASCII));
        }
        boolean isNegative = text[0] == '-';
        long digits = 0;
        int scale = 0;
        for (int i = isNegative ? 1 : 0; i < text.length; i++) {
            if (text[i] == '.') {
                scale = text.length - 1 - i;
            } else {
                digits = 10 * digits + text[i] - '0';
            }
        }
        return BigDecimal.valueOf(isNegative ? -digits : digits, scale);
    }

    private static LocalDateTime localTimeOf(Instant time) {
        return LocalDateTime.ofEpochSecond(time.getEpochSecond(), time.getNano(), ZoneOffset.UTC);
    }

    private static Instant instantOf(long microseconds) {
        return Instant.ofEpochSecond(Math.floorDiv(microseconds, MICROSECONDS_PER_SECOND),
                Math.floorMod(microseconds, MICROSECONDS_PER_SECOND) * NANOSECONDS_PER_MICROSECOND);
    }
}
