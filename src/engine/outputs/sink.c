/* CREATE SINK: a query whose rows or changes go to a target. */
#include "engine/outputs/outlet.h"

/* Only an edited script replaces a sink. A stream's new query goes on in the same file. */
static bool check_successor(const Query *old, const Outlet *outlet, const OutletRows *rows)
{
    const Action *action = &outlet->actions[ON_FIRING];
    Error *error = &old->engine->error;
    if (!rows->are_changes || action->is_to_stdout ||
        action->target != old->outlet->actions[ON_FIRING].target) {
        return true;
    }
    error_set(error, SQLSTATE_INVALID_DEFINITION,
              "the changes of the new query of \"%s\" would not follow from those in its file",
              outlet->name);
    return error_hint(error, "name another file, or write DROP SINK %s before this to empty it",
                      outlet->name);
}

bool sink_define(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    QueryPlan *plan = execution_bind(execution, NULL, (Ids){0});
    InputSchema schema = {0};
    OutletRows rows = {.schema = &schema};
    if (plan == NULL || !check_view_columns(statement, &plan->bound, &engine->error) ||
        !plan_finish(plan, DELIVER_CHANGES) ||
        !view_describe(&schema, statement, plan, execution->arena) ||
        !plan_is_live(engine, plan, &rows.is_live)) {
        return false;
    }
    rows.are_changes = !plan->bound.is_stream;
    Definition *definition =
        definition_create(&engine->catalog, AST_OBJECT_SINK, statement->name.text, statement,
                          plan->survey.references);
    Definition *replaced;
    if (!catalog_put_definition(&engine->catalog, definition, &replaced)) {
        return false;
    }
    Query *old = find_outlet_query(engine, statement->name.text);
    Outlet *outlet = outlet_create(execution, &rows, true);
    if (outlet != NULL && old != NULL && !check_successor(old, outlet, &rows)) {
        outlet_close(outlet);
        outlet_free(outlet);
        outlet = NULL;
    }
    if (outlet == NULL ||
        !query_create_for_outlet(engine, plan, execution->arena, statement->place, outlet)) {
        catalog_restore_definition(&engine->catalog, definition, replaced);
        return false;
    }
    if (old != NULL) {
        query_end(old);
    }
    definition_free(replaced);
    return true;
}
