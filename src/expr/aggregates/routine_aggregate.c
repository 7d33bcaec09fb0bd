#include "expr/aggregates/routine_aggregate.h"

#include "expr/aggregates/packing.h"

bool routine_takes_pack(const Routine *routine)
{
    return routine->parameter_count > 1 || !routine->is_strict || !routine->code.ignores_order;
}

/* A part's result is known by its being a BYTEA, so the routine's own must not be one. */
bool routine_has_parts(const Routine *routine)
{
    return routine->code.merge != NULL && routine->result.kind != TYPE_BYTEA;
}

static bool gives_part(const Aggregate *aggregate)
{
    return aggregate->result.kind == TYPE_BYTEA && routine_has_parts(aggregate->routine);
}

bool routine_keeps_rows(const Aggregate *aggregate, Expiry expiry)
{
    const weir_routine *code = &aggregate->routine->code;
    bool can_remove = code->remove != NULL && !aggregate->merges_parts;
    return !code->ignores_order || (expiry != EXPIRY_NEVER && !can_remove);
}

static bool unpack_row(const RoutineCall *call, const String *pack, Vector *vectors, size_t row)
{
    PackedValues packed = packed_values(pack);
    for (size_t i = 0; i < call->routine->parameter_count; i++) {
        Value value;
        if (!packed_read(&packed, vectors[i].type, call->arena, &value)) {
            return false;
        }
        vector_set(&vectors[i], row, &value);
    }
    return true;
}

bool routine_expose_values(const RoutineCall *call, const Vector *values, size_t count,
                           weir_argument *exposed)
{
    const Routine *routine = call->routine;
    if (!routine_takes_pack(routine)) {
        return routine_call_expose(call, values, count, exposed);
    }
    Vector vectors[WEIR_MAX_ARGUMENTS];
    for (size_t i = 0; i < routine->parameter_count; i++) {
        if (!vector_allocate(&vectors[i], routine_passed_type(routine->parameters[i]), count,
                             call->arena) ||
            !vector_allow_nulls(&vectors[i], count, call->arena)) {
            return false;
        }
    }
    for (size_t row = 0; row < count; row++) {
        if (!unpack_row(call, vector_at(values, row), vectors, row)) {
            return false;
        }
    }
    return routine_call_expose(call, vectors, count, exposed);
}

void routine_merge_part(const Routine *routine, void *state, const String *part, void *room)
{
    routine->code.merge(state, memcpy(room, string_bytes(part), routine->code.state_bytes));
}

bool routine_report(const Accumulation *pass, const RowFailure *failure, Time time)
{
    if (failure == NULL || time == TIME_NEVER) {
        return true;
    }
    Error error;
    error_clear(&error);
    error_set(&error, failure->code, "%s", failure->message);
    return pass->failures.handle(pass->failures.context, &error, time);
}

static bool finish(const Accumulation *pass, RoutineCall *call, const void *state, Time report_at,
                   Value *value)
{
    const weir_routine *code = &call->routine->code;
    if (gives_part(pass->context.aggregate)) {
        *value = value_of_string(state, code->state_bytes);
        return true;
    }
    Vector results;
    routine_call_choose(call, NULL, 0, 1);
    if (!routine_call_open_results(call, &results)) {
        return false;
    }
    code->finish(state, &call->base);
    if (!routine_call_close_results(call, &results)) {
        return false;
    }
    *value = vector_get(&results, 0);
    return routine_report(pass, routine_call_failure(call, 0), report_at);
}

bool routine_write_result(const Accumulation *pass, RoutineCall *call, const void *state,
                          uint32_t slot, Time report_at, ArenaMark mark)
{
    Value value;
    if (!finish(pass, call, state, report_at, &value)) {
        return false;
    }
    if (value.is_null || type_storage(pass->results.type) != STORAGE_STRING) {
        arena_rewind(pass->arena, mark);
        return slot_write(pass, slot, value);
    }
    buffer_clear(pass->context.buffer);
    buffer_append(pass->context.buffer, string_bytes(&value.as.string), value.as.string.length);
    arena_rewind(pass->arena, mark);
    return slot_write_buffer(pass, slot);
}
