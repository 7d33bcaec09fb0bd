#include "engine/system/running.h"

#include "engine/outputs/outlet.h"
#include "engine/system/system.h"
#include "engine/system/tables.h"

bool running_object_find(const weir *engine, const Definition *definition, RunningObject *object)
{
    AstObjectKind kind = definition->kind;
    if (kind != AST_OBJECT_MATERIALIZED_VIEW && kind != AST_OBJECT_SINK &&
        kind != AST_OBJECT_RULE) {
        return false;
    }
    const Input *result = input_of(catalog_find_input(&engine->catalog, definition->name, false));
    *object = (RunningObject){definition, result, result == NULL ? NULL : result->producer,
                              find_outlet_query(engine, definition->name)};
    return true;
}

bool for_each_running(SystemRows *rows, bool (*add)(SystemRows *, const RunningObject *))
{
    const Catalog *catalog = &rows->engine->catalog;
    bool is_done = sharing_catch_up(rows->engine, true);
    for (size_t i = 0; is_done && i < catalog->definition_count; i++) {
        RunningObject object;
        is_done = !running_object_find(rows->engine, catalog->definitions[i], &object) ||
                  add(rows, &object);
        arena_clear(rows->arena);
    }
    return is_done;
}

const char *running_object_status(const RunningObject *object)
{
    const Input *result = object->result;
    if (object->definition->stop_reason != NULL ||
        (result != NULL && (result->has_stopped || view_is_halted(result)))) {
        return "stopped";
    }
    bool has_ended = result != NULL ? result->has_ended : object->acting == NULL;
    return has_ended ? "ended" : "running";
}

/* Without memory for the reason, the incident alone gives it. */
void monitor_note_stop(const Query *query, const char *cause)
{
    if (query->outlet == NULL && !query_is_view(query)) {
        return;
    }
    const char *name = query->outlet != NULL ? query->outlet->name : query->target->schema.name;
    Definition *definition =
        catalog_find_definition(&query->engine->catalog, (Reference){name, false});
    if (definition != NULL && definition->stop_reason == NULL) {
        definition->stop_reason = arena_copy_text(&definition->arena, cause, strlen(cause));
    }
}

bool query_has_operators(const Query *query)
{
    return query != NULL && !query->has_ended && !query->is_halted;
}

static const Query *query_of_plan(const weir *engine, const QueryPlan *plan)
{
    const Query *query = engine->queries;
    while (query != NULL && query->plan != plan) {
        query = query->next;
    }
    return query;
}

const Query *query_of_line(const Query *query, const PlanLine *line)
{
    const Query *owner =
        line->plan == query->plan ? query : query_of_plan(query->engine, line->plan);
    return query_has_operators(owner) ? owner : NULL;
}

Measurement query_measure(const Query *query, const PlanLine *line, size_t *sharer_count)
{
    const Query *owner = query_of_line(query, line);
    *sharer_count = 1;
    return owner != NULL ? query_measure_node(owner, line->position, sharer_count)
                         : (Measurement){0};
}

size_t query_state_bytes(const Query *query)
{
    if (query == NULL) {
        return 0;
    }
    size_t bytes = memory_used_bytes(&query->memory) + taps_used_bytes(query, true);
    for (size_t i = 0; i < query->input_count; i++) {
        const QueryPlan *feeder = query->readers[i].input->schema.feeder;
        bytes += feeder == NULL ? 0 : query_state_bytes(query_of_plan(query->engine, feeder));
    }
    return bytes;
}

static bool is_loading(const Input *input)
{
    return input->source != NULL && input->schema.is_table && !input->is_loaded;
}

/* A query that waits for a table's first rows has no clock yet. */
const Input *query_slowest_input(const Query *query)
{
    const Input *slowest = NULL;
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        if (input->has_ended) {
            continue;
        }
        if (input->schema.time_kind == TIME_SYSTEM) {
            if (query->awaits_loads && is_loading(input)) {
                return input;
            }
        } else if (slowest == NULL || input->frontier.released < slowest->frontier.released) {
            slowest = input;
        }
    }
    const Input *behind = slowest != NULL && slowest->producer != NULL
                              ? query_slowest_input(slowest->producer)
                              : NULL;
    return behind != NULL ? behind : slowest;
}
