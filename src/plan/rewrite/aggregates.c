/*
 * Moving an aggregate below its joins with tables, after Yan and Larson's eager aggregation.
 *
 * A stream's rows are grouped by all that the joins and the aggregate read of them besides what is
 * added up. The joins then keep a row for each group, and a change to a table costs one step for
 * each group, however many rows the stream has had.
 */
#include "plan/rewrite/partial_sums.h"
#include "plan/rewrite/rewrite.h"

enum {
    LARGEST_RAISED_SIZE = 64, /* of an expression that moves up to where it is used */
};

static bool reads_input(const Planner *planner, const Plan *plan, bool is_table)
{
    bool reads = plan->kind == PLAN_SCAN && planner->inputs[plan->input]->is_table == is_table;
    for (size_t i = 0; !reads && i < plan_input_count(plan->kind); i++) {
        reads = reads_input(planner, plan->inputs[i], is_table);
    }
    return reads;
}

/* The latest row of each key of a stream is as good as a table. */
static bool is_like_table(const Planner *planner, const Plan *plan)
{
    const Plan *source = below_row_steps(plan);
    return (source->kind == PLAN_RANK && source->rows == 1) ||
           (reads_input(planner, plan, true) && !reads_input(planner, plan, false));
}

static bool can_be_raised(Exprs exprs)
{
    bool can = !exprs_read_time(exprs);
    for (size_t i = 0; i < exprs.count; i++) {
        can &= exprs.items[i]->size <= LARGEST_RAISED_SIZE;
    }
    return can;
}

/* The input by which the path to the stream's rows goes on, or NO_COLUMN. */
static size_t next_side(const Planner *planner, const Plan *plan)
{
    if (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT) {
        return can_be_raised(plan->exprs) ? 0 : NO_COLUMN;
    }
    size_t side_count = plan->join_kind == JOIN_INNER ? 2 : 1;
    for (size_t side = 0;
         plan->kind == PLAN_JOIN && plan->join_kind != JOIN_FULL && side < side_count; side++) {
        const Plan *input = plan->inputs[side];
        if (is_like_table(planner, plan->inputs[1 - side]) && !is_like_table(planner, input) &&
            reads_input(planner, input, false)) {
            return side;
        }
    }
    return NO_COLUMN;
}

/* What the lowest join on that path has on the stream's side. NULL if there is no join. */
static const Plan *find_rows(const Planner *planner, const Plan *plan)
{
    const Plan *rows = NULL;
    for (size_t side; (side = next_side(planner, plan)) != NO_COLUMN; plan = plan->inputs[side]) {
        rows = plan->kind == PLAN_JOIN ? plan->inputs[side] : rows;
    }
    return rows;
}

/* The nodes of the path but its projections, lowest first, which read what those computed. */
typedef struct Path {
    Plan *nodes;
    size_t count;
    Ids sides;
    Ids columns;
    Exprs values;
} Path;

static bool raise_projection(Planner *planner, const Plan *project, Path *path)
{
    Exprs values = {0};
    for (size_t i = 0; i < project->exprs.count; i++) {
        if (!exprs_append(
                planner, &values,
                replace_columns(planner, project->exprs.items[i], path->columns, path->values))) {
            return false;
        }
    }
    path->columns = project->columns;
    path->values = values;
    return true;
}

static bool list_path(Planner *planner, const Plan *plan, const Plan *rows, Path *path)
{
    if (plan == rows) {
        return true;
    }
    size_t side = next_side(planner, plan);
    if (!list_path(planner, plan->inputs[side], rows, path)) {
        return false;
    }
    if (plan->kind == PLAN_PROJECT) {
        return raise_projection(planner, plan, path);
    }
    Plan node = *plan;
    return plan_replace_columns(planner, &node, path->columns, path->values) &&
           ids_append(planner, &path->sides, side) &&
           arena_append(planner->arena, &path->nodes, &path->count, &node, sizeof node);
}

/* A copy tells `expr_substitute` not to look inside again. */
static const Expr *read_keys(void *context, const Expr *expr)
{
    Partial *partial = context;
    const Expr *keyed = partial_read_keys(partial, expr);
    return keyed == expr ? arena_copy(partial->planner->arena, expr, sizeof *expr) : keyed;
}

static bool split(Partial *partial, Path *path, Plan *top)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < path->count; i++) {
        is_done =
            plan_substitute(partial->planner, &path->nodes[i], (Substitution){read_keys, partial});
    }
    for (size_t i = 0; is_done && i < top->keys[0].count; i++) {
        top->keys[0].items[i] = partial_read_keys(partial, top->keys[0].items[i]);
        is_done = top->keys[0].items[i] != NULL;
    }
    for (size_t i = 0; is_done && !partial->is_refused && i < top->aggregate_count; i++) {
        partial->is_refused |= top->aggregates[i].keeps_first;
        is_done = partial_split(partial, &top->aggregates[i]);
    }
    partial->is_refused |= plan_is_unique_on(partial->rows, partial->keys);
    return is_done;
}

static const Plan *rebuild(const Partial *partial, const Path *path, Plan top)
{
    Planner *planner = partial->planner;
    Plan lower = {.kind = PLAN_AGGREGATE,
                  .inputs = {partial->rows},
                  .keys = {partial->keys},
                  .aggregates = partial->aggregates,
                  .aggregate_count = partial->result_columns.count,
                  .gives_parts = true};
    if (!ids_append_all(planner, &lower.columns, partial->key_columns) ||
        !ids_append_all(planner, &lower.columns, partial->result_columns)) {
        return NULL;
    }
    const Plan *plan = plan_make(planner, lower);
    for (size_t i = 0; i < path->count; i++) {
        Plan node = path->nodes[i];
        node.inputs[path->sides.items[i]] = plan;
        plan = node.kind == PLAN_JOIN ? plan_whole_join(planner, node) : plan_make(planner, node);
    }
    top.inputs[0] = plan;
    return plan_make(planner, top);
}

const Plan *push_aggregate(Planner *planner, const Plan *plan)
{
    bool is_plain = plan->kind == PLAN_AGGREGATE && !retention_is_limited(plan->retention) &&
                    plan->properties.expiry != EXPIRY_NEVER &&
                    !rule_set_has(planner->disabled_rules, RULE_AGGREGATE_PUSH_DOWN);
    Partial partial = {planner, .rows = is_plain ? find_rows(planner, plan->inputs[0]) : NULL};
    if (partial.rows == NULL || below_row_steps(partial.rows)->kind == PLAN_AGGREGATE) {
        return plan;
    }
    Path path = {0};
    Plan top = *plan;
    if (!list_path(planner, plan->inputs[0], partial.rows, &path) ||
        !plan_replace_columns(planner, &top, path.columns, path.values) ||
        !split(&partial, &path, &top)) {
        return NULL;
    }
    return !partial.is_refused && rule_applies(planner, RULE_AGGREGATE_PUSH_DOWN)
               ? rebuild(&partial, &path, top)
               : plan;
}
