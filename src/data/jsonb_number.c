/* A number is 0.digits times 10 to its exponent. */
#include "data/jsonb_number.h"

#include "data/scanner.h"

enum {
    MOST_WHOLE_DIGITS = 131072,
    MOST_FRACTION_DIGITS = 16383,
    LARGEST_WRITTEN_EXPONENT = INT32_MAX / 2 - 1,
    EXPONENT_BIAS = 0x808080,
};

/* The parts of a number as it was written. */
typedef struct Numeral {
    bool is_negative;
    const char *digits; /* with the point, if there is one */
    const char *digits_end;
    int64_t whole_count;
    int64_t fraction_count;
    int64_t exponent;
} Numeral;

static ParseResult read_numeral(Scanner *scanner, Numeral *numeral)
{
    uint64_t number;
    *numeral = (Numeral){.is_negative = scanner_accept(scanner, '-')};
    numeral->digits = scanner->next;
    numeral->whole_count = (int64_t)scanner_read_number(scanner, &number);
    if (numeral->whole_count == 0 || (numeral->whole_count > 1 && numeral->digits[0] == '0')) {
        return PARSE_INVALID;
    }
    if (scanner_accept(scanner, '.')) {
        numeral->fraction_count = (int64_t)scanner_read_number(scanner, &number);
        if (numeral->fraction_count == 0) {
            return PARSE_INVALID;
        }
    }
    numeral->digits_end = scanner->next;
    if (scanner_accept(scanner, 'e') || scanner_accept(scanner, 'E')) {
        bool is_negative = scanner_read_sign(scanner);
        if (scanner_read_number(scanner, &number) == 0) {
            return PARSE_INVALID;
        }
        if (number > LARGEST_WRITTEN_EXPONENT) {
            return PARSE_OUT_OF_RANGE;
        }
        numeral->exponent = is_negative ? -(int64_t)number : (int64_t)number;
    }
    bool fits = numeral->fraction_count - numeral->exponent <= MOST_FRACTION_DIGITS;
    return fits ? PARSE_OK : PARSE_OUT_OF_RANGE;
}

static ParseResult append_numeral(Buffer *buffer, const Numeral *numeral)
{
    const char *first = numeral->digits;
    const char *end = numeral->digits_end;
    int64_t exponent = numeral->whole_count + numeral->exponent;
    for (; first < end && (*first == '0' || *first == '.'); first++) {
        exponent -= *first == '0';
    }
    if (first == end) {
        buffer_append_byte(buffer, JSONB_ZERO);
        return PARSE_OK;
    }
    if (exponent > MOST_WHOLE_DIGITS) {
        return PARSE_OUT_OF_RANGE;
    }
    while (end[-1] == '0' || end[-1] == '.') {
        end--;
    }

    char *next = buffer_reserve(buffer, (size_t)(end - first) + JSONB_EXPONENT_BYTES + 2);
    if (next == NULL) {
        return PARSE_OK;
    }
    int mask = numeral->is_negative ? 0xFF : 0;
    *next++ = numeral->is_negative ? JSONB_NEGATIVE : JSONB_POSITIVE;
    for (int i = JSONB_EXPONENT_BYTES - 1; i >= 0; i--) {
        *next++ = (char)((exponent + EXPONENT_BIAS) >> 8 * i ^ mask);
    }
    for (; first < end; first++) {
        if (*first != '.') {
            *next++ = (char)(*first ^ mask);
        }
    }
    *next++ = (char)mask;
    buffer->length = (size_t)(next - buffer->bytes);
    return PARSE_OK;
}

ParseResult jsonb_number_parse(Buffer *buffer, const char **next, const char *end)
{
    Scanner scanner = {*next, end};
    Numeral numeral;
    ParseResult result = read_numeral(&scanner, &numeral);
    *next = scanner.next;
    return result == PARSE_OK ? append_numeral(buffer, &numeral) : result;
}

void jsonb_number_format(Buffer *buffer, const char *number)
{
    if (jsonb_tag(number) == JSONB_ZERO) {
        buffer_append_byte(buffer, '0');
        return;
    }
    int mask = jsonb_tag(number) == JSONB_NEGATIVE ? 0xFF : 0;
    int64_t exponent = 0;
    for (int i = 1; i <= JSONB_EXPONENT_BYTES; i++) {
        exponent = exponent << 8 | ((uint8_t)number[i] ^ mask);
    }
    exponent -= EXPONENT_BIAS;
    const char *digits = number + 1 + JSONB_EXPONENT_BYTES;
    int64_t count = jsonb_number_end(number) - 1 - digits;

    /* Places are counted from the first digit, and those without a digit hold a zero. */
    int64_t first = exponent > 0 ? 0 : exponent - 1;
    int64_t end = exponent > count ? exponent : count;
    char *next = buffer_reserve(buffer, (size_t)(end - first) + 2);
    if (next == NULL) {
        return;
    }
    if (mask != 0) {
        *next++ = '-';
    }
    for (int64_t place = first; place < end; place++) {
        if (place == exponent) {
            *next++ = '.';
        }
        *next++ = (char)(place >= 0 && place < count ? digits[place] ^ mask : '0');
    }
    buffer->length = (size_t)(next - buffer->bytes);
}
