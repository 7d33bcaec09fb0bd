/*
 * GROUP BY: its keys, and what the clauses above it may read.
 *
 * A key that is just a column keeps that column's id, so subqueries above the groups can read it.
 */
#include "plan/bind/groups.h"

#include "plan/bind/models.h"
#include "plan/bind/steps.h"

enum {
    MAX_GROUPING_ARGUMENTS = 31,
};

/* The first operand, which is no real column, keeps it from being folded, as a call of constants
 * would be. */
const Expr *bind_grouping_call(Binder *binder, const ExprContext *context, Exprs operands)
{
    Planner *planner = binder->planner;
    if (context->aggregates == NULL || operands.count == 0 ||
        operands.count > MAX_GROUPING_ARGUMENTS) {
        error_set(planner->error, SQLSTATE_GROUPING_ERROR,
                  "GROUPING takes 1 to %d keys of GROUP BY, and stands where an aggregate can",
                  MAX_GROUPING_ARGUMENTS);
        return NULL;
    }
    Exprs all = {0};
    return exprs_append(planner, &all,
                        expr_column(planner_builder(planner), NO_COLUMN, type_of(TYPE_INTEGER))) &&
                   exprs_append_all(planner, &all, operands)
               ? expr_apply(planner_builder(planner),
                            (Function){"grouping", .result = type_of(TYPE_INTEGER)}, all.items,
                            all.count)
               : NULL;
}

static const Expr *refuse_grouping_call(void *context, const Expr *expr)
{
    Error *error = context;
    if (!expr_is_call(expr, "grouping")) {
        return expr;
    }
    error_set(error, SQLSTATE_GROUPING_ERROR, "the arguments of GROUPING must be keys of GROUP BY");
    error_hint(error, "write each just as it is written there");
    return NULL;
}

bool check_no_grouping_call(Selection *selection)
{
    ExprBuilder builder = binder_builder(selection->binder);
    Slots slots;
    if (!list_upper_slots(selection, &slots)) {
        return false;
    }
    for (size_t i = 0; i < slots.count; i++) {
        if (expr_substitute(builder, *slots.items[i].expr,
                            (Substitution){refuse_grouping_call, builder.error}) == NULL) {
            return error_locate(builder.error, slots.items[i].place);
        }
    }
    return true;
}

static bool reads_later_columns(const Selection *selection, const Expr *expr)
{
    bool reads = expr_reads_any(expr, selection->aggregates.columns);
    for (size_t i = 0; i < selection->windows.count; i++) {
        reads |= expr_reads_any(expr, selection->windows.items[i].columns);
    }
    return reads;
}

/* A name is first that of a column of FROM, and only then that of a selected one. */
static const Expr *bind_group_key(Selection *selection, const AstExpr *item, size_t *named)
{
    Binder *binder = selection->binder;
    const ScopeColumn *column = NULL;
    size_t output = NO_COLUMN;
    if (item->kind == AST_COLUMN && find_loop_variable(binder, item) != NULL) {
        return find_loop_variable(binder, item);
    }
    if ((item->kind == AST_COLUMN && !scope_find(binder, &selection->from.scope, item->qualifier,
                                                 (AstName){item->text, item->place}, &column)) ||
        (column == NULL && !find_output(binder, selection->bound, item, &output))) {
        return NULL;
    }
    if (output == NO_COLUMN) {
        ExprContext context = {&selection->from.scope, selection->context.with, "GROUP BY",
                               .expansions = &selection->expansions,
                               .subqueries = &selection->subqueries};
        return bind_expr(binder, &context, item);
    }
    const Expr *key = selection->bound->outputs.items[output];
    if (reads_later_columns(selection, key)) {
        error_at(binder->planner->error, item->place, SQLSTATE_GROUPING_ERROR,
                 "an aggregate is not allowed in GROUP BY, nor is a window function");
        error_hint(binder->planner->error, "compute it in a subquery in FROM");
        return NULL;
    }
    *named = output;
    return key;
}

static bool add_key(Groups *groups, const Expr *key, size_t *position)
{
    Planner *planner = groups->planner;
    if (key->type.kind == TYPE_UNKNOWN) {
        key = expr_cast(planner_builder(planner), key, type_of(TYPE_TEXT), CAST_IMPLICIT);
    }
    *position = key == NULL ? NO_COLUMN : exprs_find(groups->keys, key);
    if (key == NULL || *position != NO_COLUMN) {
        return key != NULL;
    }
    *position = groups->keys.count;
    bool is_own_column =
        key->kind == EXPR_COLUMN && expr_reads_only(key, groups->selection->from.plan->columns);
    return exprs_append(planner, &groups->keys, key) &&
           (is_own_column ? ids_append(planner, &groups->key_columns, key->column)
                          : planner_add_column(planner, "key", key->type, &groups->key_columns));
}

/* Constants are not matched with keys, but an output that is one is NULL outside its sets too. */
static bool show_constant_key(Groups *groups, size_t output, size_t key)
{
    return ids_append(groups->planner, &groups->constant_outputs, output) &&
           ids_append(groups->planner, &groups->constant_keys, key);
}

static bool bind_keys(Groups *groups)
{
    Planner *planner = groups->planner;
    const AstSelect *select = groups->selection->select;
    Ids positions = {arena_allocate(planner->arena, select->group_by.count * sizeof(size_t)),
                     select->group_by.count};
    if (positions.items == NULL) {
        return false;
    }
    for (size_t i = 0; i < select->group_by.count; i++) {
        size_t named = NO_COLUMN;
        const Expr *key = bind_group_key(groups->selection, select->group_by.items[i], &named);
        if (key != NULL && select->set_count <= 1 &&
            is_loop_variable(groups->selection->binder, key)) {
            /* It is the same throughout a pass, and as a key it would regroup all rows at each. */
            key = expr_boolean(planner_builder(planner), true);
        }
        if (key == NULL || !add_key(groups, key, &positions.items[i])) {
            return false;
        }
        if (key->kind == EXPR_CONSTANT && named != NO_COLUMN && select->set_count > 1 &&
            !show_constant_key(groups, named, positions.items[i])) {
            return false;
        }
    }
    groups->set_count = select->set_count > 0 ? select->set_count : 1;
    groups->sets = arena_allocate_zeroed(planner->arena, groups->set_count, sizeof(Ids));
    if (groups->sets == NULL ||
        (select->set_count == 0 && !ids_append_all(planner, &groups->sets[0], positions))) {
        return false;
    }
    for (size_t i = 0; i < select->set_count; i++) {
        for (size_t j = 0; j < select->sets[i].count; j++) {
            if (!ids_add(planner, &groups->sets[i], positions.items[select->sets[i].items[j]])) {
                return false;
            }
        }
    }
    Ids own = {0};
    groups->set_column = planner->column_count;
    return planner_add_column(planner, "grouping_set", type_of(TYPE_BIGINT), &own);
}

bool groups_add_key_to_every_set(Groups *groups, size_t column)
{
    size_t position;
    bool is_done = add_key(groups, planner_column(groups->planner, column), &position);
    for (size_t i = 0; is_done && i < groups->set_count; i++) {
        is_done = ids_add(groups->planner, &groups->sets[i], position);
    }
    return is_done;
}

static bool add_demux_keys(Groups *groups)
{
    Exprs keys = {0};
    bool is_done = prepend_keys(groups->selection->binder, &groups->selection->from.scope, &keys);
    for (size_t i = 0; is_done && i < keys.count; i++) {
        is_done = groups_add_key_to_every_set(groups, keys.items[i]->column);
    }
    return is_done;
}

static bool depends_on_keys(const Groups *groups, size_t column)
{
    const Scope *scope = &groups->selection->from.scope;
    for (size_t i = 0; i < scope->count; i++) {
        Ids key = scope->columns[i].table_key;
        bool depends = key.count > 0 && scope->columns[i].expr->column == column;
        for (size_t j = 0; depends && j < key.count; j++) {
            depends =
                groups_key_is_in_every_set(groups, ids_find(groups->key_columns, key.items[j]));
        }
        if (depends) {
            return true;
        }
    }
    return false;
}

/* A column of a table whose primary key is grouped by becomes a key as well. */
static bool require_grouped(Groups *groups, size_t column)
{
    Planner *planner = groups->planner;
    if (ids_find(groups->selection->from.plan->columns, column) == NO_COLUMN ||
        ids_find(groups->key_columns, column) != NO_COLUMN) {
        return true;
    }
    if (depends_on_keys(groups, column)) {
        return groups_add_key_to_every_set(groups, column);
    }
    const char *name = planner->column_names[column];
    error_set(planner->error, SQLSTATE_GROUPING_ERROR,
              "column \"%s\" must be in GROUP BY, or be used in an aggregate", name);
    return error_hint(planner->error, "add it to GROUP BY, or write max(%s) or the like", name);
}

static const Expr *compute_grouping(Groups *groups, const Expr *call)
{
    ExprBuilder builder = planner_builder(groups->planner);
    const Expr *bits = expr_constant(builder, call->type, value_of_integer(0));
    for (size_t i = 1; i < call->operand_count; i++) {
        size_t key = exprs_find(groups->keys, call->operands[i]);
        if (key == NO_COLUMN) {
            return refuse_grouping_call(builder.error, call);
        }
        const Expr *arms[] = {
            groups_test_set(groups, key, false),
            expr_constant(builder, call->type,
                          value_of_integer(INT64_C(1) << (call->operand_count - 1 - i))),
            expr_constant(builder, call->type, value_of_integer(0))};
        bits = expr_trusted(builder, expr_binary(builder, "+", bits, expr_case(builder, arms, 3)));
    }
    return bits;
}

static const Expr *read_from_groups(void *context, const Expr *expr)
{
    Groups *groups = context;
    const Origin *origin = &groups->selection->from.origin;
    size_t key = expr->kind == EXPR_CONSTANT
                     ? NO_COLUMN
                     : expr_find_as_written(groups->keys.items, groups->keys.count, expr);
    if (key != NO_COLUMN) {
        return planner_column(groups->planner, groups->key_columns.items[key]);
    }
    if (expr == origin->arrival || expr == origin->position) {
        /* The binder put it there to settle ties, which it cannot do between groups. */
        return expr_constant(planner_builder(groups->planner), expr->type, value_null());
    }
    if (expr_is_call(expr, "grouping")) {
        return compute_grouping(groups, expr);
    }
    const Ids *free = subquery_free_columns(expr);
    for (size_t i = 0; free != NULL && i < free->count; i++) {
        if (!require_grouped(groups, free->items[i])) {
            return NULL;
        }
    }
    return expr->kind != EXPR_COLUMN || require_grouped(groups, expr->column) ? expr : NULL;
}

static bool settle_input(Selection *selection, const Expr **expr)
{
    if (*expr == NULL) {
        return true;
    }
    *expr = join_subqueries(selection->binder, &selection->stage,
                            settle_clock(selection->binder, *expr, false));
    return *expr != NULL || error_locate(selection->binder->planner->error, selection->place);
}

/* Table functions that make keys run before the grouping. */
static bool expand_keys(Groups *groups)
{
    Selection *selection = groups->selection;
    Ids read = {0};
    bool makes_keys = false;
    for (size_t i = 0; i < groups->keys.count; i++) {
        makes_keys |= expr_reads_any(groups->keys.items[i], selection->expansions.columns);
        if (!ids_add_read(groups->planner, &read, groups->keys.items[i])) {
            return false;
        }
    }
    if (makes_keys && !ids_include(read, selection->expansions.columns)) {
        error_at(groups->planner->error, selection->place, SQLSTATE_NOT_SUPPORTED,
                 "either all the functions that give rows are in GROUP BY, or none is");
        return error_hint(groups->planner->error, "call those that make keys in FROM");
    }
    if (makes_keys && !apply_expansions(selection)) {
        return false;
    }
    selection->from.plan = makes_keys ? selection->stage.plan : selection->from.plan;
    return true;
}

bool apply_grouping(Selection *selection)
{
    Planner *planner = selection->binder->planner;
    Groups groups = {selection, .planner = planner};
    Slots slots = {0};
    bool is_done = bind_keys(&groups) && add_demux_keys(&groups) && expand_keys(&groups) &&
                   list_upper_slots(selection, &slots);
    for (size_t i = 0; is_done && i < groups.constant_outputs.count; i++) {
        const Expr **output = &selection->bound->outputs.items[groups.constant_outputs.items[i]];
        *output = planner_column(planner, groups.key_columns.items[groups.constant_keys.items[i]]);
        is_done = *output != NULL;
    }
    for (size_t i = 0; is_done && i < slots.count; i++) {
        const Expr **expr = slots.items[i].expr;
        *expr = expr_substitute(planner_builder(planner), *expr,
                                (Substitution){read_from_groups, &groups});
        is_done = *expr != NULL || error_locate(planner->error, slots.items[i].place);
    }
    for (size_t i = 0; is_done && i < groups.keys.count; i++) {
        is_done = settle_input(selection, &groups.keys.items[i]);
    }
    for (size_t i = 0; is_done && i < selection->aggregates.count; i++) {
        is_done = settle_input(selection, &selection->aggregates.items[i].argument);
    }
    if (!is_done) {
        return false;
    }
    const Plan *plan = plan_groups(&groups);
    selection->stage = (Stage){.plan = plan};
    selection->is_grouped = true;
    selection->group_columns = plan == NULL ? (Ids){0} : plan->columns;
    selection->bound->is_stream = false;
    selection->bound->counts_in_arrival_order = false;
    selection->bound->origin = (Origin){0};
    return plan != NULL;
}
