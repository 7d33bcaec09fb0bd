#include "data/time_unit.h"

#include "data/datetime.h"

static const struct {
    const char *names;
    Interval length;
} UNITS[] = {
    [UNIT_MICROSECOND] = {"microsecond microseconds us usec usecs usecond useconds",
                          {.microseconds = 1}},
    [UNIT_MILLISECOND] = {"millisecond milliseconds ms msec msecs msecond mseconds",
                          {.microseconds = 1000}},
    [UNIT_SECOND] = {"second seconds s sec secs", {.microseconds = MICROSECONDS_PER_SECOND}},
    [UNIT_MINUTE] = {"minute minutes m min mins", {.microseconds = MICROSECONDS_PER_MINUTE}},
    [UNIT_HOUR] = {"hour hours h hr hrs", {.microseconds = MICROSECONDS_PER_HOUR}},
    [UNIT_DAY] = {"day days d", {.days = 1}},
    [UNIT_WEEK] = {"week weeks w", {.days = 7}},
    [UNIT_MONTH] = {"month months mon mons", {.months = 1}},
    [UNIT_QUARTER] = {"quarter qtr", {.months = 3}},
    [UNIT_YEAR] = {"year years y yr yrs", {.months = 12}},
    [UNIT_DECADE] = {"decade decades dec decs", {.months = 120}},
    [UNIT_CENTURY] = {"century centuries c cent", {.months = 1200}},
    [UNIT_MILLENNIUM] = {"millennium millennia millenniums mil mils", {.months = 12000}},
};

TimeUnit time_unit_of(const ScannedWord *word)
{
    TimeUnit unit = UNIT_MICROSECOND;
    while (unit < UNIT_NONE && !scanned_word_is(word, UNITS[unit].names)) {
        unit++;
    }
    return unit;
}

Interval time_unit_length(TimeUnit unit)
{
    return UNITS[unit].length;
}
