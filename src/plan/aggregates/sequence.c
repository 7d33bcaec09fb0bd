/* The aggregates that depend on the order of the rows. Each takes a pack of its order and its
 * values. */
#include "expr/aggregates/packing.h"
#include "plan/aggregates/lowering.h"

static bool check_distinct_order(const Lowering *lowering)
{
    const AggregateCall *call = &lowering->call;
    for (size_t i = 0; i < call->order_values.count; i++) {
        bool is_argument = false;
        for (size_t j = 0; j < call->arguments.count; j++) {
            is_argument |= expr_equals(call->order_values.items[i], call->arguments.items[j]);
        }
        if (!is_argument) {
            Error *error = lowering->planner->error;
            error_set(error, SQLSTATE_INVALID_COLUMN_REFERENCE,
                      "in an aggregate with DISTINCT, ORDER BY expressions must appear in the "
                      "argument list");
            return error_hint(error, "order by an argument, or leave out DISTINCT");
        }
    }
    return true;
}

static bool append_keys(const Lowering *lowering, Exprs values, SortOrder order, Exprs *operands,
                        Direction *directions)
{
    for (size_t i = 0; i < order.count; i++) {
        const SortKey *key = &order.keys[i];
        const Expr *value = lowering_typed(lowering, values.items[key->column], TYPE_TEXT);
        directions[operands->count] = (Direction){key->is_descending, key->nulls_first};
        if (!exprs_append(lowering->planner, operands, expr_as_key(lowering->builder, value))) {
            return false;
        }
    }
    return true;
}

/* With DISTINCT there are no ties: rows with the same values must have the same pack. */
const Expr *lowering_pack_in_order(const Lowering *lowering, const Expr *const *values,
                                   size_t count)
{
    const AggregateCall *call = &lowering->call;
    SortOrder tie_order = call->is_distinct ? (SortOrder){0} : call->tie_order;
    size_t key_count = call->order.count + tie_order.count;
    Direction *directions = arena_allocate(lowering->builder.arena, key_count * sizeof *directions);
    Exprs operands = {0};
    if (directions == NULL || (call->is_distinct && !check_distinct_order(lowering)) ||
        !append_keys(lowering, call->order_values, call->order, &operands, directions) ||
        !append_keys(lowering, call->ties, tie_order, &operands, directions)) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (!exprs_append(lowering->planner, &operands,
                          lowering_distinct_form(lowering, values[i]))) {
            return NULL;
        }
    }
    return expr_pack(lowering->builder, operands.items, operands.count, directions, key_count);
}

static const Expr *accumulate_list(Lowering *lowering, const Expr *const *values, size_t count)
{
    Aggregate list = {lowering->form->kind, lowering_pack_in_order(lowering, values, count),
                      .is_distinct = lowering->call.is_distinct};
    for (size_t i = 0; i < count; i++) {
        if (values[i] == NULL) {
            return NULL;
        }
        list.packed_types[i] = values[i]->type;
    }
    return lowering_accumulate(lowering, list);
}

static const Expr *argument_at(const Lowering *lowering, size_t index)
{
    return lowering_typed(lowering, lowering->call.arguments.items[index], TYPE_TEXT);
}

static const Expr *lower_strings(Lowering *lowering)
{
    const Expr *const *arguments = lowering->call.arguments.items;
    bool has_bytes =
        arguments[0]->type.kind == TYPE_BYTEA ||
        (arguments[0]->type.kind == TYPE_UNKNOWN && arguments[1]->type.kind == TYPE_BYTEA);
    Type type = type_of(has_bytes ? TYPE_BYTEA : TYPE_TEXT);
    const Expr *values[2];
    for (size_t i = 0; i < 2; i++) {
        if (arguments[i]->type.kind != type.kind && arguments[i]->type.kind != TYPE_UNKNOWN) {
            return lowering_refuse(lowering, arguments[i], "two texts or two byteas");
        }
        values[i] = expr_cast(lowering->builder, arguments[i], type, CAST_IMPLICIT);
    }
    return lowering_skip_nulls(lowering, values[0]) ? accumulate_list(lowering, values, 2) : NULL;
}

static const Expr *lower_elements(Lowering *lowering)
{
    const Expr *value = argument_at(lowering, 0);
    if (value != NULL && value->type.kind == TYPE_ARRAY &&
        lowering->form->kind == AGGREGATE_ARRAY_AGG) {
        Error *error = lowering->planner->error;
        error_set(error, SQLSTATE_NOT_SUPPORTED, "an array of arrays is not supported");
        error_hint(error, "jsonb_agg can collect arrays");
        return NULL;
    }
    return accumulate_list(lowering, &value, 1);
}

static const Expr *lower_members(Lowering *lowering)
{
    const Expr *values[] = {argument_at(lowering, 0), argument_at(lowering, 1)};
    if (values[0] != NULL &&
        (values[0]->type.kind == TYPE_ARRAY || values[0]->type.kind == TYPE_JSONB)) {
        Error *error = lowering->planner->error;
        error_set(error, SQLSTATE_INVALID_PARAMETER, "a key cannot be of type %s",
                  type_name(values[0]->type).text);
        error_hint(error, "cast it to text");
        return NULL;
    }
    return accumulate_list(lowering, values, 2);
}

static bool order_by_time(Lowering *lowering)
{
    static const SortKey ascending = {0};
    AggregateCall *call = &lowering->call;
    if (call->time == NULL) {
        Error *error = lowering->planner->error;
        error_set(error, SQLSTATE_UNDEFINED_COLUMN,
                  "%s goes by time, but these rows have no single time", call->name);
        return error_hint(error, "give the order: %s(value ORDER BY column)", call->name);
    }
    call->order_values = (Exprs){&call->time, 1};
    call->order = (SortOrder){&ascending, 1};
    return true;
}

/* The least or the greatest pack holds the answer. */
static const Expr *lower_end(Lowering *lowering)
{
    if (lowering->call.is_distinct) {
        Error *error = lowering->planner->error;
        error_set(error, SQLSTATE_NOT_SUPPORTED, "%s does not take DISTINCT", lowering->call.name);
        error_hint(error, "leave it out");
        return NULL;
    }
    const Expr *value = argument_at(lowering, 0);
    if (value == NULL || (lowering->call.order.count == 0 && !order_by_time(lowering))) {
        return NULL;
    }
    Aggregate end = {.kind = lowering->form->kind,
                     .argument = lowering_pack_in_order(lowering, &value, 1)};
    return expr_unpack(lowering->builder, lowering_accumulate(lowering, end), value->type);
}

const AggregateForm SEQUENCE_AGGREGATES[] = {
    {"string_agg", lower_strings, AGGREGATE_STRING_AGG, 2, "(column, ', ')", WITHIN_GROUP_NEVER},
    {"array_agg", lower_elements, AGGREGATE_ARRAY_AGG, 1, "(column)", WITHIN_GROUP_NEVER},
    {"jsonb_agg", lower_elements, AGGREGATE_JSONB_AGG, 1, "(column)", WITHIN_GROUP_NEVER},
    {"json_agg", lower_elements, AGGREGATE_JSONB_AGG, 1, "(column)", WITHIN_GROUP_NEVER},
    {"jsonb_object_agg", lower_members, AGGREGATE_JSONB_OBJECT_AGG, 2, "(key, value)",
     WITHIN_GROUP_NEVER},
    {"json_object_agg", lower_members, AGGREGATE_JSONB_OBJECT_AGG, 2, "(key, value)",
     WITHIN_GROUP_NEVER},
    {"first", lower_end, AGGREGATE_MIN, 1, "(column)", WITHIN_GROUP_NEVER},
    {"last", lower_end, AGGREGATE_MAX, 1, "(column)", WITHIN_GROUP_NEVER},
    {0},
};
