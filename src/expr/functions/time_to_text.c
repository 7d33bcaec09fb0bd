/* to_char of a timestamp or an interval. */
#include "expr/functions/signature.h"
#include "expr/functions/time_template.h"

enum {
    ITEM_MAX_BYTES = 32,
};

static const Recipe TEMPLATE_SECOND = {time_template_compile, 1, 0};

/* An interval's fields may be negative, and its hours go past a day. */
typedef struct Moment {
    TypeKind kind;
    int64_t days; /* since the epoch; of an interval, in all */
    CalendarDate date;
    int64_t time;
} Moment;

static Moment moment_at(const Call *call, size_t row)
{
    TypeKind kind = call->arguments[0].type.kind;
    if (kind == TYPE_INTERVAL) {
        Interval interval = interval_at(call, 0, row);
        return (Moment){kind,
                        (int64_t)interval.months * DAYS_PER_MONTH + interval.days,
                        {interval.months / 12, interval.months % 12, interval.days},
                        interval.microseconds};
    }
    int64_t timestamp = integer_at(call, 0, row);
    int64_t days = timestamp_date(timestamp);
    return (Moment){kind, days, calendar_of_date(days), timestamp_time_of_day(timestamp)};
}

static int64_t day_of_year(const Moment *moment)
{
    if (moment->kind == TYPE_INTERVAL) {
        return moment->days;
    }
    return moment->days - date_of_calendar((CalendarDate){moment->date.year, 1, 1}) + 1;
}

/* That of the week's Thursday. */
static int64_t iso_year(const Moment *moment)
{
    return calendar_of_date(moment->days - date_weekday(moment->days) + 3).year;
}

static int64_t year_digits(const Moment *moment, int64_t year, int width)
{
    year = year > 0 || moment->kind == TYPE_INTERVAL ? year : 1 - year;
    return width == 4 ? year : year % (int64_t)DIGIT_POWERS[width];
}

static int64_t century(const Moment *moment)
{
    int64_t year = moment->date.year;
    if (moment->kind == TYPE_INTERVAL) {
        return year / 100;
    }
    return year > 0 ? (year + 99) / 100 : year / 100 - 1;
}

static int64_t date_number(const Moment *moment, const TimeItem *item)
{
    switch (item->part) {
    case PART_CENTURY:
        return century(moment);
    case PART_YEAR:
        return year_digits(moment, moment->date.year, item->width);
    case PART_QUARTER:
        return (moment->date.month - 1) / 3 + 1;
    case PART_MONTH:
        return moment->date.month;
    case PART_WEEK_OF_YEAR:
        return (day_of_year(moment) - 1) / 7 + 1;
    case PART_WEEK_OF_MONTH:
        return ((int64_t)moment->date.day - 1) / 7 + 1;
    case PART_DAY_OF_YEAR:
        return day_of_year(moment);
    case PART_DAY:
        return moment->date.day;
    case PART_WEEKDAY:
        return (date_weekday(moment->days) + 1) % 7 + 1;
    case PART_JULIAN_DAY:
        return moment->days - DATE_FIRST;
    case PART_ISO_YEAR:
        return year_digits(moment, iso_year(moment), item->width);
    case PART_ISO_WEEK:
        return (moment->days - iso_year_start(iso_year(moment))) / 7 + 1;
    case PART_ISO_DAY_OF_YEAR:
        return moment->days - iso_year_start(iso_year(moment)) + 1;
    case PART_ISO_WEEKDAY:
        return date_weekday(moment->days) + 1;
    default:
        return 0; /* the minutes of UTC's offset */
    }
}

static int64_t number_of(const Moment *moment, const TimeItem *item)
{
    int64_t hour = moment->time / MICROSECONDS_PER_HOUR;
    switch (item->part) {
    case PART_HOUR:
        return hour;
    case PART_HOUR_OF_HALF_DAY:
        return hour % 12 == 0 ? 12 : hour % 12;
    case PART_MINUTE:
        return moment->time / MICROSECONDS_PER_MINUTE % 60;
    case PART_SECOND:
        return moment->time / MICROSECONDS_PER_SECOND % 60;
    case PART_SECOND_OF_DAY:
        return moment->time / MICROSECONDS_PER_SECOND;
    case PART_FRACTION:
    case PART_ROUNDED_FRACTION:
        return moment->time % MICROSECONDS_PER_SECOND /
               (int64_t)DIGIT_POWERS[FRACTION_WIDTH - item->width];
    default:
        return date_number(moment, item);
    }
}

/* In some parts a minus takes the place of a digit. */
static int padded_width(const TimeItem *item, bool is_negative)
{
    TimePart part = item->part;
    bool is_fraction = part == PART_FRACTION || part == PART_ROUNDED_FRACTION;
    if ((item->is_unpadded && !is_fraction && part != PART_ZONE_MINUTES) ||
        part == PART_SECOND_OF_DAY) {
        return 1;
    }
    bool counts_minus = is_fraction || (part >= PART_WEEK_OF_YEAR && part <= PART_DAY);
    return item->width - (is_negative && counts_minus);
}

static char *write_padded(char *text, int64_t number, int width)
{
    *text = '-';
    text += number < 0;
    uint64_t magnitude = integer_magnitude(number);
    if (width == 2 && magnitude < 100) {
        return digits_write_pair(text, magnitude);
    }
    return magnitude < DIGIT_POWERS[width] && width > 1
               ? digits_write_padded(text, magnitude, width)
               : digits_write(text, magnitude);
}

static char *write_number(char *text, const Moment *moment, const TimeItem *item)
{
    char *end = text;
    if (item->part == PART_QUARTER && moment->date.month == 0) {
        return end;
    }
    if (item->part == PART_YEAR_WITH_COMMA) {
        int64_t year = year_digits(moment, moment->date.year, 4);
        end = word_write(write_padded(end, year / 1000, 1), ",");
        end = write_padded(end, year % 1000, year < 0 ? 2 : 3);
    } else {
        int64_t number = number_of(moment, item);
        end = write_padded(end, number, padded_width(item, number < 0));
    }
    Text digits = {text, (size_t)(end - text)};
    return item->is_ordinal ? word_write(end, ordinal_suffix(digits, item->suffix_is_upper)) : end;
}

static char *pad_word(const char *start, char *end, const TimeItem *item)
{
    while (!item->is_unpadded && end - start < item->width) {
        *end++ = ' ';
    }
    return end;
}

static char *write_name(char *text, const char *name, const TimeItem *item)
{
    size_t length = item->width == ABBREVIATION_WIDTH ? ABBREVIATION_WIDTH : strlen(name);
    return pad_word(text, letter_case_write(text, (Text){name, length}, item->letter_case), item);
}

/* The months of a negative interval count back from the end of the year. */
static char *write_roman_month(char *text, const Moment *moment, const TimeItem *item)
{
    int64_t month = moment->date.month;
    if (month == 0 && moment->date.year == 0 && moment->kind == TYPE_INTERVAL) {
        return text;
    }
    if (month == 0) {
        month = moment->date.year > 0 ? 12 : 1;
    }
    month = month < 0 ? month + 13 : month;
    return pad_word(text, roman_write(text, month, item->letter_case == UPPER_CASE), item);
}

static char *write_word(char *text, const Moment *moment, const TimeItem *item)
{
    static const char *const ERAS[][2] = {{"AD", "A.D."}, {"BC", "B.C."}};
    static const char *const HALVES[][2] = {{"AM", "A.M."}, {"PM", "P.M."}};
    bool has_dots = item->width == 4;
    switch (item->part) {
    case PART_ZONE_HOURS:
        return word_write(text, "+00");
    case PART_ZONE_OFFSET:
        return word_write(text, item->is_unpadded ? "+0" : "+00");
    case PART_ZONE_NAME:
        return write_name(text, moment->kind == TYPE_TIMESTAMPTZ ? "UTC" : "", item);
    case PART_ERA:
        return write_name(text, ERAS[moment->date.year <= 0][has_dots], item);
    case PART_MONTH_NAME:
        return write_name(text, TEMPLATE_MONTHS[moment->date.month - 1], item);
    case PART_WEEKDAY_NAME:
        return write_name(text, TEMPLATE_WEEKDAYS[(date_weekday(moment->days) + 1) % 7], item);
    case PART_ROMAN_MONTH:
        return write_roman_month(text, moment, item);
    case PART_HALF_DAY:
        return write_name(text, HALVES[moment->time / MICROSECONDS_PER_HOUR % 24 >= 12][has_dots],
                          item);
    default:
        return text;
    }
}

/* The microseconds for which a timestamp's text stays the same, from a multiple of them on. */
static int64_t grain_of(const TimeTemplate *template)
{
    int64_t grain = MICROSECONDS_PER_HOUR;
    for (size_t i = 0; i < template->count; i++) {
        TimePart part = template->items[i].part;
        if (part == PART_FRACTION || part == PART_ROUNDED_FRACTION) {
            return 1;
        }
        if (part == PART_SECOND || part == PART_SECOND_OF_DAY) {
            grain = MICROSECONDS_PER_SECOND;
        } else if (part == PART_MINUTE && grain > MICROSECONDS_PER_MINUTE) {
            grain = MICROSECONDS_PER_MINUTE;
        }
    }
    return grain;
}

/* An earlier row, whose text is also that of all the timestamps from `start` up to `end`. */
typedef struct Precedent {
    int64_t grain; /* 0 if the rows have no one template, or are intervals */
    int64_t start;
    int64_t end;
    size_t row;
} Precedent;

static bool write_row(Call *call, size_t row, Workbench *bench)
{
    const TimeTemplate *template = bench->compiled;
    if (template->is_empty) {
        return call_set_null(call, row);
    }
    char *start = buffer_reserve(&bench->text, template->count * ITEM_MAX_BYTES);
    if (start == NULL) {
        return false;
    }
    Moment moment = moment_at(call, row);
    char *end = start;
    for (size_t i = 0; i < template->count; i++) {
        const TimeItem *item = &template->items[i];
        if (item->part >= PART_SEPARATOR) {
            end = text_write(end, item->text);
        } else if (moment.kind == TYPE_INTERVAL && item->part >= PART_WEEKDAY &&
                   item->part <= PART_WEEKDAY_NAME) {
            return call_fail(call, row, SQLSTATE_INVALID_DATETIME,
                             "invalid format for an interval: \"%.*s\" needs a calendar date",
                             (int)item->text.length, item->text.bytes);
        } else {
            end = time_part_is_number(item->part) ? write_number(end, &moment, item)
                                                  : write_word(end, &moment, item);
        }
    }
    return put_text_copy(call, row, (Text){start, (size_t)(end - start)});
}

static bool to_char_row(Call *call, size_t row, Workbench *bench)
{
    Precedent *precedent = bench->context;
    if (precedent->grain == 0) {
        return write_row(call, row, bench);
    }
    int64_t timestamp = integer_at(call, 0, row);
    if (timestamp >= precedent->start && timestamp < precedent->end) {
        String *results = call->result->values;
        results[row] = results[precedent->row];
        return true;
    }
    bool goes_on = write_row(call, row, bench);
    if (!vector_is_null(call->result, row)) {
        precedent->start = timestamp - floor_modulo(timestamp, precedent->grain);
        precedent->end = precedent->start + precedent->grain;
        precedent->row = row;
    }
    return goes_on;
}

static bool to_char(Call *call)
{
    bool has_grain = call->prepared != NULL && call->arguments[0].type.kind != TYPE_INTERVAL;
    Precedent precedent = {.grain = has_grain ? grain_of(call->prepared) : 0};
    return each_row_compiled(call, TEMPLATE_SECOND, to_char_row, &precedent);
}

static bool prepare(const Preparation *preparation)
{
    if (!prepare_compiled(preparation, TEMPLATE_SECOND)) {
        return false;
    }
    preparation->function->can_fail = preparation->function->prepared == NULL ||
                                      preparation->arguments[0].type.kind == TYPE_INTERVAL;
    return true;
}

static bool refine(Resolution *resolution)
{
    resolution->function->prepare = prepare;
    return true;
}

const Signature TIME_TO_TEXT_SIGNATURES[] = {
    {"to_char", {TIMESTAMPS, TEXT}, TYPE_TEXT, to_char, CAN_FAIL, refine},
    {"to_char", {INTERVAL, TEXT}, TYPE_TEXT, to_char, CAN_FAIL, refine},
    {0},
};
