/* format, and the functions that quote a text for use in SQL. */
#include "data/scanner.h"
#include "data/utf8.h"
#include "expr/functions/kernel.h"
#include "expr/functions/quoting.h"
#include "expr/functions/signature.h"

#define SQLSTATE_NULL_NOT_ALLOWED "22004"

/* The words that PostgreSQL does not take as a name everywhere. */
static const char RESERVED_WORDS[] =
    " all analyse analyze and any array as asc asymmetric authorization between bigint binary bit"
    " boolean both case cast char character check coalesce collate collation column concurrently"
    " constraint create cross current_catalog current_date current_role current_schema"
    " current_time current_timestamp current_user dec decimal default deferrable desc distinct do"
    " else end except exists extract false fetch float for foreign freeze from full grant greatest"
    " group grouping having ilike in initially inner inout int integer intersect interval into is"
    " isnull join lateral leading least left like limit localtime localtimestamp national natural"
    " nchar none normalize not notnull null nullif numeric offset on only or order out outer"
    " overlaps overlay placing position precision primary real references returning right row"
    " select session_user setof similar smallint some substring symmetric table tablesample then"
    " time timestamp to trailing treat trim true union unique user using values varchar variadic"
    " verbose when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest"
    " xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable ";

static bool is_plain_name(Text name)
{
    for (size_t i = 0; i < name.length; i++) {
        char byte = name.bytes[i];
        if ((byte < 'a' || byte > 'z') && byte != '_' && (i == 0 || !is_digit(byte))) {
            return false;
        }
    }
    char spaced[32] = " ";
    if (name.length == 0 || name.length + 2 >= sizeof spaced) {
        return name.length > 0;
    }
    *text_write(spaced + 1, name) = ' ';
    return strstr(RESERVED_WORDS, spaced) == NULL;
}

static void append_quoted(Buffer *buffer, Text text, char quote)
{
    bool escapes = quote == '\'' && memchr(text.bytes, '\\', text.length) != NULL;
    buffer_append_text(buffer, escapes ? "E" : "");
    buffer_append_byte(buffer, quote);
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == quote || (escapes && text.bytes[i] == '\\')) {
            buffer_append_byte(buffer, text.bytes[i]);
        }
        buffer_append_byte(buffer, text.bytes[i]);
    }
    buffer_append_byte(buffer, quote);
}

/* `style` is a type of format: s, I or L. */
static void append_styled(Buffer *buffer, Text text, char style)
{
    if (style == 's' || (style == 'I' && is_plain_name(text))) {
        buffer_append(buffer, text.bytes, text.length);
    } else {
        append_quoted(buffer, text, style == 'I' ? '"' : '\'');
    }
}

void append_quoted_name(Buffer *buffer, const char *name)
{
    append_styled(buffer, (Text){name, strlen(name)}, 'I');
}

void append_quoted_literal(Buffer *buffer, const char *text)
{
    buffer_append_byte(buffer, '\'');
    for (; *text != '\0'; text++) {
        buffer_append(buffer, *text == '\'' ? "''" : text, 1 + (*text == '\''));
    }
    buffer_append_byte(buffer, '\'');
}

static bool quote_name_row(Call *call, size_t row, Buffer *text)
{
    append_styled(text, text_at(call, 0, row), 'I');
    return put_buffer(call, row, text);
}

static bool quote_name(Call *call)
{
    return each_row_with_buffer(call, quote_name_row);
}

static bool quote_value_row(Call *call, size_t row, Buffer *text)
{
    if (vector_is_null(&call->arguments[0], row)) {
        return put_text(call, row, (Text){"NULL", 4});
    }
    append_styled(text, text_at(call, 0, row), 'L');
    return put_buffer(call, row, text);
}

static bool quote_value(Call *call)
{
    return each_row_with_buffer(call, quote_value_row);
}

static bool refine_as_text(Resolution *resolution)
{
    resolution->arguments[0].type = type_of(TYPE_TEXT);
    return true;
}

typedef struct Formatting {
    const Call *call;
    size_t row;
    Scanner scanner;
    size_t last_argument; /* the one that was used last */
    Buffer value;
    Error error;
} Formatting;

/* %[position$][-][width]type, where the width is a number, *, or *position$. */
typedef struct Specifier {
    size_t argument;
    int64_t width; /* negative to pad on the right */
    char style;
} Specifier;

static bool refuse(Formatting *formatting, const char *reason)
{
    return error_set(&formatting->error, SQLSTATE_INVALID_PARAMETER, "%s", reason);
}

/* Leaves `position` as it is if there is none. */
static void read_position(Scanner *scanner, uint64_t *position)
{
    Scanner rest = *scanner;
    uint64_t number;
    if (scanner_read_number(&rest, &number) > 0 && number > 0 && scanner_accept(&rest, '$')) {
        *position = number;
        *scanner = rest;
    }
}

/* Position 0 stands for the argument after the last one used. */
static bool use_argument(Formatting *formatting, uint64_t position)
{
    formatting->last_argument = position == 0 ? formatting->last_argument + 1 : position;
    return formatting->last_argument < formatting->call->argument_count ||
           refuse(formatting, "too few arguments for format()");
}

/* False if it is NULL. The text lasts until the next argument is shown. */
static bool show_argument(Formatting *formatting, size_t argument, Text *text)
{
    const Vector *vector = &formatting->call->arguments[argument];
    *text = (Text){"", 0};
    if (vector_is_null(vector, formatting->row)) {
        return false;
    }
    Buffer *value = &formatting->value;
    value->length = 0;
    value_format(value, vector->type, vector_at(vector, formatting->row));
    if (value->length > 0) {
        *text = (Text){value->bytes, vector->type.kind == TYPE_BOOLEAN ? 1 : value->length};
    }
    return true;
}

static bool read_width(Formatting *formatting, int64_t *width)
{
    uint64_t number = 0;
    *width = 0;
    if (scanner_accept(&formatting->scanner, '*')) {
        read_position(&formatting->scanner, &number);
        if (!use_argument(formatting, number)) {
            return false;
        }
        Text text;
        if (show_argument(formatting, formatting->last_argument, &text) &&
            integer_parse(text.bytes, text.length, width) != PARSE_OK) {
            return error_set(&formatting->error, SQLSTATE_INVALID_TEXT,
                             "a width in format() must be an integer");
        }
        number = integer_magnitude(*width);
    } else {
        scanner_read_number(&formatting->scanner, &number);
        *width = (int64_t)number;
    }
    return number <= STRING_MAX_BYTES ||
           error_set(&formatting->error, SQLSTATE_OUT_OF_RANGE,
                     "a width in format() can be at most %d", STRING_MAX_BYTES);
}

static bool read_specifier(Formatting *formatting, Specifier *specifier)
{
    Scanner *scanner = &formatting->scanner;
    uint64_t position = 0;
    read_position(scanner, &position);
    bool is_flush_left = false;
    while (scanner_accept(scanner, '-')) {
        is_flush_left = true;
    }
    if (!read_width(formatting, &specifier->width)) {
        return false;
    }
    specifier->width = is_flush_left && specifier->width > 0 ? -specifier->width : specifier->width;
    specifier->style = scanner_peek(scanner);
    if (specifier->style != 's' && specifier->style != 'I' && specifier->style != 'L') {
        return refuse(formatting, "unrecognized format() specifier: write %s, %I or %L, "
                                  "or %% for a percent sign");
    }
    scanner->next++;
    bool exists = use_argument(formatting, position);
    specifier->argument = formatting->last_argument;
    return exists;
}

/* Pads what has been written since `start`. */
static void pad(Buffer *text, size_t start, int64_t width)
{
    size_t length = text->length - start;
    size_t count = length == 0 || width == 0 ? 0 : utf8_count(text->bytes + start, length);
    size_t missing = integer_magnitude(width) > count ? integer_magnitude(width) - count : 0;
    char *end = buffer_reserve(text, missing);
    if (end != NULL) {
        if (width > 0) {
            memmove(end - length + missing, end - length, length);
        }
        memset(width > 0 ? end - length : end, ' ', missing);
        text->length += missing;
    }
}

static bool append_specified(Formatting *formatting, Buffer *text)
{
    Specifier specifier = {0};
    if (!read_specifier(formatting, &specifier)) {
        return false;
    }
    size_t start = text->length;
    Text value;
    if (show_argument(formatting, specifier.argument, &value)) {
        append_styled(text, value, specifier.style);
    } else if (specifier.style == 'I') {
        return error_set(&formatting->error, SQLSTATE_NULL_NOT_ALLOWED,
                         "null values cannot be formatted as an SQL identifier");
    } else if (specifier.style == 'L') {
        buffer_append_text(text, "NULL");
    }
    pad(text, start, specifier.width);
    return true;
}

static bool format_row(Call *call, size_t row, Buffer *text)
{
    if (vector_is_null(&call->arguments[0], row)) {
        return call_set_null(call, row);
    }
    Text template = text_at(call, 0, row);
    Formatting formatting = {
        .call = call, .row = row, .scanner = {template.bytes, template.bytes + template.length}};
    buffer_init(&formatting.value, call->arena->memory);
    Scanner *scanner = &formatting.scanner;
    bool is_valid = true;
    while (is_valid && !scanner_is_done(scanner) && text->length <= STRING_MAX_BYTES) {
        char byte = *scanner->next++;
        if (byte != '%' || scanner_accept(scanner, '%')) {
            buffer_append_byte(text, byte);
        } else {
            is_valid = append_specified(&formatting, text);
        }
    }
    bool has_memory = !formatting.value.failed;
    buffer_release(&formatting.value);
    return has_memory &&
           (is_valid ? put_buffer(call, row, text) : fail_with(call, row, &formatting.error));
}

static bool format(Call *call)
{
    return each_row_with_buffer(call, format_row);
}

const Signature FORMAT_SIGNATURES[] = {
    {"format", {TEXT}, TYPE_TEXT, format, CAN_FAIL | TAKES_NULLS, NULL},
    {"format", {TEXT, EVERY}, TYPE_TEXT, format, CAN_FAIL | TAKES_NULLS | VARIADIC, NULL},
    {"quote_ident", {TEXT}, TYPE_TEXT, quote_name, CAN_FAIL, NULL},
    {"quote_literal", {EVERY}, TYPE_TEXT, quote_value, CAN_FAIL, refine_as_text},
    {"quote_nullable", {EVERY}, TYPE_TEXT, quote_value, CAN_FAIL | TAKES_NULLS, refine_as_text},
    {0},
};
