#include "plan/aggregate_call.h"

#include <string.h>

#include "plan/aggregates/lowering.h"

static const AggregateForm *find_form(const char *name)
{
    static const AggregateForm *const families[] = {
        BASIC_AGGREGATES,
        STATISTICAL_AGGREGATES,
        ORDERED_SET_AGGREGATES,
        SEQUENCE_AGGREGATES,
    };
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        for (const AggregateForm *form = families[i]; form->name != NULL; form++) {
            if (strcmp(name, form->name) == 0) {
                return form;
            }
        }
    }
    return NULL;
}

bool is_aggregate_name(const char *name)
{
    return find_form(name) != NULL;
}

static bool check_clauses(const AggregateForm *form, const AggregateCall *call, Error *error)
{
    if (!call->is_within_group) {
        return form->within_group != WITHIN_GROUP_ALWAYS ||
               error_set(error, SQLSTATE_WRONG_OBJECT_TYPE, "%s needs WITHIN GROUP", form->name);
    }
    if (form->within_group == WITHIN_GROUP_NEVER) {
        return error_set(error, SQLSTATE_WRONG_OBJECT_TYPE, "%s cannot have WITHIN GROUP",
                         form->name);
    }
    if (call->is_distinct) {
        return error_set(error, SQLSTATE_SYNTAX_ERROR, "DISTINCT cannot go with WITHIN GROUP");
    }
    return call->order.count == 1 ||
           error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "%s orders by one value", form->name);
}

static bool check_arguments(const AggregateForm *form, const AggregateCall *call, Error *error)
{
    static const char *const amounts[] = {"no arguments", "one argument", "two arguments"};
    size_t wanted = form->argument_count - call->is_within_group;
    bool is_right =
        call->has_star ? strcmp(form->name, "count") == 0 : call->arguments.count == wanted;
    return is_right || error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "%s takes %s", form->name,
                                 amounts[wanted]);
}

const Expr *lower_aggregate_call(Planner *planner, const AggregateCall *call, AggregateCalls *calls)
{
    if (call->routine != NULL) {
        return lower_routine(&(Lowering){planner, planner_builder(planner), NULL, *call, calls});
    }
    const AggregateForm *form = find_form(call->name);
    if (!check_clauses(form, call, planner->error) ||
        !check_arguments(form, call, planner->error)) {
        error_hint(planner->error, "write %s%s", form->name, form->usage);
        return NULL;
    }
    Lowering lowering = {planner, planner_builder(planner), form, *call, calls};
    return form->lower(&lowering);
}
