/*
 * Joining what is read as ACTUAL.
 *
 * The condition of such a join may stand in its ON, in that of a join around it, or in WHERE. So
 * the item is kept out of the plan until the conjuncts that read it also read a stream row.
 */
#include "expr/time_window.h"
#include "plan/bind/models.h"

bool has_only_actuals(const BoundFrom *bound)
{
    return bound->actuals.count > 0 && plan_is_unit(bound->plan);
}

static bool reads_actual(Ids read, const Actual *actual)
{
    return ids_overlap(read, actual->plan->columns) || ids_overlap(read, actual->followed);
}

bool reads_actuals(Ids read, const Actuals *actuals)
{
    for (size_t i = 0; i < actuals->count; i++) {
        if (reads_actual(read, &actuals->items[i])) {
            return true;
        }
    }
    return false;
}

static const Expr *as_condition_of(Planner *planner, const Actual *actual, const Expr *conjunct)
{
    return replace_columns(planner, conjunct, actual->followed, actual->as_settled);
}

bool defer_conjuncts(Planner *planner, BoundFrom *bound, Exprs *conjuncts)
{
    Actuals *actuals = &bound->actuals;
    Exprs all = *conjuncts;
    *conjuncts = (Exprs){0};
    for (size_t i = 0; i < all.count; i++) {
        const Expr *conjunct = all.items[i];
        Ids read = {0};
        if (!ids_add_read(planner, &read, conjunct)) {
            return false;
        }
        bool waits =
            reads_actuals(read, actuals) || (actuals->count > 0 && expr_has_subquery(conjunct));
        for (size_t j = 0; waits && conjunct != NULL && j < actuals->count; j++) {
            conjunct = as_condition_of(planner, &actuals->items[j], conjunct);
        }
        if (!exprs_append(planner, waits ? &actuals->conjuncts : conjuncts, conjunct)) {
            return false;
        }
    }
    return true;
}

/* One actual on its way into a plan. */
typedef struct Joining {
    Binder *binder;
    const WithScope *with;
    const Actual *actual;
    Plan node; /* has the kind, the condition and `settled_by` */
    Ids read;  /* by the condition */
} Joining;

static bool report_no_stream_row(const Joining *joining)
{
    Error *error = joining->binder->planner->error;
    error_at(error, joining->actual->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
             "ACTUAL needs the instant of a stream row, but the condition of this join reads none");
    return error_hint(error, "join it to a stream, on a condition that reads a column of that "
                             "stream and before any grouping (an outer join cannot keep the "
                             "table's unmatched rows); or use RETROACTIVE");
}

/* The time that FOR SYSTEM_TIME AS OF names decides, and not the condition. */
static bool read_named_time(Joining *joining, const Plan *left)
{
    Planner *planner = joining->binder->planner;
    const Actual *actual = joining->actual;
    RowTime time = find_row_time(planner, left, actual->as_of);
    bool is_outer = !expr_reads_any(actual->as_of, left->columns);
    joining->node.settled_by = (Ids){0};
    joining->node.ticks = -time.offset;
    if (is_outer && actual->as_of->kind == EXPR_COLUMN) {
        return ids_append(planner, &joining->node.settled_by, actual->as_of->column);
    }
    if (time.column != NO_COLUMN &&
        (time.offset == 0 || (time.offset < 0 && !changes_by_epoch(planner, actual->plan)))) {
        return ids_append(planner, &joining->node.settled_by, time.column);
    }
    error_at(planner->error, actual->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
             "FOR SYSTEM_TIME AS OF needs the time of a stream row");
    return error_hint(planner->error,
                      "name the stream's TIME BY column, or its _time; for a table on the same "
                      "clock, a fixed length may be taken off that");
}

/* `*joined` is NULL if the condition reads no stream row. */
static bool join_here(Joining *joining, const Plan *left, const Plan **joined)
{
    Planner *planner = joining->binder->planner;
    const Actual *actual = joining->actual;
    Plan node = joining->node;
    MomentSearch search = {changes_by_epoch(planner, actual->plan), actual->is_events};
    Exprs moments;
    node.inputs[0] = carry_moments(planner, left, node.settled_by, search, &moments);
    node.inputs[1] = actual->plan;
    node.counts_epochs = search.counts_epochs;
    *joined = NULL;
    if (node.inputs[0] == NULL ||
        !add_outer_moments(joining->binder, joining->with, node.settled_by, search, &moments)) {
        return false;
    }
    if (moments.count == 0) {
        return true;
    }
    const Expr *moment = latest_moment(planner, moments);
    moment =
        node.ticks == 0 ? moment : expr_shift(planner_builder(planner), moment, -node.ticks, true);
    *joined =
        exprs_append(planner, &node.operands[0], moment) ? plan_whole_asof(planner, node) : NULL;
    return *joined != NULL;
}

/* The side of a join, through any filters, that has all of `read` that the plan has. Or NULL. */
static const Plan *find_lower_place(const Plan *plan, Ids read)
{
    if (plan->kind == PLAN_FILTER) {
        return find_lower_place(plan->inputs[0], read) != NULL ? plan->inputs[0] : NULL;
    }
    if (plan->kind != PLAN_JOIN || plan->join_kind > JOIN_LEFT) {
        return NULL;
    }
    bool reads_left = ids_overlap(plan->inputs[0]->columns, read);
    bool reads_right = ids_overlap(plan->inputs[1]->columns, read);
    if (reads_left == reads_right || (reads_right && plan->join_kind == JOIN_LEFT)) {
        return NULL;
    }
    return plan->inputs[reads_right];
}

/* Below another join, each stream row comes once, at its own instant. */
static bool join_lowest(Joining *joining, const Plan *left, const Plan **joined)
{
    Planner *planner = joining->binder->planner;
    const Plan *lower = find_lower_place(left, joining->read);
    if (lower == NULL) {
        return join_here(joining, left, joined);
    }
    Plan node = *left;
    const Plan **side = &node.inputs[lower != left->inputs[0]];
    *joined = NULL;
    if (!join_lowest(joining, lower, side)) {
        return false;
    }
    if (*side != NULL) {
        *joined =
            left->kind == PLAN_JOIN ? plan_whole_join(planner, node) : plan_make(planner, node);
    }
    return *side == NULL || *joined != NULL;
}

/* Leaves `*plan` alone if there is no stream row to settle the join by. */
static bool try_join(Joining *joining, const Plan **plan)
{
    Planner *planner = joining->binder->planner;
    const Actual *actual = joining->actual;
    const Plan *joined;
    joining->node.settled_by = joining->read;
    if (actual->as_of != NULL &&
        (!read_named_time(joining, *plan) ||
         !ids_append_all(planner, &joining->read, joining->node.settled_by))) {
        return false;
    }
    if (!join_lowest(joining, *plan, &joined)) {
        return false;
    }
    if (joined != NULL) {
        *plan = actual->latest == NULL
                    ? joined
                    : plan_join(planner, JOIN_LEFT, joined, actual->latest, actual->key_conditions);
    }
    return *plan != NULL;
}

static bool can_be_settled(const Expr *conjunct)
{
    return !conjunct->reads_clock && !conjunct->is_volatile && !expr_has_subquery(conjunct);
}

/* Takes the conjuncts that tie the actual to something else, and read no other actual. */
static bool take_conditions(Joining *joining, const Actuals *actuals, Exprs *conjuncts)
{
    Planner *planner = joining->binder->planner;
    const Actual *actual = joining->actual;
    Exprs all = *conjuncts;
    *conjuncts = (Exprs){0};
    for (size_t i = 0; i < all.count; i++) {
        const Expr *condition = as_condition_of(planner, actual, all.items[i]);
        Ids read = {0};
        if (condition == NULL || !ids_add_read(planner, &read, condition)) {
            return false;
        }
        bool is_own = reads_actual(read, actual) && !ids_include(actual->plan->columns, read);
        for (size_t j = 0; j < actuals->count; j++) {
            is_own &= &actuals->items[j] == actual || !reads_actual(read, &actuals->items[j]);
        }
        bool is_taken = is_own && can_be_settled(condition);
        if ((is_own && !ids_append_all(planner, &joining->read, read)) ||
            !exprs_append(planner, is_taken ? &joining->node.exprs : conjuncts,
                          is_own ? condition : all.items[i])) {
            return false;
        }
    }
    return true;
}

static void remove_actual(Actuals *actuals, size_t index)
{
    actuals->count--;
    memmove(actuals->items + index, actuals->items + index + 1,
            (actuals->count - index) * sizeof *actuals->items);
}

/* The columns of `also_read` count as read by the condition. */
static bool join_one(Binder *binder, const WithScope *with, size_t index, Ids also_read,
                     BoundFrom *bound)
{
    Actuals *actuals = &bound->actuals;
    Joining joining = {binder, with, &actuals->items[index], .node.join_kind = JOIN_INNER};
    Exprs rest = actuals->conjuncts;
    const Plan *before = bound->plan;
    if (!take_conditions(&joining, actuals, &rest) ||
        !ids_append_all(binder->planner, &joining.read, also_read) ||
        !try_join(&joining, &bound->plan)) {
        return false;
    }
    if (bound->plan != before) {
        bound->is_stream &= !joining.actual->restarts;
        actuals->conjuncts = rest;
        remove_actual(actuals, index);
    }
    return true;
}

/* One that is joined can give the next its stream row. */
static bool join_while_any_can(Binder *binder, const WithScope *with, Ids on, BoundFrom *bound)
{
    Actuals *actuals = &bound->actuals;
    for (size_t index = 0; index < actuals->count;) {
        size_t count = actuals->count;
        const Actual *actual = &actuals->items[index];
        Ids also_read = reads_actual(on, actual) ? on : (Ids){0};
        bool waits_for_where = actual->as_of != NULL && also_read.count == 0 && on.count > 0;
        if (!waits_for_where && !join_one(binder, with, index, also_read, bound)) {
            return false;
        }
        index = actuals->count < count ? 0 : index + 1;
    }
    return true;
}

static bool apply_deferred(Binder *binder, BoundFrom *bound)
{
    Stage stage = {.plan = bound->plan};
    Exprs conjuncts = bound->actuals.conjuncts;
    bound->actuals.conjuncts = (Exprs){0};
    if (!defer_conjuncts(binder->planner, bound, &conjuncts) ||
        !stage_filter(binder, &stage, conjuncts, (Place){0})) {
        return false;
    }
    bound->plan = stage.plan;
    bound->is_stream &= stage.plan->properties.expiry == EXPIRY_NEVER;
    return true;
}

bool join_ready_actuals(Binder *binder, const WithScope *with, Exprs on, BoundFrom *bound)
{
    Ids read = {0};
    for (size_t i = 0; i < on.count; i++) {
        if (!ids_add_read(binder->planner, &read, on.items[i])) {
            return false;
        }
    }
    return read.count == 0 || bound->actuals.count == 0 ||
           (join_while_any_can(binder, with, read, bound) && apply_deferred(binder, bound));
}

/* Interval events go by any stream that is there. With none, they are a relation like any other. */
static bool join_without_condition(Binder *binder, const WithScope *with, BoundFrom *bound)
{
    Actuals *actuals = &bound->actuals;
    size_t index = 0;
    while (index < actuals->count && !actuals->items[index].is_events) {
        index++;
    }
    if (index == actuals->count) {
        return report_no_stream_row(&(Joining){binder, .actual = actuals->items});
    }
    const Plan *before = bound->plan;
    if (!join_one(binder, with, index, before->columns, bound) || bound->plan != before) {
        return bound->plan != NULL && bound->plan != before;
    }
    const Plan *events = actuals->items[index].plan;
    bound->plan = plan_is_unit(before)
                      ? events
                      : plan_join(binder->planner, JOIN_INNER, before, events, (Exprs){0});
    remove_actual(actuals, index);
    return bound->plan != NULL;
}

bool join_all_actuals(Binder *binder, const WithScope *with, Exprs *conjuncts, BoundFrom *bound)
{
    Actuals *actuals = &bound->actuals;
    if (actuals->count == 0) {
        return true;
    }
    if (!exprs_append_all(binder->planner, &actuals->conjuncts, *conjuncts)) {
        return false;
    }
    while (join_while_any_can(binder, with, (Ids){0}, bound)) {
        if (actuals->count == 0) {
            *conjuncts = actuals->conjuncts;
            *actuals = (Actuals){0};
            bound->is_stream &= bound->plan->properties.expiry == EXPIRY_NEVER;
            return true;
        }
        if (!join_without_condition(binder, with, bound)) {
            break;
        }
    }
    return false;
}

bool left_join_actual(Binder *binder, const WithScope *with, const Actual *actual, Exprs on,
                      const Plan **plan)
{
    Planner *planner = binder->planner;
    Joining joining = {binder, with, actual, .node.join_kind = JOIN_LEFT};
    const Plan *left = *plan;
    bool can_settle = true;
    for (size_t i = 0; i < on.count; i++) {
        const Expr *condition = as_condition_of(planner, actual, on.items[i]);
        if (!exprs_append(planner, &joining.node.exprs, condition) ||
            !ids_add_read(planner, &joining.read, condition)) {
            return false;
        }
        can_settle &= can_be_settled(condition);
    }
    if (!try_join(&joining, plan)) {
        return false;
    }
    if (*plan == left && actual->is_events) {
        joining.read = (Ids){0};
        if (!ids_append_all(planner, &joining.read, left->columns) || !try_join(&joining, plan)) {
            return false;
        }
    }
    if (*plan == left || can_settle) {
        return *plan != left || actual->is_events || report_no_stream_row(&joining);
    }
    error_at(planner->error, actual->place, SQLSTATE_NOT_SUPPORTED,
             "an outer join that is settled at a stream row's instant cannot have now(), a "
             "subquery or a volatile call in its condition");
    return error_hint(planner->error, "for now(), write the stream's _time; compute the others in "
                                      "a subquery on the stream");
}
