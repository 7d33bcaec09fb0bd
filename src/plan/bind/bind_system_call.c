/* Calls of the system's functions: those in SQL, and the few that SQL cannot define. */
#include "plan/bind/system.h"

#include "expr/functions/kernel.h"
#include "expr/functions/volatile.h"
#include "format/pg_types.h"

/* An object may be given by its name or by its number, and a number in any width. */
static const Expr *bind_in_place(Binder *binder, const ExprContext *context, const AstExpr *ast,
                                 const SystemFunction *function, Exprs operands)
{
    Planner *planner = binder->planner;
    const Expr *known = find_known_subquery(context, ast, operands);
    if (known != NULL) {
        return known;
    }
    const AstStatement *definition =
        system_function_parse(function, planner->arena, planner->error);
    Exprs arguments = {0};
    bool is_done = definition != NULL;
    for (size_t i = 0; is_done && i < operands.count; i++) {
        Type type = definition->function.parameters[i].type;
        is_done = exprs_append(planner, &arguments,
                               cast_with_aliases(binder, operands.items[i], type, CAST_ASSIGNMENT));
    }
    const Expr *result =
        is_done ? bind_function_body(binder, context, definition, arguments) : NULL;
    if (result == NULL && !script_is_system(ast->place.script)) {
        planner->error->line = 0; /* so that it is placed at the call, and not in built-in text */
    }
    return remember_subquery(binder, context, (KnownSubquery){ast, operands, result});
}

static const Expr *bind_type_of(Binder *binder, const Expr *operand)
{
    uint32_t oid = operand->type.kind == TYPE_UNKNOWN ? PG_OID_UNKNOWN : pg_oid_of(operand->type);
    return expr_constant(binder_builder(binder),
                         type_with_alias(type_of(TYPE_INTEGER), ALIAS_REGTYPE),
                         value_of_integer(oid));
}

static const Expr *bind_sleep(Binder *binder, const ExprContext *context, const AstExpr *ast,
                              const Expr *seconds)
{
    ExprBuilder builder = binder_builder(binder);
    if (context->with == NULL) {
        error_set(builder.error, SQLSTATE_NOT_SUPPORTED, "pg_sleep is not allowed in %s",
                  context->clause);
        error_hint(builder.error, "call it in a SELECT of its own");
        return NULL;
    }
    seconds = expr_cast(builder, seconds, type_of(TYPE_DOUBLE), CAST_IMPLICIT);
    return expr_apply(builder, sleep_function(&ast->place), &seconds, 1);
}

/* It takes two texts, and then any booleans. */
static const Expr *apply_to(Binder *binder, Function function, Exprs operands)
{
    ExprBuilder builder = binder_builder(binder);
    for (size_t i = 0; i < operands.count; i++) {
        Type type = type_of(i < 2 ? TYPE_TEXT : TYPE_BOOLEAN);
        operands.items[i] = expr_cast(builder, operands.items[i], type, CAST_IMPLICIT);
    }
    return expr_apply(builder, function, operands.items, operands.count);
}

static bool refuse_setting_row(Call *call, size_t row)
{
    return call_fail(call, row, SQLSTATE_NOT_SUPPORTED,
                     "set_config takes constants, as a whole column of a SELECT without FROM");
}

/* The engine carries out the calls that stand where they may, and puts their results in place. */
static bool refuse_setting(Call *call)
{
    return each_row(call, refuse_setting_row);
}

static bool raise_row(Call *call, size_t row)
{
    char code[sizeof SQLSTATE_NOT_SUPPORTED] = {0};
    Text given = text_at(call, 0, row);
    Text message = text_at(call, 1, row);
    text_write(code, text_until(given, given.length < sizeof code ? given.length : 0));
    return call_fail(call, row, code, "%.*s", (int)message.length, message.bytes);
}

/* raise(sqlstate, message) is only for the functions in SQL. */
static bool raise_errors(Call *call)
{
    return each_row(call, raise_row);
}

static TypeAlias alias_read_by(const char *name)
{
    for (TypeAlias alias = ALIAS_REGTYPE; strncmp(name, "to_", 3) == 0 && alias <= ALIAS_REGPROC;
         alias++) {
        if (strcmp(name + 3, type_alias_name(type_with_alias(type_of(TYPE_INTEGER), alias))) == 0) {
            return alias;
        }
    }
    return ALIAS_NONE;
}

static bool is_call_of(const AstExpr *ast, Exprs operands, const char *name, size_t count)
{
    return operands.count == count && strcmp(ast->text, name) == 0;
}

bool bind_system_call(Binder *binder, const ExprContext *context, const AstExpr *ast,
                      Exprs operands, const Expr **result)
{
    const SystemFunction *function = system_function_find(ast->text, operands.count);
    Function failing = {.result = type_of(TYPE_TEXT), .can_fail = true};
    if (function != NULL) {
        *result = bind_in_place(binder, context, ast, function, operands);
    } else if (operands.count == 1 && alias_read_by(ast->text) != ALIAS_NONE) {
        *result = read_object_name(binder, operands.items[0], alias_read_by(ast->text), false);
    } else if (is_call_of(ast, operands, "pg_typeof", 1)) {
        *result = bind_type_of(binder, operands.items[0]);
    } else if (is_call_of(ast, operands, "pg_sleep", 1)) {
        *result = bind_sleep(binder, context, ast, operands.items[0]);
    } else if (is_call_of(ast, operands, "set_config", 3)) {
        failing.name = "set_config";
        failing.kernel = refuse_setting;
        *result = apply_to(binder, failing, operands);
    } else if (is_call_of(ast, operands, "raise", 2) && script_is_system(ast->place.script)) {
        failing.name = "raise";
        failing.kernel = raise_errors;
        failing.is_strict = true;
        *result = apply_to(binder, failing, operands);
    } else {
        return false;
    }
    return true;
}
