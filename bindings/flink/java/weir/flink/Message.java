package weir.flink;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** What Java and the engine say to each other. native/message.h describes the bytes. */
final class Message {
    enum Kind {
        SET, PLAN, START, LOAD, READ, FEED, END, FLUSH, SAVE,
        PACKET, SECTION,
        FINISHED, FAILED, JOB, NOTICE, INCIDENT, ROWS, LINES
    }

    private static final Kind[] KINDS = Kind.values();
    private static final byte NULL = 0;
    private static final byte INTEGER = 1;
    private static final byte DOUBLE = 2;
    private static final byte TEXT = 3;
    private static final byte BYTES = 4;

    private Message() {}

    static Kind kindOf(byte[] message) {
        return KINDS[message[0]];
    }

    static final class Writer {
        private ByteBuffer bytes = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);

        Writer(Kind kind) {
            bytes.put((byte) kind.ordinal());
        }

        private ByteBuffer withRoom(int size) {
            if (bytes.remaining() < size) {
                int capacity =
                        Math.max(Math.addExact(bytes.position(), size), 2 * bytes.position());
                bytes = ByteBuffer.allocate(capacity).order(bytes.order()).put(bytes.flip());
            }
            return bytes;
        }

        Writer addNull() {
            withRoom(1).put(NULL);
            return this;
        }

        Writer addInteger(long integer) {
            withRoom(1 + Long.BYTES).put(INTEGER).putLong(integer);
            return this;
        }

        Writer addDouble(double number) {
            withRoom(1 + Double.BYTES).put(DOUBLE).putDouble(number);
            return this;
        }

        Writer addText(String text) {
            return addString(TEXT, text.getBytes(StandardCharsets.UTF_8));
        }

        Writer addBytes(byte[] string) {
            return addString(BYTES, string);
        }

        private Writer addString(byte tag, byte[] string) {
            withRoom(2 + Integer.BYTES + string.length).put(tag).putInt(string.length);
            bytes.put(string).put((byte) 0);
            return this;
        }

        boolean hasValues() {
            return length() > 1;
        }

        void clearValues() {
            bytes.position(1);
        }

        int length() {
            return bytes.position();
        }

        /** The message is its first {@link #length} bytes. */
        byte[] array() {
            return bytes.array();
        }
    }

    static final class Reader {
        private final ByteBuffer bytes;

        Reader(byte[] message) {
            bytes = ByteBuffer.wrap(message).order(ByteOrder.LITTLE_ENDIAN).position(1);
        }

        boolean hasMore() {
            return bytes.hasRemaining();
        }

        /** Passes over the next value if it is NULL, as all past the end are. */
        boolean skipsNull() {
            boolean isNull = !hasMore() || bytes.get(bytes.position()) == NULL;
            if (isNull && hasMore()) {
                bytes.get();
            }
            return isNull;
        }

        long takeInteger() {
            bytes.get();
            return bytes.getLong();
        }

        int takeCount() {
            return Math.toIntExact(takeInteger());
        }

        boolean takeFlag() {
            return takeInteger() != 0;
        }

        double takeDouble() {
            bytes.get();
            return bytes.getDouble();
        }

        /** Null for a NULL, as in {@link #takeText}. */
        byte[] takeBytes() {
            if (skipsNull()) {
                return null;
            }
            bytes.get();
            byte[] string = new byte[bytes.getInt()];
            bytes.get(string).get();
            return string;
        }

        String takeText() {
            byte[] text = takeBytes();
            return text == null ? null : new String(text, StandardCharsets.UTF_8);
        }
    }
}
