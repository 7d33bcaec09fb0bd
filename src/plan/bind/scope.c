/* The columns that an expression can name. */
#include "plan/bind/binder.h"

#include <strings.h>

bool scope_add(Binder *binder, Scope *scope, ScopeColumn column)
{
    return column.expr != NULL && arena_append(binder->planner->arena, &scope->columns,
                                               &scope->count, &column, sizeof column);
}

bool scope_column_has_name(const ScopeColumn *column, const char *name)
{
    return (column->matches_any_case ? strcasecmp(column->name, name)
                                     : strcmp(column->name, name)) == 0;
}

bool scope_column_belongs_to(const ScopeColumn *column, const char *table)
{
    if (table == NULL) {
        return !column->needs_qualifier;
    }
    return column->table != NULL && strcmp(column->table, table) == 0;
}

bool scope_find(Binder *binder, const Scope *scope, const char *table, AstName name,
                const ScopeColumn **found)
{
    const ScopeColumn *rival = NULL;
    *found = NULL;
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (!scope_column_belongs_to(column, table) || !scope_column_has_name(column, name.text)) {
            continue;
        }
        if (*found == NULL || ((*found)->is_hidden && !column->is_hidden)) {
            *found = column;
            rival = NULL;
        } else if ((*found)->is_hidden == column->is_hidden) {
            rival = column;
        }
    }
    if (rival == NULL) {
        return true;
    }
    Error *error = binder->planner->error;
    error_at(error, name.place, SQLSTATE_AMBIGUOUS_COLUMN, "column reference \"%s\" is ambiguous",
             name.text);
    if (table == NULL && rival->table != NULL && (*found)->table != NULL &&
        strcmp(rival->table, (*found)->table) != 0) {
        return error_hint(error, "write %s.%s or %s.%s", (*found)->table, name.text, rival->table,
                          name.text);
    }
    return error_hint(error, "give the columns or their tables different names with AS");
}

bool report_unknown_table(Binder *binder, const Scope *scope, const AstExpr *reference)
{
    NameList tables = {0};
    const char *last = NULL;
    for (size_t i = 0; i < scope->count; i++) {
        const char *table = scope->columns[i].table;
        if (table != NULL && table != last) {
            name_list_add(&tables, table);
            last = table;
        }
    }
    Error *error = binder->planner->error;
    error_at(error, reference->place, SQLSTATE_UNDEFINED_TABLE, "nothing in FROM is named \"%s\"",
             reference->qualifier);
    if (tables.count == 0) {
        return error_hint(error, "name an item of FROM with AS");
    }
    return error_hint(error, "the names here: %s", tables.text);
}

static void report_unknown_column(Binder *binder, const Scope *scope, const AstExpr *reference)
{
    NameList columns = {0};
    bool has_table = reference->qualifier == NULL;
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        has_table |= scope_column_belongs_to(column, reference->qualifier);
        if (!column->is_hidden && scope_column_belongs_to(column, reference->qualifier)) {
            name_list_add(&columns, column->name);
        }
    }
    if (!has_table) {
        report_unknown_table(binder, scope, reference);
        return;
    }
    Error *error = binder->planner->error;
    if (reference->qualifier == NULL && strcmp(reference->text, "now") == 0) {
        error_at(error, reference->place, SQLSTATE_NOT_SUPPORTED,
                 "NOW in an expression is not supported yet");
        error_hint(error, "a window such as [RANGE 1 HOUR] keeps the rows of the last hour");
        return;
    }
    error_at(error, reference->place, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" does not exist",
             excerpt_of(reference->text, strlen(reference->text)).text);
    if (columns.count == 0) {
        error_hint(error, "there are no columns here; a text is written in single quotes");
    }
    error_hint(error, "the columns here: %s", columns.text);
}

const Expr *scope_resolve(Binder *binder, const Scope *scope, const AstExpr *column)
{
    const ScopeColumn *found;
    if (!scope_find(binder, scope, column->qualifier, (AstName){column->text, column->place},
                    &found)) {
        return NULL;
    }
    if (found == NULL) {
        report_unknown_column(binder, scope, column);
        return NULL;
    }
    return found->expr;
}
