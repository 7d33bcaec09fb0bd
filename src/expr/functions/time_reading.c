#include "expr/functions/time_reading.h"

#include <ctype.h>
#include <strings.h>

typedef struct Reading {
    Scanner scanner;
    const TimeItem *item;
    const TimeItem *end;
    TimeParts *parts;
    Error *error;
    bool is_exact;
    int64_t
        surplus; /* the spaces and separators passed since the last part, less those asked for */
} Reading;

static bool refuse(const Reading *reading, const char *code, const char *reason)
{
    Text name = reading->item->text;
    return error_set(reading->error, code, "invalid value \"%s\" for \"%.*s\": %s",
                     excerpt_of(reading->scanner.next, scanner_remaining(&reading->scanner)).text,
                     (int)name.length, name.bytes, reason);
}

static bool store(Reading *reading, TimePart part, int64_t value)
{
    int64_t *slot = &reading->parts->values[part];
    if (*slot != 0 && *slot != value) {
        Text name = reading->item->text;
        return error_set(reading->error, SQLSTATE_INVALID_DATETIME,
                         "conflicting values for \"%.*s\" field in formatting string",
                         (int)name.length, name.bytes);
    }
    *slot = value;
    return true;
}

/* A number that another follows at once must have just its width. */
static bool has_fixed_width(const Reading *reading)
{
    const TimeItem *next = reading->item + 1;
    if (reading->item->is_unpadded || reading->item->is_ordinal || next == reading->end) {
        return false;
    }
    return time_part_is_number(next->part) || is_digit(next->text.bytes[0]);
}

static bool read_integer(Reading *reading, bool is_fixed, int64_t *value, size_t *length)
{
    const char *start = reading->scanner.next;
    Scanner digits = reading->scanner;
    scanner_skip_spaces(&digits);
    size_t width = (size_t)reading->item->width;
    if (is_fixed && scanner_remaining(&digits) < width) {
        return refuse(reading, SQLSTATE_INVALID_DATETIME, "it is too short; FM allows any width");
    }
    digits.end = is_fixed ? digits.next + width : digits.end;
    bool is_negative = scanner_read_sign(&digits);
    uint64_t magnitude;
    if (scanner_read_number(&digits, &magnitude) == 0) {
        return refuse(reading, SQLSTATE_INVALID_DATETIME, "it must be an integer");
    }
    if (is_fixed && !scanner_is_done(&digits)) {
        return refuse(reading, SQLSTATE_INVALID_DATETIME, "it is too short; FM allows any width");
    }
    if (magnitude > INT32_MAX) {
        return refuse(reading, SQLSTATE_DATETIME_OVERFLOW, "it is out of range");
    }
    *value = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    *length = (size_t)(digits.next - start);
    reading->scanner.next = digits.next;
    return true;
}

/* A year of fewer than four digits is the one nearest to 2020. */
static int64_t complete_year(int64_t year)
{
    if (year < 100) {
        return year + (year < 70 ? 2000 : 1900);
    }
    if (year < 1000) {
        return year + (year < 520 ? 2000 : 1000);
    }
    return year;
}

/* Milliseconds are kept apart, since microseconds may be added to them. */
static bool store_fraction(Reading *reading, int64_t value, size_t length)
{
    const TimeItem *item = reading->item;
    bool is_rounded = item->part == PART_ROUNDED_FRACTION;
    size_t most = is_rounded ? FRACTION_WIDTH : (size_t)item->width;
    reading->parts->fraction_width = is_rounded ? item->width : reading->parts->fraction_width;
    value *= (int64_t)DIGIT_POWERS[FRACTION_WIDTH - (length < most ? length : most)];
    return store(reading, most < FRACTION_WIDTH ? PART_FRACTION : PART_ROUNDED_FRACTION, value);
}

static bool store_number(Reading *reading, int64_t value, size_t length)
{
    TimeParts *parts = reading->parts;
    int width = reading->item->width;
    switch (reading->item->part) {
    case PART_HOUR_OF_HALF_DAY:
        parts->is_half_day = true;
        return store(reading, PART_HOUR, value);
    case PART_FRACTION:
    case PART_ROUNDED_FRACTION:
        return store_fraction(reading, value, length);
    case PART_YEAR:
    case PART_ISO_YEAR:
        parts->year_width = width;
        return store(reading, PART_YEAR, width < 4 && length < 4 ? complete_year(value) : value);
    case PART_ISO_WEEK:
        return store(reading, PART_WEEK_OF_YEAR, value);
    case PART_ISO_DAY_OF_YEAR:
        return store(reading, PART_DAY_OF_YEAR, value);
    case PART_ISO_WEEKDAY:
        return store(reading, PART_WEEKDAY, value >= 7 ? 1 : value + 1);
    case PART_QUARTER:
        return true;
    default:
        return store(reading, reading->item->part, value);
    }
}

static bool read_year_with_comma(Reading *reading)
{
    int64_t thousands = 0;
    int64_t rest = 0;
    size_t length;
    if (!read_integer(reading, false, &thousands, &length)) {
        return false;
    }
    if (!scanner_accept(&reading->scanner, ',')) {
        return refuse(reading, SQLSTATE_INVALID_DATETIME, "a comma is missing");
    }
    for (int i = 0; i < 3 && is_digit(scanner_peek(&reading->scanner)); i++) {
        rest = rest * 10 + (*reading->scanner.next++ - '0');
    }
    reading->parts->year_width = 4;
    return store(reading, PART_YEAR, thousands * 1000 + rest);
}

static bool read_number(Reading *reading)
{
    int64_t value = 0;
    size_t length = 0;
    bool is_read = reading->item->part == PART_YEAR_WITH_COMMA
                       ? read_year_with_comma(reading)
                       : read_integer(reading, has_fixed_width(reading), &value, &length) &&
                             store_number(reading, value, length);
    if (is_read && reading->item->is_ordinal) {
        template_skip_character(&reading->scanner);
        template_skip_character(&reading->scanner);
    }
    return is_read;
}

/* Stores the position of the longest name that comes next, counted from `first`. */
static bool read_name(Reading *reading, const char *const *names, size_t count, TimePart part,
                      int64_t first)
{
    size_t best_length = 0;
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        size_t length =
            reading->item->width == ABBREVIATION_WIDTH ? ABBREVIATION_WIDTH : strlen(names[i]);
        if (length > best_length && length <= scanner_remaining(&reading->scanner) &&
            strncasecmp(reading->scanner.next, names[i], length) == 0) {
            best_length = length;
            best = i;
        }
    }
    if (best_length == 0) {
        return refuse(reading, SQLSTATE_INVALID_DATETIME, "it is none of the allowed names");
    }
    reading->scanner.next += best_length;
    return store(reading, part, first + (int64_t)best);
}

/* A minus may have been taken for the separator before the hours. */
static bool read_zone_hours(Reading *reading)
{
    Scanner *scanner = &reading->scanner;
    char next = scanner_peek(scanner);
    if (next == '+' || next == '-' || next == ' ') {
        reading->parts->zone_is_west = *scanner->next++ == '-';
    } else {
        reading->parts->zone_is_west = reading->surplus > 0 && scanner->next[-1] == '-';
    }
    return read_number(reading);
}

static bool read_part(Reading *reading)
{
    static const char *const ERAS[][2] = {{"AD", "BC"}, {"A.D.", "B.C."}};
    static const char *const HALVES[][2] = {{"AM", "PM"}, {"A.M.", "P.M."}};
    static const char *const NUMERALS[] = {"I",   "II",   "III", "IV", "V",  "VI",
                                           "VII", "VIII", "IX",  "X",  "XI", "XII"};
    bool has_dots = reading->item->width == 4;
    switch (reading->item->part) {
    case PART_ZONE_HOURS:
        return read_zone_hours(reading);
    case PART_ZONE_OFFSET:
    case PART_ZONE_NAME:
        return error_set(reading->error, SQLSTATE_NOT_SUPPORTED,
                         "TZ and OF are only supported in to_char; TZH and TZM read an offset");
    case PART_ERA:
        return read_name(reading, ERAS[has_dots], 2, PART_ERA, 0);
    case PART_MONTH_NAME:
        return read_name(reading, TEMPLATE_MONTHS, 12, PART_MONTH, 1);
    case PART_WEEKDAY_NAME:
        return read_name(reading, TEMPLATE_WEEKDAYS, 7, PART_WEEKDAY, 1);
    case PART_ROMAN_MONTH:
        return read_name(reading, NUMERALS, 12, PART_MONTH, 1);
    case PART_HALF_DAY:
        reading->parts->is_half_day = true;
        return read_name(reading, HALVES[has_dots], 2, PART_HALF_DAY, 0);
    default:
        return read_number(reading);
    }
}

static bool note_calendar(Reading *reading)
{
    TimePart part = reading->item->part;
    TimeParts *parts = reading->parts;
    parts->is_iso |= part >= PART_ISO_YEAR && part <= PART_ISO_WEEKDAY;
    parts->is_gregorian |= (part >= PART_YEAR && part <= PART_WEEKDAY && part != PART_QUARTER) ||
                           part == PART_MONTH_NAME || part == PART_ROMAN_MONTH;
    if (parts->is_iso && parts->is_gregorian) {
        return error_set(reading->error, SQLSTATE_INVALID_DATETIME,
                         "a template cannot mix Gregorian and ISO week date conventions");
    }
    return true;
}

static void skip_spaces(Reading *reading)
{
    const char *start = reading->scanner.next;
    if (!reading->is_exact) {
        scanner_skip_spaces(&reading->scanner);
    }
    reading->surplus += reading->scanner.next - start;
}

/* A separator passes any one separator, if there is one. A literal passes any one character. */
static void skip_filler(Reading *reading)
{
    uint8_t next = (uint8_t)scanner_peek(&reading->scanner);
    if (!reading->is_exact && reading->item->part == PART_SEPARATOR) {
        bool separates = next < 0x80 && (ispunct(next) || isspace(next));
        reading->scanner.next += separates;
        reading->surplus -= !separates;
    } else if (!reading->is_exact && reading->surplus > 0) {
        reading->surplus--;
    } else {
        template_skip_character(&reading->scanner);
    }
}

bool time_parts_read(Text text, const TimeTemplate *template, TimeParts *parts, Error *error)
{
    Reading reading = {
        .scanner = {text.bytes, text.bytes + text.length}, .parts = parts, .error = error};
    for (size_t i = 0; i < template->count && !scanner_is_done(&reading.scanner); i++) {
        reading.item = &template->items[i];
        reading.end = template->items + template->count;
        TimePart part = reading.item->part;
        reading.is_exact |= part == PART_EXACT;
        if (i == 0 || part < PART_EXACT) {
            skip_spaces(&reading);
        }
        if (part > PART_EXACT) {
            skip_filler(&reading);
        } else if (part < PART_EXACT) {
            if (!note_calendar(&reading) || !read_part(&reading)) {
                return false;
            }
            reading.surplus = 0;
            skip_spaces(&reading);
        }
    }
    return true;
}
