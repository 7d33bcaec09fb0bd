#include "plan/specify.h"

#include "plan/comparisons.h"
#include "plan/horizons.h"
#include "plan/lag.h"
#include "plan/rewrite/rewrite.h"

typedef struct Layout {
    Planner *planner;
    Ids columns;
} Layout;

static const Expr *to_position(void *context, const Expr *expr)
{
    const Layout *layout = context;
    if (expr->kind != EXPR_COLUMN) {
        return expr;
    }
    return expr_column(planner_builder(layout->planner), ids_find(layout->columns, expr->column),
                       expr->type);
}

static const Expr *position_expr(Planner *planner, const Expr *expr, Ids columns)
{
    Layout layout = {planner, columns};
    return expr_substitute(planner_builder(planner), expr, (Substitution){to_position, &layout});
}

static const Expr **position_exprs(Planner *planner, Exprs exprs, const Plan *input)
{
    const Expr **positioned = arena_allocate(planner->arena, exprs.count * sizeof(Expr *));
    for (size_t i = 0; positioned != NULL && i < exprs.count; i++) {
        positioned[i] = position_expr(planner, exprs.items[i], input->columns);
        if (positioned[i] == NULL) {
            return NULL;
        }
    }
    return positioned;
}

static const Expr *position_conjuncts(Planner *planner, Exprs conjuncts, Ids columns)
{
    return position_expr(
        planner, expr_connect(planner_builder(planner), EXPR_AND, conjuncts.items, conjuncts.count),
        columns);
}

bool position_columns(Planner *planner, const Plan *plan, Ids columns, ColumnList *list)
{
    Ids positions = {0};
    bool has_all = ids_include(plan->columns, columns);
    for (size_t i = 0; has_all && i < columns.count; i++) {
        if (!ids_append(planner, &positions, ids_find(plan->columns, columns.items[i]))) {
            return false;
        }
    }
    *list = (ColumnList){positions.items, positions.count};
    return true;
}

/* BETWEEN tests one operand twice, and that is computed once if the two stay together. */
static bool have_one_subject(const Expr *first, const Expr *second)
{
    return first->kind == EXPR_CALL && first->operand_count > 0 && second->kind == EXPR_CALL &&
           second->operand_count > 0 && first->operands[0]->kind == EXPR_CALL &&
           expr_equals(first->operands[0], second->operands[0]);
}

static bool add_term(Planner *planner, const Plan *plan, size_t start, size_t end, FilterSpec *spec)
{
    FilterTerm term = {
        position_conjuncts(planner, (Exprs){plan->exprs.items + start, end - start}, plan->columns),
        .number = start + 1};
    Ids read = {0};
    if (term.condition == NULL || !ids_add_read(planner, &read, term.condition)) {
        return false;
    }
    term.columns = (ColumnList){read.items, read.count};
    return arena_append(planner->arena, &spec->terms, &spec->term_count, &term, sizeof term);
}

static const void *specify_filter(Planner *planner, const Plan *plan)
{
    Exprs conjuncts = plan->exprs;
    FilterSpec spec = {.condition = position_conjuncts(planner, conjuncts, plan->columns)};
    bool is_divisible = spec.condition != NULL && !spec.condition->is_volatile;
    for (size_t start = 0, end = 1; is_divisible && conjuncts.count > 1 && start < conjuncts.count;
         start = end++) {
        while (end < conjuncts.count &&
               (spec.term_count == MAX_FILTER_TERMS - 1 ||
                have_one_subject(conjuncts.items[start], conjuncts.items[end]))) {
            end++;
        }
        if (!add_term(planner, plan, start, end, &spec)) {
            return NULL;
        }
    }
    spec.term_count = spec.term_count > 1 ? spec.term_count : 0;
    return spec.condition == NULL ? NULL : arena_copy(planner->arena, &spec, sizeof spec);
}

/* Adds keys for the positions from `first` up to `end` that it lacks, unless they are `fixed`. */
static bool complete_order(Planner *planner, SortOrder *order, size_t first, size_t end,
                           ColumnList fixed)
{
    Ids rest = {0};
    for (size_t position = first; position < end; position++) {
        bool is_key = column_list_find(fixed, position) < fixed.count;
        for (size_t i = 0; i < order->count; i++) {
            is_key |= order->keys[i].column == position;
        }
        if (!is_key && !ids_append(planner, &rest, position)) {
            return false;
        }
    }
    return sort_order_by_values(planner, *order, rest, order);
}

static bool position_order(Planner *planner, const Plan *plan, SortOrder *order)
{
    SortKey *keys = arena_copy(planner->arena, plan->order.keys, plan->order.count * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < plan->order.count; i++) {
        keys[i].column = ids_find(plan->columns, keys[i].column);
    }
    *order = (SortOrder){keys, plan->order.count};
    return keys != NULL;
}

static Retention retention_of(Planner *planner, const Plan *plan, size_t side)
{
    Retention retention = plan_retention(planner, plan, side);
    if (!retention_is_limited(retention) || !rule_applies(planner, RULE_DEAD_STATE)) {
        return (Retention){0};
    }
    retention.column =
        plan->kind == PLAN_JOIN ? retention.column : ids_find(plan->columns, retention.column);
    return retention;
}

static Expiry expiry_of(Planner *planner, const Plan *plan)
{
    Expiry expiry = plan->properties.expiry;
    Rule rule = expiry == EXPIRY_NEVER ? RULE_APPEND_ONLY : RULE_FIFO_EXPIRY;
    return expiry != EXPIRY_ANY && rule_applies(planner, rule) ? expiry : EXPIRY_ANY;
}

static bool specify_grouping(Planner *planner, const Plan *plan, GroupingSpec *spec)
{
    const Plan *input = plan->inputs[0];
    Aggregate *aggregates =
        arena_copy(planner->arena, plan->aggregates, plan->aggregate_count * sizeof *aggregates);
    *spec = (GroupingSpec){position_exprs(planner, plan->keys[0], input), plan->keys[0].count,
                           aggregates, plan->aggregate_count, expiry_of(planner, input)};
    for (size_t i = 0; aggregates != NULL && i < plan->aggregate_count; i++) {
        spec->expiry = aggregates[i].keeps_first ? EXPIRY_NEVER : spec->expiry;
        if (aggregates[i].argument != NULL) {
            aggregates[i].argument = position_expr(planner, aggregates[i].argument, input->columns);
            if (aggregates[i].argument == NULL) {
                return false;
            }
        }
    }
    return aggregates != NULL && spec->keys != NULL;
}

static const void *specify_aggregate(Planner *planner, const Plan *plan)
{
    AggregateSpec spec = {.keeps_empty_group = plan->keeps_empty_group,
                          .retention = retention_of(planner, plan, 0),
                          .closing = plan->closing};
    return specify_grouping(planner, plan, &spec.grouping)
               ? arena_copy(planner->arena, &spec, sizeof spec)
               : NULL;
}

static const void *specify_slice(Planner *planner, const Plan *plan)
{
    SliceSpec spec = {.cuts = {plan->period, plan->ticks}};
    return specify_grouping(planner, plan, &spec.grouping)
               ? arena_copy(planner->arena, &spec, sizeof spec)
               : NULL;
}

static const void *specify_net(Planner *planner, const Plan *plan)
{
    bool trusts_batches = plan->inputs[0]->properties.has_net_batches && plan->period == 0 &&
                          plan->order.count == 0 && rule_applies(planner, RULE_NET_BATCHES);
    NetSpec spec = {plan->period, plan->waits_for_close, trusts_batches,
                    .folds_into = {plan->own_inputs.items, plan->own_inputs.count}};
    return position_order(planner, plan, &spec.order)
               ? arena_copy(planner->arena, &spec, sizeof spec)
               : NULL;
}

static bool rise_together(const Expr *left, const Expr *right)
{
    int64_t offset;
    return expr_equals(expr_without_offset(left, &offset), expr_without_offset(right, &offset));
}

/* A walk should start at a lower limit if there is one, and can end at any upper limit. */
static bool order_join_side(Planner *planner, const Plan *plan, size_t side, size_t width,
                            JoinSide *spec)
{
    Exprs operands = plan->operands[side];
    bool *ends_walk = arena_allocate(planner->arena, operands.count);
    if (ends_walk == NULL) {
        return false;
    }
    size_t leading = 0;
    for (size_t i = operands.count; i-- > 0;) {
        ends_walk[i] = plan->inequalities[i].is_less == (side == 0);
        leading = ends_walk[i] ? leading : i;
    }
    SortKey first = {plan->keys[side].count + leading,
                     .is_descending = plan->uses_threshold && !ends_walk[0]};
    for (size_t i = 0; i < operands.count; i++) {
        ends_walk[i] &= rise_together(operands.items[i], operands.items[leading]);
    }
    spec->ends_walk = ends_walk;
    spec->order = (SortOrder){arena_copy(planner->arena, &first, sizeof first), 1};
    return spec->order.keys != NULL &&
           complete_order(planner, &spec->order, plan->keys[side].count, width, (ColumnList){0});
}

/* The values of the ports follow their keys and operands. Those that the node gives come first. */
static bool specify_values(Planner *planner, const Plan *plan, const Plan *const ports[2],
                           size_t output_counts[2], const Expr **condition)
{
    Ids values = {0};
    for (size_t side = 0; side < 2; side++) {
        Ids columns = ports[side]->columns;
        output_counts[side] = 0;
        for (size_t i = plan->keys[side].count + plan->operands[side].count; i < columns.count;
             i++) {
            output_counts[side] += ids_find(plan->columns, columns.items[i]) != NO_COLUMN;
            if (!ids_append(planner, &values, columns.items[i])) {
                return false;
            }
        }
    }
    *condition = plan->exprs.count == 0 ? NULL : position_conjuncts(planner, plan->exprs, values);
    return plan->exprs.count == 0 || *condition != NULL;
}

static const void *specify_asof(Planner *planner, const Plan *plan, const Plan *const ports[2])
{
    AsofSpec spec = {
        .pads = plan->join_kind == JOIN_LEFT,
        .key_count = plan->keys[0].count,
        .strict_key_count = plan->strict_key_count,
        .counts_epochs = plan->counts_epochs,
        .left_rows_leave = plan->inputs[0]->properties.expiry != EXPIRY_NEVER,
        .has_operands = plan->operands[1].count > 0,
        .allows_equal = plan->operands[1].count > 0 && plan->inequalities[0].allows_equal,
    };
    if (!specify_values(planner, plan, ports, spec.output_counts, &spec.condition) ||
        !find_moment_lag(planner, plan, &spec.lag)) {
        return NULL;
    }
    spec.lag =
        spec.lag != TIME_NEVER && rule_applies(planner, RULE_DEAD_STATE) ? spec.lag : TIME_NEVER;
    return arena_copy(planner->arena, &spec, sizeof spec);
}

static const void *specify_join(Planner *planner, const Plan *plan, const Plan *const ports[2])
{
    JoinSpec spec = {plan->join_kind, plan->keys[0].count, plan->strict_key_count,
                     plan->inequalities, .inequality_count = plan->operands[0].count};
    size_t output_counts[2];
    if (!specify_values(planner, plan, ports, output_counts, &spec.condition)) {
        return NULL;
    }
    for (size_t side = 0; side < 2; side++) {
        JoinSide *own = &spec.sides[side];
        own->output_count = output_counts[side];
        own->expiry = expiry_of(planner, plan->inputs[side]);

        /* Its keys then span key groups, whose rows may be loaded in another order. */
        if (plan->has_broadcast_side && own->expiry == EXPIRY_OLDEST_FIRST) {
            own->expiry = EXPIRY_ANY;
        }
        own->retention = retention_of(planner, plan, side);
        if (spec.inequality_count > 0 &&
            !order_join_side(planner, plan, side, ports[side]->columns.count, own)) {
            return NULL;
        }
    }
    return arena_copy(planner->arena, &spec, sizeof spec);
}

static const void *specify_rank(Planner *planner, const Plan *plan)
{
    RankSpec spec = {plan->keys[0].count, plan->rows,      plan->slide,
                     plan->ticks,         plan->retention, .is_fed_removals = false};
    spec.retention.column = ids_find(plan->columns, plan->retention.column);
    if (!retention_is_limited(plan->retention) || spec.retention.column == NO_COLUMN ||
        !rule_applies(planner, RULE_DEAD_STATE)) {
        spec.retention = (Retention){0};
    }
    return arena_copy(planner->arena, &spec, sizeof spec);
}

static const void *specify_initial(Planner *planner, const Plan *plan)
{
    InitialSpec spec = {.counts_epochs = plan->counts_epochs, .input_count = planner->input_count};
    return position_order(planner, plan, &spec.order)
               ? arena_copy(planner->arena, &spec, sizeof spec)
               : NULL;
}

static bool specify_sorted(Planner *planner, const Plan *plan, SortedSpec *spec)
{
    *spec =
        (SortedSpec){.peer_count = plan->peer_count, .retention = retention_of(planner, plan, 0)};
    return position_columns(planner, plan, plan->properties.partition, &spec->keys) &&
           position_order(planner, plan, &spec->order) &&
           complete_order(planner, &spec->order, 0, plan->inputs[0]->columns.count, spec->keys);
}

/* DISTINCT ON sorts by its keys first, and those tell no two rows of a partition apart. */
static void skip_partition_keys(SortedSpec *spec)
{
    while (spec->order.count > 1 &&
           column_list_find(spec->keys, spec->order.keys[0].column) < spec->keys.count) {
        spec->order = (SortOrder){spec->order.keys + 1, spec->order.count - 1};
        spec->peer_count -= spec->peer_count > 0;
    }
}

static const void *specify_top(Planner *planner, const Plan *plan)
{
    TopSpec spec = {.start = plan->start,
                    .end = plan->end,
                    .has_ties = plan->has_ties,
                    .only_grows = expiry_of(planner, plan->inputs[0]) == EXPIRY_NEVER,
                    .numbers_rows = plan->added.count > 0};
    if (!specify_sorted(planner, plan, &spec.sorted)) {
        return NULL;
    }
    skip_partition_keys(&spec.sorted);
    return arena_copy(planner->arena, &spec, sizeof spec);
}

static const void *specify_over(Planner *planner, const Plan *plan)
{
    Plan node = *plan;
    Layout layout = {planner, plan->columns};
    if (!plan_substitute(planner, &node, (Substitution){to_position, &layout})) {
        return NULL;
    }
    for (size_t i = 0; i < plan->added.count; i++) {
        Frame *frame = &node.calls[i].frame;
        frame->start.column = ids_find(plan->columns, frame->start.column);
        frame->end.column = ids_find(plan->columns, frame->end.column);
    }
    OverSpec spec = {.calls = node.calls,
                     .call_count = plan->added.count,
                     .is_forward = plan->is_forward,
                     .is_irregular = plan->is_irregular,
                     .ticks_per_unit = time_kind_ticks_per_unit(planner->clock)};
    return specify_sorted(planner, plan, &spec.sorted)
               ? arena_copy(planner->arena, &spec, sizeof spec)
               : NULL;
}

static const Expr *find_time_like_column(const Expr *expr)
{
    const Expr *found =
        expr->kind == EXPR_COLUMN && type_storage(expr->type) == STORAGE_INTEGER ? expr : NULL;
    for (size_t i = 0; found == NULL && i < expr->operand_count; i++) {
        found = find_time_like_column(expr->operands[i]);
    }
    return found;
}

static const void *specify_timer(Planner *planner, const Plan *plan)
{
    const Expr *is_due = position_expr(planner, plan->exprs.items[0], plan->columns);
    if (is_due == NULL) {
        return NULL;
    }
    TimerSpec spec = {plan->timer_mode, is_due, find_time_like_column(is_due), plan->period,
                      time_kind_ticks_per_unit(planner->clock)};
    return arena_copy(planner->arena, &spec, sizeof spec);
}

static const void *specify_expand(Planner *planner, const Plan *plan)
{
    Plan node = *plan;
    Layout layout = {planner, plan->columns};
    return plan_substitute(planner, &node, (Substitution){to_position, &layout})
               ? arena_copy(planner->arena,
                            &(ExpandSpec){node.expansions, node.expansion_count,
                                          node.keeps_rows_without_any},
                            sizeof(ExpandSpec))
               : NULL;
}

/* A kind that has no spec gets its plan node, since NULL is a failure. */
const void *specify_operator(Planner *planner, const Plan *plan, const Plan *const ports[2])
{
    Arena *arena = planner->arena;
    switch (plan->kind) {
    case PLAN_SCAN:
        return arena_copy(arena, plan->fields.items, plan->fields.count * sizeof(size_t));
    case PLAN_VALUES:
        return arena_copy(arena, &(ValuesSpec){plan->exprs.items, plan->row_count},
                          sizeof(ValuesSpec));
    case PLAN_TICK:
        return &plan->period;
    case PLAN_FILTER:
        return specify_filter(planner, plan);
    case PLAN_PROJECT:
        return position_exprs(planner, plan->exprs, plan->inputs[0]);
    case PLAN_JOIN:
        return specify_join(planner, plan, ports);
    case PLAN_AGGREGATE:
        return specify_aggregate(planner, plan);
    case PLAN_SLICE:
        return specify_slice(planner, plan);
    case PLAN_EXPAND:
        return specify_expand(planner, plan);
    case PLAN_TOP:
        return specify_top(planner, plan);
    case PLAN_OVER:
        return specify_over(planner, plan);
    case PLAN_TIMER:
        return specify_timer(planner, plan);
    case PLAN_LIFETIME:
        return arena_copy(arena, &(LifetimeSpec){.ticks = plan->ticks}, sizeof(LifetimeSpec));
    case PLAN_RANK:
        return specify_rank(planner, plan);
    case PLAN_UNION:
        return arena_copy(arena, &(UnionSpec){plan->is_ordered, plan->waits_for_close},
                          sizeof(UnionSpec));
    case PLAN_ASOF:
        return specify_asof(planner, plan, ports);
    case PLAN_RECALL:
        return arena_copy(
            arena, &(RecallSpec){plan->keys[0].count, plan->recalls_first, plan->counts_epochs},
            sizeof(RecallSpec));
    case PLAN_INITIAL:
        return specify_initial(planner, plan);
    case PLAN_PASSES:
        return plan->loop;
    case PLAN_LOOP_WINDOW:
        return arena_copy(arena, &(LoopWindowSpec){plan->loop, plan->window},
                          sizeof(LoopWindowSpec));
    case PLAN_ALERT:
        return arena_copy(arena, &(AlertSpec){plan->keys[0].count, plan->ticks}, sizeof(AlertSpec));
    case PLAN_NET:
        return specify_net(planner, plan);
    case PLAN_RSTREAM:
        return &plan->instants;
    default:
        return plan;
    }
}
