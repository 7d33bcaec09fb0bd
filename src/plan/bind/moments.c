/*
 * The moments of stream rows.
 *
 * Each stream in FROM is stamped by a projection, before any window. Whatever lies between that and
 * an as-of join is made to pass the stamp on.
 */
#include "plan/bind/models.h"

#include "expr/epoch.h"
#include "plan/comparisons.h"
#include "plan/horizons.h"

static const char *moment_name(bool counts_epochs)
{
    return counts_epochs ? "(epoch)" : "(instant)";
}

static const Expr *moment_stamp(ExprBuilder builder, bool counts_epochs)
{
    return counts_epochs ? expr_epoch(builder) : expr_time(builder, type_of(TYPE_BIGINT), 1);
}

static bool has_epochs(const Planner *planner)
{
    for (size_t i = 0; planner->clock != TIME_SYSTEM && i < planner->input_count; i++) {
        if (planner->inputs[i]->time_kind == TIME_SYSTEM) {
            return true;
        }
    }
    return false;
}

static const Expr *add_hidden(Binder *binder, Extension *extension, const Expr *value,
                              const char *name, Scope *scope)
{
    size_t id;
    if (!extension_add(binder->planner, extension, value, name, &id)) {
        return NULL;
    }
    ScopeColumn column = {
        .name = name, .expr = planner_column(binder->planner, id), .is_hidden = true};
    return scope_add(binder, scope, column) ? column.expr : NULL;
}

bool stamp_stream(Binder *binder, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = planner_builder(planner);
    const Expr *time = expr_time(builder, time_kind_type(planner->clock),
                                 time_kind_ticks_per_unit(planner->clock));
    Extension stamped = {.input = bound->plan};
    bound->origin.time = add_hidden(binder, &stamped, time, "_time", &bound->scope);
    bool is_done = bound->origin.time != NULL;
    for (int kind = 0; is_done && kind <= has_epochs(planner); kind++) {
        is_done = add_hidden(binder, &stamped, moment_stamp(builder, kind), moment_name(kind),
                             &bound->scope) != NULL;
    }
    bound->plan = is_done ? extension_finish(planner, &stamped) : NULL;
    return bound->plan != NULL;
}

static bool follows_only_system_time(const Planner *planner, const Plan *plan)
{
    if (plan->kind == PLAN_SCAN) {
        return planner->inputs[plan->input]->time_kind == TIME_SYSTEM;
    }
    bool moves_with_clock = plan_reads_clock(plan) || plan->kind == PLAN_TICK ||
                            plan->kind == PLAN_PASSES || plan->kind == PLAN_TIMER ||
                            plan->ticks > 0 || plan->waits_for_close;
    bool is_by_instants =
        (plan->kind == PLAN_ASOF || plan->kind == PLAN_INITIAL) && !plan->counts_epochs;
    bool follows = !moves_with_clock && !is_by_instants;
    for (size_t i = 0; follows && i < plan_input_count(plan->kind); i++) {
        follows = follows_only_system_time(planner, plan->inputs[i]);
    }
    return follows;
}

bool changes_by_epoch(const Planner *planner, const Plan *plan)
{
    return has_epochs(planner) && follows_only_system_time(planner, plan);
}

typedef struct Carrier {
    Planner *planner;
    MomentSearch search;
    const Expr *stamp;
} Carrier;

/* `moments` gets columns of the result. */
static const Plan *carry(const Carrier *carrier, const Plan *plan, Ids read, Ids *moments);

static bool add_output(Planner *planner, Plan *project, const Expr *value, Ids *moments)
{
    if (value == NULL) {
        return false;
    }
    size_t position = exprs_find(project->exprs, value);
    if (position != NO_COLUMN) {
        return ids_append(planner, moments, project->columns.items[position]);
    }
    return exprs_append(planner, &project->exprs, value) &&
           planner_add_column(planner, "moment", value->type, &project->columns) &&
           ids_append(planner, moments, planner->column_count - 1);
}

/* A constant column of a stream row reads that row too, so it reads all that it stands beside. */
static const Plan *carry_through_project(const Carrier *carrier, const Plan *plan, Ids read,
                                         Ids *moments)
{
    Planner *planner = carrier->planner;
    size_t position = exprs_find(plan->exprs, carrier->stamp);
    if (position != NO_COLUMN) {
        return ids_append(planner, moments, plan->columns.items[position]) ? plan : NULL;
    }
    Plan node = {.kind = PLAN_PROJECT};
    Ids sources = {0};
    Ids below = {0};
    bool is_done = ids_append_all(planner, &node.columns, plan->columns) &&
                   exprs_append_all(planner, &node.exprs, plan->exprs);
    for (size_t i = 0; is_done && i < plan->columns.count; i++) {
        is_done = ids_find(read, plan->columns.items[i]) == NO_COLUMN ||
                  ids_add_read(planner, &sources, plan->exprs.items[i]);
    }
    sources = sources.count == 0 ? plan->inputs[0]->columns : sources;
    node.inputs[0] = is_done ? carry(carrier, plan->inputs[0], sources, &below) : NULL;
    for (size_t i = 0; node.inputs[0] != NULL && i < below.count; i++) {
        if (!add_output(planner, &node, planner_column(planner, below.items[i]), moments)) {
            return NULL;
        }
    }
    return plan_make(planner, node);
}

static const Plan *carry_through_arm(const Carrier *carrier, const Plan *plan, size_t side,
                                     Ids read, size_t *moment)
{
    Planner *planner = carrier->planner;
    Ids sources = {0};
    Exprs found = {0};
    for (size_t i = 0; i < plan->columns.count; i++) {
        if (ids_find(read, plan->columns.items[i]) != NO_COLUMN &&
            !ids_append(planner, &sources, plan->arms[side].items[i])) {
            return NULL;
        }
    }
    Extension arm = {
        .input = carry_moments(planner, plan->inputs[side], sources, carrier->search, &found)};
    *moment = NO_COLUMN;
    return found.count == 0 ||
                   extension_add(planner, &arm, latest_moment(planner, found), "moment", moment)
               ? extension_finish(planner, &arm)
               : NULL;
}

/* Every row must have a moment. */
static const Plan *carry_through_union(const Carrier *carrier, const Plan *plan, Ids read,
                                       Ids *moments)
{
    Planner *planner = carrier->planner;
    Plan node = {.kind = PLAN_UNION,
                 .is_ordered = plan->is_ordered,
                 .waits_for_close = plan->waits_for_close};
    for (size_t side = 0; side < 2; side++) {
        size_t moment;
        node.inputs[side] = carry_through_arm(carrier, plan, side, read, &moment);
        if (node.inputs[side] == NULL || moment == NO_COLUMN) {
            return node.inputs[side] == NULL ? NULL : plan;
        }
        if (!ids_append_all(planner, &node.arms[side], plan->arms[side]) ||
            !ids_append(planner, &node.arms[side], moment)) {
            return NULL;
        }
    }
    return ids_append_all(planner, &node.columns, plan->columns) &&
                   planner_add_column(planner, "moment", type_of(TYPE_BIGINT), &node.columns) &&
                   ids_append(planner, moments, planner->column_count - 1)
               ? plan_make(planner, node)
               : NULL;
}

/* What an as-of join has settled belongs to the stream rows that settled it. */
static const Plan *carry_through_step(const Carrier *carrier, const Plan *plan, Ids read,
                                      Ids *moments)
{
    Planner *planner = carrier->planner;
    Plan node = *plan;
    Ids sources = {0};
    Ids below = {0};
    bool reads_match = plan->kind == PLAN_ASOF && ids_overlap(plan->inputs[1]->columns, read);
    bool is_done = ids_append_all(planner, &sources, read) &&
                   (!reads_match || ids_append_all(planner, &sources, plan->settled_by)) &&
                   (!ids_overlap(plan->added, read) ||
                    ids_append_all(planner, &sources, plan->inputs[0]->columns));
    size_t side_count = plan->kind == PLAN_JOIN && plan->join_kind < JOIN_SEMI ? 2 : 1;
    for (size_t side = 0; is_done && side < side_count; side++) {
        node.inputs[side] = carry(carrier, plan->inputs[side], sources, &below);
    }
    if (!is_done || !ids_append_all(planner, moments, below) || node.inputs[0] == NULL) {
        return NULL;
    }
    if (plan->kind == PLAN_JOIN || plan->kind == PLAN_ASOF) {
        return plan->kind == PLAN_JOIN ? plan_whole_join(planner, node)
                                       : plan_whole_asof(planner, node);
    }
    node.columns = node.inputs[0]->columns;
    return plan_make(planner, node);
}

static const Plan *carry(const Carrier *carrier, const Plan *plan, Ids read, Ids *moments)
{
    if (!ids_overlap(plan->columns, read) || (plan->holds_events && carrier->search.skips_events)) {
        return plan;
    }
    switch (plan->kind) {
    case PLAN_PROJECT:
        return carry_through_project(carrier, plan, read, moments);
    case PLAN_UNION:
        return carry_through_union(carrier, plan, read, moments);
    case PLAN_JOIN:
    case PLAN_ASOF:
    case PLAN_RANK:
    case PLAN_FILTER:
    case PLAN_EXPAND:
    case PLAN_TOP:
    case PLAN_OVER:
    case PLAN_LIFETIME:
    case PLAN_NET:
    case PLAN_LOOP_WINDOW:
        return carry_through_step(carrier, plan, read, moments);
    default:
        return plan;
    }
}

const Plan *carry_moments(Planner *planner, const Plan *plan, Ids read, MomentSearch search,
                          Exprs *moments)
{
    Carrier carrier = {planner, search,
                       moment_stamp(planner_builder(planner), search.counts_epochs)};
    Ids columns = {0};
    const Plan *carrying = carrier.stamp == NULL ? NULL : carry(&carrier, plan, read, &columns);
    if (carrying == NULL || !planner_columns(planner, columns, moments)) {
        return NULL;
    }
    return columns.count == 0 ? plan : carrying;
}

/* NULL unless the scope has just one stream. */
static const ScopeColumn *only_moment(const Scope *scope, bool counts_epochs)
{
    const ScopeColumn *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (column->is_hidden && strcmp(column->name, moment_name(counts_epochs)) == 0) {
            found = column;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

/* A stream's stamps follow its other columns in a scope. */
static const Expr *moment_beside(const Scope *scope, size_t position, bool counts_epochs)
{
    const char *table = scope->columns[position].table;
    for (size_t i = position; i < scope->count && scope->columns[i].table == table; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (column->is_hidden && strcmp(column->name, moment_name(counts_epochs)) == 0) {
            return column->expr;
        }
    }
    /* The steps of a pipe add columns anywhere, and without a table until they have an alias. */
    const ScopeColumn *only = only_moment(scope, counts_epochs);
    return only != NULL && (table == NULL || table == only->table) ? only->expr : NULL;
}

bool add_outer_moments(Binder *binder, const WithScope *with, Ids read, MomentSearch search,
                       Exprs *moments)
{
    for (const ExprContext *at = with->enclosing; at != NULL; at = context_around(at)) {
        for (size_t i = 0; i < at->scope->count; i++) {
            const Expr *column = at->scope->columns[i].expr;
            if (column == NULL || column->kind != EXPR_COLUMN || !expr_reads_any(column, read)) {
                continue;
            }
            const Expr *moment = moment_beside(at->scope, i, search.counts_epochs);
            if (moment != NULL && exprs_find(*moments, moment) == NO_COLUMN &&
                !exprs_append(binder->planner, moments, moment)) {
                return false;
            }
        }
    }
    return true;
}

const Expr *latest_moment(Planner *planner, Exprs moments)
{
    return moments.count == 1
               ? moments.items[0]
               : expr_call(planner_builder(planner), "greatest", moments.items, moments.count);
}

/* The node below that has the column's source, which takes the column's place. Or NULL. */
static const Plan *follow_copy(const Plan *plan, size_t *column)
{
    if (plan->kind == PLAN_PROJECT) {
        const Expr *source = plan->exprs.items[ids_find(plan->columns, *column)];
        *column = source->column;
        return source->kind == EXPR_COLUMN &&
                       ids_find(plan->inputs[0]->columns, *column) != NO_COLUMN
                   ? plan->inputs[0]
                   : NULL;
    }
    bool passes_rows_on = plan->kind == PLAN_JOIN || plan->kind == PLAN_ASOF ||
                          plan->kind == PLAN_RANK || plan->kind == PLAN_LOOP_WINDOW ||
                          (plan->kind >= PLAN_FILTER && plan->kind <= PLAN_NET);
    for (size_t side = 0; passes_rows_on && side < (plan->kind == PLAN_JOIN ? 2 : 1); side++) {
        if (ids_find(plan->inputs[side]->columns, *column) != NO_COLUMN) {
            return plan->inputs[side];
        }
    }
    return NULL;
}

int64_t find_epoch_unit_ns(const Planner *planner, const Plan *plan, const Expr *expr)
{
    size_t column = expr->column;
    plan = expr->kind == EXPR_COLUMN && expr_reads_only(expr, plan->columns) ? plan : NULL;
    while (plan != NULL && plan->kind != PLAN_SCAN) {
        plan = follow_copy(plan, &column);
    }
    if (plan == NULL) {
        return 0;
    }
    const InputSchema *input = planner->inputs[plan->input];
    size_t field = plan->fields.items[ids_find(plan->columns, column)];
    return field < input->column_count ? input->columns[field].epoch_unit_ns : 0;
}

static bool is_stamping(const Plan *plan)
{
    for (size_t i = 0; plan->kind == PLAN_PROJECT && i < plan->exprs.count; i++) {
        if (plan->exprs.items[i]->kind == EXPR_TIME) {
            return true;
        }
    }
    return false;
}

/* For a column of a stream, whose rows must come at the time that it says. */
static bool is_own_time(const Planner *planner, const Plan *plan, size_t column, RowTime *time)
{
    Expr reference = {.kind = EXPR_COLUMN, .column = column};
    Horizon horizon;
    if (find_horizon(plan, &reference, &horizon) && horizon.is_exact && horizon.lag == 0) {
        return true;
    }
    while (plan != NULL && (plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER)) {
        plan = follow_copy(plan, &column);
    }
    if (plan == NULL || plan->kind != PLAN_SCAN) {
        return false;
    }
    const InputSchema *input = planner->inputs[plan->input];
    time->unit_ns = input->time_unit_ns;
    time->is_finer = time->unit_ns < 1000 || !type_is_integer(planner->column_types[column]);
    return plan->fields.items[ids_find(plan->columns, column)] == input->time_column &&
           !input->has_loose_time;
}

RowTime find_row_time(const Planner *planner, const Plan *plan, const Expr *expr)
{
    RowTime time = {0};
    const Expr *base = expr_without_offset(expr, &time.offset);
    size_t column = base->column;
    plan = base->kind == EXPR_COLUMN && expr_reads_only(base, plan->columns) ? plan : NULL;
    while (plan != NULL && !is_stamping(plan)) {
        plan = follow_copy(plan, &column);
    }
    if (plan == NULL || !is_own_time(planner, plan, column, &time) ||
        (time.is_finer && time.offset != 0)) {
        return (RowTime){.column = NO_COLUMN};
    }
    int64_t ticks =
        time.unit_ns > 0 ? time.unit_ns / 1000 : time_kind_ticks_per_unit(planner->clock);
    bool overflows = __builtin_mul_overflow(time.offset, ticks, &time.offset) ||
                     time.offset > TIME_LIMIT / 2 || time.offset < -TIME_LIMIT / 2;
    time.column = overflows ? NO_COLUMN : base->column;
    return time;
}
