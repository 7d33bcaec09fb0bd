/* to_char of a number. Its digits are laid into the template's cells, which are then written. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "data/decimal_text.h"
#include "expr/functions/number_template.h"
#include "expr/functions/signature.h"

enum {
    /* A template's digits, those of the largest float, and an exponent. */
    DIGITS_MAX_BYTES = TEMPLATE_MAX_BYTES + DBL_MAX_10_EXP + 32,
};

static const Recipe TEMPLATE_SECOND = {number_template_compile, 1, 0};

/* A rounded number without its sign. The digits of the fraction follow the whole ones. */
typedef struct Digits {
    char text[DIGITS_MAX_BYTES];
    int whole_count; /* at least 1 */
    int fraction_count;
    bool is_negative;
} Digits;

typedef struct Layout {
    const NumberTemplate *template;
    const Digits *digits;
    bool overflows;
    int first_shown;
    int last_shown;
    int cell;           /* the next to be written */
    bool follows_digit; /* a comma shows only then */
} Layout;

static int smaller(int left, int right)
{
    return left < right ? left : right;
}

/* Returns how many digits it wrote. */
static int write_magnitude(char *text, Int128 value)
{
    return (int)decimal_format(text, value < 0 ? -value : value,
                               type_decimal(DECIMAL_MAX_DIGITS, 0));
}

/* Rounding away at least one digit leaves room for the carry, so it cannot fail. */
static Int128 drop_digits(Int128 value, int count)
{
    Int128 rounded = value;
    if (count > 0) {
        decimal_rescale(value, count, 0, &rounded);
    }
    return rounded;
}

static void round_decimal(Int128 value, int scale, int places, Digits *digits)
{
    value = drop_digits(value, scale - places);
    char text[VALUE_TEXT_MAX_BYTES];
    int count = write_magnitude(text, value);
    int trailing = value == 0 ? 0 : places - smaller(scale, places);
    int total = count + trailing > places ? count + trailing : places + 1;
    memset(digits->text, '0', (size_t)total);
    memcpy(digits->text + total - trailing - count, text, (size_t)count);
    digits->whole_count = total - places;
    digits->fraction_count = places;
    digits->is_negative = value < 0;
}

/* A float shows no more digits than it is sure to hold. */
static void round_float(double value, int precision, int places, Digits *digits)
{
    digits->is_negative = value < 0;
    if (!isfinite(value)) {
        digits->whole_count =
            (int)(word_write(digits->text, isnan(value) ? "NaN" : "Infinity") - digits->text);
        digits->fraction_count = 0;
        return;
    }
    int whole_count = snprintf(NULL, 0, "%.0f", fabs(value));
    places = smaller(places, precision - smaller(whole_count, precision));
    int length = snprintf(digits->text, sizeof digits->text, "%.*f", places, fabs(value));
    digits->whole_count = (int)strspn(digits->text, "0123456789");
    memmove(digits->text + digits->whole_count, digits->text + length - places, (size_t)places);
    digits->fraction_count = places;
}

static Int128 exact_at(const Call *call, size_t row)
{
    return type_is_integer(call->arguments[0].type) ? integer_at(call, 0, row)
                                                    : decimal_at(call, 0, row);
}

static void round_argument(const Call *call, size_t row, int shift, int places, Digits *digits)
{
    Type type = call->arguments[0].type;
    if (type_storage(type) == STORAGE_FLOAT) {
        round_float(float_at(call, 0, row) * pow(10, shift),
                    type.kind == TYPE_REAL ? FLT_DIG : DBL_DIG, places, digits);
    } else {
        round_decimal(exact_at(call, row), type.scale - shift, places, digits);
    }
}

static char cell_at(const Layout *layout, int cell)
{
    const Digits *digits = layout->digits;
    int point = layout->template->whole_digits;
    if (cell == point) {
        return '.';
    }
    if (layout->overflows) {
        return '#';
    }
    int index = digits->whole_count + cell - point - (cell > point);
    return (char)(index < 0 ? '0' : digits->text[index]);
}

static Layout lay_out(const NumberTemplate *template, const Digits *digits)
{
    int point = template->whole_digits;
    Layout layout = {template, digits, .overflows = digits->whole_count > point};
    int places = layout.overflows ? template->fraction_digits : digits->fraction_count;
    layout.last_shown = places > 0 ? point + places : point - 1;
    while (template->has[NUMBER_UNPADDED] && layout.last_shown > point &&
           layout.last_shown >= template->zeros_end && cell_at(&layout, layout.last_shown) == '0') {
        layout.last_shown--;
    }
    if (!layout.overflows) {
        bool is_bare_fraction = digits->text[0] == '0' && layout.last_shown > point;
        layout.first_shown =
            smaller(template->first_zero, is_bare_fraction ? point : point - digits->whole_count);
    }
    return layout;
}

static void write_padding(Buffer *text, const Layout *layout)
{
    if (!layout->template->has[NUMBER_UNPADDED]) {
        buffer_append_byte(text, ' ');
    }
}

static void write_if(Buffer *text, const Layout *layout, bool is_shown, char byte)
{
    if (is_shown) {
        buffer_append_byte(text, byte);
    } else {
        write_padding(text, layout);
    }
}

/* The sign that keeps to the digits, before the first or after the last. */
static void write_anchored_sign(Buffer *text, const Layout *layout, bool is_before)
{
    const NumberTemplate *template = layout->template;
    bool is_negative = layout->digits->is_negative;
    if (template->has[NUMBER_ANCHORED_SIGN]) {
        if (is_before == (template->sign_cell < template->whole_digits)) {
            buffer_append_byte(text, is_negative ? '-' : '+');
        }
    } else if (template->has[NUMBER_BRACKETS]) {
        write_if(text, layout, is_negative, is_before ? '<' : '>');
    } else if (is_before && !template->has[NUMBER_MINUS] && !template->has[NUMBER_SIGN]) {
        write_if(text, layout, is_negative, '-');
    }
}

static void write_cell(Buffer *text, Layout *layout)
{
    int cell = layout->cell++;
    layout->follows_digit = false;
    if (cell < layout->first_shown) {
        write_padding(text, layout);
    } else if (cell <= layout->last_shown) {
        if (cell == layout->first_shown) {
            write_anchored_sign(text, layout, true);
        }
        buffer_append_byte(text, cell_at(layout, cell));
        layout->follows_digit = cell != layout->template->whole_digits;
        if (cell == layout->last_shown) {
            write_anchored_sign(text, layout, false);
        }
    }
}

static void write_roman(Buffer *text, const Layout *layout, bool is_upper)
{
    const Digits *digits = layout->digits;
    uint64_t number = 0;
    char numeral[ROMAN_MAX_BYTES + 1] = {0};
    if (!digits->is_negative && digits->whole_count <= 4 &&
        digits_parse(digits->text, (size_t)digits->whole_count, &number) && number >= 1 &&
        number <= ROMAN_MOST) {
        roman_write(numeral, (int64_t)number, is_upper);
    } else {
        memset(numeral, '#', ROMAN_MAX_BYTES);
    }
    buffer_format(text, "%*s", layout->template->has[NUMBER_UNPADDED] ? 0 : ROMAN_MAX_BYTES,
                  numeral);
}

static void write_item(Buffer *text, Layout *layout, const NumberItem *item)
{
    const Digits *digits = layout->digits;
    const bool *has = layout->template->has;
    bool is_upper = item->text.bytes[0] <= 'Z';
    if (item->part <= NUMBER_POINT && !has[NUMBER_ROMAN]) {
        write_cell(text, layout);
    } else if (item->part == NUMBER_COMMA) {
        write_if(text, layout, layout->follows_digit, ',');
    } else if (item->part == NUMBER_CURRENCY) {
        buffer_append_byte(text, ' ');
    } else if (item->part >= NUMBER_MINUS && item->part <= NUMBER_SIGN) {
        bool is_shown =
            item->part == NUMBER_SIGN || digits->is_negative == (item->part == NUMBER_MINUS);
        write_if(text, layout, is_shown, digits->is_negative ? '-' : '+');
    } else if (item->part == NUMBER_ROMAN) {
        write_roman(text, layout, is_upper);
    } else if (item->part == NUMBER_LITERAL) {
        buffer_append(text, item->text.bytes, item->text.length);
    } else if (item->part == NUMBER_ORDINAL && !layout->overflows && !digits->is_negative &&
               !has[NUMBER_POINT] && !has[NUMBER_ROMAN]) {
        Text whole = {digits->text, (size_t)digits->whole_count};
        buffer_append_text(text, ordinal_suffix(whole, is_upper));
    }
}

static void write_scientific_decimal(Buffer *text, Int128 value, int scale, int places)
{
    Digits digits;
    int count = write_magnitude(digits.text, value);
    round_decimal(value, count - 1, places, &digits);
    buffer_format(text, "%c%.*s%s%.*se%+03d", value < 0 ? '-' : ' ', digits.whole_count,
                  digits.text, places > 0 ? "." : "", places, digits.text + digits.whole_count,
                  value == 0 ? 0 : count - 1 - scale);
}

static void write_scientific(Buffer *text, const Call *call, size_t row,
                             const NumberTemplate *template)
{
    int places = template->fraction_digits;
    if (type_storage(call->arguments[0].type) != STORAGE_FLOAT) {
        write_scientific_decimal(text, exact_at(call, row), scale_of(call, 0), places);
    } else if (isfinite(float_at(call, 0, row))) {
        buffer_format(text, "% .*e", places, float_at(call, 0, row));
    } else {
        buffer_append_byte(text, ' ');
        for (int cell = 0; cell <= template->whole_digits + places + 4; cell++) {
            buffer_append_byte(text, cell == template->whole_digits ? '.' : '#');
        }
    }
}

static bool to_char_row(Call *call, size_t row, Workbench *bench)
{
    const NumberTemplate *template = bench->compiled;
    if (template->has[NUMBER_EXPONENT]) {
        write_scientific(&bench->text, call, row, template);
        return put_buffer(call, row, &bench->text);
    }
    Digits digits;
    round_argument(call, row, template->shift,
                   template->has[NUMBER_ROMAN] ? 0 : template->fraction_digits, &digits);
    Layout layout = lay_out(template, &digits);
    for (size_t i = 0; i < template->count; i++) {
        write_item(&bench->text, &layout, &template->items[i]);
    }
    return put_buffer(call, row, &bench->text);
}

static bool to_char(Call *call)
{
    return each_row_compiled(call, TEMPLATE_SECOND, to_char_row, NULL);
}

static bool prepare(const Preparation *preparation)
{
    if (!prepare_compiled(preparation, TEMPLATE_SECOND)) {
        return false;
    }
    preparation->function->can_fail = preparation->function->prepared == NULL;
    return true;
}

static bool refine(Resolution *resolution)
{
    resolution->function->prepare = prepare;
    return true;
}

const Signature NUMBER_TO_TEXT_SIGNATURES[] = {
    {"to_char", {INTEGERS | DECIMAL | FLOATS, TEXT}, TYPE_TEXT, to_char, CAN_FAIL, refine},
    {0},
};
