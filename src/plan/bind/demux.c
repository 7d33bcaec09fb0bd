/* The keys of DEMUX, in scopes and in set operations. */
#include "plan/bind/steps.h"

/* It is told by its address. Nobody can write it, since a name cannot be empty. */
static const char key_table[] = "";

bool scope_column_is_key(const ScopeColumn *column)
{
    return column->table == key_table;
}

bool scope_mark_keys(Binder *binder, Scope *scope, size_t count)
{
    Scope marked = {0};
    size_t missing = count;
    for (size_t i = 0; i < scope->count; i++) {
        ScopeColumn column = scope->columns[i];
        if (!scope_column_is_key(&column) && !scope_add(binder, &marked, column)) {
            return false;
        }
        if (missing == 0 || !scope_column_is_shown(&column)) {
            continue;
        }
        missing--;
        ScopeColumn key = {key_table,
                           column.name,
                           column.expr,
                           .is_hidden = true,
                           .needs_qualifier = true,
                           .matches_any_case = column.matches_any_case};
        if (!scope_add(binder, &marked, key)) {
            return false;
        }
    }
    *scope = marked;
    return true;
}

bool prepend_keys(Binder *binder, const Scope *scope, Exprs *exprs)
{
    Exprs all = {0};
    for (size_t i = 0; i < scope->count; i++) {
        if (scope_column_is_key(&scope->columns[i]) &&
            !exprs_append(binder->planner, &all, scope->columns[i].expr)) {
            return false;
        }
    }
    if (!exprs_append_all(binder->planner, &all, *exprs)) {
        return false;
    }
    *exprs = all;
    return true;
}

static size_t find_namesake(const BoundQuery sides[2], size_t key)
{
    ScopeColumn left = {.name = sides[0].names[key],
                        .matches_any_case = sides[0].matches_any_case[key]};
    for (size_t i = 0; i < sides[1].visible_count; i++) {
        ScopeColumn right = {.name = sides[1].names[i],
                             .matches_any_case = sides[1].matches_any_case[i]};
        if (scope_column_has_name(&left, right.name) || scope_column_has_name(&right, left.name)) {
            return i;
        }
    }
    return NO_COLUMN;
}

/* Repeats each right row for each value of the keys that the left side has. */
static bool repeat_for_each_key(Binder *binder, size_t count, BoundQuery sides[2], Exprs *keys)
{
    Planner *planner = binder->planner;
    const Plan *values = plan_distinct(planner, bound_query_project(binder, &sides[0], count));
    if (values == NULL) {
        return false;
    }
    sides[1].plan = plan_join(planner, JOIN_INNER, values, sides[1].plan, (Exprs){0});
    return sides[1].plan != NULL && planner_columns(planner, values->columns, keys);
}

/* Finds the right side's own keys: their positions, and their values. */
static bool find_own_keys(Binder *binder, const AstQuery *query, const BoundQuery sides[2],
                          Ids *own, Exprs *keys)
{
    Planner *planner = binder->planner;
    size_t count = query->step.key_count;
    for (size_t key = 0; key < count; key++) {
        size_t position = find_namesake(sides, key);
        if (position == NO_COLUMN) {
            error_at(planner->error, query->right->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                     "this query lacks \"%s\" of DEMUX, and is not as wide as a part",
                     sides[0].names[key]);
            return error_hint(planner->error,
                              "select the columns of DEMUX to divide its rows among the parts, or "
                              "just the other %zu to give each part all its rows",
                              sides[0].visible_count - count);
        }
        if (!ids_append(planner, own, position) ||
            !exprs_append(planner, keys, sides[1].outputs.items[position])) {
            return false;
        }
    }
    return true;
}

bool align_keys(Binder *binder, const AstQuery *query, BoundQuery sides[2])
{
    Planner *planner = binder->planner;
    BoundQuery *right = &sides[1];
    size_t count = query->step.key_count;
    Ids own = {0};
    Exprs outputs = {0};
    bool is_as_wide_as_a_part = right->visible_count + count == sides[0].visible_count;
    if (is_as_wide_as_a_part ? !repeat_for_each_key(binder, count, sides, &outputs)
                             : !find_own_keys(binder, query, sides, &own, &outputs)) {
        return false;
    }
    for (size_t i = 0; i < right->visible_count; i++) {
        if (ids_find(own, i) == NO_COLUMN &&
            !exprs_append(planner, &outputs, right->outputs.items[i])) {
            return false;
        }
    }
    /* The result has the left side's names, so these are never shown. */
    right->names = sides[0].names;
    right->outputs = outputs;
    right->visible_count = outputs.count;
    return true;
}
