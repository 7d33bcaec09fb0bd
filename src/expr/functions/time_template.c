#include "expr/functions/time_template.h"

#include <ctype.h>

const char *const TEMPLATE_MONTHS[12] = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December",
};

const char *const TEMPLATE_WEEKDAYS[7] = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",
};

typedef struct Keyword {
    const char *name;
    TimePart part;
    int width;
} Keyword;

/* A keyword comes before any other that is its start. */
static const Keyword KEYWORDS[] = {
    {"A.D.", PART_ERA, 4},
    {"A.M.", PART_HALF_DAY, 4},
    {"AD", PART_ERA, 2},
    {"AM", PART_HALF_DAY, 2},
    {"B.C.", PART_ERA, 4},
    {"BC", PART_ERA, 2},
    {"CC", PART_CENTURY, 2},
    {"DAY", PART_WEEKDAY_NAME, 9},
    {"Day", PART_WEEKDAY_NAME, 9},
    {"DDD", PART_DAY_OF_YEAR, 3},
    {"DD", PART_DAY, 2},
    {"DY", PART_WEEKDAY_NAME, ABBREVIATION_WIDTH},
    {"Dy", PART_WEEKDAY_NAME, ABBREVIATION_WIDTH},
    {"D", PART_WEEKDAY, 1},
    {"FF1", PART_ROUNDED_FRACTION, 1},
    {"FF2", PART_ROUNDED_FRACTION, 2},
    {"FF3", PART_ROUNDED_FRACTION, 3},
    {"FF4", PART_ROUNDED_FRACTION, 4},
    {"FF5", PART_ROUNDED_FRACTION, 5},
    {"FF6", PART_ROUNDED_FRACTION, 6},
    {"FX", PART_EXACT, 0},
    {"HH24", PART_HOUR, 2},
    {"HH12", PART_HOUR_OF_HALF_DAY, 2},
    {"HH", PART_HOUR_OF_HALF_DAY, 2},
    {"IDDD", PART_ISO_DAY_OF_YEAR, 3},
    {"ID", PART_ISO_WEEKDAY, 1},
    {"IW", PART_ISO_WEEK, 2},
    {"IYYY", PART_ISO_YEAR, 4},
    {"IYY", PART_ISO_YEAR, 3},
    {"IY", PART_ISO_YEAR, 2},
    {"I", PART_ISO_YEAR, 1},
    {"J", PART_JULIAN_DAY, 1},
    {"MI", PART_MINUTE, 2},
    {"MM", PART_MONTH, 2},
    {"MONTH", PART_MONTH_NAME, 9},
    {"Month", PART_MONTH_NAME, 9},
    {"MON", PART_MONTH_NAME, ABBREVIATION_WIDTH},
    {"Mon", PART_MONTH_NAME, ABBREVIATION_WIDTH},
    {"MS", PART_FRACTION, 3},
    {"OF", PART_ZONE_OFFSET, 0},
    {"P.M.", PART_HALF_DAY, 4},
    {"PM", PART_HALF_DAY, 2},
    {"Q", PART_QUARTER, 1},
    {"RM", PART_ROMAN_MONTH, 4},
    {"SSSSS", PART_SECOND_OF_DAY, 5},
    {"SSSS", PART_SECOND_OF_DAY, 4},
    {"SS", PART_SECOND, 2},
    {"TZH", PART_ZONE_HOURS, 2},
    {"TZM", PART_ZONE_MINUTES, 2},
    {"TZ", PART_ZONE_NAME, 0},
    {"US", PART_FRACTION, 6},
    {"WW", PART_WEEK_OF_YEAR, 2},
    {"W", PART_WEEK_OF_MONTH, 1},
    {"Y,YYY", PART_YEAR_WITH_COMMA, 1},
    {"YYYY", PART_YEAR, 4},
    {"YYY", PART_YEAR, 3},
    {"YY", PART_YEAR, 2},
    {"Y", PART_YEAR, 1},
    {0},
};

static LetterCase case_of(Text keyword)
{
    if (islower((uint8_t)keyword.bytes[0])) {
        return LOWER_CASE;
    }
    return islower((uint8_t)keyword.bytes[keyword.length - 1]) ? TITLE_CASE : UPPER_CASE;
}

/* Names are in English, so TM only takes away their padding. */
static bool read_keyword(Scanner *scanner, TimeItem *item)
{
    bool is_unpadded = template_accept(scanner, "FM");
    bool is_translated = !is_unpadded && template_accept(scanner, "TM");
    const char *start = scanner->next;
    const Keyword *keyword = KEYWORDS;
    while (keyword->name != NULL && !template_accept(scanner, keyword->name)) {
        keyword++;
    }
    if (keyword->name == NULL) {
        return false;
    }
    item->part = keyword->part;
    item->width = keyword->width;
    item->text = (Text){start, (size_t)(scanner->next - start)};
    item->letter_case = case_of(item->text);
    item->is_unpadded =
        is_unpadded ||
        (is_translated && (item->part == PART_MONTH_NAME || item->part == PART_WEEKDAY_NAME));
    item->suffix_is_upper = scanner_peek(scanner) == 'T';
    item->is_ordinal = template_accept(scanner, "TH");
    if (!item->is_ordinal) {
        scanner_accept_text(scanner, "SP");
    }
    return true;
}

const void *time_template_compile(Text source, Text options, Arena *arena, Error *error)
{
    (void)options;
    Scanner scanner;
    if (!template_open(source, arena, &scanner, error)) {
        return NULL;
    }
    TimeTemplate template = {.is_empty = source.length == 0};
    bool is_quoted = false;
    while (!scanner_is_done(&scanner)) {
        TimeItem item = {0};
        if ((is_quoted || !read_keyword(&scanner, &item)) && !scanner_is_done(&scanner)) {
            item.text = template_read_literal(&scanner, &is_quoted);
            uint8_t byte = (uint8_t)item.text.bytes[0];
            bool separates = !is_quoted && byte < 0x80 && (ispunct(byte) || isspace(byte));
            item.part = separates ? PART_SEPARATOR : PART_LITERAL;
        }
        if (item.text.length > 0 &&
            !arena_append(arena, &template.items, &template.count, &item, sizeof item)) {
            return NULL;
        }
    }
    return arena_copy(arena, &template, sizeof template);
}
