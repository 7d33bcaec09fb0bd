/* A template for dates and times, such as 'YYYY-MM-DD HH24:MI'. */
#ifndef WEIR_EXPR_FUNCTIONS_TIME_TEMPLATE_H
#define WEIR_EXPR_FUNCTIONS_TIME_TEMPLATE_H

#include "expr/functions/letter_case.h"
#include "expr/functions/template.h"

typedef enum TimePart {
    /* Numbers. */
    PART_HOUR,
    PART_HOUR_OF_HALF_DAY,
    PART_MINUTE,
    PART_SECOND,
    PART_SECOND_OF_DAY,
    PART_FRACTION,
    PART_ROUNDED_FRACTION,
    PART_CENTURY,
    PART_YEAR,
    PART_YEAR_WITH_COMMA,
    PART_QUARTER,
    PART_MONTH,
    PART_WEEK_OF_YEAR,
    PART_WEEK_OF_MONTH,
    PART_DAY_OF_YEAR,
    PART_DAY,
    PART_WEEKDAY, /* the first that an interval lacks */
    PART_JULIAN_DAY,
    PART_ISO_YEAR,
    PART_ISO_WEEK,
    PART_ISO_DAY_OF_YEAR,
    PART_ISO_WEEKDAY,
    PART_ZONE_MINUTES,

    /* Words. */
    PART_ZONE_HOURS,
    PART_ZONE_OFFSET,
    PART_ZONE_NAME,
    PART_ERA,
    PART_MONTH_NAME,
    PART_WEEKDAY_NAME, /* the last that an interval lacks */
    PART_ROMAN_MONTH,
    PART_HALF_DAY,

    PART_EXACT, /* FX */
    PART_SEPARATOR,
    PART_LITERAL,
} TimePart;

typedef struct TimeItem {
    TimePart part;
    int width; /* in digits or letters */
    Text text; /* as written, without its modifiers */
    LetterCase letter_case;
    bool is_unpadded; /* FM */
    bool is_ordinal;  /* TH */
    bool suffix_is_upper;
} TimeItem;

typedef struct TimeTemplate {
    TimeItem *items;
    size_t count;
    bool is_empty;
} TimeTemplate;

enum {
    ABBREVIATION_WIDTH = 3,
    FRACTION_WIDTH = 6, /* of microseconds */
};

/* In title case. The week starts on Sunday. */
extern const char *const TEMPLATE_MONTHS[12];
extern const char *const TEMPLATE_WEEKDAYS[7];

/* A Compiler that gives a TimeTemplate. */
const void *time_template_compile(Text source, Text options, Arena *arena, Error *error);

static inline bool time_part_is_number(TimePart part)
{
    return part <= PART_ZONE_MINUTES;
}

/* The Monday on which an ISO year starts. */
static inline int64_t iso_year_start(int64_t year)
{
    int64_t fourth = date_of_calendar((CalendarDate){year, 1, 4});
    return fourth - date_weekday(fourth);
}

#endif
