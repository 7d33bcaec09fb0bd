/* The columns that an expression can name. */
#include "plan/bind/steps.h"

#include "base/loose_name.h"
#include <strings.h>

bool scope_add(Binder *binder, Scope *scope, ScopeColumn column)
{
    return column.expr != NULL && arena_append(binder->planner->arena, &scope->columns,
                                               &scope->count, &column, sizeof column);
}

bool scope_column_has_name(const ScopeColumn *column, const char *name)
{
    return column->matches_any_case ? loose_names_match(column->name, name)
                                    : strcmp(column->name, name) == 0;
}

bool scope_column_belongs_to(const ScopeColumn *column, const char *table)
{
    if (table == NULL) {
        return !column->needs_qualifier;
    }
    return column->table != NULL && strcmp(column->table, table) == 0;
}

bool scope_column_is_shown(const ScopeColumn *column)
{
    return !column->is_hidden && !column->needs_qualifier;
}

bool scope_has_time_column(const Scope *scope)
{
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (column->is_hidden && !column->needs_qualifier && strcmp(column->name, "_time") == 0) {
            return true;
        }
    }
    return false;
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
        if (table != NULL && table != last && !scope_column_is_key(&scope->columns[i])) {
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
    error_at(error, reference->place, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" does not exist",
             excerpt_of(reference->text, strlen(reference->text)).text);
    if (strcmp(reference->text, "_file") == 0) {
        error_hint(error, "a stream or a table that reads files has it if it declares _file TEXT");
    }
    if (columns.count == 0) {
        error_hint(error, "there are no columns here; a text is written in single quotes");
    }
    error_hint(error, "the columns here: %s", columns.text);
}

static bool scope_has_table(const Scope *scope, const char *table)
{
    for (size_t i = 0; table != NULL && i < scope->count; i++) {
        if (scope_column_belongs_to(&scope->columns[i], table)) {
            return true;
        }
    }
    return false;
}

const Scope *scope_of_table(const ExprContext *context, const char *table)
{
    const Scope *own = context->scope;
    for (const ExprContext *at = context; at != NULL; at = context_around(at)) {
        if (scope_has_table(at->scope, table)) {
            return at->scope;
        }
    }
    return own;
}

static bool check_is_in_reach(Binder *binder, const ExprContext *context, AstName name)
{
    for (const ExprContext *other = binder->beyond; other != NULL; other = context_around(other)) {
        if (other == context) {
            error_at(binder->planner->error, name.place, SQLSTATE_NOT_SUPPORTED,
                     "a subquery on system time cannot read \"%s\" of a query on event time",
                     name.text);
            return error_hint(binder->planner->error, "put the subquery in FROM, and join it");
        }
    }
    return true;
}

/* The innermost context that has the table, or without one the column, decides. */
static bool find_in_contexts(Binder *binder, const ExprContext **context, const char *table,
                             AstName name, const ScopeColumn **found)
{
    for (const ExprContext *at = *context; at != NULL; at = context_around(at)) {
        if (!scope_find(binder, at->scope, table, name, found)) {
            return false;
        }
        if (*found != NULL || scope_has_table(at->scope, table)) {
            *context = at;
            return check_is_in_reach(binder, at, name);
        }
    }
    return true;
}

/* `properties.mag` is a field of a JSONB column, where no table has that name. */
static bool bind_json_field(Binder *binder, const ExprContext *context, const AstExpr *reference,
                            const Expr **field)
{
    const ScopeColumn *document = NULL;
    *field = NULL;
    if (reference->qualifier == NULL || scope_has_table(context->scope, reference->qualifier)) {
        return true;
    }
    if (!find_in_contexts(binder, &context, NULL, (AstName){reference->qualifier, reference->place},
                          &document)) {
        return false;
    }
    if (document == NULL || document->expr->type.kind != TYPE_JSONB) {
        return true;
    }
    *field = json_field(binder, document->expr, reference->text);
    return *field != NULL;
}

const Expr *bind_column(Binder *binder, const ExprContext *context, const AstExpr *reference)
{
    const ScopeColumn *found = NULL;
    if (!find_in_contexts(binder, &context, reference->qualifier,
                          (AstName){reference->text, reference->place}, &found)) {
        return NULL;
    }
    bool is_bare_now = reference->qualifier == NULL && strcmp(reference->text, "now") == 0;
    if (is_bare_now && found != NULL) {
        Error *error = binder->planner->error;
        error_set(error, SQLSTATE_AMBIGUOUS_COLUMN,
                  "NOW could be the clock, or the column of that name");
        error_hint(error, "write now() for the clock, or put the table's name before the column");
        return NULL;
    }
    if (is_bare_now || found != NULL) {
        return is_bare_now ? bind_now(binder) : found->expr;
    }
    if (reference->qualifier == NULL && scope_has_table(context->scope, reference->text)) {
        Error *error = binder->planner->error;
        error_set(error, SQLSTATE_NOT_SUPPORTED, "\"%s\" is a whole row, which is not a value here",
                  reference->text);
        error_hint(error, "name one of its columns, or write %s.* or to_jsonb(%s)", reference->text,
                   reference->text);
        return NULL;
    }
    const Expr *field;
    if (bind_json_field(binder, context, reference, &field) && field == NULL) {
        report_unknown_column(binder, context->scope, reference);
    }
    return field;
}
