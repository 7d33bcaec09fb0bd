#include "plan/sharing/digest.h"

#include "plan/comparisons.h"

static Digest add_type(Digest digest, Type type)
{
    uint64_t shape = (uint64_t)type.precision << 16 | (uint64_t)type.scale << 8 | type.element;
    return digest_add(digest_add(digest, (uint64_t)type.kind << 32 | shape), type.length);
}

static Digest add_name(Digest digest, const char *name)
{
    return hash_bytes(digest, name, strlen(name));
}

static Digest add_constant(Digest digest, const Expr *expr)
{
    const Datum *datum = &expr->constant.as;
    if (expr->constant.is_null) {
        return digest;
    }
    if (type_storage(expr->type) == STORAGE_STRING) {
        return hash_bytes(digest, string_bytes(&datum->string), datum->string.length);
    }
    return hash_bytes(digest, datum, type_width(expr->type));
}

static Digest column_meaning(const Meanings *meanings, size_t column)
{
    size_t position = meanings->ids == NULL ? column : ids_find(*meanings->ids, column);
    return position == NO_COLUMN ? 0 : meanings->columns[position];
}

/* What is prepared from the operands adds nothing to them. Anything else is known by its address.
 */
static Digest add_function(Digest digest, const Function *function)
{
    const void *prepared = function->prepare == NULL ? function->prepared : NULL;
    digest = digest_add(add_name(digest, function->name), (uintptr_t)function->kernel);
    return digest_add(digest, (uintptr_t)prepared);
}

static Digest digest_inequality(const Meanings *meanings, const Expr *expr, Inequality inequality)
{
    Digest lesser = digest_expr(meanings, expr->operands[!inequality.is_less]);
    Digest greater = digest_expr(meanings, expr->operands[inequality.is_less]);
    Digest digest = add_name(meanings->seed, inequality.allows_equal ? "<=" : "<");
    return digest_add(digest_add(digest, lesser), greater);
}

Digest digest_expr(const Meanings *meanings, const Expr *expr)
{
    Inequality inequality;
    if (expr->kind == EXPR_COLUMN) {
        return column_meaning(meanings, expr->column);
    }
    if (expr_as_inequality(expr, &inequality)) {
        return digest_inequality(meanings, expr, inequality);
    }
    Digest digest = add_type(digest_add(meanings->seed, expr->kind), expr->type);
    if (expr->kind == EXPR_CONSTANT) {
        return add_constant(digest, expr);
    }
    if (expr->kind == EXPR_TIME || expr->kind == EXPR_NOW) {
        digest = digest_add(digest_add(digest, meanings->time), expr->ticks_per_unit);
        return digest_add(digest, expr->sample_period);
    }
    digest = expr->kind == EXPR_CALL ? add_function(digest, &expr->function) : digest;
    bool commutes = expr->kind == EXPR_AND || expr->kind == EXPR_OR || expr_is_call(expr, "=") ||
                    expr_is_call(expr, "<>");
    Digest operands = 0;
    for (size_t i = 0; i < expr->operand_count; i++) {
        operands += digest_add(digest_expr(meanings, expr->operands[i]), commutes ? 0 : i);
    }
    return digest_add(digest, operands);
}

static Digest add_exprs(Digest digest, const Meanings *meanings, const Expr *const *exprs,
                        size_t count)
{
    digest = digest_add(digest, count);
    for (size_t i = 0; i < count; i++) {
        digest = digest_add(digest, exprs[i] == NULL ? 0 : digest_expr(meanings, exprs[i]));
    }
    return digest;
}

static Digest add_words(Digest digest, const int64_t *words, size_t size)
{
    return hash_bytes(digest, words, size);
}

Digest digest_aggregate(const Meanings *meanings, const Aggregate *aggregate)
{
    const int64_t traits[] = {aggregate->kind,          aggregate->is_distinct,
                              aggregate->keeps_first,   aggregate->merges_parts,
                              aggregate->is_descending, (intptr_t)aggregate->routine};
    const Expr *const exprs[] = {aggregate->argument, aggregate->fraction};
    Digest digest = add_type(add_words(meanings->seed, traits, sizeof traits), aggregate->result);
    digest = add_type(add_type(digest, aggregate->packed_types[0]), aggregate->packed_types[1]);
    return add_exprs(digest, meanings, exprs, 2);
}

static Digest add_edge(Digest digest, const Meanings *meanings, FrameEdge edge)
{
    bool has_column = edge.unit == FRAME_RANGE && !edge.is_unbounded;
    const int64_t traits[] = {edge.is_unbounded, edge.unit, edge.offset,
                              has_column ? (int64_t)column_meaning(meanings, edge.column) : 0};
    return add_words(digest, traits, sizeof traits);
}

static Digest add_calls(Digest digest, const Meanings *meanings, const Plan *plan)
{
    for (size_t i = 0; plan->kind == PLAN_OVER && i < plan->added.count; i++) {
        const OverCall *call = &plan->calls[i];
        digest = digest_add(digest_add(digest, call->kind), call->nth);
        digest = add_edge(add_edge(digest, meanings, call->frame.start), meanings, call->frame.end);
        digest = digest_add(digest, digest_aggregate(meanings, &call->aggregate));
    }
    for (size_t i = 0; i < plan->expansion_count; i++) {
        const ExpandCall *call = &plan->expansions[i];
        digest = digest_add(add_name(digest, call->function.name), (uintptr_t)call->function.next);
        digest = add_exprs(digest, meanings, call->arguments, call->argument_count);
    }
    return digest;
}

static Digest add_lists(Digest digest, const Meanings *meanings, const Planner *planner,
                        const Plan *plan)
{
    for (size_t i = 0; i < plan->order.count; i++) {
        SortKey key = plan->order.keys[i];
        digest = digest_add(digest, column_meaning(meanings, key.column));
        digest = digest_add(digest, 2U * key.is_descending + key.nulls_first);
    }
    for (size_t i = 0; i < plan->operands[1].count; i++) {
        Inequality inequality = plan->inequalities[i];
        digest = digest_add(digest, 2U * inequality.is_less + inequality.allows_equal);
    }
    Digest own_inputs = 0;
    for (size_t i = 0; i < plan->own_inputs.count; i++) {
        own_inputs += digest_add(digest, (uintptr_t)planner->inputs[plan->own_inputs.items[i]]);
    }
    for (size_t i = 0; i < plan->added.count; i++) {
        digest = add_type(digest, planner->column_types[plan->added.items[i]]);
    }
    return digest_add(digest, own_inputs);
}

Digest digest_plan(const Meanings *meanings, const Planner *planner, const Plan *plan)
{
    bool is_retained = retention_is_limited(plan->retention);
    const int64_t traits[] = {
        plan->kind,
        (int64_t)plan->row_count,
        plan->is_ordered,
        (int64_t)plan->keys[0].count,
        plan->join_kind,
        (int64_t)plan->strict_key_count,
        (int64_t)plan->operands[0].count,
        is_retained ? (int64_t)column_meaning(meanings, plan->retention.column) : 0,
        plan->retention.lag,
        (int64_t)plan->peer_count,
        plan->start,
        plan->end,
        plan->has_ties,
        plan->is_forward,
        plan->is_irregular,
        plan->keeps_rows_without_any,
        plan->timer_mode,
        plan->ticks,
        plan->period,
        plan->waits_for_close,
        plan->only_grows,
        plan->only_delays,
    };
    Digest digest = add_words(meanings->seed, traits, sizeof traits);
    if (plan->kind == PLAN_TOP || plan->kind == PLAN_OVER) {
        digest = add_exprs(digest, meanings, plan->keys[0].items, plan->keys[0].count);
    }
    digest = add_exprs(digest, meanings, plan->exprs.items, plan->exprs.count);
    return add_lists(add_calls(digest, meanings, plan), meanings, planner, plan);
}
