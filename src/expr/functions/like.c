/*
 * LIKE and ILIKE.
 *
 * A pattern is first rewritten without escapes: its wildcards become two bytes that UTF-8 never
 * uses. A match costs at most the text's length times the pattern's.
 */
#include "data/utf8.h"
#include "expr/functions/kernel.h"
#include "expr/functions/letter_case.h"
#include "expr/functions/signature.h"

#define ANY_TEXT '\xFF'
#define ANY_CHARACTER '\xFE'

typedef enum Shape {
    SHAPE_EXACT,
    SHAPE_PREFIX,
    SHAPE_SUFFIX,
    SHAPE_INFIX,
    SHAPE_GENERAL,
} Shape;

typedef struct Pattern {
    Shape shape;
    Text text; /* for the simple shapes, just the literal part */
} Pattern;

static const Text DEFAULT_ESCAPE = {"\\", 1};

static bool starts_with_escape(Text text, Text escape)
{
    return escape.length > 0 && text.length >= escape.length &&
           memcmp(text.bytes, escape.bytes, escape.length) == 0;
}

/* What is wrong with the pattern, or NULL. */
static const char *pattern_fault(Text source, Text escape)
{
    if (utf8_count(escape.bytes, escape.length) > 1) {
        return "the ESCAPE of LIKE must be one character or empty";
    }
    while (source.length > 0) {
        if (starts_with_escape(source, escape)) {
            source = text_from(source, escape.length);
            if (source.length == 0) {
                return "LIKE pattern must not end with escape character";
            }
        }
        source = text_from(source, utf8_width(source.bytes[0]));
    }
    return NULL;
}

static Text rewrite_pattern(char *bytes, Text source, Text escape, bool ignores_case)
{
    char *end = bytes;
    while (source.length > 0) {
        bool is_escaped = starts_with_escape(source, escape);
        source = text_from(source, is_escaped ? escape.length : 0);
        Text character = text_until(source, utf8_width(source.bytes[0]));
        source = text_from(source, character.length);

        if (!is_escaped && character.bytes[0] == '%') {
            *end++ = ANY_TEXT;
        } else if (!is_escaped && character.bytes[0] == '_') {
            *end++ = ANY_CHARACTER;
        } else {
            end = ignores_case ? letter_case_write(end, character, LOWER_CASE)
                               : text_write(end, character);
        }
    }
    return (Text){bytes, (size_t)(end - bytes)};
}

static Pattern classify(Text whole)
{
    Text core = whole;
    while (core.length > 0 && core.bytes[core.length - 1] == ANY_TEXT) {
        core.length--;
    }
    bool is_open_at_end = core.length < whole.length;
    while (core.length > 0 && core.bytes[0] == ANY_TEXT) {
        core = text_from(core, 1);
    }
    if (memchr(core.bytes, ANY_TEXT, core.length) != NULL ||
        memchr(core.bytes, ANY_CHARACTER, core.length) != NULL) {
        return (Pattern){SHAPE_GENERAL, whole};
    }
    if (core.bytes != whole.bytes) {
        return (Pattern){is_open_at_end ? SHAPE_INFIX : SHAPE_SUFFIX, core};
    }
    return (Pattern){is_open_at_end ? SHAPE_PREFIX : SHAPE_EXACT, core};
}

/* After a mismatch only the latest % takes more: whatever an earlier one could take, it can. */
static bool matches_wildcards(Text text, Text pattern)
{
    size_t read = 0;
    size_t matched = 0;
    size_t retry_read = 0;
    size_t retry_matched = 0;
    while (read < text.length) {
        bool has_more = matched < pattern.length;
        if (has_more && pattern.bytes[matched] == ANY_TEXT) {
            retry_read = read;
            retry_matched = ++matched;
        } else if (has_more && pattern.bytes[matched] == ANY_CHARACTER) {
            read += utf8_width(text.bytes[read]);
            matched++;
        } else if (has_more && pattern.bytes[matched] == text.bytes[read]) {
            read++;
            matched++;
        } else if (retry_matched == 0 || retry_matched == pattern.length) {
            return retry_matched != 0;
        } else {
            retry_read += utf8_width(text.bytes[retry_read]);
            read = retry_read;
            matched = retry_matched;
        }
    }
    while (matched < pattern.length && pattern.bytes[matched] == ANY_TEXT) {
        matched++;
    }
    return matched == pattern.length;
}

static inline bool matches(Text text, Pattern pattern)
{
    Text part = pattern.text;
    if (pattern.shape == SHAPE_GENERAL) {
        return matches_wildcards(text, part);
    }
    if (text.length < part.length || (pattern.shape == SHAPE_EXACT && text.length > part.length)) {
        return false;
    }
    if (pattern.shape == SHAPE_INFIX) {
        return text_find(text, part) != TEXT_NOT_FOUND;
    }
    size_t start = pattern.shape == SHAPE_SUFFIX ? text.length - part.length : 0;
    return memcmp(text.bytes + start, part.bytes, part.length) == 0;
}

static bool put_match_ignoring_case(Call *call, size_t row, Pattern pattern)
{
    Text text = text_at(call, 0, row);
    ArenaMark mark = arena_mark(call->arena);
    char *bytes = arena_allocate(call->arena, letter_case_room(text.length));
    if (bytes == NULL) {
        return false;
    }
    Text lowered = {bytes, (size_t)(letter_case_write(bytes, text, LOWER_CASE) - bytes)};
    put_integer(call, row, matches(lowered, pattern));
    arena_rewind(call->arena, mark);
    return true;
}

/* The rows from `first` up to `end` share their pattern. */
static bool match_rows(Call *call, size_t first, size_t end, bool ignores_case)
{
    Text source = text_at(call, 1, first);
    Text escape = call->argument_count == 3 ? text_at(call, 2, first) : DEFAULT_ESCAPE;
    const char *fault = pattern_fault(source, escape);
    if (fault != NULL) {
        size_t row = first;
        while (row < end && call_fail(call, row, SQLSTATE_INVALID_ESCAPE, "%s", fault)) {
            row++;
        }
        return row == end;
    }

    ArenaMark mark = arena_mark(call->arena);
    char *bytes = arena_allocate(call->arena, letter_case_room(source.length));
    if (bytes == NULL) {
        return false;
    }
    Pattern pattern = classify(rewrite_pattern(bytes, source, escape, ignores_case));
    for (size_t row = first; row < end; row++) {
        if (!ignores_case) {
            put_integer(call, row, matches(text_at(call, 0, row), pattern));
        } else if (!put_match_ignoring_case(call, row, pattern)) {
            return false;
        }
    }
    arena_rewind(call->arena, mark);
    return true;
}

static bool match(Call *call, bool ignores_case)
{
    bool is_constant =
        call->arguments[1].is_constant && call->arguments[call->argument_count - 1].is_constant;
    size_t step = is_constant ? call->count : 1;
    for (size_t row = 0; row < call->count; row += step) {
        if (!match_rows(call, row, row + step, ignores_case)) {
            return false;
        }
    }
    return true;
}

static bool like(Call *call)
{
    return match(call, false);
}

static bool ilike(Call *call)
{
    return match(call, true);
}

static bool refine_pattern(Resolution *resolution)
{
    const String *source;
    const String *escape = NULL;
    if (resolution_text(resolution, 1, &source) &&
        (resolution->count == 2 || resolution_text(resolution, 2, &escape))) {
        Text escape_text = escape == NULL ? DEFAULT_ESCAPE : text_of(escape);
        resolution->function->can_fail = pattern_fault(text_of(source), escape_text) != NULL;
    }
    return true;
}

const Signature LIKE_SIGNATURES[] = {
    {"like", {TEXT, TEXT}, TYPE_BOOLEAN, like, CAN_FAIL, refine_pattern},
    {"like", {TEXT, TEXT, TEXT}, TYPE_BOOLEAN, like, CAN_FAIL, refine_pattern},
    {"ilike", {TEXT, TEXT}, TYPE_BOOLEAN, ilike, CAN_FAIL, refine_pattern},
    {"ilike", {TEXT, TEXT, TEXT}, TYPE_BOOLEAN, ilike, CAN_FAIL, refine_pattern},
    {0},
};
