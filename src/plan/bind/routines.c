#include "plan/bind/routines.h"

const Routine *find_routine(const Binder *binder, const char *name)
{
    const Definition *definition =
        binder->catalog == NULL ? NULL
                                : catalog_find_definition(binder->catalog, (Reference){name, true});
    return definition == NULL ? NULL : definition->routine;
}

bool names_aggregate(const Binder *binder, const char *name)
{
    const Routine *routine = find_routine(binder, name);
    return routine != NULL ? routine->code.kind == WEIR_AGGREGATE : is_aggregate_name(name);
}

static bool hint_at_parameters(const Routine *routine, Error *error)
{
    NameList types = {0};
    for (size_t i = 0; i < routine->parameter_count; i++) {
        name_list_add(&types, type_name(routine->parameters[i]).text);
    }
    return error_hint(error, "it is declared as %s(%s)", routine->name, types.text);
}

/* A DECIMAL keeps its own digits on its way to text. */
static const Expr *pass_argument(ExprBuilder builder, const Expr *argument, Type parameter)
{
    if (argument->type.kind != TYPE_DECIMAL || parameter.kind != TYPE_DECIMAL) {
        argument = expr_cast(builder, json_field_as(builder, argument, parameter), parameter,
                             CAST_IMPLICIT);
    }
    return expr_cast(builder, argument, routine_passed_type(parameter), CAST_EXPLICIT);
}

bool pass_routine_arguments(Binder *binder, const Routine *routine, const AstExpr *call,
                            Exprs *arguments)
{
    Planner *planner = binder->planner;
    if (arguments->count != routine->parameter_count) {
        error_set(planner->error, SQLSTATE_UNDEFINED_FUNCTION, "%s takes %zu argument%s, not %zu",
                  routine->name, routine->parameter_count, routine->parameter_count == 1 ? "" : "s",
                  arguments->count);
        return hint_at_parameters(routine, planner->error);
    }
    for (size_t i = 0; i < arguments->count; i++) {
        arguments->items[i] =
            pass_argument(binder_builder(binder), arguments->items[i], routine->parameters[i]);
        if (arguments->items[i] == NULL) {
            error_locate(planner->error, call->operands.items[i]->place);
            return hint_at_parameters(routine, planner->error);
        }
    }
    Reference reference = {call->text, true};
    return arena_append(planner->arena, &binder->functions.items, &binder->functions.count,
                        &reference, sizeof reference);
}

/* The result is of the passed type. */
static const Expr *apply_routine(Binder *binder, const Routine *routine, const AstExpr *call,
                                 Exprs arguments, bool is_volatile)
{
    return pass_routine_arguments(binder, routine, call, &arguments)
               ? expr_apply(binder_builder(binder),
                            routine_function(routine, is_volatile ? &call->place : NULL),
                            arguments.items, arguments.count)
               : NULL;
}

const Expr *bind_routine_call(Binder *binder, const Routine *routine, const AstExpr *call,
                              Exprs arguments)
{
    Error *error = binder->planner->error;
    if (routine->code.kind == WEIR_ACTION) {
        error_set(error, SQLSTATE_WRONG_OBJECT_TYPE, "%s is an action, and has no value",
                  routine->name);
        error_hint(error, "a rule calls it: CREATE RULE r IF query THEN CALL %s(...)",
                   routine->name);
        return NULL;
    }
    return expr_cast(binder_builder(binder),
                     apply_routine(binder, routine, call, arguments, routine->is_volatile),
                     routine->result, CAST_EXPLICIT);
}

/* Whatever a routine says of itself, CALL wants it run, so the call counts as volatile. */
static const Expr *bind_called(Binder *binder, const ExprContext *context, const AstExpr *call)
{
    const Routine *routine = call->kind == AST_CALL ? find_routine(binder, call->text) : NULL;
    if (routine == NULL || routine->code.kind == WEIR_AGGREGATE || call->over != NULL) {
        return bind_expr(binder, context, call);
    }
    Exprs arguments;
    return check_is_plain_call(call, binder->planner->error) &&
                   bind_arguments(binder, context, call, &arguments)
               ? apply_routine(binder, routine, call, arguments, true)
               : NULL;
}

const Expr *bind_action(Binder *binder, const ExprContext *context, const AstExpr *call)
{
    const Expr *action = settle_clock(binder, bind_called(binder, context, call), true);
    if (action == NULL) {
        error_locate(binder->planner->error, call->place);
    }
    return action;
}
