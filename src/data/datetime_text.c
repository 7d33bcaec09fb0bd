#include "data/datetime_text.h"

#include <math.h>

#include "data/datetime.h"
#include "data/datetime_forms.h"
#include "data/digits.h"
#include "data/scanner.h"

enum {
    DATE_LENGTH = sizeof "YYYY-MM-DD" - 1,
    TIMESTAMP_LENGTH = sizeof "YYYY-MM-DD HH:MM:SS" - 1,
};

static inline int byte_at(uint64_t word, int index)
{
    return (int)(word >> 8 * index & 0xFF);
}

/* "NN?NN?NN", where ? is `separator`: the numbers come back in bytes 0, 3 and 6. */
static inline bool read_three_pairs(const char *text, char separator, uint64_t *pairs)
{
    const uint64_t separator_places = UINT64_C(0x0000010000010000);
    uint64_t word = digits_load_eight(text) ^ (uint64_t)(separator ^ '0') * separator_places;
    *pairs = digits_pair_up(word);
    return digits_are_valid(word) && (word & separator_places * 0xFF) == 0;
}

static inline bool read_pair(const char *text, int64_t *number)
{
    *number = (text[0] - '0') * 10 + (text[1] - '0');
    return is_digit(text[0]) && is_digit(text[1]);
}

static inline bool read_iso_date(const char *text, int64_t *days)
{
    int64_t century;
    uint64_t pairs;
    if (!read_pair(text, &century) || !read_three_pairs(text + 2, '-', &pairs)) {
        return false;
    }
    CalendarDate date = {century * 100 + byte_at(pairs, 0), byte_at(pairs, 3), byte_at(pairs, 6)};
    *days = date_of_calendar(date);
    return date.year != 0 && calendar_is_valid(date);
}

static inline bool read_iso_time(const char *text, int64_t *microseconds)
{
    uint64_t pairs;
    if (!read_three_pairs(text, ':', &pairs)) {
        return false;
    }
    int64_t hour = byte_at(pairs, 0);
    int64_t minute = byte_at(pairs, 3);
    int64_t second = byte_at(pairs, 6);
    *microseconds = (hour * 3600 + minute * 60 + second) * MICROSECONDS_PER_SECOND;
    return hour < 24 && minute < 60 && second < 60;
}

static inline int64_t read_microseconds(Scanner *scanner)
{
    Scanner digits = *scanner;
    int64_t fraction = 0;
    int count = 0;
    for (; count < 6 && is_digit(scanner_peek(scanner)); count++) {
        fraction = fraction * 10 + (*scanner->next++ - '0');
    }
    if (!is_digit(scanner_peek(scanner))) {
        return fraction * (int64_t)DIGIT_POWERS[6 - count];
    }
    double precise = scanner_read_fraction(&digits);
    scanner->next = digits.next;
    return (int64_t)rint(precise * MICROSECONDS_PER_SECOND);
}

static inline bool read_iso_offset(const char *text, size_t length, int64_t *offset)
{
    if (length == 1) {
        return text[0] == 'Z';
    }
    int64_t hours;
    int64_t minutes = 0;
    bool has_minutes = length == 5 || (length == 6 && text[3] == ':');
    if ((text[0] != '+' && text[0] != '-') || (length != 3 && !has_minutes) ||
        !read_pair(text + 1, &hours) || (has_minutes && !read_pair(text + length - 2, &minutes))) {
        return false;
    }
    *offset = (hours * 60 + minutes) * MICROSECONDS_PER_MINUTE * (text[0] == '-' ? -1 : 1);
    return hours <= OFFSET_MAX_HOURS && minutes < 60;
}

static inline TypeKind read_iso(const char *text, size_t length, WrittenTime *written)
{
    *written = (WrittenTime){0};
    if (length < DATE_LENGTH || !read_iso_date(text, &written->date)) {
        return TYPE_UNKNOWN;
    }
    if (length == DATE_LENGTH) {
        return TYPE_DATE;
    }
    if (length < TIMESTAMP_LENGTH || (text[DATE_LENGTH] != ' ' && text[DATE_LENGTH] != 'T') ||
        !read_iso_time(text + DATE_LENGTH + 1, &written->time)) {
        return TYPE_UNKNOWN;
    }
    Scanner rest = {text + TIMESTAMP_LENGTH, text + length};
    if (scanner_accept(&rest, '.')) {
        written->time += read_microseconds(&rest);
    }
    if (scanner_is_done(&rest)) {
        return TYPE_TIMESTAMP;
    }
    bool is_valid = read_iso_offset(rest.next, scanner_remaining(&rest), &written->offset);
    return is_valid ? TYPE_TIMESTAMPTZ : TYPE_UNKNOWN;
}

static inline ParseResult parse(const char *text, size_t length, TypeKind kind, int64_t *value)
{
    WrittenTime written;
    if (read_iso(text, length, &written) == TYPE_UNKNOWN) {
        ParseResult result = datetime_parse_any_form(text, length, &written);
        if (result != PARSE_OK) {
            return result;
        }
    }
    if (kind == TYPE_DATE) {
        *value = written.date;
        return PARSE_OK;
    }
    int64_t offset = kind == TYPE_TIMESTAMPTZ ? written.offset : 0;
    *value = written.date * MICROSECONDS_PER_DAY + written.time - offset;
    return timestamp_is_in_range(*value) ? PARSE_OK : PARSE_OUT_OF_RANGE;
}

ParseResult date_parse(const char *text, size_t length, int64_t *days)
{
    return parse(text, length, TYPE_DATE, days);
}

ParseResult timestamp_parse(const char *text, size_t length, int64_t *microseconds)
{
    return parse(text, length, TYPE_TIMESTAMP, microseconds);
}

ParseResult timestamptz_parse(const char *text, size_t length, int64_t *microseconds)
{
    return parse(text, length, TYPE_TIMESTAMPTZ, microseconds);
}

TypeKind datetime_iso_kind(const char *text, size_t length)
{
    WrittenTime written;
    return read_iso(text, length, &written);
}

static inline char *write_field(char *text, char separator, uint64_t number)
{
    *text = separator;
    return digits_write_pair(text + 1, number);
}

static inline char *write_date(char *text, CalendarDate date)
{
    uint64_t year = (uint64_t)(date.year > 0 ? date.year : 1 - date.year);
    text = year < 10000 ? digits_write_padded(text, year, 4) : digits_write(text, year);
    text = write_field(text, '-', (uint64_t)date.month);
    return write_field(text, '-', (uint64_t)date.day);
}

static inline char *write_time(char *text, uint64_t microseconds)
{
    uint32_t seconds = (uint32_t)(microseconds / MICROSECONDS_PER_SECOND);
    text = write_field(text, ' ', seconds / 3600);
    text = write_field(text, ':', seconds / 60 % 60);
    text = write_field(text, ':', seconds % 60);
    return digits_write_millionths(text, microseconds % MICROSECONDS_PER_SECOND);
}

static inline char *write_era(char *text, CalendarDate date)
{
    return date.year > 0 ? text : word_write(text, " BC");
}

size_t date_format(char *text, int64_t days)
{
    CalendarDate date = calendar_of_date(days);
    return (size_t)(write_era(write_date(text, date), date) - text);
}

static inline size_t format_timestamp(char *text, int64_t microseconds, const char *zone)
{
    CalendarDate date = calendar_of_date(timestamp_date(microseconds));
    char *end = write_time(write_date(text, date), (uint64_t)timestamp_time_of_day(microseconds));
    return (size_t)(write_era(word_write(end, zone), date) - text);
}

size_t timestamp_format_in_run(char *text, int64_t microseconds, bool has_zone, DayMemo *memo)
{
    uint64_t time_of_day = (uint64_t)microseconds - (uint64_t)memo->midnight;
    if (!memo->is_set || time_of_day >= MICROSECONDS_PER_DAY) {
        CalendarDate date = calendar_of_date(timestamp_date(microseconds));
        if (date.year < 1 || date.year > 9999) {
            return format_timestamp(text, microseconds, has_zone ? "+00" : "");
        }
        time_of_day = (uint64_t)timestamp_time_of_day(microseconds);
        memo->is_set = true;
        memo->midnight = microseconds - (int64_t)time_of_day;
        write_date(memo->date, date);
    }
    memcpy(text, memo->date, sizeof memo->date);
    char *end = write_time(text + sizeof memo->date, time_of_day);
    return (size_t)((has_zone ? word_write(end, "+00") : end) - text);
}

size_t timestamp_format(char *text, int64_t microseconds)
{
    return format_timestamp(text, microseconds, "");
}

size_t timestamptz_format(char *text, int64_t microseconds)
{
    return format_timestamp(text, microseconds, "+00");
}
