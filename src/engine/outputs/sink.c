/* CREATE SINK: a query whose rows or changes go to a target. */
#include "engine/durable/durable.h"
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
              "the changes of the new query of \"%s\" would not follow from those in its target",
              outlet->name);
    return error_hint(error,
                      "name another target, or write DROP SINK %s before this; that empties a "
                      "file, but nothing at a URI",
                      outlet->name);
}

static void notice_doubtful_key(const Execution *execution, const QueryPlan *plan,
                                const Target *target)
{
    size_t first = 0;
    Ids key = target != NULL && !plan->bound.is_stream ? target_key(target, &first) : (Ids){0};
    const Properties *properties = &plan->root->properties;
    bool is_unique = properties->has_unique_key;
    for (size_t i = 0; is_unique && i < properties->unique_key.count; i++) {
        size_t place = ids_find(plan->root->columns, properties->unique_key.items[i]);
        is_unique = place != NO_COLUMN && ids_find(key, first + place) != NO_COLUMN;
    }
    if (key.count > 0 && !is_unique && !folder_is_recovering(execution->engine)) {
        engine_notice(execution->engine,
                      "if two rows share a key, the removal of one deletes both there; GROUP BY or "
                      "DISTINCT ON the key rules that out",
                      "nothing shows that the key of \"%s\" is unique",
                      execution->statement->name.text);
    }
}

bool sink_define(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    Query *old = find_outlet_query(engine, statement->name.text);
    QueryPlan *plan = execution_bind_successor(execution, old);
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
    if (outlet != NULL && old != NULL && !check_successor(old, outlet, &rows)) {
        outlet_close(outlet);
        outlet_free(outlet);
        outlet = NULL;
    }
    if (outlet != NULL) {
        notice_doubtful_key(execution, plan, outlet->actions[ON_FIRING].target);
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
