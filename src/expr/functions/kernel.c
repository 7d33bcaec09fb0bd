#include "expr/functions/kernel.h"

#include "base/word_bytes.h"

enum {
    MOST_FALSE_STARTS = 8,
    NEAR_BYTES = 24,
};

/* The separator of a short field is too near to be worth a call of memchr. */
static size_t find_byte(Text text, char byte)
{
    size_t start = 0;
    for (; start < NEAR_BYTES && start + 8 <= text.length; start += 8) {
        uint64_t marks = mark_equal(load_word(text.bytes + start), (unsigned char)byte);
        if (marks != 0) {
            return start + (size_t)__builtin_ctzll(marks) / 8;
        }
    }
    const char *found = memchr(text.bytes + start, byte, text.length - start);
    return found == NULL ? TEXT_NOT_FOUND : (size_t)(found - text.bytes);
}

/* memmem is slow to set up, so it takes over only where the first byte proves to be common. */
size_t text_find(Text text, Text wanted)
{
    if (wanted.length == 0 || wanted.length > text.length) {
        return wanted.length == 0 ? 0 : TEXT_NOT_FOUND;
    }
    if (wanted.length == 1) {
        return find_byte(text, wanted.bytes[0]);
    }
    size_t start_count = text.length - wanted.length + 1;
    size_t start = 0;
    for (int tries = 0; tries < MOST_FALSE_STARTS; tries++) {
        const char *found = memchr(text.bytes + start, wanted.bytes[0], start_count - start);
        if (found == NULL) {
            return TEXT_NOT_FOUND;
        }
        start = (size_t)(found - text.bytes);
        if (memcmp(found, wanted.bytes, wanted.length) == 0) {
            return start;
        }
        start++;
    }
    const char *found =
        memmem(text.bytes + start, text.length - start, wanted.bytes, wanted.length);
    return found == NULL ? TEXT_NOT_FOUND : (size_t)(found - text.bytes);
}

bool fail_out_of_range(Call *call, size_t row)
{
    Type type = call->result->type;
    if (type_storage(type) == STORAGE_FLOAT) {
        return call_fail(call, row, SQLSTATE_OUT_OF_RANGE, "value out of range: overflow");
    }
    if (type.kind == TYPE_DECIMAL) {
        return call_fail(call, row, SQLSTATE_OUT_OF_RANGE,
                         "numeric field overflow: %s holds %d digits before the point",
                         type_name(type).text, decimal_precision(type) - type.scale);
    }
    const char *code = type_is_integer(type) ? SQLSTATE_OUT_OF_RANGE : SQLSTATE_DATETIME_OVERFLOW;
    return call_fail(call, row, code, "%s out of range", type_name(type).text);
}

bool fail_division_by_zero(Call *call, size_t row)
{
    return call_fail(call, row, SQLSTATE_DIVISION_BY_ZERO, "division by zero");
}

bool fail_underflow(Call *call, size_t row)
{
    return call_fail(call, row, SQLSTATE_OUT_OF_RANGE, "value out of range: underflow");
}

bool fail_too_long(Call *call, size_t row)
{
    return call_fail(call, row, SQLSTATE_LIMIT_EXCEEDED, "the result would be longer than 1 GB");
}

bool fail_with(Call *call, size_t row, const Error *error)
{
    return error_is_set(error) && call_fail(call, row, error->code, "%s", error->message);
}

bool put_text_copy(Call *call, size_t row, Text text)
{
    if (text.length > STRING_INLINE_BYTES) {
        text.bytes = arena_copy(call->arena, text.bytes, text.length);
    }
    return text.bytes != NULL && put_text(call, row, text);
}

bool put_buffer(Call *call, size_t row, const Buffer *buffer)
{
    if (buffer->failed) {
        return false;
    }
    if (buffer->length > STRING_MAX_BYTES) {
        return fail_too_long(call, row);
    }
    return put_text_copy(call, row,
                         (Text){buffer->length == 0 ? "" : buffer->bytes, buffer->length});
}

bool each_row_with_buffer(Call *call, BufferedRowFunction *function)
{
    Buffer text;
    buffer_init(&text, call->arena->memory);
    bool goes_on = true;
    for (size_t row = 0; goes_on && row < call->count; row++) {
        text.length = 0;
        goes_on = vector_is_null(call->result, row) || function(call, row, &text);
    }
    buffer_release(&text);
    return goes_on;
}

bool pass_through(Call *call)
{
    call->result->values = call->arguments[call->argument_count - 1].values;
    return true;
}
