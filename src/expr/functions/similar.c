/* SIMILAR TO, whose patterns become regular expressions. */
#include "data/utf8.h"
#include "expr/functions/regex_call.h"

#define SQLSTATE_INVALID_USE_OF_ESCAPE "2200C"

enum {
    MOST_SEPARATORS = 2,
};

typedef struct Rewriting {
    Buffer *regex;
    size_t separator_count;
    size_t bracket_depth;
    bool is_at_first_item; /* where a closing bracket is plain */
    bool can_negate;
} Rewriting;

static void rewrite_in_brackets(Rewriting *rewriting, Text character)
{
    char byte = character.bytes[0];
    if (byte == '\\') {
        buffer_append_byte(rewriting->regex, '\\');
    }
    buffer_append(rewriting->regex, character.bytes, character.length);
    rewriting->bracket_depth += byte == '[';
    rewriting->bracket_depth -= byte == ']' && !rewriting->is_at_first_item;
    rewriting->is_at_first_item = byte == '^' && rewriting->can_negate;
    rewriting->can_negate = false;
}

static void rewrite_plain(Rewriting *rewriting, Text character)
{
    char byte = character.bytes[0];
    if (byte == '%' || byte == '_') {
        buffer_append_text(rewriting->regex, byte == '%' ? ".*" : ".");
        return;
    }
    if (strchr("\\.^$", byte) != NULL) {
        buffer_append_byte(rewriting->regex, '\\');
    }
    buffer_append(rewriting->regex, character.bytes, character.length);
    if (byte == '(') {
        buffer_append_text(rewriting->regex, "?:");
    } else if (byte == '[') {
        rewriting->bracket_depth = 1;
        rewriting->is_at_first_item = true;
        rewriting->can_negate = true;
    }
}

/* Two escaped quotes mark the part that substring gives. What comes before takes the least. */
static void rewrite_escaped(Rewriting *rewriting, Text character)
{
    if (character.bytes[0] == '"' && rewriting->bracket_depth == 0) {
        buffer_append_text(rewriting->regex,
                           rewriting->separator_count++ == 0 ? "){1,1}?(" : "){1,1}(?:");
        return;
    }
    buffer_append_byte(rewriting->regex, '\\');
    buffer_append(rewriting->regex, character.bytes, character.length);
    rewriting->is_at_first_item = false;
    rewriting->can_negate = false;
}

static bool rewrite(Text pattern, Text escape, Buffer *regex, Error *error)
{
    if (utf8_count(escape.bytes, escape.length) > 1) {
        return error_set(error, SQLSTATE_INVALID_ESCAPE,
                         "invalid escape string: it must be empty or one character");
    }
    Rewriting rewriting = {.regex = regex};
    bool is_escaped = false;
    buffer_append_text(regex, "^(?:");
    while (pattern.length > 0) {
        Text character = text_until(pattern, utf8_width(pattern.bytes[0]));
        pattern = text_from(pattern, character.length);
        if (is_escaped) {
            rewrite_escaped(&rewriting, character);
            is_escaped = false;
        } else if (character.length == escape.length && text_find(character, escape) == 0) {
            is_escaped = true;
        } else if (rewriting.bracket_depth > 0) {
            rewrite_in_brackets(&rewriting, character);
        } else {
            rewrite_plain(&rewriting, character);
        }
    }
    buffer_append_text(regex, ")$");
    if (rewriting.separator_count > MOST_SEPARATORS) {
        return error_set(error, SQLSTATE_INVALID_USE_OF_ESCAPE,
                         "a SIMILAR pattern may not contain more than two escaped double quotes");
    }
    return !regex->failed;
}

static bool similar_to_escape_row(Call *call, size_t row, Buffer *text)
{
    Text escape = call->argument_count == 2 ? text_at(call, 1, row) : (Text){"\\", 1};
    Error error;
    error_clear(&error);
    return rewrite(text_at(call, 0, row), escape, text, &error) ? put_buffer(call, row, text)
                                                                : fail_with(call, row, &error);
}

static bool similar_to_escape(Call *call)
{
    return each_row_with_buffer(call, similar_to_escape_row);
}

static const void *compile_similar(Text pattern, Text escape, Arena *arena, Error *error)
{
    Buffer text;
    buffer_init(&text, arena->memory);
    const void *regex = NULL;
    if (rewrite(pattern, escape, &text, error)) {
        regex = regex_compile((Text){text.bytes, text.length}, (Text){"", 0}, arena, error);
    }
    buffer_release(&text);
    return regex;
}

static bool marked_part(Call *call)
{
    return each_search(call, compile_similar, 2, put_first_group);
}

static bool prepare(const Preparation *preparation)
{
    return prepare_search(preparation, compile_similar, 2);
}

static bool refine(Resolution *resolution)
{
    resolution->function->prepare = prepare;
    return true;
}

const Signature SIMILAR_SIGNATURES[] = {
    {"similar_to_escape", {TEXT}, TYPE_TEXT, similar_to_escape, CAN_FAIL, NULL},
    {"similar_to_escape", {TEXT, TEXT}, TYPE_TEXT, similar_to_escape, CAN_FAIL, NULL},
    {"substring", {TEXT, TEXT, TEXT}, TYPE_TEXT, marked_part, CAN_FAIL, refine},
    {0},
};
