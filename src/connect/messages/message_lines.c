/* A message as the lines that the readers of files take. */
#include "connect/messages/message_format.h"

#include "format/debezium_event.h"
#include "format/framer.h"
#include "format/writer.h"

static const Flaw TOO_LONG = {"the message is longer than the limit of 128 MiB",
                              "send less in each message"};
static const Flaw OPEN_QUOTE = {"the message ends inside a quoted field",
                                "close the quote, and double each one inside the field"};
static const Flaw NO_KEY = {"the message is a tombstone, and has no key to find its row by",
                            "give it the key as text, or for several columns as a JSON object"};

/*
 * Each value at the top gets one line. So does each element of an array there. A line feed inside
 * a string is not valid, and must stay so.
 */
static void write_json_values(weir_string payload, Buffer *lines)
{
    size_t start = strspn(payload.bytes, " \t\r\n");
    size_t top = payload.bytes[start] == '[';
    size_t depth = 0;
    bool is_in_string = false;
    for (size_t i = start; i < payload.length; i++) {
        char byte = payload.bytes[i];
        bool is_escape = is_in_string && byte == '\\' && payload.bytes[i + 1] != '\n';
        if (is_escape && i + 1 < payload.length) {
            buffer_append(lines, payload.bytes + i++, 2);
            continue;
        }
        is_in_string ^= byte == '"';
        bool opens = !is_in_string && (byte == '{' || byte == '[');
        bool closes = !is_in_string && (byte == '}' || byte == ']') && depth > 0;
        depth -= closes;
        bool is_frame = depth < top && (opens || closes);
        bool ends_value = !is_in_string && depth == top && byte == (top > 0 ? ',' : '\n');
        depth += opens;
        byte = (char)(byte == '\n' ? '\r' : byte);
        buffer_append_byte(lines, (char)(is_frame || ends_value ? '\n' : byte));
    }
    buffer_append_text(lines, top > 0 && depth == 1 ? "\n[\n" : "\n");
}

static void write_json(weir_string payload, Buffer *lines)
{
    if (payload.bytes[0] != '{' || memchr(payload.bytes, '\n', payload.length) != NULL) {
        write_json_values(payload, lines);
        return;
    }
    buffer_append(lines, payload.bytes, payload.length);
    buffer_append_byte(lines, '\n');
}

static const Field *find_key(FieldList list, size_t *count)
{
    const Field *key = NULL;
    *count = 0;
    for (size_t i = 0; i < list.count; i++) {
        key = list.fields[i].is_key ? &list.fields[i] : key;
        *count += list.fields[i].is_key;
    }
    return key;
}

/* A stream has no row for it, and Debezium's comes after the event that deletes. */
static const Flaw *write_tombstone(const MessageFormat *format, weir_string key, Buffer *lines)
{
    size_t key_count;
    const Field *column = find_key(format->fields, &key_count);
    if (!format->has_key || format->settled == FORMAT_DEBEZIUM) {
        return NULL;
    }
    bool is_object = key.length > 2 && key.bytes[0] == '{' && key.bytes[key.length - 1] == '}';
    if (key.bytes == NULL || (key_count > 1 && !is_object) ||
        (key_count > 0 && !text_is_valid_utf8(key.bytes, key.length))) {
        return &NO_KEY;
    }
    size_t start = lines->length;
    if (is_object) {
        write_json(key, lines);
    } else {
        String value = string_of(key.bytes, column != NULL ? key.length : 0);
        write_json_rows(lines, column != NULL ? &column->name : &(const char *){"_key"},
                        &(Vector){type_of(TYPE_TEXT), .values = &value}, 1, 1);
    }
    lines->length -= lines->length >= start + 2 ? strlen("}\n") : 0;
    buffer_append_text(lines, ",\"_op\":\"-\"}\n");
    return NULL;
}

static const Flaw *write_rows(const MessageFormat *format, weir_string payload, Buffer *lines)
{
    size_t start = lines->length;
    buffer_append(lines, payload.bytes, payload.length);
    buffer_append_text(lines, payload.bytes[payload.length - 1] == '\n' ? "" : "\n");
    bool is_csv = format->settled == FORMAT_DETECT || format->settled == FORMAT_CSV;
    char *padding = buffer_reserve(lines, TEXT_PADDING_BYTES);
    if (padding == NULL || !is_csv || memchr(payload.bytes, '"', payload.length) == NULL) {
        return NULL;
    }
    memset(padding, 0, TEXT_PADDING_BYTES);
    char separator =
        (char)(format->has_columns ? format->separator : format->terms->options.separator);
    Layout layout = {FORMAT_CSV, scan_best_level(),
                     .separator = (char)(separator != '\0' ? separator : ',')};
    size_t length = lines->length - start;
    if (framer_cut(&(Framer){0}, &layout, lines->bytes + start, length) == length) {
        return NULL;
    }
    lines->length = start;
    return &OPEN_QUOTE;
}

const Flaw *message_write_lines(const MessageFormat *format, Format kind, const Message *message,
                                Buffer *lines)
{
    weir_string payload = message->payload;
    if (payload.length >= RECORD_MAX_BYTES) {
        return &TOO_LONG;
    }
    if (payload.length == 0) {
        return payload.bytes == NULL ? write_tombstone(format, message->key, lines) : NULL;
    }
    if (kind == FORMAT_CSV) {
        return write_rows(format, payload, lines);
    }
    write_json(payload, lines);
    return NULL;
}

bool message_is_event(Lines line, Arena *arena, bool *is_event)
{
    *is_event = false;
    return memmem(line.bytes, line.length, "\"op\"", strlen("\"op\"")) == NULL ||
           debezium_detect(scan_best_level(), line, arena, is_event);
}
