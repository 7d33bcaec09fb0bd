/* CREATE SINK: a query whose rows or changes go to a target. */
#include "engine/outputs/outlet.h"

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
    Outlet *outlet = outlet_create(execution, &rows, true);
    if (outlet == NULL ||
        !query_create_for_outlet(engine, plan, execution->arena, statement->place, outlet)) {
        catalog_restore_definition(&engine->catalog, definition, replaced);
        return false;
    }
    return true;
}
