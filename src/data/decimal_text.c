#include "data/decimal_text.h"

#include "data/decimal.h"
#include "data/digits.h"
#include "data/scanner.h"

enum {
    WORD_DIGITS = 19,
};

/* Digits with at most one point, which fit a word and need no rounding. */
static bool parse_plain(const char *text, size_t length, int scale, Int128 *value)
{
    if (length == 0 || length > WORD_DIGITS) {
        return false;
    }
    bool is_negative = text[0] == '-';
    uint64_t digits = 0;
    size_t point = length;
    for (size_t i = is_negative; i < length; i++) {
        if (is_digit(text[i])) {
            digits = digits * 10 + (uint64_t)(text[i] - '0');
        } else if (text[i] == '.' && point == length) {
            point = i;
        } else {
            return false;
        }
    }
    int shift = point == length ? scale : scale - (int)(length - point - 1);
    if (!is_digit(text[length - 1]) || shift < 0 || shift > WORD_DIGITS) {
        return false;
    }
    Int128 magnitude = (Int128)((UInt128)digits * DIGIT_POWERS[shift]);
    *value = is_negative ? -magnitude : magnitude;
    return true;
}

/* What ends the text: nothing, or an exponent. A huge one is clamped. */
static bool read_exponent(Scanner *scanner, int64_t *exponent)
{
    *exponent = 0;
    if (scanner_accept(scanner, 'e') || scanner_accept(scanner, 'E')) {
        bool is_negative = scanner_read_sign(scanner);
        uint64_t magnitude;
        if (scanner_read_number(scanner, &magnitude) == 0) {
            return false;
        }
        int64_t clamped = magnitude > INT32_MAX ? INT32_MAX : (int64_t)magnitude;
        *exponent = is_negative ? -clamped : clamped;
    }
    return scanner_is_done(scanner);
}

/* The integer that the first `wanted` digits make, rounded by the next. Missing ones are zeros. */
static bool take_digits(Scanner digits, int64_t wanted, Int128 *value)
{
    *value = 0;
    for (; wanted >= 0; wanted--) {
        scanner_accept(&digits, '.');
        if (scanner_is_done(&digits) && *value == 0) {
            break;
        }
        int digit = scanner_is_done(&digits) ? 0 : *digits.next++ - '0';
        if (wanted == 0) {
            *value += digit >= 5;
        } else if (*value >= DECIMAL_POWERS[DECIMAL_MAX_DIGITS - 1]) {
            return false;
        } else {
            *value = *value * 10 + digit;
        }
    }
    return true;
}

static ParseResult parse_any_form(const char *text, size_t length, int scale, Int128 *value)
{
    Scanner scanner = scanner_of(text, length);
    bool is_negative = scanner_read_sign(&scanner);

    Scanner digits = scanner;
    uint64_t ignored;
    size_t whole_count = scanner_read_number(&scanner, &ignored);
    size_t fraction_count =
        scanner_accept(&scanner, '.') ? scanner_read_number(&scanner, &ignored) : 0;
    digits.end = scanner.next;

    int64_t exponent;
    if (whole_count + fraction_count == 0 || !read_exponent(&scanner, &exponent)) {
        return PARSE_INVALID;
    }
    if (!take_digits(digits, (int64_t)whole_count + exponent + scale, value)) {
        return PARSE_OUT_OF_RANGE;
    }
    *value = is_negative ? -*value : *value;
    return PARSE_OK;
}

ParseResult decimal_parse(const char *text, size_t length, Type type, Int128 *value)
{
    if (!parse_plain(text, length, type.scale, value)) {
        ParseResult result = parse_any_form(text, length, type.scale, value);
        if (result != PARSE_OK) {
            return result;
        }
    }
    return decimal_fits(*value, type) ? PARSE_OK : PARSE_OUT_OF_RANGE;
}

static char *write_magnitude(char *text, UInt128 magnitude, int least_width)
{
    if (magnitude >> 64 == 0) {
        int count = digits_count((uint64_t)magnitude);
        int width = count > least_width ? count : least_width;
        return digits_write_padded(text, (uint64_t)magnitude, width);
    }
    uint64_t high = (uint64_t)(magnitude / DIGIT_POWERS[WORD_DIGITS]);
    uint64_t low = (uint64_t)magnitude - high * DIGIT_POWERS[WORD_DIGITS];
    int count = digits_count(high);
    int width = count > least_width - WORD_DIGITS ? count : least_width - WORD_DIGITS;
    return digits_write_padded(digits_write_padded(text, high, width), low, WORD_DIGITS);
}

size_t decimal_format(char *text, Int128 value, Type type)
{
    text[0] = '-';
    char *start = text + (value < 0);
    if (type.scale == 0) {
        return (size_t)(write_magnitude(start, decimal_magnitude(value), 1) - text);
    }

    char *end = write_magnitude(start + 1, decimal_magnitude(value), type.scale + 1);
    char *point = end - type.scale - 1;
    memmove(start, start + 1, (size_t)(point - start));
    *point = '.';
    if (type.precision == 0) {
        while (end[-1] == '0') {
            end--;
        }
        end -= end[-1] == '.';
    }
    return (size_t)(end - text);
}
