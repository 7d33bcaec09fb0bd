/*
 * A plug-in for readings of the atmosphere: a function, two aggregates and an action.
 *
 *   cc -shared -fPIC -Iinclude examples/plugin/atmosphere.c -o examples/plugin/atmosphere.so
 */
#include <stdio.h>

#include <weir.h>

/* ---- A function: a conversion of units ------------------------------------------------------ */

static void convert_to_celsius(weir_call *call)
{
    const double *kelvin = call->arguments[0].doubles;
    for (size_t row = 0; row < call->count; row++) {
        if (kelvin[row] < 0) {
            call->set_error(call, row, "the temperature is below absolute zero");
        }
        call->result.doubles[row] = kelvin[row] - 273.15;
    }
}

WEIR_EXPORT const weir_routine celsius = {
    .version = WEIR_ROUTINE_VERSION,
    .kind = WEIR_FUNCTION,
    .arguments = {WEIR_DOUBLE},
    .result = WEIR_DOUBLE,
    .run = convert_to_celsius,
};

/* ---- An aggregate with no inverse: the greatest rise from one reading to the next ----------- */

/* Weir passes the whole group, in order. */
static void find_steepest_rise(void *state, weir_call *call)
{
    double *steepest = state;
    const double *readings = call->arguments[0].doubles;
    for (size_t row = 1; row < call->count; row++) {
        double rise = readings[row] - readings[row - 1];
        *steepest = rise > *steepest ? rise : *steepest;
    }
}

static void give_steepest_rise(const void *state, weir_call *call)
{
    call->result.doubles[0] = *(const double *)state;
}

WEIR_EXPORT const weir_routine steepest_rise = {
    .version = WEIR_ROUTINE_VERSION,
    .kind = WEIR_AGGREGATE,
    .arguments = {WEIR_DOUBLE},
    .result = WEIR_DOUBLE,
    .state_bytes = sizeof(double),
    .add = find_steepest_rise,
    .finish = give_steepest_rise,
};

/* ---- An aggregate with an inverse: the point of the compass that the wind most often has ---- */

enum {
    POINT_COUNT = 8,
};

typedef struct WindRose {
    int64_t readings[POINT_COUNT];
} WindRose;

static void count_bearings(WindRose *rose, weir_call *call, int64_t step)
{
    const int64_t *degrees = call->arguments[0].integers;
    for (size_t row = 0; row < call->count; row++) {
        if (degrees[row] < 0 || degrees[row] > 360) {
            call->set_error(call, row, "a bearing is from 0 to 360 degrees");
        } else {
            rose->readings[(degrees[row] * POINT_COUNT + 180) / 360 % POINT_COUNT] += step;
        }
    }
}

static void add_bearings(void *state, weir_call *call)
{
    count_bearings(state, call, 1);
}

static void remove_bearings(void *state, weir_call *call)
{
    count_bearings(state, call, -1);
}

static void merge_roses(void *state, const void *other)
{
    WindRose *rose = state;
    const WindRose *more = other;
    for (size_t point = 0; point < POINT_COUNT; point++) {
        rose->readings[point] += more->readings[point];
    }
}

static void give_commonest_point(const void *state, weir_call *call)
{
    static const weir_string names[POINT_COUNT] = {{"N", 1}, {"NE", 2}, {"E", 1}, {"SE", 2},
                                                   {"S", 1}, {"SW", 2}, {"W", 1}, {"NW", 2}};
    const WindRose *rose = state;
    size_t best = 0;
    for (size_t point = 1; point < POINT_COUNT; point++) {
        best = rose->readings[point] > rose->readings[best] ? point : best;
    }
    call->result.strings[0] = names[best];
    call->result.nulls[0] = rose->readings[best] == 0;
}

WEIR_EXPORT const weir_routine prevailing_wind = {
    .version = WEIR_ROUTINE_VERSION,
    .kind = WEIR_AGGREGATE,
    .arguments = {WEIR_INTEGER},
    .result = WEIR_TEXT,
    .state_bytes = sizeof(WindRose),
    .add = add_bearings,
    .finish = give_commonest_point,
    .ignores_order = true,
    .remove = remove_bearings,
    .merge = merge_roses,
};

/* ---- An action: a line on standard error ---------------------------------------------------- */

static void print_warnings(weir_call *call)
{
    const weir_string *stations = call->arguments[0].strings;
    const weir_argument *degrees = &call->arguments[1];
    for (size_t row = 0; row < call->count; row++) {
        if (degrees->nulls[row]) {
            call->set_error(call, row, "there is no temperature to warn of");
        } else if (fprintf(stderr, "frost at %.*s: %.1f C\n", (int)stations[row].length,
                           stations[row].bytes, degrees->doubles[row]) < 0) {
            call->set_error(call, row, "the warning could not be written");
        }
    }
}

WEIR_EXPORT const weir_routine warn_of_frost = {
    .version = WEIR_ROUTINE_VERSION,
    .kind = WEIR_ACTION,
    .arguments = {WEIR_TEXT, WEIR_DOUBLE},
    .run = print_warnings,
};
