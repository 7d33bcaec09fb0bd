/* Which conjuncts of a join its indexes can answer. */
#include "expr/time_window.h"
#include "plan/comparisons.h"
#include "plan/rewrite/rewrite.h"

enum {
    MOST_INEQUALITIES = 8,
};

static bool reads_just(const Expr *operand, const Plan *side)
{
    return !expr_reads_only(operand, (Ids){0}) && expr_reads_only(operand, side->columns);
}

/* Whether one operand reads only the left side, and the other only the right. */
static bool sort_operands(const Plan *join, const Expr *conjunct, const Expr *operands[2])
{
    for (size_t first = 0; first < 2 && !conjunct->reads_clock; first++) {
        operands[0] = conjunct->operands[first];
        operands[1] = conjunct->operands[1 - first];
        if (reads_just(operands[0], join->inputs[0]) && reads_just(operands[1], join->inputs[1])) {
            return true;
        }
    }
    return false;
}

static bool append_both(Planner *planner, Exprs lists[2], const Expr *const operands[2])
{
    return exprs_append(planner, &lists[0], operands[0]) &&
           exprs_append(planner, &lists[1], operands[1]);
}

/* A conjunct whose operands could only be aligned roughly must still be applied. */
static bool take_keys(Planner *planner, Plan *join, const char *name, Exprs *conjuncts)
{
    Exprs all = *conjuncts;
    *conjuncts = (Exprs){0};
    for (size_t i = 0; i < all.count; i++) {
        const Expr *operands[2];
        bool is_taken = expr_is_call(all.items[i], name) &&
                        sort_operands(join, all.items[i], operands) &&
                        rule_applies(planner, RULE_JOIN_KEYS);
        const Expr *keys[] = {is_taken ? operands[0] : NULL, is_taken ? operands[1] : NULL};
        if (is_taken && ((name[0] == '=' && !align_operands(planner, operands, keys, &is_taken)) ||
                         !append_both(planner, join->keys, keys))) {
            return false;
        }
        if (!is_taken && !exprs_append(planner, conjuncts, all.items[i])) {
            return false;
        }
    }
    return true;
}

static bool add_inequality(Planner *planner, Plan *join, const Expr *const operands[2],
                           Inequality inequality)
{
    size_t count = join->operands[0].count;
    return append_both(planner, join->operands, operands) &&
           arena_append(planner->arena, &join->inequalities, &count, &inequality,
                        sizeof inequality);
}

/* `left` is at most, or at least, `right` plus a length. */
static bool add_band_edge(Planner *planner, Plan *join, const Expr *const sides[2], int64_t length,
                          bool is_upper)
{
    const Expr *operands[] = {sides[0],
                              expr_shift(planner_builder(planner), sides[1], length, true)};
    return add_inequality(planner, join, operands, (Inequality){is_upper, true});
}

/* A limit on x − y, or an upper one on abs(x − y), is a band. The conjunct is still applied. */
static bool add_band(Planner *planner, Plan *join, const Expr *conjunct)
{
    Inequality inequality;
    if (join->operands[0].count + 2 > MOST_INEQUALITIES ||
        !expr_as_inequality(conjunct, &inequality)) {
        return true;
    }
    size_t side = conjunct->operands[0]->kind == EXPR_CONSTANT;
    bool is_upper = inequality.is_less == (side == 0);
    const Expr *difference = conjunct->operands[side];
    bool is_distance = expr_is_call(difference, "abs");
    difference = is_distance ? difference->operands[0] : difference;
    const Expr *sides[2];
    int64_t length;
    if (!expr_is_call(difference, "-") || difference->operand_count != 2 ||
        !sort_operands(join, difference, sides) || (is_distance && !is_upper) ||
        !types_are_alike(sides[0]->type, sides[1]->type) || sides[0]->type.kind == TYPE_DATE ||
        !is_fixed_length(conjunct->operands[1 - side], sides[0]->type, &length) ||
        !rule_applies(planner, RULE_JOIN_INEQUALITIES)) {
        return true;
    }
    if (is_distance) {
        return add_band_edge(planner, join, sides, length, true) &&
               add_band_edge(planner, join, sides, -length, false);
    }
    bool is_reversed = sides[0] != difference->operands[0];
    return add_band_edge(planner, join, sides, is_reversed ? -length : length,
                         is_upper != is_reversed);
}

static bool take_inequality(Planner *planner, Plan *join, const Expr *conjunct, bool *is_taken)
{
    Inequality inequality;
    const Expr *operands[2];
    const Expr *aligned[2];
    *is_taken =
        join->operands[0].count < MOST_INEQUALITIES && expr_as_inequality(conjunct, &inequality) &&
        sort_operands(join, conjunct, operands) && rule_applies(planner, RULE_JOIN_INEQUALITIES);
    if (!*is_taken) {
        return add_band(planner, join, conjunct);
    }
    if (!align_operands(planner, operands, aligned, is_taken)) {
        return false;
    }
    inequality.is_less ^= operands[0] != conjunct->operands[0];
    inequality.allows_equal |= !*is_taken;
    return add_inequality(planner, join, aligned, inequality);
}

bool take_join_keys(Planner *planner, Plan *join, Exprs *conjuncts)
{
    if (join->inputs[0] == NULL || join->inputs[1] == NULL ||
        !take_keys(planner, join, "=", conjuncts)) {
        return false;
    }
    join->strict_key_count = join->keys[0].count;
    return take_keys(planner, join, "is_identical", conjuncts);
}

bool take_join_conditions(Planner *planner, Plan *join, Exprs conjuncts, Exprs *rest)
{
    *rest = (Exprs){0};
    if (!take_join_keys(planner, join, &conjuncts)) {
        return false;
    }
    for (size_t i = 0; i < conjuncts.count; i++) {
        bool is_taken;
        if (!take_inequality(planner, join, conjuncts.items[i], &is_taken) ||
            (!is_taken && !exprs_append(planner, rest, conjuncts.items[i]))) {
            return false;
        }
    }
    return true;
}
