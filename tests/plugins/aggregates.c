/* Aggregates of every form, each of which computes what a built-in one does. */
#include <string.h>

#include <weir.h>

static void count_into(int64_t *total, const weir_call *call, int64_t sign)
{
    for (size_t row = 0; row < call->count; row++) {
        *total += sign * call->arguments[0].integers[row];
    }
}

static void add(void *state, weir_call *call)
{
    count_into(state, call, 1);
}

static void subtract(void *state, weir_call *call)
{
    count_into(state, call, -1);
}

static void merge(void *state, const void *other)
{
    *(int64_t *)state += *(const int64_t *)other;
}

static void give_total(const void *state, weir_call *call)
{
    call->result.integers[0] = *(const int64_t *)state;
}

WEIR_EXPORT const weir_routine sum_of_rows = {
    WEIR_ROUTINE_VERSION, WEIR_AGGREGATE, {WEIR_INTEGER},      WEIR_BIGINT,
    .state_bytes = 8,     .add = add,     .finish = give_total};

WEIR_EXPORT const weir_routine sum_in_any_order = {
    WEIR_ROUTINE_VERSION, WEIR_AGGREGATE, {WEIR_INTEGER},       WEIR_BIGINT,
    .state_bytes = 8,     .add = add,     .finish = give_total, .ignores_order = true};

WEIR_EXPORT const weir_routine sum_with_inverse = {
    WEIR_ROUTINE_VERSION, WEIR_AGGREGATE,        {WEIR_INTEGER},
    WEIR_BIGINT,          .state_bytes = 8,      .add = add,
    .finish = give_total, .ignores_order = true, .remove = subtract};

/* Its state is too large for a slab, or to lie within a string. */
WEIR_EXPORT const weir_routine sum_of_parts = {
    WEIR_ROUTINE_VERSION, WEIR_AGGREGATE,        {WEIR_INTEGER},
    WEIR_BIGINT,          .state_bytes = 2001,   .add = add,
    .finish = give_total, .ignores_order = true, .merge = merge};

WEIR_EXPORT const weir_routine sum_with_both = {
    WEIR_ROUTINE_VERSION, WEIR_AGGREGATE, {WEIR_INTEGER},       WEIR_BIGINT,
    .state_bytes = 8,     .add = add,     .finish = give_total, .ignores_order = true,
    .remove = subtract,   .merge = merge};

/* sum(coalesce(number, 7) * length(coalesce(text, ''))) */
static void weigh(int64_t *total, const weir_call *call, int64_t sign)
{
    const weir_argument *numbers = &call->arguments[0];
    for (size_t row = 0; row < call->count; row++) {
        int64_t number = numbers->nulls[row] ? 7 : numbers->integers[row];
        *total += sign * number * (int64_t)call->arguments[1].strings[row].length;
    }
}

static void add_weighed(void *state, weir_call *call)
{
    weigh(state, call, 1);
}

static void subtract_weighed(void *state, weir_call *call)
{
    weigh(state, call, -1);
}

WEIR_EXPORT const weir_routine weighed = {WEIR_ROUTINE_VERSION,
                                          WEIR_AGGREGATE,
                                          {WEIR_INTEGER, WEIR_TEXT},
                                          WEIR_BIGINT,
                                          .takes_nulls = true,
                                          .state_bytes = 8,
                                          .add = add_weighed,
                                          .finish = give_total,
                                          .ignores_order = true,
                                          .remove = subtract_weighed,
                                          .merge = merge};

/* string_agg(text, '') */
static void join(void *state, weir_call *call)
{
    const weir_string *texts = call->arguments[0].strings;
    size_t length = 0;
    for (size_t row = 0; row < call->count; row++) {
        length += texts[row].length;
    }
    char *bytes = call->allocate(call, length);
    *(weir_string *)state = (weir_string){bytes, length};
    for (size_t row = 0; bytes != NULL && row < call->count; row++) {
        bytes = mempcpy(bytes, texts[row].bytes, texts[row].length);
    }
}

static void give_joined(const void *state, weir_call *call)
{
    call->result.strings[0] = *(const weir_string *)state;
}

WEIR_EXPORT const weir_routine joined = {WEIR_ROUTINE_VERSION,
                                         WEIR_AGGREGATE,
                                         {WEIR_TEXT},
                                         WEIR_TEXT,
                                         .state_bytes = sizeof(weir_string),
                                         .add = join,
                                         .finish = give_joined};
