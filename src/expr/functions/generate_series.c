/* Table functions that count. The cursor is the value that was given last. */
#include "expr/functions/generator.h"
#include "expr/functions/nested.h"

static Generated refuse_zero_step(const Generator *generator)
{
    error_set(generator->error, SQLSTATE_INVALID_PARAMETER, "step size cannot equal zero");
    return GENERATED_FAILURE;
}

/* Integers too, which have a scale of 0. */
static Int128 number_at(const Generator *generator, size_t argument)
{
    if (argument >= generator->argument_count) {
        return DECIMAL_POWERS[generator->types[0].scale];
    }
    const Datum *datum = &generator->arguments[argument].as;
    return type_is_integer(generator->types[0]) ? datum->integer : datum->decimal;
}

static Generated next_number(Generator *generator, Value *row)
{
    Int128 step = number_at(generator, 2);
    if (step == 0) {
        return refuse_zero_step(generator);
    }
    __int128_t number = number_at(generator, 0);
    if (generator->row_count > 0 &&
        __builtin_add_overflow(generator->cursor.decimal, step, &number)) {
        return GENERATED_END;
    }
    if (step > 0 ? number > number_at(generator, 1) : number < number_at(generator, 1)) {
        return GENERATED_END;
    }
    generator->cursor.decimal = number;
    *row = type_is_integer(generator->types[0]) ? value_of_integer((int64_t)number)
                                                : (Value){.as = generator->cursor};
    return GENERATED_ROW;
}

static Generated next_timestamp(Generator *generator, Value *row)
{
    Interval step = generator->arguments[2].as.interval;
    Int128 span = interval_span(step);
    if (span == 0) {
        return refuse_zero_step(generator);
    }
    int64_t time = generator->arguments[0].as.integer;
    int64_t stop = generator->arguments[1].as.integer;
    if (generator->row_count > 0) {
        int64_t last = generator->cursor.integer;
        if (!timestamp_add(last, step, &time)) {
            return GENERATED_END;
        }
        /* '1 month -29 days' stands still in February, and the series would never end. */
        if (span > 0 ? time <= last : time >= last) {
            error_set(generator->error, SQLSTATE_INVALID_PARAMETER,
                      "the step of generate_series does not always move the same way");
            error_hint(generator->error, "give its months and its days the same sign");
            return GENERATED_FAILURE;
        }
    }
    generator->cursor.integer = time;
    *row = value_of_integer(time);
    return (span > 0 ? time > stop : time < stop) ? GENERATED_END : GENERATED_ROW;
}

/* The bounds, and a step that is a number, get one type. */
static bool refine_series(Resolution *call, Arena *arena, TableFunction *function)
{
    (void)arena;
    size_t count = type_is_datetime(call->arguments[0].type) ? 2 : call->count;
    Type common = type_of(TYPE_UNKNOWN);
    for (size_t i = 0; i < count; i++) {
        Type type = call->arguments[i].type;
        if (call->given[i].kind != TYPE_UNKNOWN || type.kind == TYPE_DECIMAL) {
            type_unify(common, type, &common);
        }
    }
    common = common.kind == TYPE_UNKNOWN ? call->arguments[0].type : common;
    common.kind = common.kind == TYPE_SMALLINT ? TYPE_INTEGER : common.kind;
    for (size_t i = 0; i < count; i++) {
        call->arguments[i].type = common;
    }
    function->column_types[0] = common;
    function->can_fail = call->count == 3 && !resolution_is_nonzero(call, 2);
    return true;
}

/* Here the cursor is the length of the array. */
static Generated next_subscript(Generator *generator, Value *row)
{
    const Value *arguments = generator->arguments;
    if (generator->row_count == 0 && arguments[1].as.integer == 1) {
        generator->cursor.integer =
            array_count(array_cursor(generator->types[0], &arguments[0].as.string));
    }
    int64_t left = generator->cursor.integer - generator->row_count;
    bool is_reversed = generator->argument_count == 3 && arguments[2].as.integer != 0;
    *row = value_of_integer(is_reversed ? left : generator->row_count + 1);
    return left > 0 ? GENERATED_ROW : GENERATED_END;
}

static bool refine_subscripts(Resolution *call, Arena *arena, TableFunction *function)
{
    (void)arena;
    (void)function;
    return resolution_unify_elements(call, 0, 1);
}

const TableSignature SERIES_GENERATORS[] = {
    {"generate_series",
     {INTEGERS, INTEGERS, INTEGERS},
     2,
     WIDEST,
     CAN_FAIL,
     next_number,
     refine_series},
    {"generate_series",
     {DECIMAL, DECIMAL, DECIMAL},
     2,
     WIDEST,
     CAN_FAIL,
     next_number,
     refine_series},
    {"generate_series",
     {TIMESTAMPS, TIMESTAMPS, INTERVAL},
     3,
     WIDEST,
     CAN_FAIL,
     next_timestamp,
     refine_series},
    {"generate_subscripts",
     {ARRAY, INTEGERS, BOOLEAN},
     2,
     TYPE_INTEGER,
     NEVER_FAILS,
     next_subscript,
     refine_subscripts},
    {0},
};
