/* to_number: the digits and the sign that a template picks out of a text. */
#include "data/decimal_text.h"
#include "expr/functions/number_template.h"
#include "expr/functions/signature.h"

typedef struct Reading {
    Scanner scanner;
    const NumberTemplate *template;
    Buffer *number; /* its digits and its point */
    int digit_count;
    int fraction_count;
    bool has_point;
    char sign; /* NUL until one is found */
} Reading;

static bool is_sign(char byte)
{
    return byte == '+' || byte == '-';
}

static void skip_unless_numeric(Scanner *scanner)
{
    if (strchr("0123456789.,+-", scanner_peek(scanner)) == NULL) {
        template_skip_character(scanner);
    }
}

static void read_leading_sign(Reading *reading)
{
    char next = scanner_peek(&reading->scanner);
    if (is_sign(next) || (next == '<' && reading->template->has[NUMBER_BRACKETS])) {
        reading->sign = next == '+' ? '+' : '-';
        reading->scanner.next++;
    }
}

/* A cell passes one character of any kind, after a space and a sign if they come first. */
static void read_cell(Reading *reading, NumberPart part)
{
    Scanner *scanner = &reading->scanner;
    const bool *has = reading->template->has;
    scanner_accept(scanner, ' ');
    if (reading->sign == '\0' && reading->digit_count == 0 && part != NUMBER_POINT) {
        read_leading_sign(reading);
    }
    char next = scanner_peek(scanner);
    template_skip_character(scanner);
    bool is_taken = is_digit(next) ? !reading->has_point || reading->fraction_count <
                                                                reading->template->fraction_digits
                                   : next == '.' && has[NUMBER_POINT] && !reading->has_point;
    if (is_taken) {
        buffer_append_byte(reading->number, next);
        reading->digit_count += next != '.';
        reading->fraction_count += reading->has_point;
        reading->has_point |= next == '.';
    }
    if (reading->sign != '\0' || reading->digit_count == 0) {
        return;
    }
    if (is_taken && has[NUMBER_ANCHORED_SIGN] && is_sign(scanner_peek(scanner))) {
        reading->sign = *scanner->next++;
    } else if (is_sign(next) && (has[NUMBER_MINUS] || has[NUMBER_PLUS] || has[NUMBER_SIGN])) {
        reading->sign = next;
    }
}

static void read_item(Reading *reading, NumberPart part)
{
    Scanner *scanner = &reading->scanner;
    char next = scanner_peek(scanner);
    if (part <= NUMBER_POINT) {
        read_cell(reading, part);
    } else if (part == NUMBER_COMMA) {
        scanner_accept(scanner, ',');
    } else if ((next == '-' && (part == NUMBER_MINUS || part == NUMBER_SIGN)) ||
               (next == '+' && (part == NUMBER_PLUS || part == NUMBER_SIGN))) {
        reading->sign = *scanner->next++;
    } else if (part <= NUMBER_SIGN) {
        skip_unless_numeric(scanner);
    } else if (part == NUMBER_ORDINAL && !reading->template->has[NUMBER_POINT]) {
        skip_unless_numeric(scanner);
        skip_unless_numeric(scanner);
    } else if (part == NUMBER_LITERAL) {
        template_skip_character(scanner);
    }
}

static bool to_number_row(Call *call, size_t row, Workbench *bench)
{
    const NumberTemplate *template = bench->compiled;
    if (template->is_empty) {
        return call_set_null(call, row);
    }
    Text text = text_at(call, 0, row);
    Reading reading = {.scanner = {text.bytes, text.bytes + text.length},
                       .template = template,
                       .number = &bench->text};
    for (size_t i = 0; i < template->count; i++) {
        read_item(&reading, template->items[i].part);
    }
    if (template->shift > 0) {
        buffer_format(&bench->text, "e-%d", template->shift);
    }
    if (bench->text.failed) {
        return false;
    }
    if (reading.digit_count == 0) {
        return call_fail(call, row, SQLSTATE_INVALID_TEXT,
                         "invalid input syntax for type numeric: \"%s\"",
                         excerpt_of(text.bytes, text.length).text);
    }
    Int128 value;
    if (decimal_parse(bench->text.bytes, bench->text.length, call->result->type, &value) !=
        PARSE_OK) {
        return fail_out_of_range(call, row);
    }
    int room = template->whole_digits + call->result->type.scale;
    if (room < DECIMAL_MAX_DIGITS && value >= DECIMAL_POWERS[room]) {
        return call_fail(call, row, SQLSTATE_OUT_OF_RANGE,
                         "\"%s\" has more digits before the point than its template",
                         excerpt_of(text.bytes, text.length).text);
    }
    return put_decimal(call, row, reading.sign == '-' ? -value : value);
}

static const void *compile_for_input(Text source, Text options, Arena *arena, Error *error)
{
    const NumberTemplate *template = number_template_compile(source, options, arena, error);
    if (template != NULL && (template->has[NUMBER_ROMAN] || template->has[NUMBER_EXPONENT])) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "\"RN\" and \"EEEE\" are not supported for input");
        error_hint(error, "a cast to numeric reads an exponent");
        return NULL;
    }
    return template;
}

static const Recipe TEMPLATE_SECOND = {compile_for_input, 1, 0};

static bool to_number(Call *call)
{
    return each_row_compiled(call, TEMPLATE_SECOND, to_number_row, NULL);
}

static bool prepare(const Preparation *preparation)
{
    return prepare_compiled(preparation, TEMPLATE_SECOND);
}

static bool refine(Resolution *resolution)
{
    resolution->function->prepare = prepare;
    return true;
}

const Signature NUMBER_FROM_TEXT_SIGNATURES[] = {
    {"to_number", {TEXT, TEXT}, TYPE_DECIMAL, to_number, CAN_FAIL, refine},
    {0},
};
