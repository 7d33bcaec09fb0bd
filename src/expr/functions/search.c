/* Functions that look for one text in another. In UTF-8, bytes match only where characters do. */
#include "data/utf8.h"
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

/* Cuts `rest` at the first `separator`. False, with all of it as the part, if there is none. */
static inline bool take_part(Text *rest, Text separator, Text *part)
{
    size_t offset = separator.length == 0 ? TEXT_NOT_FOUND : text_find(*rest, separator);
    if (offset == TEXT_NOT_FOUND) {
        *part = *rest;
        return false;
    }
    *part = text_until(*rest, offset);
    *rest = text_from(*rest, offset + separator.length);
    return true;
}

static size_t count_occurrences(Text text, Text wanted)
{
    size_t count = 0;
    Text part;
    while (take_part(&text, wanted, &part)) {
        count++;
    }
    return count;
}

static bool position_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    size_t offset = text_find(text, text_at(call, 1, row));
    if (offset == TEXT_NOT_FOUND) {
        return put_integer(call, row, 0);
    }
    bool is_bytea = call->arguments[0].type.kind == TYPE_BYTEA;
    return put_integer(call, row,
                       (int64_t)(is_bytea ? offset : utf8_count(text.bytes, offset)) + 1);
}

static bool position(Call *call)
{
    return each_row(call, position_row);
}

static bool starts_with_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    Text prefix = text_at(call, 1, row);
    return put_integer(call, row,
                       text.length >= prefix.length &&
                           memcmp(text.bytes, prefix.bytes, prefix.length) == 0);
}

static bool starts_with(Call *call)
{
    return each_row(call, starts_with_row);
}

/*
 * Passes whole words that have fewer than `most` separators in all, and returns how many they have.
 * The part that is wanted lies beyond the next one, so it is never cut.
 */
static int64_t skip_separators(Text *rest, char separator, int64_t most)
{
    int64_t count = 0;
    for (; rest->length >= 8; *rest = text_from(*rest, 8)) {
        int64_t in_word = (int64_t)count_marks(mark_each_equal(load_word(rest->bytes), separator));
        if (count + in_word >= most) {
            break;
        }
        count += in_word;
    }
    return count;
}

static bool split_part_row(Call *call, size_t row)
{
    Text rest = text_at(call, 0, row);
    Text separator = text_at(call, 1, row);
    int64_t wanted = integer_at(call, 2, row);
    if (wanted == 0) {
        return call_fail(call, row, SQLSTATE_INVALID_PARAMETER, "field position must not be zero");
    }
    if (wanted < 0) {
        wanted += (int64_t)count_occurrences(rest, separator) + 2;
    }
    if (separator.length == 1 && wanted > 1) {
        wanted -= skip_separators(&rest, separator.bytes[0], wanted - 1);
    }
    Text part = {"", 0};
    for (; wanted > 0; wanted--) {
        if (!take_part(&rest, separator, &part) && wanted > 1) {
            return put_text(call, row, (Text){"", 0});
        }
    }
    return put_text(call, row, part);
}

static bool split_part(Call *call)
{
    return each_row(call, split_part_row);
}

static bool refine_position(Resolution *resolution)
{
    resolution->function->can_fail = !resolution_is_nonzero(resolution, 2);
    return true;
}

static bool replace_row(Call *call, size_t row)
{
    Text rest = text_at(call, 0, row);
    Text old = text_at(call, 1, row);
    Text replacement = text_at(call, 2, row);
    size_t count = count_occurrences(rest, old);
    if (count == 0) {
        return put_text(call, row, rest);
    }
    size_t length = rest.length - count * old.length + count * replacement.length;
    if (length > STRING_MAX_BYTES) {
        return fail_too_long(call, row);
    }
    char *bytes = arena_allocate(call->arena, length);
    if (bytes == NULL) {
        return false;
    }
    char *end = bytes;
    Text part;
    while (take_part(&rest, old, &part)) {
        end = text_write(text_write(end, part), replacement);
    }
    return put_written(call, row, bytes, text_write(end, part));
}

static bool replace(Call *call)
{
    return each_row(call, replace_row);
}

/* Empty if the character is in `from` and has no counterpart in `to`. */
static Text translate_character(Text character, Text from, Text to)
{
    size_t offset = text_find(from, character);
    if (offset == TEXT_NOT_FOUND) {
        return character;
    }
    int64_t index = (int64_t)utf8_count(from.bytes, offset);
    to = text_from(to, utf8_prefix_length(to.bytes, to.length, index));
    return text_until(to, utf8_prefix_length(to.bytes, to.length, 1));
}

static bool translate_row(Call *call, size_t row)
{
    Text rest = text_at(call, 0, row);
    Text from = text_at(call, 1, row);
    Text to = text_at(call, 2, row);
    size_t growth = utf8_count(to.bytes, to.length) == to.length ? 1 : 4;
    char *bytes = arena_allocate(call->arena, rest.length * growth);
    if (bytes == NULL) {
        return false;
    }
    char *end = bytes;
    while (rest.length > 0) {
        size_t width = utf8_width(rest.bytes[0]);
        end = text_write(end, translate_character(text_until(rest, width), from, to));
        rest = text_from(rest, width);
    }
    return put_written(call, row, bytes, end);
}

static bool translate(Call *call)
{
    return each_row(call, translate_row);
}

const Signature SEARCH_SIGNATURES[] = {
    {"strpos", {TEXT, TEXT}, TYPE_INTEGER, position, NEVER_FAILS, NULL},
    {"strpos", {BYTEA, BYTEA}, TYPE_INTEGER, position, NEVER_FAILS, NULL},
    {"position", {TEXT, TEXT}, TYPE_INTEGER, position, NEVER_FAILS, NULL},
    {"starts_with", {TEXT, TEXT}, TYPE_BOOLEAN, starts_with, NEVER_FAILS, NULL},
    {"^@", {TEXT, TEXT}, TYPE_BOOLEAN, starts_with, NEVER_FAILS, NULL},
    {"split_part", {TEXT, TEXT, INTEGERS}, TYPE_TEXT, split_part, CAN_FAIL, refine_position},
    {"replace", {TEXT, TEXT, TEXT}, TYPE_TEXT, replace, CAN_FAIL, NULL},
    {"translate", {TEXT, TEXT, TEXT}, TYPE_TEXT, translate, CAN_FAIL, NULL},
    {0},
};
