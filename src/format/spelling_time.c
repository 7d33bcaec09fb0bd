/* Dates and times. Each form is rewritten as one that PostgreSQL reads in just one way. */
#include "format/spelling.h"

#include <stdio.h>

#include "data/scanner.h"

enum {
    YEAR_DIGITS = 4,
    PACKED_DATE_DIGITS = 8,
    FIRST_SHORT_YEAR = 70, /* as PostgreSQL has it */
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
    return read_triple(cell, &triple) && triple.digit_counts[0] < YEAR_DIGITS && triple.mark != '.';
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

static size_t write_date(const Triple *triple, DateOrder order, char *text, size_t size)
{
    if (triple->digit_counts[0] == YEAR_DIGITS) {
        order = ORDER_YEAR_FIRST;
    } else if (triple->mark == '.' && order != ORDER_YEAR_FIRST) {
        order = ORDER_DAY_FIRST;
    }
    size_t year_index = order == ORDER_YEAR_FIRST ? 0 : 2;
    size_t month_index = order == ORDER_MONTH_FIRST ? 0 : 1;
    if (order == ORDER_UNKNOWN || !could_be_date(triple, year_index)) {
        return 0;
    }
    int year = (int)triple->numbers[year_index];
    if (triple->digit_counts[year_index] < YEAR_DIGITS) {
        year += year < FIRST_SHORT_YEAR ? 2000 : 1900;
    }
    return (size_t)snprintf(text, size, "%04d-%02d-%02d", year, (int)triple->numbers[month_index],
                            (int)triple->numbers[3 - year_index - month_index]);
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
    while (!scanner_is_done(&scanner)) {
        if (scanner_is_at_letter(&scanner)) {
            ScannedWord word = scanner_read_word(&scanner);
            word.text[3] = '\0';
            has_month |= scanned_word_is(&word, "jan feb mar apr may jun jul aug sep oct nov dec");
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
        length = write_date(&triple, order, room.bytes, sizeof room.bytes);
        rest = triple.rest;
        bool has_clock = memchr(rest.next, ':', scanner_remaining(&rest)) != NULL;
        if (length == 0 || !(scanner_is_done(&rest) || has_clock)) {
            return false;
        }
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
