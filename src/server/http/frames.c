#include "server/http/frames.h"

#include <inttypes.h>

#include "server/http/json.h"

enum {
    LONGEST_VALUE_BYTES = 2000,

    /* Once a frame is this large, its values are cut shorter. */
    LARGE_FRAME_BYTES = 2 * 1024 * 1024,
    LONGEST_VALUE_IN_LARGE_FRAME_BYTES = 40,
};

static const char *kind_of(const weir_result *result, bool is_live)
{
    if (weir_result_get_kind(result) == WEIR_RESULT_PLAN) {
        return "text";
    }
    if (weir_result_get_kind(result) == WEIR_RESULT_STREAM && is_live) {
        return "stream";
    }
    return is_live ? "relation" : "answer";
}

void frames_write_head(Buffer *events, const weir_result *result, const weir_frame *first,
                       weir_string sql)
{
    buffer_format(events, "event: result\ndata: {\"kind\":\"%s\",\"columns\":",
                  kind_of(result, first->is_live));
    json_append_columns(events, result);
    buffer_append_text(events, first->has_integer_time ? ",\"integer_time\":true" : "");
    buffer_append_text(events, ",\"sql\":");
    json_append_bytes(events, sql.bytes, sql.length);
    buffer_append_text(events, "}\n\n");
}

/* Values go as text, since a browser would round a number past 53 bits. */
static void write_value(Buffer *events, weir_rows *rows, size_t row, size_t column,
                        size_t most_bytes)
{
    if (weir_rows_is_null(rows, row, column)) {
        buffer_append_text(events, "null");
        return;
    }
    size_t length;
    const char *text = weir_rows_text(rows, row, column, &length);
    if (text == NULL) {
        events->failed = true;
    } else if (length <= most_bytes) {
        json_append_bytes(events, text, length);
    } else {
        while ((text[most_bytes] & 0xC0) == 0x80 && most_bytes > 0) {
            most_bytes--;
        }
        buffer_append_text(events, "{\"start\":");
        json_append_bytes(events, text, most_bytes);
        buffer_format(events, ",\"bytes\":%zu}", length);
    }
}

static void write_rows(Buffer *events, const weir_result *result, weir_rows *rows)
{
    size_t start = events->length;
    buffer_append_text(events, ",\"rows\":[");
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        buffer_append_text(events, row > 0 ? ",[" : "[");
        for (size_t column = 0; column < weir_result_column_count(result); column++) {
            bool is_large = events->length - start > LARGE_FRAME_BYTES;
            buffer_append_text(events, column > 0 ? "," : "");
            write_value(events, rows, row, column,
                        is_large ? LONGEST_VALUE_IN_LARGE_FRAME_BYTES : LONGEST_VALUE_BYTES);
        }
        buffer_append_byte(events, ']');
    }
    buffer_append_byte(events, ']');
}

static void write_key(Buffer *events, const weir_result *result, const bool *is_key)
{
    const char *separator = "";
    buffer_append_text(events, ",\"key\":[");
    for (size_t column = 0; column < weir_result_column_count(result); column++) {
        if (is_key[column]) {
            buffer_format(events, "%s%zu", separator, column);
            separator = ",";
        }
    }
    buffer_append_byte(events, ']');
}

static void write_numbers(Buffer *events, const weir_frame *frame)
{
    buffer_format(events, ",\"stride\":%" PRId64 ",\"numbers\":[", frame->stride);
    for (size_t row = 0; row < weir_rows_count(frame->rows); row++) {
        buffer_format(events, "%s%" PRId64, row > 0 ? "," : "", frame->numbers[row]);
    }
    buffer_append_byte(events, ']');
}

void frames_write(Buffer *events, const weir_result *result, const weir_frame *frame)
{
    buffer_format(events, "event: frame\ndata: {\"change_count\":%" PRIu64, frame->change_count);
    if (frame->row_count >= 0) {
        buffer_format(events, ",\"row_count\":%" PRId64, frame->row_count);
    }
    if (frame->numbers != NULL) {
        write_numbers(events, frame);
    }
    if (frame->is_key != NULL) {
        write_key(events, result, frame->is_key);
    }
    json_append_member(events, "time", frame->time);
    write_rows(events, result, frame->rows);
    buffer_append_text(events, "}\n\n");
}
