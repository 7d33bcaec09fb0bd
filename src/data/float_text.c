#include "data/float_text.h"

#include <float.h>
#include <math.h>

#include "data/digits.h"
#include "data/float_digits.h"
#include "data/integer_text.h"
#include "data/scanner.h"

enum {
    LEAST_PLAIN_EXPONENT = -4,
};

static bool has_nonzero_digit(Scanner scanner)
{
    for (; !scanner_is_done(&scanner); scanner.next++) {
        char byte = *scanner.next;
        if (byte == 'e' || byte == 'E' || byte == '(') {
            return false;
        }
        if (is_digit(byte) && byte != '0') {
            return true;
        }
    }
    return false;
}

static ParseResult parse_any_form(const char *text, size_t length, bool is_real, double *value)
{
    Scanner scanner = scanner_of(text, length);
    if (scanner_accept(&scanner, '+') && scanner_peek(&scanner) == '-') {
        return PARSE_INVALID;
    }
    size_t remaining = scanner_remaining(&scanner);
    double number = 0;
    if (is_real) {
        float real;
        if (!float_digits_to_real(scanner.next, remaining, &real)) {
            return PARSE_INVALID;
        }
        number = real;
    } else if (!float_digits_to_double(scanner.next, remaining, &number)) {
        return PARSE_INVALID;
    }
    if ((number == 0 || isinf(number)) && has_nonzero_digit(scanner)) {
        return PARSE_OUT_OF_RANGE;
    }
    *value = float_canonical(number);
    return PARSE_OK;
}

ParseResult double_parse(const char *text, size_t length, double *value)
{
    if (length == 1 && is_digit(text[0])) {
        *value = text[0] - '0';
        return PARSE_OK;
    }
    if (float_digits_to_double(text, length, value) && isnormal(*value)) {
        return PARSE_OK;
    }
    return parse_any_form(text, length, false, value);
}

ParseResult real_parse(const char *text, size_t length, double *value)
{
    return parse_any_form(text, length, true, value);
}

/* `count` digits, with a point after the first `whole_count` unless that is all of them. */
static char *write_with_point(char *text, uint64_t digits, int count, int whole_count)
{
    if (whole_count == count) {
        return digits_write_padded(text, digits, count);
    }
    /*
     * The fraction is padded to 16 digits, which there is room for, so that its length costs no
     * branch.
     */
    int fraction_count = count - whole_count;
    uint64_t scale = DIGIT_POWERS[fraction_count];
    text = digits_write_padded(text, digits / scale, whole_count);
    *text++ = '.';
    digits_write_padded(text, digits % scale * DIGIT_POWERS[16 - fraction_count], 16);
    return text + fraction_count;
}

static char *write_exponent(char *text, int exponent)
{
    uint64_t magnitude = integer_magnitude(exponent);
    text = word_write(text, exponent < 0 ? "e-" : "e+");
    return digits_write_padded(text, magnitude, magnitude < 100 ? 2 : 3);
}

static char *write_digits(char *text, FloatDigits number, int most_whole_digits)
{
    int count = digits_count(number.digits);
    int whole_count = count + number.exponent;
    if (whole_count <= LEAST_PLAIN_EXPONENT || whole_count > most_whole_digits) {
        return write_exponent(write_with_point(text, number.digits, count, 1), whole_count - 1);
    }
    if (whole_count <= 0) {
        return digits_write_padded(word_write(text, "0."), number.digits, -number.exponent);
    }
    if (number.exponent >= 0) {
        return digits_write(text, number.digits * DIGIT_POWERS[number.exponent]);
    }
    return write_with_point(text, number.digits, count, whole_count);
}

static inline size_t format(char *text, double value, bool is_real)
{
    text[0] = '-';
    char *end = text + (value < 0);
    double magnitude = fabs(value);
    if (!isfinite(value)) {
        end = word_write(end, isnan(value) ? "NaN" : "Infinity");
    } else if (value == 0) {
        *end++ = '0';
    } else if (is_real) {
        end = write_digits(end, float_digits_of_real((float)magnitude), FLT_DIG);
    } else {
        end = write_digits(end, float_digits_of_double(magnitude), DBL_DIG);
    }
    return (size_t)(end - text);
}

size_t double_format(char *text, double value)
{
    return format(text, value, false);
}

size_t real_format(char *text, double value)
{
    return format(text, value, true);
}
