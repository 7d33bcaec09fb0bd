package weir.flink;

/**
 * Something that can make an answer differ from the exact one.
 *
 * @param kind "malformed", "late", "missing" or "expression"
 * @param object the input or the query
 * @param position "file:line" of the record or the query, or empty
 * @param record the record that was left out, or a fed row as JSON; else null
 */
public record Incident(
        String kind, String object, String position, String message, String hint, String record) {
    static Incident read(Message.Reader values) {
        return new Incident(values.takeText(), values.takeText(), values.takeText(),
                values.takeText(), values.takeText(), values.takeText());
    }

    /** As the command line shows it. */
    @Override
    public String toString() {
        return kind + ": " + (position.isEmpty() ? object : position) + ": " + message
                + (hint.isEmpty() ? "" : "\nhint: " + hint);
    }
}
