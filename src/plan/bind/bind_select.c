/*
 * SELECT.
 *
 * All of its expressions are first bound to the columns of FROM, with a column in place of each
 * aggregate. If it groups, they are then rewritten to read the keys instead.
 */
#include "plan/bind/binder.h"

#include "data/value_text.h"

typedef struct Selection {
    Binder *binder;
    BoundQuery *bound;
    BoundFrom from;
    AggregateCalls aggregates;
    ExprContext context;
    Place *places; /* of each output */
    Exprs keys;
    Ids key_columns;
} Selection;

/* As PostgreSQL names a column that has no alias. */
static const char *default_name(const AstExpr *ast)
{
    static const char *const type_labels[] = {
        [TYPE_BOOLEAN] = "bool",        [TYPE_SMALLINT] = "int2",
        [TYPE_INTEGER] = "int4",        [TYPE_BIGINT] = "int8",
        [TYPE_DECIMAL] = "numeric",     [TYPE_REAL] = "float4",
        [TYPE_DOUBLE] = "float8",       [TYPE_TEXT] = "text",
        [TYPE_BYTEA] = "bytea",         [TYPE_DATE] = "date",
        [TYPE_TIMESTAMP] = "timestamp", [TYPE_TIMESTAMPTZ] = "timestamptz",
        [TYPE_INTERVAL] = "interval",
    };
    const AstExpr *inner = ast;
    while (inner->kind == AST_CAST) {
        inner = inner->operands.items[0];
    }
    const char *name = inner->label;
    if (name == NULL && (inner->kind == AST_COLUMN || inner->kind == AST_CALL)) {
        name = inner->text;
    }
    if (name != NULL && strcmp(name, "?column?") != 0) {
        return name;
    }
    if (ast->kind == AST_CAST) {
        return ast->type.length > 0 ? "varchar" : type_labels[ast->type.kind];
    }
    return ast->kind == AST_CASE ? "case" : "?column?";
}

static bool add_output(Selection *selection, const Expr *expr, const char *name,
                       bool matches_any_case, Place place)
{
    Planner *planner = selection->binder->planner;
    BoundQuery *bound = selection->bound;
    if (bound->outputs.count == MAX_COLUMNS) {
        error_at(planner->error, place, SQLSTATE_LIMIT_EXCEEDED,
                 "a select list has more than %d columns", MAX_COLUMNS);
        return error_hint(planner->error, "select only the columns that are needed");
    }
    size_t counts[] = {bound->outputs.count, bound->outputs.count, bound->outputs.count};
    return arena_append(planner->arena, &bound->names, &counts[0], &name, sizeof name) &&
           arena_append(planner->arena, &bound->matches_any_case, &counts[1], &matches_any_case,
                        sizeof(bool)) &&
           arena_append(planner->arena, &selection->places, &counts[2], &place, sizeof place) &&
           exprs_append(planner, &bound->outputs, expr);
}

static bool expand_star(Selection *selection, const AstExpr *star)
{
    const Scope *scope = &selection->from.scope;
    size_t before = selection->bound->outputs.count;
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (!column->is_hidden && scope_column_belongs_to(column, star->qualifier) &&
            !add_output(selection, column->expr, column->name, column->matches_any_case,
                        star->place)) {
            return false;
        }
    }
    if (selection->bound->outputs.count > before) {
        return true;
    }
    if (star->qualifier != NULL) {
        return report_unknown_table(selection->binder, scope, star);
    }
    Error *error = selection->binder->planner->error;
    error_at(error, star->place, SQLSTATE_SYNTAX_ERROR, "there are no columns for * to stand for");
    return error_hint(error, "add a FROM, with an input that has columns");
}

static bool bind_select_item(Selection *selection, const AstSelectItem *item)
{
    const AstExpr *ast = item->expr;
    if (ast->kind == AST_STAR) {
        return expand_star(selection, ast);
    }
    const Expr *expr = bind_expr(selection->binder, &selection->context, ast);
    if (expr == NULL || item->alias.text != NULL || ast->kind != AST_COLUMN) {
        const char *name = item->alias.text != NULL ? item->alias.text : default_name(ast);
        return expr != NULL && add_output(selection, expr, name, false, ast->place);
    }
    const ScopeColumn *column;
    return scope_find(selection->binder, &selection->from.scope, ast->qualifier,
                      (AstName){ast->text, ast->place}, &column) &&
           add_output(selection, expr, column->name, column->matches_any_case, ast->place);
}

static bool find_output_by_number(const BoundQuery *bound, const AstExpr *item, size_t *position,
                                  Error *error)
{
    Datum number;
    if (value_parse(type_of(TYPE_BIGINT), item->text, strlen(item->text), NULL, &number) !=
            PARSE_OK ||
        number.integer < 1 || (size_t)number.integer > bound->visible_count) {
        error_at(error, item->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                 "position %s is not in the select list", item->text);
        return error_hint(error, "its columns count from 1 to %zu", bound->visible_count);
    }
    *position = (size_t)number.integer - 1;
    return true;
}

bool find_output(Binder *binder, const BoundQuery *bound, const AstExpr *item, size_t *position)
{
    Error *error = binder->planner->error;
    *position = NO_COLUMN;
    if (item->kind == AST_NUMBER) {
        return find_output_by_number(bound, item, position, error);
    }
    for (size_t i = 0;
         item->kind == AST_COLUMN && item->qualifier == NULL && i < bound->visible_count; i++) {
        ScopeColumn output = {.name = bound->names[i],
                              .matches_any_case = bound->matches_any_case[i]};
        if (!scope_column_has_name(&output, item->text)) {
            continue;
        }
        if (*position != NO_COLUMN &&
            !expr_equals(bound->outputs.items[*position], bound->outputs.items[i])) {
            error_at(error, item->place, SQLSTATE_AMBIGUOUS_COLUMN,
                     "more than one selected column is named \"%s\"", item->text);
            return error_hint(error, "give them different names with AS");
        }
        *position = i;
    }
    return true;
}

static bool bind_order(Selection *selection, const AstQuery *query)
{
    BoundQuery *bound = selection->bound;
    Planner *planner = selection->binder->planner;
    SortKey *keys = arena_allocate(planner->arena, query->order_count * sizeof *keys);
    bound->order = (SortOrder){keys, query->order_count};
    for (size_t i = 0; keys != NULL && i < query->order_count; i++) {
        const AstOrder *item = &query->order[i];
        keys[i] = (SortKey){NO_COLUMN, item->is_descending, item->nulls_first};
        if (!find_output(selection->binder, bound, item->expr, &keys[i].column)) {
            return false;
        }
        if (keys[i].column != NO_COLUMN) {
            continue;
        }
        const Expr *expr = bind_expr(selection->binder, &selection->context, item->expr);
        keys[i].column = expr == NULL ? NO_COLUMN : exprs_find(bound->outputs, expr);
        if (expr != NULL && keys[i].column == NO_COLUMN && query->select.is_distinct) {
            error_at(planner->error, item->expr->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                     "with DISTINCT, ORDER BY can only use what is selected");
            return error_hint(planner->error, "add it to the select list");
        }
        if (keys[i].column == NO_COLUMN) {
            keys[i].column = bound->outputs.count;
            if (!add_output(selection, expr, "?column?", false, item->expr->place)) {
                return false;
            }
        }
    }
    return keys != NULL;
}

/* A name is first that of a column of FROM, and only then that of a selected one. */
static const Expr *bind_group_key(Selection *selection, const AstExpr *item)
{
    Binder *binder = selection->binder;
    const ScopeColumn *column = NULL;
    size_t output = NO_COLUMN;
    if (item->kind == AST_COLUMN && !scope_find(binder, &selection->from.scope, item->qualifier,
                                                (AstName){item->text, item->place}, &column)) {
        return NULL;
    }
    if (column == NULL && !find_output(binder, selection->bound, item, &output)) {
        return NULL;
    }
    if (output == NO_COLUMN) {
        ExprContext context = {.scope = &selection->from.scope, .clause = "GROUP BY"};
        return bind_expr(binder, &context, item);
    }
    const Expr *key = selection->bound->outputs.items[output];
    if (!expr_reads_only(key, selection->from.plan->columns)) {
        error_at(binder->planner->error, item->place, SQLSTATE_GROUPING_ERROR,
                 "an aggregate is not allowed in GROUP BY");
        error_hint(binder->planner->error, "compute it in a subquery in FROM");
        return NULL;
    }
    return key;
}

static const Expr *read_from_groups(void *context, const Expr *expr)
{
    Selection *selection = context;
    Planner *planner = selection->binder->planner;
    size_t key = expr->kind == EXPR_CONSTANT ? NO_COLUMN : exprs_find(selection->keys, expr);
    if (key != NO_COLUMN) {
        return planner_column(planner, selection->key_columns.items[key]);
    }
    if (expr->kind == EXPR_COLUMN &&
        ids_find(selection->aggregates.columns, expr->column) == NO_COLUMN) {
        const char *name = planner->column_names[expr->column];
        error_set(planner->error, SQLSTATE_GROUPING_ERROR,
                  "column \"%s\" must be in GROUP BY, or be used in an aggregate", name);
        error_hint(planner->error, "add it to GROUP BY, or write max(%s) or the like", name);
        return NULL;
    }
    return expr;
}

static bool regroup(Selection *selection, const Expr **expr, Place place)
{
    Planner *planner = selection->binder->planner;
    *expr = expr_substitute(planner_builder(planner), *expr,
                            (Substitution){read_from_groups, selection});
    return *expr != NULL || error_locate(planner->error, place);
}

static const Plan *plan_groups(Selection *selection, const AstSelect *select)
{
    Planner *planner = selection->binder->planner;
    Plan node = {
        .inputs = {selection->bound->plan},
        .aggregates = selection->aggregates.items,
        .aggregate_count = selection->aggregates.count,
        .keeps_empty_group = select->group_by.count == 0,
    };
    for (size_t i = 0; i < select->group_by.count; i++) {
        const Expr *key = bind_group_key(selection, select->group_by.items[i]);
        if (!exprs_append(planner, &selection->keys, key)) {
            return NULL;
        }
        const char *name = key->kind == EXPR_COLUMN ? planner->column_names[key->column] : "key";
        if (!exprs_append(planner, &node.keys[0], key) ||
            !planner_add_column(planner, name, key->type, &selection->key_columns)) {
            return NULL;
        }
    }
    bool has_columns = ids_append_all(planner, &node.columns, selection->key_columns) &&
                       ids_append_all(planner, &node.columns, selection->aggregates.columns);
    return has_columns ? plan_aggregate(planner, node) : NULL;
}

static bool apply_grouping(Selection *selection, const AstSelect *select)
{
    BoundQuery *bound = selection->bound;
    Exprs having = {0};
    if (!bind_conjuncts(selection->binder, &selection->context, select->having, &having)) {
        return false;
    }
    if (select->group_by.count == 0 && selection->aggregates.count == 0 && select->having == NULL) {
        return true;
    }
    const Plan *groups = plan_groups(selection, select);
    for (size_t i = 0; groups != NULL && i < bound->outputs.count; i++) {
        if (!regroup(selection, &bound->outputs.items[i], selection->places[i])) {
            return false;
        }
    }
    for (size_t i = 0; groups != NULL && i < having.count; i++) {
        if (!regroup(selection, &having.items[i], select->having->place)) {
            return false;
        }
    }
    bound->plan = plan_filter(selection->binder->planner, groups, having);
    bound->is_stream = false;
    bound->counts_in_arrival_order = false;
    return bound->plan != NULL;
}

static bool bind_source(Selection *selection, const AstSelect *select, const WithScope *with)
{
    Planner *planner = selection->binder->planner;
    BoundFrom *from = &selection->from;
    if (select->from == NULL) {
        from->plan = plan_make(planner, (Plan){.kind = PLAN_VALUES, .row_count = 1});
    } else if (!bind_from(selection->binder, select->from, with, from)) {
        return false;
    }
    Exprs conjuncts = {0};
    ExprContext context = {.scope = &from->scope, .clause = "WHERE"};
    if (!bind_conjuncts(selection->binder, &context, select->where, &conjuncts)) {
        return false;
    }
    *selection->bound = (BoundQuery){
        .plan = plan_filter(planner, from->plan, conjuncts),
        .is_stream = from->is_stream,
        .counts_in_arrival_order = from->counts_in_arrival_order,
        .lineage = from->lineage,
    };
    return selection->bound->plan != NULL;
}

bool bind_select(Binder *binder, const AstQuery *query, const WithScope *with, BoundQuery *bound)
{
    const AstSelect *select = &query->select;
    Selection selection = {.binder = binder, .bound = bound};
    selection.context = (ExprContext){&selection.from.scope, &selection.aggregates, "SELECT"};
    if (!bind_source(&selection, select, with)) {
        return false;
    }
    for (size_t i = 0; i < select->item_count; i++) {
        if (!bind_select_item(&selection, &select->items[i])) {
            return false;
        }
    }
    bound->visible_count = bound->outputs.count;
    if (!bind_order(&selection, query) || !apply_grouping(&selection, select)) {
        return false;
    }
    if (!select->is_distinct) {
        return true;
    }
    bound->counts_in_arrival_order = false;
    const Plan *rows = bound_query_project(binder, bound, bound->visible_count);
    return bound_query_take_plan(binder, bound, plan_distinct(binder->planner, rows));
}
