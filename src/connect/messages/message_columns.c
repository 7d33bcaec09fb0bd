/* `_topic`, `_key` and their kin. */
#include "connect/messages/message_run.h"

typedef enum Known {
    KNOWN_TOPIC,
    KNOWN_KEY,
    KNOWN_PARTITION,
    KNOWN_OFFSET,
    KNOWN_TIMESTAMP,
    KNOWN_ARRIVAL,
} Known;

static Known known_as(const char *name)
{
    static const char *const NAMES[] = {"_topic", "_key", PARTITION_COLUMN, "_offset",
                                        "_timestamp"};
    Known known = 0;
    while (known < KNOWN_ARRIVAL && strcmp(name, NAMES[known]) != 0) {
        known++;
    }
    return known;
}

/* Bytes that are no text are spelled as a BYTEA is. What fits no other type is NULL. */
static bool value_of_bytes(weir_string bytes, Type type, Arena *arena, Value *value)
{
    *value = bytes.bytes != NULL ? value_of_string(bytes.bytes, bytes.length) : value_null();
    if (bytes.bytes == NULL || type.kind == TYPE_BYTEA) {
        return true;
    }
    String raw = value->as.string;
    ParseResult result = value_parse(type, bytes.bytes, bytes.length, arena, &value->as);
    if (result == PARSE_OK || type.kind != TYPE_TEXT || type.length > 0) {
        *value = result == PARSE_OK ? *value : value_null();
        return result != PARSE_OUT_OF_MEMORY;
    }
    Buffer text;
    buffer_init(&text, arena->memory);
    value_format(&text, type_of(TYPE_BYTEA), &raw);
    bool is_kept = value_keep_parsed(&text, arena, &value->as.string) == PARSE_OK;
    buffer_release(&text);
    return is_kept;
}

static Value value_of_number(Known known, const Message *message)
{
    switch (known) {
    case KNOWN_PARTITION:
        return value_of_integer(message->partition);
    case KNOWN_OFFSET:
        return value_of_integer(message->offset);
    case KNOWN_TIMESTAMP:
        return message->timestamp_us == NO_TIMESTAMP ? value_null()
                                                     : value_of_integer(message->timestamp_us);
    default:
        return value_of_integer(message->arrival_us);
    }
}

bool message_run_make_column(const MessageRun *run, const Field *field, Arena *arena,
                             Vector *column)
{
    Known known = known_as(field->name);
    if (!vector_allocate(column, field->type, run->row_count, arena) ||
        !vector_allow_nulls(column, run->row_count, arena)) {
        return false;
    }
    for (size_t row = 0; row < run->row_count; row++) {
        const Message *message = &run->messages[run->row_owners[row]];
        Value value = value_of_number(known, message);
        if (known <= KNOWN_KEY &&
            !value_of_bytes(known == KNOWN_KEY ? message->key : message->topic, field->type, arena,
                            &value)) {
            return false;
        }
        vector_set(column, row, &value);
    }
    vector_drop_unused_nulls(column, run->row_count);
    return true;
}
