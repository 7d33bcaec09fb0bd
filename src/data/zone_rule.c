#include "data/zone_rule.h"

#include "data/datetime.h"

enum {
    SECONDS_PER_HOUR = 3600,
    SECONDS_PER_DAY = 86400,
    MOST_HOURS = 167,
    USUAL_CHANGE_SECONDS = 2 * SECONDS_PER_HOUR,
};

/* Letters, or anything in angle brackets. Returns whether there was a name. */
static bool skip_name(Scanner *scanner)
{
    const char *start = scanner->next;
    if (scanner_peek(scanner) == '<') {
        const char *close = memchr(start, '>', scanner_remaining(scanner));
        scanner->next = close == NULL ? start : close + 1;
    } else {
        scanner_read_word(scanner);
    }
    return scanner->next != start;
}

static bool read_between(Scanner *scanner, uint64_t least, uint64_t most, int *number)
{
    uint64_t value;
    if (scanner_read_number(scanner, &value) == 0 || value < least || value > most) {
        return false;
    }
    *number = (int)value;
    return true;
}

/* [+-]H[:M[:S]] */
static bool read_seconds(Scanner *scanner, int32_t *total)
{
    bool is_negative = scanner_read_sign(scanner);
    int hours;
    int minutes = 0;
    int seconds = 0;
    if (!read_between(scanner, 0, MOST_HOURS, &hours) ||
        (scanner_accept(scanner, ':') && !read_between(scanner, 0, 59, &minutes)) ||
        (scanner_accept(scanner, ':') && !read_between(scanner, 0, 59, &seconds))) {
        return false;
    }
    *total = (hours * SECONDS_PER_HOUR + minutes * 60 + seconds) * (is_negative ? -1 : 1);
    return true;
}

/* POSIX counts westward. */
static bool read_offset(Scanner *scanner, int32_t *offset)
{
    if (!read_seconds(scanner, offset)) {
        return false;
    }
    *offset = -*offset;
    return true;
}

static bool read_day(Scanner *scanner, YearlyChange *change)
{
    if (scanner_accept(scanner, 'M') || scanner_accept(scanner, 'm')) {
        change->kind = CHANGE_ON_WEEKDAY;
        return read_between(scanner, 1, 12, &change->month) && scanner_accept(scanner, '.') &&
               read_between(scanner, 1, 5, &change->week) && scanner_accept(scanner, '.') &&
               read_between(scanner, 0, 6, &change->day);
    }
    bool is_common = scanner_accept(scanner, 'J') || scanner_accept(scanner, 'j');
    change->kind = is_common ? CHANGE_ON_COMMON_DAY : CHANGE_ON_DAY_OF_YEAR;
    return read_between(scanner, is_common, 365, &change->day);
}

static bool read_change(Scanner *scanner, YearlyChange *change)
{
    return scanner_accept(scanner, ',') && read_day(scanner, change) &&
           (!scanner_accept(scanner, '/') || read_seconds(scanner, &change->local_seconds));
}

bool zone_rule_parse(const char *text, size_t length, ZoneRule *rule)
{
    /* A rule that names no days changes on those of the United States. */
    *rule = (ZoneRule){
        .summer_start = {CHANGE_ON_WEEKDAY, 3, 2, 0, USUAL_CHANGE_SECONDS},
        .summer_end = {CHANGE_ON_WEEKDAY, 11, 1, 0, USUAL_CHANGE_SECONDS},
    };
    Scanner scanner = {text, text + length};
    skip_name(&scanner);
    if (!read_offset(&scanner, &rule->standard_offset)) {
        return false;
    }
    rule->summer_offset = rule->standard_offset;
    if (!skip_name(&scanner)) {
        return scanner_is_done(&scanner);
    }
    rule->summer_offset += SECONDS_PER_HOUR;
    if (!scanner_is_done(&scanner) && scanner_peek(&scanner) != ',' &&
        !read_offset(&scanner, &rule->summer_offset)) {
        return false;
    }
    return scanner_is_done(&scanner) ||
           (read_change(&scanner, &rule->summer_start) &&
            read_change(&scanner, &rule->summer_end) && scanner_is_done(&scanner));
}

static int64_t date_of_change(const YearlyChange *change, int64_t year)
{
    if (change->kind == CHANGE_ON_WEEKDAY) {
        int64_t first = date_of_calendar((CalendarDate){year, change->month, 1});
        int64_t days = floor_modulo(change->day - 1 - date_weekday(first), 7);
        days += (int64_t)(change->week - 1) * 7;
        return first + (days < calendar_month_length(year, change->month) ? days : days - 7);
    }
    int64_t date = date_of_calendar((CalendarDate){year, 1, 1}) + change->day;
    bool follows_leap_day = change->day >= 60 && calendar_month_length(year, 2) == 29;
    return change->kind == CHANGE_ON_COMMON_DAY && !follows_leap_day ? date - 1 : date;
}

static int64_t instant_of_change(const YearlyChange *change, int64_t year, int32_t offset_before)
{
    return date_of_change(change, year) * SECONDS_PER_DAY + change->local_seconds - offset_before;
}

int32_t zone_rule_offset_at(const ZoneRule *rule, int64_t seconds)
{
    if (rule->summer_offset == rule->standard_offset) {
        return rule->standard_offset;
    }
    int64_t date = floor_divide(seconds + rule->standard_offset, SECONDS_PER_DAY);
    int64_t year = calendar_of_date(date).year;
    int64_t start = instant_of_change(&rule->summer_start, year, rule->standard_offset);
    int64_t end = instant_of_change(&rule->summer_end, year, rule->summer_offset);
    bool is_summer =
        start <= end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    return is_summer ? rule->summer_offset : rule->standard_offset;
}
