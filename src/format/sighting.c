#include "format/sighting.h"

#include "data/datetime.h"
#include "data/datetime_text.h"
#include "data/float_text.h"
#include "data/integer_text.h"
#include "data/jsonb_text.h"
#include "format/bytes.h"

enum {
    SHORTEST_PHONE_NUMBER_DIGITS = 8,
    SHORTEST_DATE_BYTES = sizeof "1/2/24" - 1,
};

static Sighting text_of(TextKind kind)
{
    return (Sighting){.kind = TYPE_TEXT, .text_kind = kind};
}

static Sighting sight_time(Cell cell, DateOrder order)
{
    Sighting sighting = {datetime_iso_kind(cell.bytes, cell.length), .has_number = true};
    if (sighting.kind != TYPE_UNKNOWN) {
        bool is_valid = timestamptz_parse(cell.bytes, cell.length, &sighting.number) == PARSE_OK;
        return is_valid ? sighting : text_of(TEXT_WORD);
    }
    WrittenTime written;
    if (cell.length < SHORTEST_DATE_BYTES || !read_spelled_time(cell, order, &written)) {
        return text_of(TEXT_WORD);
    }

    /* 20-12-11 has any order, and is as likely to be a code. */
    if (cell.length < sizeof "1-02-2024" - 1 && depends_on_order(cell) &&
        memchr(cell.bytes, '-', cell.length) != NULL && cell.bytes[cell.length - 3] == '-') {
        return text_of(TEXT_CODE);
    }
    sighting.kind = written.has_time ? TYPE_TIMESTAMP : TYPE_DATE;
    sighting.kind = written.has_offset ? TYPE_TIMESTAMPTZ : sighting.kind;
    sighting.number = written.date * MICROSECONDS_PER_DAY + written.time - written.offset;
    return sighting;
}

static Sighting sight_integer(Cell cell, size_t digit_count)
{
    if (cell.bytes[0] == '+' && digit_count >= SHORTEST_PHONE_NUMBER_DIGITS) {
        return text_of(TEXT_CODE);
    }
    Sighting sighting = {TYPE_BIGINT, .has_number = true};
    if (integer_parse(cell.bytes, cell.length, &sighting.number) == PARSE_OK) {
        return sighting;
    }
    return digit_count <= DECIMAL_MAX_DIGITS ? (Sighting){.kind = TYPE_DECIMAL}
                                             : text_of(TEXT_CODE);
}

static Sighting sight_plain_number(Cell cell)
{
    const char *digits = cell.bytes + (cell.bytes[0] == '-' || cell.bytes[0] == '+');
    size_t digit_count = (size_t)(skip_digits(digits) - digits);
    bool is_integer = digit_count > 0 && digits + digit_count == cell.bytes + cell.length;
    if (digit_count > 1 && digits[0] == '0') {
        return text_of(is_integer ? TEXT_CODE : TEXT_WORD);
    }
    if (is_integer) {
        return sight_integer(cell, digit_count);
    }
    double number;
    if (double_parse(cell.bytes, cell.length, &number) != PARSE_OK) {
        return text_of(TEXT_WORD);
    }
    bool is_large = number >= (double)DIGIT_POWERS[ORDERED_FRACTION_DIGITS - 1] &&
                    number < (double)DIGIT_POWERS[EXACT_DOUBLE_DIGITS];
    return (Sighting){TYPE_DOUBLE, is_large, .number = is_large ? (int64_t)number : 0};
}

static bool is_word(Sighting sighting)
{
    return sighting.kind == TYPE_TEXT && sighting.text_kind == TEXT_WORD;
}

static Sighting sight_number(Cell cell, DecimalMark mark)
{
    bool may_be_plain = mark != DECIMAL_COMMA || memchr(cell.bytes, '.', cell.length) == NULL;
    Sighting sighting = may_be_plain ? sight_plain_number(cell) : text_of(TEXT_WORD);
    if (!is_word(sighting)) {
        return sighting;
    }
    Respelling room;
    Cell plain = respell_number(cell, mark, &room);
    return plain.length > 0 ? sight_plain_number(plain) : sighting;
}

static Sighting sight_untyped(Cell cell, DecimalMark mark)
{
    Sighting sighting = sight_number(cell, mark);
    if (!is_word(sighting)) {
        return sighting;
    }
    bool truth;
    int family = boolean_family(cell, &truth);
    if (family >= 0) {
        return (Sighting){TYPE_BOOLEAN, .truth_bit = 1U << (2 * family + truth)};
    }
    Respelling room;
    Cell amount = without_unit(cell, true, &room);
    bool is_amount = amount.bytes != cell.bytes && amount.length > 0 &&
                     sight_number(amount, mark).kind != TYPE_TEXT;
    return is_amount ? text_of(TEXT_AMOUNT) : sighting;
}

Sighting sight(Cell written, Notation notation)
{
    if (written.kind == CELL_NESTED) {
        return jsonb_is_valid(written.bytes, written.length) ? (Sighting){.kind = TYPE_JSONB}
                                                             : text_of(TEXT_WORD);
    }
    Cell cell = cell_trimmed(written);
    if (cell.length == 0) {
        return text_of(TEXT_WORD);
    }
    Sighting sighting =
        cell.kind == CELL_STRING ? sight_plain_number(cell) : sight_untyped(cell, notation.decimal);
    if (is_word(sighting)) {
        return sight_time(cell, notation.date_order);
    }
    bool is_quoted_number = cell.kind == CELL_STRING && sighting.kind != TYPE_TEXT;
    return is_quoted_number ? text_of(TEXT_QUOTED_NUMBER) : sighting;
}
