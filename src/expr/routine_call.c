/* One call of a routine. Nothing that it gives back is trusted before it has been checked. */
#include "expr/routine.h"

#include <assert.h>
#include <math.h>

#include "data/datetime.h"
#include "data/integer_text.h"
#include "data/utf8.h"
#include "data/value_text.h"

enum {
    MAX_MESSAGE_BYTES = 400,
};

static_assert(sizeof(weir_interval) == sizeof(Interval), "intervals are passed in place");

Type routine_passed_type(Type type)
{
    return type.kind == TYPE_DECIMAL || type.kind == TYPE_JSONB ? type_of(TYPE_TEXT) : type;
}

static void *allocate(weir_call *base, size_t size)
{
    RoutineCall *call = (RoutineCall *)base;
    void *bytes = size > PTRDIFF_MAX / 2 ? NULL : arena_allocate(call->arena, size);
    call->is_out_of_memory |= bytes == NULL;
    return bytes;
}

/* A row keeps its first failure. */
static void fail_rows(RoutineCall *call, size_t start, size_t end, const char *code,
                      const char *message)
{
    if (call->failures == NULL) {
        call->failures = arena_allocate_zeroed(call->arena, call->base.count, sizeof(RowFailure));
    }
    call->is_out_of_memory |= call->failures == NULL || message == NULL;
    for (size_t row = start; !call->is_out_of_memory && row < end; row++) {
        if (call->failures[row].code == NULL) {
            call->failures[row] = (RowFailure){code, message};
        }
    }
}

/* A message becomes a text in weir_incidents, so it must be one. */
static const char *printable_message(const RoutineCall *call, const char *message)
{
    size_t length = strnlen(message, MAX_MESSAGE_BYTES);
    while (length > 0 && utf8_is_continuation(message[length])) {
        length--;
    }
    if (!text_is_valid_utf8(message, length)) {
        return arena_format(call->arena, "%s: %s", call->routine->name,
                            excerpt_of(message, length).text);
    }
    return arena_format(call->arena, "%s: %.*s", call->routine->name, (int)length, message);
}

static void set_error(weir_call *base, size_t row, const char *message)
{
    RoutineCall *call = (RoutineCall *)base;
    bool is_one = row < base->count;
    fail_rows(call, is_one ? row : 0, is_one ? row + 1 : base->count, SQLSTATE_ROUTINE_FAILED,
              printable_message(call, message != NULL ? message : "failed"));
}

void routine_call_init(RoutineCall *call, const Routine *routine, Arena *arena)
{
    *call = (RoutineCall){.routine = routine, .arena = arena};
    call->base = (weir_call){.context = routine->code.context,
                             .arguments = call->arguments,
                             .allocate = allocate,
                             .set_error = set_error};
}

static const weir_string *expose_strings(const String *strings, size_t count, Arena *arena)
{
    weir_string *exposed = arena_allocate(arena, count * sizeof *exposed);
    for (size_t row = 0; exposed != NULL && row < count; row++) {
        exposed[row] = (weir_string){string_bytes(&strings[row]), strings[row].length};
    }
    return exposed;
}

bool routine_call_expose(const RoutineCall *call, const Vector *vectors, size_t count,
                         weir_argument *exposed)
{
    const bool *no_nulls = arena_allocate_zeroed(call->arena, count, sizeof *no_nulls);
    for (size_t i = 0; no_nulls != NULL && i < call->routine->parameter_count; i++) {
        const Vector *vector = &vectors[i];
        exposed[i] = (weir_argument){.integers = vector->values,
                                     .nulls = vector->nulls != NULL ? vector->nulls : no_nulls};
        if (type_storage(vector->type) != STORAGE_STRING) {
            continue;
        }
        exposed[i].strings = expose_strings(vector->values, count, call->arena);
        if (exposed[i].strings == NULL) {
            return false;
        }
    }
    return no_nulls != NULL;
}

void routine_call_choose(RoutineCall *call, const weir_argument *exposed, size_t start,
                         size_t count)
{
    const Routine *routine = call->routine;
    for (size_t i = 0; exposed != NULL && i < routine->parameter_count; i++) {
        Storage storage = type_storage(routine_passed_type(routine->parameters[i]));
        weir_argument *argument = &call->arguments[i];
        if (storage == STORAGE_STRING) {
            argument->strings = exposed[i].strings + start;
        } else if (storage == STORAGE_INTERVAL) {
            argument->intervals = exposed[i].intervals + start;
        } else {
            argument->integers = exposed[i].integers + start;
        }
        argument->nulls = exposed[i].nulls + start;
    }
    call->base.count = count;
    call->failures = NULL;
}

bool routine_call_open_results(RoutineCall *call, Vector *results)
{
    size_t count = call->base.count;
    Type type = routine_passed_type(call->routine->result);
    *results = (Vector){.type = type,
                        .values = arena_allocate_zeroed(call->arena, count, type_width(type)),
                        .nulls = arena_allocate_zeroed(call->arena, count, sizeof(bool))};
    weir_output *output = &call->base.result;
    *output = (weir_output){.integers = results->values, .nulls = results->nulls};
    if (type_storage(type) == STORAGE_STRING) {
        output->strings = arena_allocate_zeroed(call->arena, count, sizeof(weir_string));
    }
    return results->values != NULL && results->nulls != NULL && output->strings != NULL;
}

static void refuse_result(RoutineCall *call, Vector *results, size_t row, const char *code,
                          const char *fault)
{
    fail_rows(call, row, row + 1, code,
              arena_format(call->arena, "%s: the result %s for type %s", call->routine->name, fault,
                           type_name(call->routine->result).text));
    results->nulls[row] = true;
}

static bool is_in_range(TypeKind kind, int64_t value)
{
    if (kind == TYPE_DATE) {
        return date_is_in_range(value);
    }
    return kind > TYPE_DATE ? timestamp_is_in_range(value) : integer_fits(value, kind);
}

static void settle_integers(RoutineCall *call, Vector *results)
{
    TypeKind kind = results->type.kind;
    int64_t *values = results->values;
    for (size_t row = 0; kind != TYPE_BIGINT && row < call->base.count; row++) {
        if (kind == TYPE_BOOLEAN) {
            values[row] = values[row] != 0;
        } else if (!is_in_range(kind, values[row]) && !results->nulls[row]) {
            refuse_result(call, results, row, SQLSTATE_OUT_OF_RANGE, "is out of range");
        }
    }
}

static void settle_floats(RoutineCall *call, Vector *results)
{
    double *values = results->values;
    size_t count = call->base.count;
    for (size_t row = 0; results->type.kind == TYPE_REAL && row < count; row++) {
        float rounded = (float)values[row];
        if (isinf(rounded) && !isinf(values[row]) && !results->nulls[row]) {
            refuse_result(call, results, row, SQLSTATE_OUT_OF_RANGE, "is out of range");
        }
        values[row] = rounded;
    }
    for (size_t row = 0; row < count; row++) {
        values[row] = float_canonical(values[row]);
    }
}

static void settle_string(RoutineCall *call, Vector *results, size_t row)
{
    weir_string given = call->base.result.strings[row];
    String *string = vector_at(results, row);
    if (given.length == 0) {
        return;
    }
    if (given.bytes == NULL) {
        refuse_result(call, results, row, SQLSTATE_ROUTINE_FAILED, "has a length but no bytes");
    } else if (given.length > STRING_MAX_BYTES) {
        refuse_result(call, results, row, SQLSTATE_LIMIT_EXCEEDED, "is too long");
    } else if (results->type.kind == TYPE_TEXT && !text_is_valid_utf8(given.bytes, given.length)) {
        refuse_result(call, results, row, SQLSTATE_INVALID_ENCODING, "must be UTF-8 without a NUL");
    } else {
        *string = string_of(given.bytes, given.length);
        call->is_out_of_memory |= !string_keep(string, call->arena);
    }
}

bool routine_call_close_results(RoutineCall *call, Vector *results)
{
    size_t count = call->base.count;
    if (call->is_out_of_memory) {
        return false;
    }
    for (size_t row = 0; call->failures != NULL && row < count; row++) {
        results->nulls[row] |= call->failures[row].code != NULL;
    }
    Storage storage = type_storage(results->type);
    if (storage == STORAGE_INTEGER) {
        settle_integers(call, results);
    } else if (storage == STORAGE_FLOAT) {
        settle_floats(call, results);
    }
    for (size_t row = 0; storage == STORAGE_STRING && row < count; row++) {
        if (!results->nulls[row]) {
            settle_string(call, results, row);
        }
    }
    call->base.result = (weir_output){0};
    vector_drop_unused_nulls(results, count);
    vector_zero_nulls(results, count);
    return !call->is_out_of_memory;
}
