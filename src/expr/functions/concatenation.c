/* Functions that join texts into a longer one. Each measures its result before it allocates. */
#include "data/bytea_text.h"
#include "data/utf8.h"
#include "expr/functions/nested.h"

/* Which arguments are joined, and how. */
typedef struct Joining {
    size_t first;
    Text separator;
    bool abbreviates_booleans;
} Joining;

static bool is_shown_as_hex(const Call *call, size_t argument)
{
    return call->arguments[argument].type.kind == TYPE_BYTEA &&
           call->result->type.kind == TYPE_TEXT;
}

/* Exact for a string; for any other value, a bound. */
static size_t piece_room(const Call *call, size_t argument, size_t row)
{
    if (type_storage(call->arguments[argument].type) != STORAGE_STRING) {
        return VALUE_TEXT_MAX_BYTES;
    }
    size_t length = text_at(call, argument, row).length;
    return is_shown_as_hex(call, argument) ? 2 + 2 * length : length;
}

static char *write_piece(char *end, const Call *call, size_t argument, size_t row)
{
    const Vector *vector = &call->arguments[argument];
    if (type_storage(vector->type) != STORAGE_STRING) {
        return end + value_format_fixed(end, vector->type, vector_at(vector, row));
    }
    Text text = text_at(call, argument, row);
    if (!is_shown_as_hex(call, argument)) {
        return text_write(end, text);
    }
    end = word_write(end, "\\x");
    bytea_encode_hex(end, text.bytes, text.length);
    return end + 2 * text.length;
}

static bool put_joined(Call *call, size_t row, Joining joining)
{
    size_t room = 0;
    for (size_t i = joining.first; i < call->argument_count; i++) {
        if (!vector_is_null(&call->arguments[i], row)) {
            room += piece_room(call, i, row) + joining.separator.length;
        }
    }
    if (room > STRING_MAX_BYTES + joining.separator.length) {
        return fail_too_long(call, row);
    }
    char *bytes = arena_allocate(call->arena, room);
    if (bytes == NULL) {
        return false;
    }

    char *end = bytes;
    Text separator = {"", 0};
    for (size_t i = joining.first; i < call->argument_count; i++) {
        if (!vector_is_null(&call->arguments[i], row)) {
            char *start = text_write(end, separator);
            end = write_piece(start, call, i, row);
            if (joining.abbreviates_booleans && call->arguments[i].type.kind == TYPE_BOOLEAN) {
                end = start + 1;
            }
            separator = joining.separator;
        }
    }
    return put_written(call, row, bytes, end);
}

static bool append_row(Call *call, size_t row)
{
    return put_joined(call, row, (Joining){.separator = {"", 0}});
}

static bool append(Call *call)
{
    return each_row(call, append_row);
}

static bool concat_row(Call *call, size_t row)
{
    return put_joined(call, row, (Joining){.separator = {"", 0}, .abbreviates_booleans = true});
}

static bool concat(Call *call)
{
    return each_row(call, concat_row);
}

static bool concat_ws_row(Call *call, size_t row)
{
    if (vector_is_null(&call->arguments[0], row)) {
        return call_set_null(call, row);
    }
    Joining joining = {
        .first = 1, .separator = text_at(call, 0, row), .abbreviates_booleans = true};
    return put_joined(call, row, joining);
}

static bool concat_ws(Call *call)
{
    return each_row(call, concat_ws_row);
}

/* Fills `length` bytes with copies of a text that is not empty, unless `length` is zero. */
static char *write_repeated(char *bytes, Text text, size_t length)
{
    size_t done = text.length < length ? text.length : length;
    memcpy(bytes, text.bytes, done);
    while (done < length) {
        size_t step = done < length - done ? done : length - done;
        memcpy(bytes + done, bytes, step);
        done += step;
    }
    return bytes + length;
}

static bool repeat_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    int64_t count = integer_at(call, 1, row);
    Int128 length = count < 0 ? 0 : (Int128)count * text.length;
    if (length > STRING_MAX_BYTES) {
        return fail_too_long(call, row);
    }
    char *bytes = arena_allocate(call->arena, (size_t)length);
    return bytes != NULL &&
           put_written(call, row, bytes, write_repeated(bytes, text, (size_t)length));
}

static bool repeat(Call *call)
{
    return each_row(call, repeat_row);
}

static bool put_padded(Call *call, size_t row, bool pads_left)
{
    Text text = text_at(call, 0, row);
    int64_t wanted = integer_at(call, 1, row);
    Text fill = call->argument_count == 3 ? text_at(call, 2, row) : (Text){" ", 1};
    int64_t present = (int64_t)utf8_count(text.bytes, text.length);
    int64_t fill_count = (int64_t)utf8_count(fill.bytes, fill.length);
    if (wanted <= present || fill_count == 0) {
        return put_text(call, row,
                        text_until(text, utf8_prefix_length(text.bytes, text.length, wanted)));
    }

    int64_t missing = wanted - present;
    Int128 padding = (Int128)(missing / fill_count) * fill.length +
                     utf8_prefix_length(fill.bytes, fill.length, missing % fill_count);
    if (padding + text.length > STRING_MAX_BYTES) {
        return fail_too_long(call, row);
    }
    char *bytes = arena_allocate(call->arena, (size_t)padding + text.length);
    if (bytes == NULL) {
        return false;
    }
    char *end = pads_left ? text_write(write_repeated(bytes, fill, (size_t)padding), text)
                          : write_repeated(text_write(bytes, text), fill, (size_t)padding);
    return put_written(call, row, bytes, end);
}

static bool lpad_row(Call *call, size_t row)
{
    return put_padded(call, row, true);
}

static bool lpad(Call *call)
{
    return each_row(call, lpad_row);
}

static bool rpad_row(Call *call, size_t row)
{
    return put_padded(call, row, false);
}

static bool rpad(Call *call)
{
    return each_row(call, rpad_row);
}

const Signature CONCATENATION_SIGNATURES[] = {
    {"||", {TEXT, TEXT}, TYPE_TEXT, append, CAN_FAIL, NULL},
    {"||", {BYTEA, BYTEA}, TYPE_BYTEA, append, CAN_FAIL, NULL},
    {"||", {TEXT, ELEMENT & ~TEXT}, TYPE_TEXT, append, CAN_FAIL, refine_nested_as_text},
    {"||", {ELEMENT & ~TEXT, TEXT}, TYPE_TEXT, append, CAN_FAIL, refine_nested_as_text},
    {"concat",
     {EVERY},
     TYPE_TEXT,
     concat,
     CAN_FAIL | VARIADIC | TAKES_NULLS,
     refine_nested_as_text},
    {"concat_ws",
     {TEXT, EVERY},
     TYPE_TEXT,
     concat_ws,
     CAN_FAIL | VARIADIC | TAKES_NULLS,
     refine_nested_as_text},
    {"repeat", {TEXT, INTEGERS}, TYPE_TEXT, repeat, CAN_FAIL, NULL},
    {"lpad", {TEXT, INTEGERS}, TYPE_TEXT, lpad, CAN_FAIL, NULL},
    {"lpad", {TEXT, INTEGERS, TEXT}, TYPE_TEXT, lpad, CAN_FAIL, NULL},
    {"rpad", {TEXT, INTEGERS}, TYPE_TEXT, rpad, CAN_FAIL, NULL},
    {"rpad", {TEXT, INTEGERS, TEXT}, TYPE_TEXT, rpad, CAN_FAIL, NULL},
    {0},
};
