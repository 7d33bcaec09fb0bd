/*
 * The text is a series of fields in nearly any order: numbers, a month's name, a time of day, an
 * offset and a few words. What the date's numbers mean is settled last, month before day unless
 * the year comes first.
 */
#include "data/datetime_forms.h"

#include <math.h>

#include "data/datetime.h"
#include "data/digits.h"
#include "data/time_zone.h"

typedef struct DateNumber {
    uint64_t value;
    size_t digit_count;
} DateNumber;

typedef struct Fields {
    DateNumber numbers[3];
    size_t number_count;
    int named_month;

    bool has_time;
    uint64_t hour;
    uint64_t minute;
    uint64_t second;
    double fraction;

    bool has_offset;
    int64_t offset;
    Scanner zone_name; /* empty unless the offset is that of a zone such as Europe/Paris */
    bool is_morning;
    bool is_afternoon;
    bool is_before_christ;
} Fields;

static const char *const MONTH_NAMES[] = {
    "jan january",  "feb february", "mar march",  "apr april",          "may",
    "jun june",     "jul july",     "aug august", "sep sept september", "oct october",
    "nov november", "dec december",
};

static const char WEEKDAY_NAMES[] = "mon monday tue tues tuesday wed weds wednesday thu thur thurs "
                                    "thursday fri friday sat saturday sun sunday";

static bool date_is_complete(const Fields *fields)
{
    return fields->number_count + (fields->named_month != 0) >= 3;
}

static bool set_offset(Fields *fields, int64_t offset)
{
    bool is_first = !fields->has_offset;
    fields->has_offset = true;
    fields->offset = offset;
    return is_first;
}

/* +H, +HHMM, +H:MM or +H:MM:SS */
static bool read_offset(Scanner *scanner, Fields *fields)
{
    bool is_negative = scanner_read_sign(scanner);
    uint64_t hours;
    uint64_t minutes = 0;
    uint64_t seconds = 0;
    size_t digit_count = scanner_read_number(scanner, &hours);
    if (scanner_accept(scanner, ':')) {
        scanner_read_number(scanner, &minutes);
        if (scanner_accept(scanner, ':')) {
            scanner_read_number(scanner, &seconds);
        }
    } else if (digit_count > 2) {
        minutes = hours % 100;
        hours /= 100;
    }
    if (digit_count == 0 || hours > OFFSET_MAX_HOURS || minutes > 59 || seconds > 59) {
        return false;
    }
    int64_t offset = (int64_t)(hours * 3600 + minutes * 60 + seconds) * MICROSECONDS_PER_SECOND;
    return set_offset(fields, is_negative ? -offset : offset);
}

static bool read_zone_name(Scanner *scanner, const char *start, Fields *fields)
{
    const char *space = memchr(scanner->next, ' ', scanner_remaining(scanner));
    scanner->next = space == NULL ? scanner->end : space;
    fields->zone_name = (Scanner){start, scanner->next};
    return set_offset(fields, 0);
}

static bool read_word(Scanner *scanner, Fields *fields)
{
    const char *start = scanner->next;
    ScannedWord word = scanner_read_word(scanner);
    if (scanner_peek(scanner) == '/' && date_is_complete(fields)) {
        return read_zone_name(scanner, start, fields);
    }
    for (int month = 1; month <= 12; month++) {
        if (fields->named_month == 0 && scanned_word_is(&word, MONTH_NAMES[month - 1])) {
            fields->named_month = month;
            return true;
        }
    }
    int64_t offset;
    if (time_zone_abbreviation(&word, &offset)) {
        return set_offset(fields, offset);
    }
    if (scanned_word_is(&word, "t")) {
        return date_is_complete(fields) && is_digit(scanner_peek(scanner));
    }
    fields->is_morning |= scanned_word_is(&word, "am");
    fields->is_afternoon |= scanned_word_is(&word, "pm");
    fields->is_before_christ |= scanned_word_is(&word, "bc");
    return scanned_word_is(&word, "am pm bc ad at on") || scanned_word_is(&word, WEEKDAY_NAMES);
}

static bool finish_time(Scanner *scanner, Fields *fields)
{
    if (scanner_accept(scanner, '.')) {
        fields->fraction = scanner_read_fraction(scanner);
    }
    bool is_first = !fields->has_time;
    fields->has_time = true;
    return is_first;
}

/* What follows "H:". With a fraction, two numbers are minutes and seconds. */
static bool read_time(Scanner *scanner, uint64_t hour, Fields *fields)
{
    fields->hour = hour;
    if (scanner_read_number(scanner, &fields->minute) == 0) {
        return false;
    }
    if (scanner_accept(scanner, ':')) {
        scanner_read_number(scanner, &fields->second);
    } else if (scanner_peek(scanner) == '.') {
        fields->second = fields->minute;
        fields->minute = hour;
        fields->hour = 0;
    }
    return finish_time(scanner, fields);
}

/* HHMM or HHMMSS */
static bool read_packed_time(Scanner *scanner, DateNumber number, Fields *fields)
{
    uint64_t packed = number.digit_count == 4 ? number.value * 100 : number.value;
    fields->hour = packed / 10000;
    fields->minute = packed / 100 % 100;
    fields->second = packed % 100;
    return (number.digit_count == 4 || number.digit_count == 6) && finish_time(scanner, fields);
}

static bool read_number(Scanner *scanner, Fields *fields)
{
    DateNumber number;
    number.digit_count = scanner_read_number(scanner, &number.value);
    if (scanner_accept(scanner, ':')) {
        return read_time(scanner, number.value, fields);
    }
    if (date_is_complete(fields)) {
        return read_packed_time(scanner, number, fields);
    }
    if (number.digit_count == 8 && fields->number_count == 0 && fields->named_month == 0) {
        fields->numbers[0] = (DateNumber){number.value / 10000, 4};
        fields->numbers[1] = (DateNumber){number.value / 100 % 100, 2};
        fields->numbers[2] = (DateNumber){number.value % 100, 2};
        fields->number_count = 3;
    } else {
        fields->numbers[fields->number_count++] = number;
    }
    return true;
}

static bool read_field(Scanner *scanner, Fields *fields)
{
    char next = scanner_peek(scanner);
    if (next == '+' || (next == '-' && (fields->has_time || date_is_complete(fields)))) {
        return read_offset(scanner, fields);
    }
    bool is_inside_date =
        !date_is_complete(fields) && (fields->number_count > 0 || fields->named_month != 0);
    if (is_inside_date && (next == '-' || next == '/' || next == '.')) {
        scanner->next++;
    }
    if (scanner_is_at_letter(scanner)) {
        return read_word(scanner, fields);
    }
    return is_digit(scanner_peek(scanner)) ? read_number(scanner, fields)
                                           : scanner_accept(scanner, ',');
}

static ParseResult settle_date(const Fields *fields, int64_t *days)
{
    if (fields->number_count + (fields->named_month != 0) != 3) {
        return PARSE_INVALID;
    }
    size_t last = fields->number_count - 1;
    bool year_is_first = fields->numbers[0].digit_count > 2;
    DateNumber year = fields->numbers[year_is_first ? 0 : last];
    uint64_t day = fields->numbers[year_is_first ? last : last - 1].value;
    uint64_t month = fields->named_month != 0 ? (uint64_t)fields->named_month
                                              : fields->numbers[year_is_first ? 1 : 0].value;
    if (year.digit_count <= 2 && !fields->is_before_christ) {
        year.value += year.value < 70 ? 2000 : 1900;
    }
    if (year.value == 0 || year.value > INT32_MAX || month > 12 || day > 31) {
        return PARSE_OUT_OF_RANGE;
    }

    CalendarDate date = {(int64_t)year.value, (int)month, (int)day};
    date.year = fields->is_before_christ ? 1 - date.year : date.year;
    *days = date_of_calendar(date);
    return calendar_is_valid(date) && date_is_in_range(*days) ? PARSE_OK : PARSE_OUT_OF_RANGE;
}

static ParseResult settle_time(const Fields *fields, int64_t *microseconds)
{
    bool is_half_day = fields->is_morning || fields->is_afternoon;
    if (fields->hour > (is_half_day ? 12U : 24U) || fields->minute > 59 || fields->second > 60) {
        return PARSE_OUT_OF_RANGE;
    }
    uint64_t hour =
        is_half_day ? fields->hour % 12 + (fields->is_afternoon ? 12 : 0) : fields->hour;
    int64_t seconds = (int64_t)(hour * 3600 + fields->minute * 60 + fields->second);
    *microseconds = seconds * MICROSECONDS_PER_SECOND +
                    (int64_t)rint(fields->fraction * MICROSECONDS_PER_SECOND);
    return *microseconds <= MICROSECONDS_PER_DAY ? PARSE_OK : PARSE_OUT_OF_RANGE;
}

static ParseResult settle_offset(const Fields *fields, WrittenTime *written)
{
    written->offset = fields->offset;
    if (scanner_is_done(&fields->zone_name)) {
        return PARSE_OK;
    }
    TimeZone zone;
    if (!time_zone_load(fields->zone_name.next, scanner_remaining(&fields->zone_name), &zone)) {
        return PARSE_INVALID;
    }
    written->offset =
        time_zone_offset_of_local(&zone, written->date * MICROSECONDS_PER_DAY + written->time);
    return PARSE_OK;
}

static bool is_epoch(Scanner scanner)
{
    ScannedWord word = scanner_read_word(&scanner);
    return scanner_is_done(&scanner) && scanned_word_is(&word, "epoch");
}

ParseResult datetime_parse_any_form(const char *text, size_t length, WrittenTime *written)
{
    *written = (WrittenTime){0};
    Scanner scanner = scanner_of(text, length);
    if (is_epoch(scanner)) {
        return PARSE_OK;
    }
    Fields fields = {0};
    for (; !scanner_is_done(&scanner); scanner_skip_spaces(&scanner)) {
        if (!read_field(&scanner, &fields)) {
            return PARSE_INVALID;
        }
    }
    written->has_time = fields.has_time;
    written->has_offset = fields.has_offset;
    ParseResult result = settle_date(&fields, &written->date);
    result = result != PARSE_OK ? result : settle_time(&fields, &written->time);
    return result != PARSE_OK ? result : settle_offset(&fields, written);
}

bool datetime_parse_offset(const char *text, size_t length, int64_t *offset)
{
    Scanner scanner = scanner_of(text, length);
    Fields fields = {0};
    bool is_valid = !is_digit(scanner_peek(&scanner)) && read_offset(&scanner, &fields);
    *offset = fields.offset;
    return is_valid && scanner_is_done(&scanner);
}
