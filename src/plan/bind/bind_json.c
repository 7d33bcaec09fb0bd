/*
 * Shorthands for JSON.
 *
 * `document.name` is the JSONB field of that name. Where it meets a value of another type, or a
 * function that has no use for JSONB, it is read as that type instead. A table's name as the
 * argument of to_jsonb or its kin is an object of the table's columns.
 */
#include "plan/bind/binder.h"

#include <string.h>

static const Expr *text_constant(ExprBuilder builder, const char *text)
{
    return expr_constant(builder, type_of(TYPE_TEXT), value_of_string(text, strlen(text)));
}

const Expr *json_field(Binder *binder, const Expr *document, const char *name)
{
    ExprBuilder builder = binder_builder(binder);
    if (document != NULL && document->type.kind != TYPE_JSONB) {
        error_set(builder.error, SQLSTATE_TYPE_MISMATCH, "a value of type %s has no field \"%s\"",
                  type_name(document->type).text, name);
        error_hint(builder.error,
                   "a dot follows the name of a table, or a JSONB value; there are no schemas");
        return NULL;
    }
    return expr_binary(builder, ".", document, text_constant(builder, name));
}

const Expr *json_field_as(ExprBuilder builder, const Expr *expr, Type type)
{
    if (expr == NULL || !expr_is_call(expr, ".") || type.kind == TYPE_JSONB) {
        return expr;
    }
    return expr_cast(builder, expr_call(builder, ".>", expr->operands, 2), type, CAST_EXPLICIT);
}

const Expr *json_field_like(ExprBuilder builder, const Expr *expr, const Expr *other)
{
    if (other == NULL) {
        return expr;
    }
    TypeKind kind = other->type.kind == TYPE_UNKNOWN ? TYPE_TEXT : other->type.kind;
    bool is_exact_number =
        type_is_numeric(other->type) && type_storage(other->type) != STORAGE_FLOAT;
    return kind == TYPE_ARRAY
               ? expr
               : json_field_as(builder, expr, type_of(is_exact_number ? TYPE_DECIMAL : kind));
}

bool json_fields_as(Binder *binder, Exprs exprs, TypeKind kind, Exprs *converted)
{
    bool has_field = false;
    *converted = (Exprs){0};
    for (size_t i = 0; i < exprs.count; i++) {
        has_field |= expr_is_call(exprs.items[i], ".");
    }
    for (size_t i = 0; has_field && i < exprs.count; i++) {
        has_field =
            exprs_append(binder->planner, converted,
                         json_field_as(binder_builder(binder), exprs.items[i], type_of(kind)));
    }
    return has_field;
}

/* Arithmetic and || could take JSONB, but on a field they mean numbers and texts. */
const Expr *call_on_json_fields(Binder *binder, const char *name, Exprs operands)
{
    static const TypeKind kinds[] = {TYPE_JSONB, TYPE_TEXT, TYPE_DECIMAL, TYPE_TIMESTAMPTZ};
    Error *error = binder->planner->error;
    size_t first = strcmp(name, "||") == 0 ? 1 : 0;
    first = strcmp(name, "-") == 0 ? 2 : first;
    Exprs converted;
    for (size_t i = first;
         i < sizeof kinds / sizeof *kinds && json_fields_as(binder, operands, kinds[i], &converted);
         i++) {
        const Expr *call =
            expr_call(binder_builder(binder), name, converted.items, converted.count);
        if (call != NULL || !error_is_set(error)) {
            return call;
        }
        error_clear(error);
    }
    return expr_call(binder_builder(binder), name, operands.items, operands.count);
}

static bool takes_whole_rows(const char *function)
{
    static const char *const names[] = {"to_jsonb", "to_json", "row_to_json", "jsonb_agg",
                                        "json_agg"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(function, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool list_pairs(Binder *binder, const Scope *scope, const char *table, Exprs *pairs)
{
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (!column->is_hidden && scope_column_belongs_to(column, table) &&
            (!exprs_append(binder->planner, pairs,
                           text_constant(binder_builder(binder), column->name)) ||
             !exprs_append(binder->planner, pairs, column->expr))) {
            return false;
        }
    }
    return true;
}

/* A row that is only counted is as good as the array of its fields. */
bool bind_arguments(Binder *binder, const ExprContext *context, const AstExpr *call,
                    Exprs *arguments)
{
    const AstExpr *only = call->operands.count == 1 ? call->operands.items[0] : NULL;
    Exprs parts = {0};
    const ScopeColumn *column = NULL;
    bool is_counted_row = only != NULL && only->kind == AST_ROW && strcmp(call->text, "count") == 0;
    bool may_be_table = only != NULL && only->kind == AST_COLUMN && only->qualifier == NULL &&
                        takes_whole_rows(call->text);
    if ((is_counted_row && !bind_exprs(binder, context, only->operands, &parts)) ||
        (may_be_table &&
         (!scope_find(binder, context->scope, NULL, (AstName){only->text, only->place}, &column) ||
          (column == NULL && !list_pairs(binder, context->scope, only->text, &parts))))) {
        return false;
    }
    *arguments = (Exprs){0};
    if (parts.count == 0) {
        return bind_exprs(binder, context, call->operands, arguments);
    }
    return exprs_append(binder->planner, arguments,
                        expr_call(binder_builder(binder),
                                  is_counted_row ? "jsonb_build_array" : "jsonb_build_object",
                                  parts.items, parts.count));
}
