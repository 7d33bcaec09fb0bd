/* Lists of columns and of expressions. */
#include "plan/plan.h"

bool ids_append(Planner *planner, Ids *ids, size_t id)
{
    return arena_append(planner->arena, &ids->items, &ids->count, &id, sizeof id);
}

bool ids_append_all(Planner *planner, Ids *ids, Ids more)
{
    for (size_t i = 0; i < more.count; i++) {
        if (!ids_append(planner, ids, more.items[i])) {
            return false;
        }
    }
    return true;
}

bool exprs_append(Planner *planner, Exprs *exprs, const Expr *expr)
{
    return expr != NULL &&
           arena_append(planner->arena, &exprs->items, &exprs->count, &expr, sizeof(Expr *));
}

bool exprs_append_all(Planner *planner, Exprs *exprs, Exprs more)
{
    for (size_t i = 0; i < more.count; i++) {
        if (!exprs_append(planner, exprs, more.items[i])) {
            return false;
        }
    }
    return true;
}

bool ids_of_plain_columns(Planner *planner, Exprs exprs, Ids *ids)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (exprs.items[i]->kind == EXPR_COLUMN &&
            !ids_append(planner, ids, exprs.items[i]->column)) {
            return false;
        }
    }
    return true;
}

size_t ids_find(Ids ids, size_t id)
{
    for (size_t i = 0; i < ids.count; i++) {
        if (ids.items[i] == id) {
            return i;
        }
    }
    return NO_COLUMN;
}

size_t exprs_find(Exprs exprs, const Expr *expr)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (expr_equals(exprs.items[i], expr)) {
            return i;
        }
    }
    return NO_COLUMN;
}

bool ids_overlap(Ids left, Ids right)
{
    for (size_t i = 0; i < right.count; i++) {
        if (ids_find(left, right.items[i]) != NO_COLUMN) {
            return true;
        }
    }
    return false;
}

bool ids_include(Ids ids, Ids subset)
{
    for (size_t i = 0; i < subset.count; i++) {
        if (ids_find(ids, subset.items[i]) == NO_COLUMN) {
            return false;
        }
    }
    return true;
}

static bool is_among(void *context, size_t id)
{
    return ids_find(*(const Ids *)context, id) != NO_COLUMN;
}

bool expr_reads_only(const Expr *expr, Ids ids)
{
    return expr_all_columns(expr, is_among, &ids);
}

static bool is_not_among(void *context, size_t id)
{
    return !is_among(context, id);
}

bool expr_reads_any(const Expr *expr, Ids ids)
{
    return !expr_all_columns(expr, is_not_among, &ids);
}

bool ids_add(Planner *planner, Ids *ids, size_t id)
{
    return ids_find(*ids, id) != NO_COLUMN || ids_append(planner, ids, id);
}

typedef struct ColumnSet {
    Planner *planner;
    Ids *ids;
} ColumnSet;

static bool add_to_set(void *context, size_t id)
{
    const ColumnSet *set = context;
    return ids_add(set->planner, set->ids, id);
}

bool ids_add_read(Planner *planner, Ids *ids, const Expr *expr)
{
    return expr_all_columns(expr, add_to_set, &(ColumnSet){planner, ids});
}

bool exprs_read_clock(Exprs exprs)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (exprs.items[i]->reads_clock) {
            return true;
        }
    }
    return false;
}

bool exprs_read_time(Exprs exprs)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (exprs.items[i]->reads_time || exprs.items[i]->is_volatile) {
            return true;
        }
    }
    return false;
}

bool exprs_append_conjuncts(Planner *planner, Exprs *conjuncts, const Expr *expr)
{
    if (expr == NULL || expr->kind != EXPR_AND) {
        return exprs_append(planner, conjuncts, expr);
    }
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (!exprs_append_conjuncts(planner, conjuncts, expr->operands[i])) {
            return false;
        }
    }
    return true;
}

typedef struct Replacement {
    Ids columns;
    Exprs values;
} Replacement;

static const Expr *replace_column(void *context, const Expr *expr)
{
    const Replacement *replacement = context;
    size_t position =
        expr->kind == EXPR_COLUMN ? ids_find(replacement->columns, expr->column) : NO_COLUMN;
    return position == NO_COLUMN ? expr : replacement->values.items[position];
}

const Expr *replace_columns(Planner *planner, const Expr *expr, Ids columns, Exprs values)
{
    Replacement replacement = {columns, values};
    return expr_substitute(planner_builder(planner), expr,
                           (Substitution){replace_column, &replacement});
}

bool plan_replace_columns(Planner *planner, Plan *node, Ids columns, Exprs values)
{
    return plan_substitute(planner, node,
                           (Substitution){replace_column, &(Replacement){columns, values}});
}

bool exprs_are_equal(Exprs left, Exprs right)
{
    for (size_t i = 0; left.count == right.count && i < left.count; i++) {
        if (!expr_equals(left.items[i], right.items[i])) {
            return false;
        }
    }
    return left.count == right.count;
}
