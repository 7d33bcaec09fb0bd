/* What a rule acts on: each row that enters its query's result; or with PER, each key that does. */
#include "plan/bind/models.h"

static bool show_scope(Binder *binder, const BoundFrom *result, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    size_t count = result->scope.count;
    *bound = (BoundQuery){
        .plan = result->plan,
        .names = arena_allocate(planner->arena, (count + 1) * sizeof *bound->names),
        .visible_count = count,
        .order = result->shown_order.order,
        .is_stream = result->is_stream,
        .lineage.inputs = result->lineage.inputs, /* the rule's query has run on to its periods */
    };
    for (size_t i = 0; bound->names != NULL && i < count; i++) {
        bound->names[i] = result->scope.columns[i].name;
    }
    return bound->names != NULL && planner_columns(planner, result->plan->columns, &bound->outputs);
}

static bool bind_keys(Binder *binder, const BoundFrom *result, AstNames per, Extension *keyed,
                      Exprs *keys)
{
    Planner *planner = binder->planner;
    for (size_t i = 0; i < per.count; i++) {
        const ScopeColumn *found;
        size_t id;
        if (!scope_find(binder, &result->scope, NULL, per.items[i], &found)) {
            return false;
        }
        if (found == NULL) {
            error_at(planner->error, per.items[i].place, SQLSTATE_UNDEFINED_COLUMN,
                     "PER names \"%s\", which the rule's query does not select", per.items[i].text);
            return error_hint(planner->error, "add it to the select list");
        }
        if (!extension_add(planner, keyed, expr_as_key(planner_builder(planner), found->expr),
                           "key", &id) ||
            !exprs_append(planner, keys, planner_column(planner, id))) {
            return false;
        }
    }
    return true;
}

/* Of several rows with one key, the first in the query's order stands for them. */
static const Plan *plan_alert(Binder *binder, const BoundFrom *result, const AstRule *rule)
{
    Planner *planner = binder->planner;
    Ids columns = result->plan->columns;
    SortOrder shown = result->shown_order.order;
    SortKey *keys = arena_copy(planner->arena, shown.keys, shown.count * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < shown.count; i++) {
        keys[i].column = columns.items[keys[i].column];
    }
    Extension keyed = {.input = result->plan};
    Plan top = {.kind = PLAN_TOP, .end = 1};
    Plan alert = {.kind = PLAN_ALERT};
    if (keys == NULL || !bind_keys(binder, result, rule->per, &keyed, &top.keys[0]) ||
        !sort_order_by_values(planner, (SortOrder){keys, shown.count}, columns, &top.order) ||
        !planner_add_column(planner, "clears", type_of(TYPE_BOOLEAN), &alert.added) ||
        (rule->after.kind != AST_DURATION_ABSENT &&
         !duration_in_ticks(rule->after, planner->clock, &alert.ticks, planner->error))) {
        return NULL;
    }
    top.inputs[0] = extension_finish(planner, &keyed);
    alert.keys[0] = top.keys[0];
    alert.inputs[0] = plan_make(
        planner,
        (Plan){.kind = PLAN_NET, .inputs = {plan_make(planner, top)}, .waits_for_close = true});
    return plan_make(planner, alert);
}

bool bind_rule_rows(Binder *binder, const InputSchema *result, const AstStatement *statement,
                    BoundQuery *bound)
{
    Planner *planner = binder->planner;
    BoundFrom from = {0};
    if (!bind_input(binder, result, &from) || !show_scope(binder, &from, bound)) {
        return false;
    }
    bound->is_stream = true;
    if (!statement->rule.is_alert) {
        bound->plan =
            from.is_stream ? from.plan : plan_insertions(planner, from.plan, (SortOrder){0});
        return bound->plan != NULL;
    }
    bound->plan = plan_alert(binder, &from, &statement->rule);
    bound->names[bound->visible_count++] = "clears";
    return bound->plan != NULL &&
           exprs_append(planner, &bound->outputs,
                        planner_column(planner, bound->plan->added.items[0]));
}
