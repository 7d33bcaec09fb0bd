#include "plan/horizons.h"

#include <string.h>
#include <strings.h>

#include "expr/time_window.h"
#include "plan/comparisons.h"

enum {
    LONGEST_ZONE_OFFSET_DAYS = 7, /* that a POSIX zone can be written with */
};

/* The most that a call takes off its operand, if it rounds a time down. */
static const Expr *rounded_operand(const Expr *expr, int64_t *most)
{
    static const struct {
        const char *unit;
        int64_t seconds;
    } units[] = {
        {"second", 1},       {"minute", 60},        {"hour", 3600},          {"day", 86400},
        {"week", 7 * 86400}, {"month", 31 * 86400}, {"quarter", 92 * 86400}, {"year", 366 * 86400},
    };
    if (expr_is_call(expr, "window_floor")) {
        *most = expr->operands[1]->constant.as.integer - 1;
        return expr->operands[0];
    }
    if (expr_is_call(expr, "timezone") ||
        (expr_is_call(expr, "cast") && expr->type.kind == TYPE_DATE)) {
        *most = MICROSECONDS_PER_DAY;
        const Expr *time = expr->operands[expr->operand_count - 1];
        *most *= expr->operand_count == 1 ? 1 : LONGEST_ZONE_OFFSET_DAYS;
        bool is_named_zone =
            expr->operand_count == 1 ||
            (expr->operands[0]->kind == EXPR_CONSTANT && expr->operands[0]->type.kind == TYPE_TEXT);
        return is_named_zone && type_is_datetime(time->type) ? time : NULL;
    }
    if (expr_is_call(expr, "date_bin")) {
        return is_fixed_length(expr->operands[0], expr->type, most) &&
                       expr->operands[2]->kind == EXPR_CONSTANT
                   ? expr->operands[1]
                   : NULL;
    }
    if (!expr_is_call(expr, "date_trunc") || expr->operand_count != 2 ||
        expr->operands[0]->kind != EXPR_CONSTANT) {
        return NULL;
    }
    const String *unit = &expr->operands[0]->constant.as.string;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (unit->length == strlen(units[i].unit) &&
            strncasecmp(string_bytes(unit), units[i].unit, unit->length) == 0) {
            *most = units[i].seconds * MICROSECONDS_PER_SECOND;
            return expr->operands[1];
        }
    }
    return NULL;
}

static bool find_in(Horizons horizons, size_t column, Horizon *horizon)
{
    for (size_t i = 0; i < horizons.count; i++) {
        if (horizons.items[i].column == column) {
            *horizon = horizons.items[i];
            return true;
        }
    }
    return false;
}

bool find_horizon(const Plan *plan, const Expr *expr, Horizon *horizon)
{
    int64_t offset;
    int64_t rounding;
    const Expr *base = expr_without_offset(expr, &offset);
    const Expr *rounded = rounded_operand(base, &rounding);
    if (base->kind == EXPR_TIME) {
        *horizon = (Horizon){.is_exact = true};
    } else if (rounded != NULL && find_horizon(plan, rounded, horizon)) {
        *horizon = (Horizon){.lag = time_add(horizon->lag, rounding)};
    } else if (expr_is_call(base, "least") && base->operand_count == 2) {
        Horizon other;
        if (!find_horizon(plan, base->operands[0], horizon) ||
            !find_horizon(plan, base->operands[1], &other)) {
            return false;
        }
        *horizon = (Horizon){.lag = time_max(horizon->lag, other.lag)};
    } else if (base->kind != EXPR_COLUMN ||
               !find_in(plan->properties.horizons, base->column, horizon)) {
        return false;
    }
    horizon->lag = time_add(horizon->lag, -offset);
    return horizon->lag <= TIME_LIMIT && horizon->lag >= -TIME_LIMIT;
}

static bool add_horizon(Planner *planner, Horizons *horizons, size_t column, int64_t lag,
                        bool is_exact)
{
    Horizon horizon = {column, lag, is_exact};
    return arena_append(planner->arena, &horizons->items, &horizons->count, &horizon,
                        sizeof horizon);
}

/* Rounds up. */
static int64_t in_units(const Planner *planner, int64_t ticks)
{
    int64_t ticks_per_unit = time_kind_ticks_per_unit(planner->clock);
    return (ticks + ticks_per_unit - 1) / ticks_per_unit;
}

static bool derive_from_exprs(Planner *planner, const Plan *plan, Exprs exprs, Ids columns,
                              Horizons *horizons)
{
    for (size_t i = 0; i < exprs.count; i++) {
        Horizon horizon;
        size_t column = columns.count > 0 ? columns.items[i] : exprs.items[i]->column;
        if (find_horizon(plan->inputs[0], exprs.items[i], &horizon) &&
            !add_horizon(planner, horizons, column,
                         time_add(horizon.lag, in_units(planner, plan->period)),
                         horizon.is_exact && plan->kind == PLAN_PROJECT)) {
            return false;
        }
    }
    return true;
}

static bool derive_from_scan(Planner *planner, const Plan *plan, Horizons *horizons)
{
    const InputSchema *input = planner->inputs[plan->input];
    size_t position = ids_find(plan->fields, input->time_column);
    return input->is_table || input->has_loose_time || input->time_unit_ns > 0 ||
           position == NO_COLUMN ||
           add_horizon(planner, horizons, plan->columns.items[position], 0, true);
}

/* The input's horizons, for changes that can come this many ticks after the input's. */
static bool derive_delayed(Planner *planner, const Plan *plan, int64_t ticks, Horizons *horizons)
{
    Horizons input = plan->inputs[0]->properties.horizons;
    int64_t delay = in_units(planner, ticks);
    for (size_t i = 0; i < input.count; i++) {
        Horizon horizon = input.items[i];
        if (!add_horizon(planner, horizons, horizon.column, time_add(horizon.lag, delay),
                         horizon.is_exact && ticks == 0)) {
            return false;
        }
    }
    return true;
}

static bool derive_from_union(Planner *planner, const Plan *plan, Horizons *horizons)
{
    for (size_t i = 0; i < plan->columns.count; i++) {
        Horizon left;
        Horizon right;
        if (find_in(plan->inputs[0]->properties.horizons, plan->arms[0].items[i], &left) &&
            find_in(plan->inputs[1]->properties.horizons, plan->arms[1].items[i], &right) &&
            !add_horizon(planner, horizons, plan->columns.items[i], time_max(left.lag, right.lag),
                         left.is_exact && right.is_exact && left.lag == right.lag)) {
            return false;
        }
    }
    return true;
}

const Expr *join_port_column(const Plan *join, size_t side, size_t index)
{
    size_t key_count = join->keys[side].count;
    return index < key_count ? join->keys[side].items[index]
                             : join->operands[side].items[index - key_count];
}

/* How far behind the clock a key or an operand can be and still match a change of the other side.
 */
static bool find_reach(const Plan *join, size_t side, size_t index, int64_t *lag)
{
    size_t key_count = join->keys[side].count;
    bool is_at_least_other =
        index < key_count || join->inequalities[index - key_count].is_less == (side == 1);
    Horizon other;
    if (!is_at_least_other ||
        !find_horizon(join->inputs[1 - side], join_port_column(join, 1 - side, index), &other)) {
        return false;
    }
    *lag = other.lag;
    return true;
}

static bool derive_from_join_side(Planner *planner, const Plan *plan, size_t side,
                                  Horizons *horizons)
{
    for (size_t i = 0; i < plan->keys[side].count + plan->operands[side].count; i++) {
        int64_t offset;
        int64_t reach;
        Horizon own;
        const Expr *base = expr_without_offset(join_port_column(plan, side, i), &offset);
        if (base->kind == EXPR_COLUMN && find_reach(plan, side, i, &reach) &&
            find_in(plan->inputs[side]->properties.horizons, base->column, &own) &&
            !add_horizon(planner, horizons, base->column,
                         time_max(own.lag, time_add(reach, offset)), false)) {
            return false;
        }
    }
    return true;
}

static bool derive_from_hop(Planner *planner, const Plan *plan, Horizons *horizons)
{
    const ExpandCall *call = &plan->expansions[0];
    Horizon time;
    return !is_hop_function(&call->function) ||
           !find_horizon(plan->inputs[0], call->arguments[0], &time) ||
           add_horizon(planner, horizons, plan->added.items[0],
                       time_add(time.lag, call->arguments[2]->constant.as.integer - 1), false);
}

/* A timer changes a row when the clock passes its value. A closed window's comes just then. */
static bool derive_from_timer(Planner *planner, const Plan *plan, Horizons *horizons)
{
    const Expr *comparison = plan->exprs.items[0];
    comparison = expr_is_call(comparison, "not") ? comparison->operands[0] : comparison;
    size_t side = comparison->operands[1]->reads_clock;
    int64_t clock_offset;
    int64_t offset;
    const Expr *clock = expr_without_offset(comparison->operands[side], &clock_offset);
    const Expr *value = expr_without_offset(comparison->operands[1 - side], &offset);
    Horizon own;
    if (clock->kind != EXPR_NOW || value->kind != EXPR_COLUMN) {
        return true;
    }
    if (plan->timer_mode == TIMER_CLOSE) {
        return add_horizon(planner, horizons, value->column, offset, true);
    }
    return !find_in(plan->inputs[0]->properties.horizons, value->column, &own) ||
           add_horizon(planner, horizons, value->column,
                       time_max(own.lag, offset - clock_offset + 1), false);
}

bool derive_horizons(Planner *planner, const Plan *plan, Horizons *horizons)
{
    *horizons = (Horizons){0};
    if (plan->kind != PLAN_TIMER && plan_reads_clock(plan)) {
        return true;
    }
    switch (plan->kind) {
    case PLAN_SCAN:
        return derive_from_scan(planner, plan, horizons);
    case PLAN_PROJECT:
        return derive_from_exprs(planner, plan, plan->exprs, plan->columns, horizons);
    case PLAN_AGGREGATE:
    case PLAN_SLICE:
        if (plan->closing.grain > 0) {
            return add_horizon(planner, horizons, plan->columns.items[plan->closing.key],
                               plan->closing.offset, false);
        }
        return derive_from_exprs(planner, plan, plan->keys[0], plan->columns, horizons);
    case PLAN_TOP:
    case PLAN_OVER:
        return plan->is_forward
                   ? derive_delayed(planner, plan, 0, horizons)
                   : derive_from_exprs(planner, plan, plan->keys[0], (Ids){0}, horizons);
    case PLAN_UNION:
        return derive_from_union(planner, plan, horizons);
    case PLAN_JOIN:
        return plan->join_kind == JOIN_FULL ||
               (derive_from_join_side(planner, plan, 0, horizons) &&
                (plan->join_kind != JOIN_INNER ||
                 derive_from_join_side(planner, plan, 1, horizons)));
    case PLAN_EXPAND:
        return derive_delayed(planner, plan, 0, horizons) &&
               derive_from_hop(planner, plan, horizons);
    case PLAN_TIMER:
        return derive_from_timer(planner, plan, horizons);
    case PLAN_ASOF:
    case PLAN_EXCHANGE:
        return derive_delayed(planner, plan, 0, horizons);
    case PLAN_FILTER:
    case PLAN_REPEAT:
    case PLAN_ISTREAM:
    case PLAN_DSTREAM:
    case PLAN_LIFETIME:
    case PLAN_NET:
        return derive_delayed(planner, plan, plan->ticks + plan->period, horizons);
    default:
        return true;
    }
}

/* A date counts days. Two more make up for rounding the lag and the clock to them. */
static Retention shorter(const Planner *planner, Retention best, const Expr *expr, size_t column,
                         int64_t lag)
{
    Retention own = {column, lag, time_kind_ticks_per_unit(planner->clock)};
    if (expr->type.kind == TYPE_DATE) {
        own = (Retention){column, lag / MICROSECONDS_PER_DAY + 2,
                          own.ticks_per_unit * MICROSECONDS_PER_DAY};
    }
    bool is_shorter = !retention_is_limited(best) ||
                      (Int128)own.lag * own.ticks_per_unit < (Int128)best.lag * best.ticks_per_unit;
    return is_shorter ? own : best;
}

/* A row is dead once it can neither be matched nor be retracted. */
static Retention retention_of_join(const Planner *planner, const Plan *plan, size_t side)
{
    const Plan *input = plan->inputs[side];
    Retention best = {0};
    for (size_t i = 0;
         !plan->uses_threshold && i < plan->keys[side].count + plan->operands[side].count; i++) {
        const Expr *expr = join_port_column(plan, side, i);
        Horizon own = {.lag = INT64_MIN};
        int64_t reach;
        if (find_reach(plan, side, i, &reach) &&
            (input->properties.expiry == EXPIRY_NEVER || find_horizon(input, expr, &own))) {
            best = shorter(planner, best, expr, i, time_max(reach, own.lag));
        }
    }
    return best;
}

Retention plan_retention(const Planner *planner, const Plan *plan, size_t side)
{
    if (plan->kind == PLAN_JOIN) {
        return retention_of_join(planner, plan, side);
    }
    Retention best = plan->retention;
    for (size_t i = 0; i < plan->keys[0].count; i++) {
        const Expr *key = plan->keys[0].items[i];
        Horizon horizon;
        if (find_horizon(plan->inputs[0], key, &horizon)) {
            best = shorter(planner, best, key,
                           plan->kind == PLAN_AGGREGATE ? plan->columns.items[i] : key->column,
                           horizon.lag);
        }
    }
    return best;
}
