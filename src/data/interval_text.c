#include "data/interval_text.h"

#include <math.h>

#include "data/datetime.h"
#include "data/digits.h"
#include "data/integer_text.h"
#include "data/scanner.h"
#include "data/time_unit.h"

/* The fields so far, wide enough that only the end needs a check for overflow. */
typedef struct Sum {
    Int128 months;
    Int128 days;
    Int128 microseconds;
    unsigned seen_units;
    bool is_out_of_range;
} Sum;

typedef struct Quantity {
    bool is_negative;
    uint64_t whole;
    double fraction;
} Quantity;

static bool read_magnitude(Scanner *scanner, Quantity *quantity)
{
    bool has_digits = scanner_read_number(scanner, &quantity->whole) > 0;
    quantity->fraction = 0;
    if (scanner_accept(scanner, '.')) {
        has_digits = has_digits || is_digit(scanner_peek(scanner));
        quantity->fraction = scanner_read_fraction(scanner);
    }
    return has_digits;
}

static bool read_quantity(Scanner *scanner, Quantity *quantity)
{
    quantity->is_negative = scanner_read_sign(scanner);
    scanner_skip_spaces(scanner);
    return read_magnitude(scanner, quantity);
}

/* A fraction of a year becomes whole months; any other spills into days and time. */
static void add_fraction(Sum *sum, double fraction, TimeUnit unit)
{
    Interval length = time_unit_length(unit);
    if (unit >= UNIT_YEAR) {
        sum->months += (int64_t)rint(fraction * length.months);
        return;
    }
    double days = fraction * (length.months * 30 + length.days);
    double time = fraction * (double)length.microseconds;
    time += (days - trunc(days)) * MICROSECONDS_PER_DAY;
    sum->days += (int64_t)days;
    sum->microseconds += (int64_t)copysign(ceil(fabs(time) - 0.5), time);
}

/* False if the unit was used before. */
static bool add(Sum *sum, Quantity quantity, TimeUnit unit)
{
    if (unit == UNIT_NONE || unit == UNIT_QUARTER || (sum->seen_units & 1U << unit) != 0) {
        return false;
    }
    sum->seen_units |= 1U << unit;

    Interval length = time_unit_length(unit);
    Int128 whole = quantity.is_negative ? -(Int128)quantity.whole : (Int128)quantity.whole;
    sum->months += whole * length.months;
    sum->days += whole * length.days;
    sum->microseconds += whole * length.microseconds;
    add_fraction(sum, quantity.is_negative ? -quantity.fraction : quantity.fraction, unit);
    return true;
}

/* What follows "H:". With a fraction, two numbers are minutes and seconds. */
static bool read_clock(Scanner *scanner, Quantity hours, Sum *sum)
{
    Quantity minutes = {.is_negative = hours.is_negative};
    Quantity seconds = minutes;
    if (hours.fraction != 0 || scanner_read_number(scanner, &minutes.whole) == 0) {
        return false;
    }
    if (scanner_accept(scanner, ':')) {
        read_magnitude(scanner, &seconds);
    } else if (scanner_accept(scanner, '.')) {
        seconds.whole = minutes.whole;
        seconds.fraction = scanner_read_fraction(scanner);
        minutes.whole = hours.whole;
        hours.whole = 0;
    }
    sum->is_out_of_range |= minutes.whole > 59 || seconds.whole > 60;
    return add(sum, hours, UNIT_HOUR) && add(sum, minutes, UNIT_MINUTE) &&
           add(sum, seconds, UNIT_SECOND);
}

/* What follows "Y-". */
static bool read_year_month(Scanner *scanner, Quantity years, Sum *sum)
{
    Quantity months = {.is_negative = years.is_negative};
    if (years.fraction != 0 || scanner_read_number(scanner, &months.whole) == 0 ||
        !(scanner_is_done(scanner) || scanner_accept(scanner, ' '))) {
        return false;
    }
    sum->is_out_of_range |= months.whole > 11;
    return add(sum, years, UNIT_YEAR) && add(sum, months, UNIT_MONTH);
}

/* A number without a unit counts seconds at the end, and days before hours. */
static TimeUnit implied_unit(Scanner rest)
{
    Quantity next;
    if (scanner_is_done(&rest)) {
        return UNIT_SECOND;
    }
    if (!read_quantity(&rest, &next)) {
        return UNIT_NONE;
    }
    scanner_skip_spaces(&rest);
    ScannedWord word = scanner_read_word(&rest);
    return scanner_peek(&rest) == ':' || time_unit_of(&word) == UNIT_HOUR ? UNIT_DAY : UNIT_NONE;
}

static bool read_field(Scanner *scanner, Sum *sum)
{
    Quantity quantity;
    if (!read_quantity(scanner, &quantity)) {
        return false;
    }
    if (scanner_accept(scanner, ':')) {
        return read_clock(scanner, quantity, sum);
    }
    if (scanner_accept(scanner, '-')) {
        return read_year_month(scanner, quantity, sum);
    }
    scanner_skip_spaces(scanner);
    if (!scanner_is_at_letter(scanner)) {
        return add(sum, quantity, implied_unit(*scanner));
    }
    ScannedWord word = scanner_read_word(scanner);
    return add(sum, quantity, time_unit_of(&word));
}

static bool read_fields(Scanner *scanner, Sum *sum)
{
    scanner_accept(scanner, '@');
    scanner_skip_spaces(scanner);
    do {
        if (!read_field(scanner, sum)) {
            return false;
        }
        scanner_accept(scanner, ',');
        scanner_skip_spaces(scanner);
    } while (!scanner_is_done(scanner) && !scanner_is_at_letter(scanner));

    if (scanner_is_done(scanner)) {
        return true;
    }
    ScannedWord word = scanner_read_word(scanner);
    sum->months = -sum->months;
    sum->days = -sum->days;
    sum->microseconds = -sum->microseconds;
    return scanned_word_is(&word, "ago") && scanner_is_done(scanner);
}

/* The date or the time of ISO 8601, whose numbers go by letter (1Y2M3D) or by position (1-2-3). */
typedef struct IsoPart {
    const char *letters;
    TimeUnit units[4];
    char separator;
} IsoPart;

static const IsoPart ISO_DATE = {"YMDW", {UNIT_YEAR, UNIT_MONTH, UNIT_DAY, UNIT_WEEK}, '-'};
static const IsoPart ISO_TIME = {"HMS", {UNIT_HOUR, UNIT_MINUTE, UNIT_SECOND}, ':'};

static bool read_iso_part(Scanner *scanner, const IsoPart *part, Sum *sum)
{
    for (size_t position = 0; !scanner_is_done(scanner) && scanner_peek(scanner) != 'T';
         position++) {
        Quantity quantity;
        if (!read_quantity(scanner, &quantity)) {
            return false;
        }
        size_t index = 0;
        while (part->letters[index] != '\0' && !scanner_accept(scanner, part->letters[index])) {
            index++;
        }
        if (part->letters[index] == '\0') {
            index = position;
            if (position > 2) {
                return false;
            }
            scanner_accept(scanner, part->separator);
        }
        if (!add(sum, quantity, part->units[index])) {
            return false;
        }
    }
    return true;
}

/* What follows "P". */
static bool read_iso(Scanner *scanner, Sum *sum)
{
    if (scanner_is_done(scanner) || !read_iso_part(scanner, &ISO_DATE, sum)) {
        return false;
    }
    scanner_accept(scanner, 'T');
    return read_iso_part(scanner, &ISO_TIME, sum) && scanner_is_done(scanner);
}

ParseResult interval_parse(const char *text, size_t length, Interval *interval)
{
    Scanner scanner = scanner_of(text, length);
    Sum sum = {0};
    if (!(scanner_accept(&scanner, 'P') ? read_iso(&scanner, &sum) : read_fields(&scanner, &sum))) {
        return PARSE_INVALID;
    }
    bool fits = interval_of(sum.months, sum.days, sum.microseconds, interval);
    return fits && !sum.is_out_of_range ? PARSE_OK : PARSE_OUT_OF_RANGE;
}

/* A field after a negative one shows its plus sign. */
static char *write_sign(char *text, int64_t value, bool *follows_negative)
{
    if (value < 0 || *follows_negative) {
        *text++ = value < 0 ? '-' : '+';
    }
    *follows_negative = value < 0;
    return text;
}

/* Nothing for zero; else the field, and a space after it. */
static char *write_field(char *text, int64_t value, const char *unit, bool *follows_negative)
{
    if (value == 0) {
        return text;
    }
    text = digits_write(write_sign(text, value, follows_negative), integer_magnitude(value));
    return word_write(word_write(text, unit), value == 1 ? " " : "s ");
}

static char *write_clock(char *text, uint64_t microseconds)
{
    uint64_t seconds = microseconds / MICROSECONDS_PER_SECOND;
    uint64_t hours = seconds / 3600;
    text = hours < 100 ? digits_write_pair(text, hours) : digits_write(text, hours);
    text = digits_write_pair(word_write(text, ":"), seconds / 60 % 60);
    text = digits_write_pair(word_write(text, ":"), seconds % 60);
    return digits_write_millionths(text, microseconds % MICROSECONDS_PER_SECOND);
}

size_t interval_format(char *text, Interval interval)
{
    bool follows_negative = false;
    char *end = write_field(text, interval.months / 12, " year", &follows_negative);
    end = write_field(end, interval.months % 12, " mon", &follows_negative);
    end = write_field(end, interval.days, " day", &follows_negative);
    if (interval.microseconds == 0 && end != text) {
        return (size_t)(end - text) - 1;
    }
    end = write_sign(end, interval.microseconds, &follows_negative);
    return (size_t)(write_clock(end, integer_magnitude(interval.microseconds)) - text);
}
