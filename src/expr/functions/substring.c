/* Functions that give or replace a part of a text, by position or by trimming. */
#include "data/utf8.h"
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

/* The bytes of the first `count` characters. In a BYTEA, each byte is one. */
static size_t prefix_length(const Call *call, Text text, Int128 count)
{
    if (count <= 0) {
        return 0;
    }
    if (count >= (Int128)text.length) {
        return text.length;
    }
    if (call->result->type.kind == TYPE_BYTEA) {
        return (size_t)count;
    }
    return utf8_prefix_length(text.bytes, text.length, (int64_t)count);
}

/* Where the last `count` characters start. */
static size_t suffix_start(Text text, uint64_t count)
{
    size_t start = text.length;
    while (start > 0 && count > 0) {
        start--;
        count -= !utf8_is_continuation(text.bytes[start]);
    }
    return start;
}

static bool substring_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    Int128 skipped = (Int128)integer_at(call, 1, row) - 1;
    text = text_from(text, prefix_length(call, text, skipped));
    if (call->argument_count == 2) {
        return put_text(call, row, text);
    }
    Int128 count = integer_at(call, 2, row);
    if (count < 0) {
        return call_fail(call, row, SQLSTATE_SUBSTRING_ERROR,
                         "negative substring length not allowed");
    }
    /* Positions before the first count toward the length. */
    count += skipped < 0 ? skipped : 0;
    return put_text(call, row, text_until(text, prefix_length(call, text, count)));
}

static bool substring(Call *call)
{
    return each_row(call, substring_row);
}

static bool refine_length(Resolution *resolution)
{
    int64_t count;
    resolution->function->can_fail = !resolution_integer(resolution, 2, &count) || count < 0;
    return true;
}

static bool take_left_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    int64_t count = integer_at(call, 1, row);
    size_t end =
        count < 0 ? suffix_start(text, integer_magnitude(count)) : prefix_length(call, text, count);
    return put_text(call, row, text_until(text, end));
}

static bool take_left(Call *call)
{
    return each_row(call, take_left_row);
}

static bool take_right_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    int64_t count = integer_at(call, 1, row);
    size_t start = count < 0 ? prefix_length(call, text, integer_magnitude(count))
                             : suffix_start(text, (uint64_t)count);
    return put_text(call, row, text_from(text, start));
}

static bool take_right(Call *call)
{
    return each_row(call, take_right_row);
}

static inline bool is_trimmed(const Call *call, size_t row, Text character)
{
    if (call->argument_count == 1) {
        return character.bytes[0] == ' ';
    }
    return text_find(text_at(call, 1, row), character) != TEXT_NOT_FOUND;
}

static Text trim_start(const Call *call, size_t row, Text text)
{
    while (text.length > 0 && is_trimmed(call, row, text_until(text, utf8_width(text.bytes[0])))) {
        text = text_from(text, utf8_width(text.bytes[0]));
    }
    return text;
}

static Text trim_end(const Call *call, size_t row, Text text)
{
    while (text.length > 0 && is_trimmed(call, row, text_from(text, suffix_start(text, 1)))) {
        text.length = suffix_start(text, 1);
    }
    return text;
}

static bool ltrim_row(Call *call, size_t row)
{
    return put_text(call, row, trim_start(call, row, text_at(call, 0, row)));
}

static bool ltrim(Call *call)
{
    return each_row(call, ltrim_row);
}

static bool rtrim_row(Call *call, size_t row)
{
    return put_text(call, row, trim_end(call, row, text_at(call, 0, row)));
}

static bool rtrim(Call *call)
{
    return each_row(call, rtrim_row);
}

static bool btrim_row(Call *call, size_t row)
{
    return put_text(call, row, trim_end(call, row, trim_start(call, row, text_at(call, 0, row))));
}

static bool btrim(Call *call)
{
    return each_row(call, btrim_row);
}

/* The text before a position, the replacement, and the text from the end of what it replaces. */
static bool overlay_row(Call *call, size_t row, Buffer *result)
{
    Text text = text_at(call, 0, row);
    Text replacement = text_at(call, 1, row);
    Int128 kept = (Int128)integer_at(call, 2, row) - 1;
    if (kept < 0) {
        return call_fail(call, row, SQLSTATE_SUBSTRING_ERROR,
                         "the position in overlay must be at least 1");
    }
    Int128 replaced = replacement.length;
    if (call->argument_count == 4) {
        replaced = integer_at(call, 3, row);
    } else if (call->result->type.kind == TYPE_TEXT) {
        replaced = utf8_count(replacement.bytes, replacement.length);
    }
    Text rest = text_from(text, prefix_length(call, text, kept + replaced));
    buffer_append(result, text.bytes, prefix_length(call, text, kept));
    buffer_append(result, replacement.bytes, replacement.length);
    buffer_append(result, rest.bytes, rest.length);
    return put_buffer(call, row, result);
}

static bool overlay(Call *call)
{
    return each_row_with_buffer(call, overlay_row);
}

const Signature SUBSTRING_SIGNATURES[] = {
    {"substring", {TEXT, INTEGERS}, TYPE_TEXT, substring, NEVER_FAILS, NULL},
    {"substring", {TEXT, INTEGERS, INTEGERS}, TYPE_TEXT, substring, CAN_FAIL, refine_length},
    {"substring", {BYTEA, INTEGERS}, TYPE_BYTEA, substring, NEVER_FAILS, NULL},
    {"substring", {BYTEA, INTEGERS, INTEGERS}, TYPE_BYTEA, substring, CAN_FAIL, refine_length},
    {"substr", {TEXT, INTEGERS}, TYPE_TEXT, substring, NEVER_FAILS, NULL},
    {"substr", {TEXT, INTEGERS, INTEGERS}, TYPE_TEXT, substring, CAN_FAIL, refine_length},
    {"substr", {BYTEA, INTEGERS}, TYPE_BYTEA, substring, NEVER_FAILS, NULL},
    {"substr", {BYTEA, INTEGERS, INTEGERS}, TYPE_BYTEA, substring, CAN_FAIL, refine_length},
    {"left", {TEXT, INTEGERS}, TYPE_TEXT, take_left, NEVER_FAILS, NULL},
    {"right", {TEXT, INTEGERS}, TYPE_TEXT, take_right, NEVER_FAILS, NULL},
    {"ltrim", {TEXT}, TYPE_TEXT, ltrim, NEVER_FAILS, NULL},
    {"ltrim", {TEXT, TEXT}, TYPE_TEXT, ltrim, NEVER_FAILS, NULL},
    {"rtrim", {TEXT}, TYPE_TEXT, rtrim, NEVER_FAILS, NULL},
    {"rtrim", {TEXT, TEXT}, TYPE_TEXT, rtrim, NEVER_FAILS, NULL},
    {"btrim", {TEXT}, TYPE_TEXT, btrim, NEVER_FAILS, NULL},
    {"btrim", {TEXT, TEXT}, TYPE_TEXT, btrim, NEVER_FAILS, NULL},
    {"trim", {TEXT}, TYPE_TEXT, btrim, NEVER_FAILS, NULL},
    {"trim", {TEXT, TEXT}, TYPE_TEXT, btrim, NEVER_FAILS, NULL},
    {"overlay", {TEXT, TEXT, INTEGERS}, TYPE_TEXT, overlay, CAN_FAIL, NULL},
    {"overlay", {TEXT, TEXT, INTEGERS, INTEGERS}, TYPE_TEXT, overlay, CAN_FAIL, NULL},
    {"overlay", {BYTEA, BYTEA, INTEGERS}, TYPE_BYTEA, overlay, CAN_FAIL, NULL},
    {"overlay", {BYTEA, BYTEA, INTEGERS, INTEGERS}, TYPE_BYTEA, overlay, CAN_FAIL, NULL},
    {0},
};
