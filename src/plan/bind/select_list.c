/* The select list, and the clauses that can name its columns. */
#include "plan/bind/selection.h"

#include <string.h>

#include "data/value_text.h"
#include "plan/bind/models.h"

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
        [TYPE_INTERVAL] = "interval",   [TYPE_JSONB] = "jsonb",
    };
    const AstExpr *inner = ast;
    while (inner->kind == AST_CAST) {
        inner = inner->operands.items[0];
    }
    if (inner->kind == AST_SUBQUERY && inner->query->kind == AST_SELECT &&
        inner->query->step.kind < AST_STEP_ROWS) {
        const AstSelectItem *only = &inner->query->select.items[0];
        return only->alias.text != NULL ? only->alias.text : default_name(only->expr);
    }
    const char *name = inner->label;
    if (name == NULL && (inner->kind == AST_COLUMN || inner->kind == AST_CALL)) {
        name = inner->text;
    }
    if (name != NULL && strcmp(name, "?column?") != 0) {
        return name;
    }
    if (ast->kind == AST_CAST) {
        Type type = ast->type.kind == TYPE_ARRAY ? type_element(ast->type) : ast->type;
        if (type_alias(type) != ALIAS_NONE) {
            return type_alias_name(ast->type);
        }
        if (type_equals(type, type_internal_char())) {
            return "char";
        }
        return type.kind == TYPE_TEXT && type.length > 0 ? "varchar" : type_labels[type.kind];
    }
    return ast->kind == AST_CASE ? "case" : "?column?";
}

bool selection_add_output(Selection *selection, const Expr *expr, const char *name,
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
    const Scope *scope = scope_of_table(&selection->context, star->qualifier);
    size_t before = selection->bound->outputs.count;
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (!column->is_hidden && scope_column_belongs_to(column, star->qualifier) &&
            !selection_add_output(selection, column->expr, column->name, column->matches_any_case,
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
    return error_hint(error, scope->count > 0 ? "name a hidden column, such as _time"
                                              : "add a FROM, with an input that has columns");
}

/*
 * A result's header does not depend on how a file spells its own, so it is the query's word. That
 * keeps its capitals if it has just those of the file, as `dateTime` may.
 */
const char *name_of_reference(const AstExpr *reference, const ScopeColumn *column)
{
    const Script *script = reference->place.script;
    if (column == NULL || script == NULL) {
        return reference->text;
    }
    size_t start = reference->place.offset +
                   (reference->qualifier != NULL ? strlen(reference->qualifier) + 1 : 0);
    size_t length = strlen(column->name);
    bool is_as_written = start + length <= script->length &&
                         memcmp(script->bytes + start, column->name, length) == 0;
    return is_as_written ? column->name : reference->text;
}

static bool bind_select_item(Selection *selection, const AstSelectItem *item)
{
    const AstExpr *ast = item->expr;
    if (ast->kind == AST_STAR) {
        return expand_star(selection, ast);
    }
    const Expr *expr = bind_expr(selection->binder, &selection->context, ast);
    if (expr == NULL || item->alias.text != NULL || ast->kind != AST_COLUMN ||
        find_loop_variable(selection->binder, ast) != NULL) {
        const char *name = item->alias.text != NULL ? item->alias.text : default_name(ast);
        return expr != NULL && selection_add_output(selection, expr, name, false, ast->place);
    }
    const ScopeColumn *column;
    return scope_find(selection->binder, &selection->from.scope, ast->qualifier,
                      (AstName){ast->text, ast->place}, &column) &&
           selection_add_output(selection, expr, name_of_reference(ast, column),
                                column != NULL && column->matches_any_case, ast->place);
}

bool bind_select_list(Selection *selection)
{
    for (size_t i = 0; i < selection->select->item_count; i++) {
        if (!bind_select_item(selection, &selection->select->items[i])) {
            return false;
        }
    }
    selection->bound->visible_count = selection->bound->outputs.count;
    return true;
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

/* What is not selected becomes a hidden output. */
static bool find_or_add_output(Selection *selection, const AstExpr *item, size_t *position)
{
    BoundQuery *bound = selection->bound;
    Error *error = selection->binder->planner->error;
    if (!find_output(selection->binder, bound, item, position)) {
        return false;
    }
    if (*position != NO_COLUMN) {
        return true;
    }
    const Expr *expr = bind_expr(selection->binder, &selection->context, item);
    *position = expr == NULL
                    ? NO_COLUMN
                    : expr_find_as_written(bound->outputs.items, bound->outputs.count, expr);
    if (expr == NULL || *position != NO_COLUMN) {
        return expr != NULL;
    }
    if (selection->select->is_distinct) {
        error_at(error, item->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                 "with DISTINCT, ORDER BY can only use what is selected");
        return error_hint(error, "add it to the select list");
    }
    *position = bound->outputs.count;
    return selection_add_output(selection, expr, "?column?", false, item->place);
}

bool bind_order(Selection *selection, const AstQuery *query)
{
    SortKey *keys =
        arena_allocate(selection->binder->planner->arena, query->order_count * sizeof *keys);
    selection->bound->order = (SortOrder){keys, query->order_count};
    for (size_t i = 0; keys != NULL && i < query->order_count; i++) {
        const AstOrder *item = &query->order[i];
        keys[i] = (SortKey){NO_COLUMN, item->is_descending, item->nulls_first};
        if (!find_or_add_output(selection, item->expr, &keys[i].column)) {
            return false;
        }
    }
    return keys != NULL;
}

bool bind_distinct_on(Selection *selection, Ids *positions)
{
    Planner *planner = selection->binder->planner;
    AstExprs items = selection->select->distinct_on;
    *positions = (Ids){0};
    for (size_t i = 0; items.count > 0 && i < selection->step->key_count; i++) {
        if (!ids_append(planner, positions, i)) {
            return false;
        }
    }
    for (size_t i = 0; i < items.count; i++) {
        size_t position;
        if (!find_or_add_output(selection, items.items[i], &position) ||
            !ids_add(planner, positions, position)) {
            return false;
        }
    }
    SortOrder order = selection->bound->order;
    Ids leading = {0};
    for (size_t i = 0; i < order.count && leading.count < positions->count; i++) {
        if (ids_find(*positions, order.keys[i].column) == NO_COLUMN) {
            error_at(planner->error, items.items[0]->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                     "ORDER BY must begin with the expressions of DISTINCT ON");
            return error_hint(planner->error,
                              "put those first, and then what chooses each one's row");
        }
        if (!ids_add(planner, &leading, order.keys[i].column)) {
            return false;
        }
    }
    return true;
}
