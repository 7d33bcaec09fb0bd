/*
 * Simplifying a condition of which it only matters whether it is true.
 *
 * NOT moves down to the comparisons, after which a NULL is as good as false. What all the branches
 * of an OR have in common moves out of it, where it can become a join's key.
 */
#include "plan/comparisons.h"
#include "plan/rewrite/rewrite.h"

enum {
    MOST_FACTORED_SIZE = 2000, /* finding common parts is quadratic */
};

static const Expr *simplify(Planner *planner, const Expr *expr, bool is_negated);

static bool is_truth(const Expr *expr, bool truth)
{
    return expr->kind == EXPR_CONSTANT && (expr->constant.as.integer != 0) == truth;
}

static const Expr *connect(Planner *planner, ExprKind kind, Exprs operands)
{
    ExprBuilder builder = planner_builder(planner);
    return operands.count == 0 ? expr_boolean(builder, kind == EXPR_AND)
                               : expr_connect(builder, kind, operands.items, operands.count);
}

static Exprs conjuncts_of(const Expr *const *expr)
{
    return (*expr)->kind == EXPR_AND
               ? (Exprs){(const Expr **)(*expr)->operands, (*expr)->operand_count}
               : (Exprs){(const Expr **)expr, 1};
}

/* One that can fail may be guarded by the others of its branch, so it stays there. */
static bool find_common(Planner *planner, Exprs branches, Exprs *common)
{
    Exprs first = conjuncts_of(&branches.items[0]);
    for (size_t i = 0; i < first.count; i++) {
        bool is_common = !first.items[i]->can_fail;
        for (size_t j = 1; is_common && j < branches.count; j++) {
            is_common = exprs_find(conjuncts_of(&branches.items[j]), first.items[i]) != NO_COLUMN;
        }
        if (is_common && !exprs_append(planner, common, first.items[i])) {
            return false;
        }
    }
    return true;
}

static const Expr *factor(Planner *planner, Exprs branches)
{
    Exprs common = {0};
    if (!find_common(planner, branches, &common)) {
        return NULL;
    }
    Exprs remainders = {0};
    for (size_t i = 0; common.count > 0 && i < branches.count; i++) {
        Exprs conjuncts = conjuncts_of(&branches.items[i]);
        Exprs own = {0};
        for (size_t j = 0; j < conjuncts.count; j++) {
            if (exprs_find(common, conjuncts.items[j]) == NO_COLUMN &&
                !exprs_append(planner, &own, conjuncts.items[j])) {
                return NULL;
            }
        }
        if (own.count == 0) {
            return connect(planner, EXPR_AND, common);
        }
        if (!exprs_append(planner, &remainders, connect(planner, EXPR_AND, own))) {
            return NULL;
        }
    }
    return exprs_append(planner, &common,
                        connect(planner, EXPR_OR, common.count > 0 ? remainders : branches))
               ? connect(planner, EXPR_AND, common)
               : NULL;
}

static const Expr *simplify_connective(Planner *planner, const Expr *expr, bool is_negated)
{
    ExprKind kind = (expr->kind == EXPR_AND) != is_negated ? EXPR_AND : EXPR_OR;
    Exprs operands = {0};
    for (size_t i = 0; i < expr->operand_count; i++) {
        const Expr *operand = simplify(planner, expr->operands[i], is_negated);
        if (operand == NULL || is_truth(operand, kind == EXPR_OR)) {
            return operand;
        }
        Exprs parts = operand->kind == kind
                          ? (Exprs){(const Expr **)operand->operands, operand->operand_count}
                          : (Exprs){&operand, operand->kind != EXPR_CONSTANT};
        if (!exprs_append_all(planner, &operands, parts)) {
            return NULL;
        }
    }
    bool may_factor = kind == EXPR_OR && operands.count > 1 && expr->size <= MOST_FACTORED_SIZE;
    return may_factor ? factor(planner, operands) : connect(planner, kind, operands);
}

static const Expr *negate(Planner *planner, const Expr *expr)
{
    ExprBuilder builder = planner_builder(planner);
    Inequality inequality;
    if (expr_as_inequality(expr, &inequality)) {
        Inequality opposite = {!inequality.is_less, !inequality.allows_equal};
        return expr_binary(builder, inequality_symbol(opposite), expr->operands[0],
                           expr->operands[1]);
    }
    return expr_is_call(expr, "<>")
               ? expr_binary(builder, "=", expr->operands[0], expr->operands[1])
               : expr_not(builder, expr);
}

static const Expr *simplify(Planner *planner, const Expr *expr, bool is_negated)
{
    if (expr->kind == EXPR_CONSTANT) {
        return expr_boolean(planner_builder(planner),
                            !expr->constant.is_null && is_truth(expr, !is_negated));
    }
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR) {
        return simplify_connective(planner, expr, is_negated);
    }
    if (expr_is_call(expr, "not")) {
        return simplify(planner, expr->operands[0], !is_negated);
    }
    return is_negated ? negate(planner, expr) : expr;
}

bool simplify_conjuncts(Planner *planner, Exprs conjuncts, Exprs *simple)
{
    *simple = (Exprs){0};
    for (size_t i = 0; i < conjuncts.count; i++) {
        const Expr *conjunct = simplify(planner, conjuncts.items[i], false);
        if (conjunct == NULL) {
            return false;
        }
        if (expr_equals(conjunct, conjuncts.items[i]) ||
            !rule_applies(planner, RULE_SIMPLIFY_CONDITIONS)) {
            conjunct = conjuncts.items[i];
        }
        if (!is_truth(conjunct, true) && !exprs_append_conjuncts(planner, simple, conjunct)) {
            return false;
        }
    }
    return true;
}
