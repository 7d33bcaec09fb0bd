#include "format/lenient.h"

#include "data/datetime.h"
#include "data/datetime_text.h"
#include "data/integer_text.h"
#include "data/scanner.h"
#include "format/spelling.h"

static const Flaw UNSETTLED_COMMA = {"has a comma that may be a decimal mark", DECIMAL_CURE};

static const Flaw UNSETTLED_ORDER = {"may have its day or its month first", DATE_ORDER_CURE};

static const Flaw UNSETTLED_POINT = {"has a point that may part thousands", DECIMAL_CURE};

static const Flaw LEADING_ZERO = {
    "would lose its leading zero",
    "on a live source, types are guessed from the first records; declare the column as TEXT to "
    "keep the "
    "zero, or as a number to drop it",
};

const Flaw *doubt_number(const Field *field, Cell cell)
{
    if (field->is_guessed && cell.length > 1 && cell.bytes[0] == '0' && is_digit(cell.bytes[1])) {
        return &LEADING_ZERO;
    }
    Respelling room;
    bool may_be_grouped = field->doubts_thousands && cell.length > sizeof ".000" - 1 &&
                          cell.bytes[cell.length - sizeof ".000" + 1] == '.' &&
                          respell_number(cell, DECIMAL_COMMA, &room).length > 0;
    return may_be_grouped ? &UNSETTLED_POINT : NULL;
}

bool has_spellings(Type type)
{
    return type.kind == TYPE_BOOLEAN || type_is_numeric(type) || type_is_datetime(type);
}

static ParseResult parse_plainly(Type type, Cell cell, Datum *datum)
{
    return value_parse(type, cell.bytes, cell.length, NULL, datum);
}

static ParseResult parse_boolean(Type type, Cell cell, Datum *datum)
{
    bool truth;
    if (boolean_family(cell_trimmed(cell), &truth) < 0) {
        return parse_plainly(type, cell, datum);
    }
    datum->integer = truth;
    return PARSE_OK;
}

/* pandas writes a column of integers as 12.0 once it has a gap. */
static Cell without_zero_fraction(Cell cell)
{
    uint32_t length = cell.length;
    while (length > 0 && cell.bytes[length - 1] == '0') {
        length--;
    }
    cell.length = length > 0 && cell.bytes[length - 1] == '.' ? length - 1 : cell.length;
    return cell;
}

static ParseResult parse_number(const Field *field, Cell cell, Datum *datum, const Flaw **flaw)
{
    DecimalMark mark = field->notation.decimal;
    if (mark != DECIMAL_COMMA || memchr(cell.bytes, '.', cell.length) == NULL) {
        ParseResult result = parse_plainly(field->type, cell_trimmed(cell), datum);
        if (result != PARSE_INVALID) {
            return result;
        }
    }
    Respelling amount;
    Respelling room;
    cell = without_unit(cell, false, &amount);
    if (mark == DECIMAL_UNKNOWN && memchr(cell.bytes, ',', cell.length) != NULL &&
        respell_number(cell, DECIMAL_COMMA, &room).length > 0) {
        *flaw = &UNSETTLED_COMMA;
        return PARSE_INVALID;
    }
    Cell plain = respell_number(cell, mark, &room);
    return parse_plainly(
        field->type, type_is_integer(field->type) ? without_zero_fraction(plain) : plain, datum);
}

static bool read_in_either_order(Cell cell, WrittenTime *written, const Flaw **flaw)
{
    WrittenTime other;
    if (read_spelled_time(cell, ORDER_UNKNOWN, written)) {
        return true;
    }
    if (!read_spelled_time(cell, ORDER_DAY_FIRST, written)) {
        return read_spelled_time(cell, ORDER_MONTH_FIRST, written);
    }
    if (read_spelled_time(cell, ORDER_MONTH_FIRST, &other) && other.date != written->date) {
        *flaw = &UNSETTLED_ORDER;
    }
    return *flaw == NULL;
}

/* A number with the size of a recent time since the epoch, in any unit. */
static bool read_epoch(Cell cell, WrittenTime *written)
{
    Scanner scanner = scanner_of(cell.bytes, cell.length);
    uint64_t whole;
    scanner_read_number(&scanner, &whole);
    double fraction = scanner_accept(&scanner, '.') ? scanner_read_fraction(&scanner) : 0;
    int64_t unit_ns = whole <= INT64_MAX ? epoch_unit_ns_of((int64_t)whole) : 0;
    int64_t microseconds =
        ((int64_t)whole * unit_ns + (int64_t)(fraction * (double)unit_ns + 0.5)) / 1000;
    *written = (WrittenTime){microseconds / MICROSECONDS_PER_DAY,
                             microseconds % MICROSECONDS_PER_DAY, .has_time = true};
    return unit_ns > 0 && scanner_is_done(&scanner);
}

static ParseResult parse_time(const Field *field, Cell cell, Datum *datum, const Flaw **flaw)
{
    Type type = field->type;
    DateOrder order = field->notation.date_order;
    WrittenTime written;
    bool is_read = order == ORDER_UNKNOWN ? read_in_either_order(cell, &written, flaw)
                                          : read_spelled_time(cell, order, &written);
    if (!is_read && (field->is_guessed || !read_epoch(cell, &written))) {
        /* PostgreSQL would take the month first, whatever the file's order is. */
        return depends_on_order(cell) ? PARSE_INVALID : parse_plainly(type, cell, datum);
    }
    bool is_cut_short = (written.has_time && type.kind == TYPE_DATE) ||
                        (written.has_offset && type.kind != TYPE_TIMESTAMPTZ);
    if (field->is_guessed && is_cut_short) {
        return PARSE_INVALID;
    }
    if (type.kind == TYPE_DATE) {
        datum->integer = written.date;
        return PARSE_OK;
    }
    datum->integer = written.date * MICROSECONDS_PER_DAY + written.time -
                     (type.kind == TYPE_TIMESTAMPTZ ? written.offset : 0);
    bool fits = timestamp_is_in_range(datum->integer) &&
                (type.length == 0 || timestamp_round(type, &datum->integer));
    return fits ? PARSE_OK : PARSE_OUT_OF_RANGE;
}

ParseResult parse_leniently(const Field *field, Cell cell, Datum *datum, const Flaw **flaw)
{
    if (field->type.kind == TYPE_BOOLEAN) {
        return parse_boolean(field->type, cell, datum);
    }
    if (type_is_numeric(field->type)) {
        return parse_number(field, cell, datum, flaw);
    }
    TypeKind iso_kind = datetime_iso_kind(cell.bytes, cell.length);
    if (iso_kind == TYPE_UNKNOWN) {
        return parse_time(field, cell, datum, flaw);
    }
    bool is_cut_short = field->is_guessed && iso_kind > field->type.kind;
    return is_cut_short ? PARSE_INVALID : parse_plainly(field->type, cell, datum);
}
