/*
 * Lowering now().
 *
 * Until here a comparison with the clock is an expression like any other, and has been pushed down
 * as one. Each now becomes a timer below its node: one that drops rows for a whole conjunct of a
 * filter, and otherwise one that marks them. Any other use is under REFRESH EVERY, and reads the
 * latest row of a tick.
 */
#include "plan/comparisons.h"
#include "plan/horizons.h"
#include "plan/rewrite/rewrite.h"

typedef struct Lowering {
    Planner *planner;
    const Plan *inputs[2];
    const Expr *sample; /* the column that has the time of the latest tick, once there is one */
} Lowering;

typedef struct Hoisting {
    Planner *planner;
    Extension extension;
} Hoisting;

/* A timer evaluates its condition many times over, and reports no failure. */
static const Expr *hoist_value(void *context, const Expr *expr)
{
    Hoisting *hoisting = context;
    size_t id;
    if (expr->reads_clock || expr->operand_count == 0) {
        return expr;
    }
    return extension_add(hoisting->planner, &hoisting->extension, expr, "due", &id)
               ? planner_column(hoisting->planner, id)
               : NULL;
}

static const Plan *plan_timer(Planner *planner, const Plan *input, const Expr *comparison,
                              TimerMode mode)
{
    ExprBuilder builder = planner_builder(planner);
    Hoisting hoisting = {planner, {.input = input}};
    const Expr *condition =
        expr_substitute(builder, comparison, (Substitution){hoist_value, &hoisting});
    Plan timer = {.kind = PLAN_TIMER,
                  .inputs = {extension_finish(planner, &hoisting.extension)},
                  .timer_mode = mode};
    bool is_done =
        exprs_append(planner, &timer.exprs,
                     expr_trend(comparison) == TREND_RISING ? condition
                                                            : expr_not(builder, condition)) &&
        (mode != TIMER_MARK ||
         planner_add_column(planner, "is_due", type_of(TYPE_BOOLEAN), &timer.added));
    return is_done ? plan_make(planner, timer) : NULL;
}

/* On a stream, `time > now() - d` is a range of d. Gives 0 for any other comparison. */
static int64_t lifetime_of(const Planner *planner, const Plan *input, const Expr *comparison)
{
    size_t side = comparison->operands[1]->reads_clock;
    Inequality inequality;
    Horizon value;
    int64_t offset;
    if (input->properties.expiry != EXPIRY_NEVER || planner->clock == TIME_SYSTEM ||
        !expr_as_inequality(comparison, &inequality) ||
        expr_without_offset(comparison->operands[side], &offset)->kind != EXPR_NOW ||
        !find_horizon(input, comparison->operands[1 - side], &value) || !value.is_exact) {
        return 0;
    }
    int64_t ticks = inequality.allows_equal - value.lag - offset;
    return ticks > 0 && ticks <= TIME_LIMIT / 2 ? ticks : 0;
}

static const Plan *apply_conjunct(Planner *planner, const Plan *input, const Expr *comparison)
{
    if (input == NULL || expr_trend(comparison) == TREND_RISING) {
        return input == NULL ? NULL : plan_timer(planner, input, comparison, TIMER_AFTER);
    }
    int64_t ticks = lifetime_of(planner, input, comparison);
    if (ticks > 0 && rule_applies(planner, RULE_TIMER_TO_WINDOW)) {
        return plan_make(planner, (Plan){.kind = PLAN_LIFETIME, .inputs = {input}, .ticks = ticks});
    }
    return plan_timer(planner, input, comparison, TIMER_BEFORE);
}

/* Rows that will leave are taken first, while the input may still be a stream. */
static const Plan *lower_conjuncts(Planner *planner, const Plan *filter, Exprs *rest)
{
    Exprs groups[TREND_UNKNOWN + 1] = {{0}};
    for (size_t i = 0; i < filter->exprs.count; i++) {
        const Expr *conjunct = filter->exprs.items[i];
        Trend trend = conjunct->reads_clock && !expr_is_timed_comparison(conjunct)
                          ? TREND_UNKNOWN
                          : expr_trend(conjunct);
        if (!exprs_append(planner, &groups[trend], conjunct)) {
            return NULL;
        }
    }
    const Plan *plan = plan_filter(planner, filter->inputs[0], groups[TREND_STEADY]);
    for (Trend trend = TREND_FALLING; trend >= TREND_RISING; trend--) {
        for (size_t i = 0; i < groups[trend].count; i++) {
            plan = apply_conjunct(planner, plan, groups[trend].items[i]);
        }
    }
    *rest = groups[TREND_UNKNOWN];
    return plan;
}

static const Expr *sample_clock(Lowering *lowering, const Expr *now)
{
    Planner *planner = lowering->planner;
    if (now->sample_period == 0) {
        report_restless_clock(planner->error);
        return NULL;
    }
    Plan source = now->sample_period == SAMPLED_ONCE
                      ? (Plan){.kind = PLAN_INITIAL, .inputs = {plan_unit(planner)}}
                      : (Plan){.kind = PLAN_TICK, .period = now->sample_period};
    Extension ticks = {.input = plan_make(planner, source)};
    size_t id;
    if (!extension_add(planner, &ticks,
                       expr_time(planner_builder(planner), now->type, now->ticks_per_unit), "now",
                       &id)) {
        return NULL;
    }
    Plan latest = {.kind = PLAN_RANK,
                   .inputs = {extension_finish(planner, &ticks)},
                   .columns = ticks.columns,
                   .rows = 1,
                   .slide = 1};
    lowering->inputs[0] =
        plan_join(planner, JOIN_INNER, lowering->inputs[0], plan_make(planner, latest), (Exprs){0});
    lowering->sample = lowering->inputs[0] == NULL ? NULL : planner_column(planner, id);
    return lowering->sample;
}

static const Expr *lower_use(void *context, const Expr *expr)
{
    Lowering *lowering = context;
    Planner *planner = lowering->planner;
    if (expr->kind == EXPR_NOW) {
        return lowering->sample != NULL ? lowering->sample : sample_clock(lowering, expr);
    }
    for (size_t side = 0; side < 2 && expr_is_timed_comparison(expr); side++) {
        const Plan *input = lowering->inputs[side];
        if (input == NULL || !expr_reads_only(expr, input->columns)) {
            continue;
        }
        lowering->inputs[side] = plan_timer(planner, input, expr, TIMER_MARK);
        if (lowering->inputs[side] == NULL) {
            return NULL;
        }
        const Expr *mark = planner_column(planner, lowering->inputs[side]->added.items[0]);
        return expr_trend(expr) == TREND_RISING ? mark : expr_not(planner_builder(planner), mark);
    }
    return expr;
}

/* Each row of VALUES becomes a projection, which has an input to put timers on. */
static const Plan *lower_values(Planner *planner, const Plan *values)
{
    size_t width = values->columns.count;
    const Plan **rows = arena_allocate(planner->arena, values->row_count * sizeof(Plan *));
    for (size_t i = 0; rows != NULL && i < values->row_count; i++) {
        Plan row = {.kind = PLAN_PROJECT,
                    .inputs = {plan_unit(planner)},
                    .columns = values->columns,
                    .exprs = {values->exprs.items + i * width, width}};
        rows[i] = plan_make(planner, row);
        rows[i] = rows[i] == NULL ? NULL : lower_clock(planner, rows[i]);
    }
    return rows == NULL ? NULL : plan_union_all(planner, rows, values->row_count, values->columns);
}

const Plan *lower_clock(Planner *planner, const Plan *plan)
{
    if (plan->kind == PLAN_TIMER || !plan_reads_clock(plan)) {
        return plan;
    }
    if (plan->kind == PLAN_VALUES) {
        return lower_values(planner, plan);
    }
    Plan node = *plan;
    Lowering lowering = {planner, {plan->inputs[0], plan->inputs[1]}, NULL};
    if (plan->kind == PLAN_FILTER) {
        lowering.inputs[0] = lower_conjuncts(planner, plan, &node.exprs);
    }
    if (lowering.inputs[0] == NULL ||
        !plan_substitute(planner, &node, (Substitution){lower_use, &lowering})) {
        return NULL;
    }
    node.inputs[0] = lowering.inputs[0];
    node.inputs[1] = lowering.inputs[1];
    const Plan *lowered = plan->kind == PLAN_FILTER
                              ? plan_filter(planner, node.inputs[0], node.exprs)
                              : plan_make(planner, node);
    return plan_pick(planner, lowered, plan->columns);
}
