/* Dates and times. Each form is rewritten as one that PostgreSQL reads in just one way. */
#include "format/spelling.h"

#include <stdio.h>

#include "data/datetime.h"
#include "data/scanner.h"

enum {
    YEAR_DIGITS = 4,
    PACKED_DATE_DIGITS = 8,
    MOST_WORDS_BEFORE_MONTH = 2, /* as in Friday 10:00 PM, March 1 2024 */
    FIRST_SHORT_YEAR = 70,       /* as PostgreSQL has it */
};

static const int64_t SECONDS_TO_1990 = INT64_C(631152000);
static const int64_t SECONDS_TO_2100 = INT64_C(4102444800);

/* Three numbers, with the same mark twice between them. */
typedef struct Triple {
    uint64_t numbers[3];
    size_t digit_counts[3];
    char mark;
    Scanner rest;
} Triple;

static bool read_triple(Cell cell, Triple *triple)
{
    Scanner *scanner = &triple->rest;
    *scanner = scanner_of(cell.bytes, cell.length);
    for (size_t i = 0; i < 3; i++) {
        size_t count = scanner_read_number(scanner, &triple->numbers[i]);
        triple->digit_counts[i] = count;
        if (i == 0) {
            triple->mark = scanner_peek(scanner);
        }
        bool fits = count == 1 || count == 2 || (count == YEAR_DIGITS && i != 1);
        if (!fits || (i < 2 && !scanner_accept(scanner, triple->mark))) {
            return false;
        }
    }
    return triple->mark == '/' || triple->mark == '-' || triple->mark == '.';
}

bool depends_on_order(Cell cell)
{
    Triple triple;
    return read_triple(cell, &triple) && triple.digit_counts[0] < YEAR_DIGITS;
}

/* Versions and codes look like dates too, unless they are padded or have a time. */
static bool could_be_date(const Triple *triple, size_t year_index)
{
    const size_t *counts = triple->digit_counts;
    bool has_time = !scanner_is_done(&triple->rest);
    bool is_padded = counts[0] > 1 && counts[1] > 1 && counts[2] > 1;
    bool is_whole_year = counts[year_index] == YEAR_DIGITS;
    return counts[year_index] > 1 && counts[2 - year_index] < YEAR_DIGITS &&
           (triple->mark != '.' || is_padded || has_time || (is_whole_year && year_index == 2));
}

static bool arrange_date(const Triple *triple, DateOrder order, CalendarDate *date)
{
    if (triple->digit_counts[0] == YEAR_DIGITS) {
        order = ORDER_YEAR_FIRST;
    } else if (triple->mark == '.' && order == ORDER_UNKNOWN) {
        order = ORDER_DAY_FIRST;
    }
    size_t year_index = order == ORDER_YEAR_FIRST ? 0 : 2;
    size_t month_index = order == ORDER_MONTH_FIRST ? 0 : 1;
    *date = (CalendarDate){(int64_t)triple->numbers[year_index], (int)triple->numbers[month_index],
                           (int)triple->numbers[3 - year_index - month_index]};
    if (triple->digit_counts[year_index] < YEAR_DIGITS) {
        date->year += date->year < FIRST_SHORT_YEAR ? 2000 : 1900;
    }
    return order != ORDER_UNKNOWN && could_be_date(triple, year_index) && date->year > 0 &&
           calendar_is_valid(*date);
}

/* Nothing, H:MM or H:MM:SS: the usual case, which is spared the general parser. */
static bool read_plain_clock(Scanner scanner, WrittenTime *written)
{
    uint64_t hour = 0;
    uint64_t minute = 0;
    uint64_t second = 0;
    written->has_time = scanner_accept(&scanner, ' ');
    bool is_plain =
        !written->has_time ||
        (scanner_read_number(&scanner, &hour) - 1 < 2 && scanner_accept(&scanner, ':') &&
         scanner_read_number(&scanner, &minute) == 2 &&
         (!scanner_accept(&scanner, ':') || scanner_read_number(&scanner, &second) == 2));
    if (!is_plain || !scanner_is_done(&scanner) || hour >= 24 || minute >= 60 || second >= 60) {
        return false;
    }
    written->time = (int64_t)((hour * 60 + minute) * 60 + second) * MICROSECONDS_PER_SECOND;
    return true;
}

static bool starts_with_month(const ScannedWord *word)
{
    static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    for (const char *month = months; *month != '\0'; month += 3) {
        if (memcmp(word->text, month, 3) == 0) {
            return true;
        }
    }
    return false;
}

/* With a month's name, a date needs a whole year, or the form 31-Jan-24. 20240131T10 is one too. */
static bool could_be_other_date(Cell cell)
{
    Scanner scanner = scanner_of(cell.bytes, cell.length);
    uint64_t number;
    size_t first_count = scanner_read_number(&scanner, &number);
    if (first_count == PACKED_DATE_DIGITS) {
        return scanner_accept(&scanner, 'T');
    }
    bool has_year =
        first_count == YEAR_DIGITS || (first_count > 0 && scanner_peek(&scanner) == '-');
    bool has_month = false;
    size_t word_count = 0;
    while (!scanner_is_done(&scanner)) {
        if (scanner_is_at_letter(&scanner)) {
            ScannedWord word = scanner_read_word(&scanner);
            has_month |= starts_with_month(&word);
            if (!has_month && ++word_count > MOST_WORDS_BEFORE_MONTH) {
                return false;
            }
        } else if (is_digit(scanner_peek(&scanner))) {
            has_year |= scanner_read_number(&scanner, &number) == YEAR_DIGITS;
        } else {
            scanner.next++;
        }
    }
    return has_year && has_month;
}

/* A log's 2000:13:55:36 has a colon before its time, and log4j's 10:00:00,250 a decimal comma. */
static void mend_punctuation(char *text, size_t length)
{
    for (size_t i = YEAR_DIGITS + 2; i + 1 < length; i++) {
        if (text[i] == ':' && text[i - YEAR_DIGITS - 1] == '/') {
            text[i] = ' ';
        } else if (text[i] == ',' && text[i - 3] == ':' && is_digit(text[i + 1])) {
            text[i] = '.';
        }
    }
}

bool read_spelled_time(Cell cell, DateOrder order, WrittenTime *written)
{
    cell = cell_trimmed(cell);
    if (cell.length > SPELLING_MAX_BYTES) {
        return false;
    }
    Respelling room;
    size_t length = 0;
    Triple triple;
    Scanner rest = {cell.bytes, cell.bytes + cell.length};
    if (read_triple(cell, &triple)) {
        CalendarDate date;
        if (!arrange_date(&triple, order, &date)) {
            return false;
        }
        rest = triple.rest;
        *written = (WrittenTime){.date = date_of_calendar(date)};
        if (read_plain_clock(rest, written)) {
            return true;
        }
        if (memchr(rest.next, ':', scanner_remaining(&rest)) == NULL) {
            return false;
        }
        length = (size_t)snprintf(room.bytes, sizeof room.bytes, "%04d-%02d-%02d", (int)date.year,
                                  date.month, date.day);
    } else if (!could_be_other_date(cell)) {
        return false;
    }
    memcpy(room.bytes + length, rest.next, scanner_remaining(&rest));
    length += scanner_remaining(&rest);
    mend_punctuation(room.bytes, length);
    return datetime_parse_any_form(room.bytes, length, written) == PARSE_OK;
}

int64_t epoch_unit_ns_of(int64_t number)
{
    for (int64_t unit_ns = 1000000000; unit_ns > 0; unit_ns /= 1000) {
        int64_t seconds = number / (1000000000 / unit_ns);
        if (seconds >= SECONDS_TO_1990 && seconds < SECONDS_TO_2100) {
            return unit_ns;
        }
    }
    return 0;
}

const char *epoch_unit_name(int64_t unit_ns)
{
    if (unit_ns >= 1000000) {
        return unit_ns == 1000000 ? "milliseconds" : "seconds";
    }
    return unit_ns == 1000 ? "microseconds" : "nanoseconds";
}
