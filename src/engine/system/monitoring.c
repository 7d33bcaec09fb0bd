/* weir_inputs and weir_views. docs/monitoring.md says what each column means. */
#include "engine/system/tables.h"

#include "engine/outputs/outlet.h"
#include "engine/system/running.h"

/* One instant in the three forms that a row shows. */
typedef struct ShownTime {
    Value text;
    Value ticks;
    Value lag_seconds;
} ShownTime;

static bool show_time(const SystemRows *rows, Time time, TimeKind kind, ShownTime *shown)
{
    *shown = (ShownTime){value_null(), value_null(), value_null()};
    if (time < -TIME_LIMIT || time > TIME_LIMIT) {
        return true;
    }
    time /= time_kind_ticks_per_unit(kind);
    TimeText *text = arena_allocate(rows->arena, sizeof *text);
    if (text == NULL) {
        return false;
    }
    *text = time_spelled(time, kind);
    shown->text = value_of_text(text->text);
    shown->ticks = value_of_integer(time);
    if (kind != TIME_INTEGER) {
        int64_t lag_microseconds = rows->now_ns / 1000 - time;
        shown->lag_seconds = value_of_float((double)lag_microseconds / MICROSECONDS_PER_SECOND);
    }
    return true;
}

/* A remote source's or target's. All are NULL for any other. */
typedef struct ShownConnection {
    Value state;
    Value error;
    Value lag;
    Value reconnects;
} ShownConnection;

static ShownConnection show_connection(const RemoteStatus *status, bool is_remote)
{
    if (!is_remote) {
        return (ShownConnection){value_null(), value_null(), value_null(), value_null()};
    }
    return (ShownConnection){
        value_of_text(status->state), value_of_text(status->is_down ? status->error : NULL),
        status->lag == LAG_UNKNOWN ? value_null() : value_of_integer(status->lag),
        value_of_integer(status->reconnects)};
}

static bool add_input(SystemRows *rows, const Input *input)
{
    const InputSchema *schema = &input->schema;
    const InputCounters *counters = &input->counters;
    Time watermark = schema->time_kind == TIME_SYSTEM ? TIME_NEVER : input->frontier.released;
    const Reorder *reorder = &input->reorder;
    const char *source;
    ShownTime shown;
    if (!hide_secrets(input->source_name, rows->arena, &source) ||
        !show_time(rows, watermark, schema->time_kind, &shown)) {
        return false;
    }
    RemoteStatus status;
    ShownConnection connection = show_connection(&status, input_report_connection(input, &status));
    Value row[] = {
        value_of_text(schema->is_file ? source : schema->name),
        value_of_text(schema->is_table ? "table" : "stream"),
        value_of_text(input->has_ended ? "ended" : "open"),
        value_of_text(source),
        shown.text,
        shown.ticks,
        shown.lag_seconds,
        value_of_integer(input->row_count),
        value_of_float(counters_rate(counters, rows->now_ns)),
        value_of_integer(counters->late_rows),
        value_of_integer(counters->malformed_rows),
        value_of_integer(counters->shed_rows),
        counters->offered_rows == 0
            ? value_null()
            : value_of_float((double)counters->shed_rows / (double)counters->offered_rows),
        value_of_count(row_queue_count(&reorder->in_order) + reorder->straggler_times.count),
        value_of_count(input_stored_rows(input)),
        value_of_count(input_stored_bytes(input)),
        counters->last_arrival_ns == 0 ? value_null()
                                       : value_of_integer(counters->last_arrival_ns / 1000),
        connection.state,
        connection.error,
        connection.lag,
        connection.reconnects,
    };
    return system_add_row(rows, row, sizeof row / sizeof *row);
}

static bool fill_inputs(SystemRows *rows)
{
    const weir *engine = rows->engine;
    bool is_done = true;
    for (const Input *input = engine->inputs; is_done && input != NULL; input = input->next) {
        bool is_named_by_uri = input->readers != NULL && source_is_remote(input->source);
        is_done = (input->is_anonymous && !is_named_by_uri) || input->schema.is_derived ||
                  input == engine->incidents.stream || add_input(rows, input);
    }
    return is_done;
}

/* Where a sink's or a rule's rows go. */
typedef struct ShownTargets {
    const char *target;
    const char *stream_names[2]; /* by occasion; either may be NULL */
    Value streams;
} ShownTargets;

static bool find_targets(const SystemRows *rows, const Definition *definition, ShownTargets *shown)
{
    *shown = (ShownTargets){.streams = value_null()};
    if (definition->kind == AST_OBJECT_MATERIALIZED_VIEW) {
        return true;
    }
    const AstStatement *statement = definition_parse(definition, rows->arena, &rows->engine->error);
    if (statement == NULL) {
        return false;
    }
    const AstAction *actions[] = {&statement->rule.then, &statement->rule.on_clear};
    Value streams[2];
    size_t count = 0;
    for (size_t i = 0; i < 2; i++) {
        shown->stream_names[i] = actions[i]->stream.text;
        if (actions[i]->stream.text != NULL) {
            streams[count++] = value_of_text(actions[i]->stream.text);
        }
    }
    return hide_secrets(statement->rule.then.target.name.text, rows->arena, &shown->target) &&
           (count == 0 ||
            make_array(type_of(TYPE_TEXT), streams, count, rows->arena, &shown->streams));
}

static bool add_new_references(References *all, References more, Arena *arena)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < more.count; i++) {
        is_done = references_have(*all, more.items[i]) ||
                  arena_append(arena, &all->items, &all->count, &more.items[i], sizeof(Reference));
    }
    return is_done;
}

/* A rule also names what it inserts into, but cannot read that. */
static bool is_target(const ShownTargets *targets, const char *name)
{
    const char *const *streams = targets->stream_names;
    return (streams[0] != NULL && strcmp(streams[0], name) == 0) ||
           (streams[1] != NULL && strcmp(streams[1], name) == 0);
}

static bool show_reads(const SystemRows *rows, const Definition *definition,
                       const ShownTargets *targets, Value *shown)
{
    const Catalog *catalog = &rows->engine->catalog;
    References named = {0};
    bool is_done = add_new_references(&named, definition->references, rows->arena);
    Value *names = NULL;
    size_t count = 0;
    for (size_t i = 0; is_done && i < named.count; i++) {
        Reference reference = named.items[i];
        const Definition *inner = catalog_find_definition(catalog, reference);
        Value name = value_of_text(reference.name);
        if (inner != NULL && inner->kind != AST_OBJECT_MATERIALIZED_VIEW) {
            is_done = add_new_references(&named, inner->references, rows->arena);
        } else if (!reference.is_function && !is_target(targets, reference.name)) {
            is_done = arena_append(rows->arena, &names, &count, &name, sizeof name);
        }
    }
    return is_done && make_array(type_of(TYPE_TEXT), names, count, rows->arena, shown);
}

/* A query on system time is run only when it has work, but nothing holds it back. */
static bool show_clock(const SystemRows *rows, const RunningObject *object, ShownTime *shown)
{
    const Query *query = object->producer != NULL ? object->producer : object->acting;
    if (query == NULL) {
        return object->result == NULL ? show_time(rows, TIME_NEVER, TIME_SYSTEM, shown)
                                      : show_time(rows, object->result->frontier.released,
                                                  object->result->schema.time_kind, shown);
    }
    Time time = query->clock == TIME_SYSTEM ? rows->now_ns : query_promise(query).released;
    return show_time(rows, query->is_halted ? query->halted_after : time, query->clock, shown);
}

static Value rows_given(const RunningObject *object)
{
    if (query_has_operators(object->acting)) {
        const Graph *graph = &object->acting->graph;
        return value_of_count(graph->operators[graph->blueprint.count - 1]->statistics.rows_out);
    }
    return object->result == NULL ? value_null() : value_of_integer(object->result->row_count);
}

static bool add_view(SystemRows *rows, const RunningObject *object)
{
    const Definition *definition = object->definition;
    const Input *result = object->result;
    const Query *query = result != NULL ? object->producer : object->acting;
    const Input *slowest = query_has_operators(query) ? query_slowest_input(query) : NULL;
    const char *reason;
    ShownTargets targets;
    Value reads;
    const char *slowest_name;
    ShownTime clock;
    if (!hide_secrets(definition->stop_reason, rows->arena, &reason) ||
        !hide_secrets(slowest == NULL ? NULL : slowest->schema.name, rows->arena, &slowest_name) ||
        !find_targets(rows, definition, &targets) ||
        !show_reads(rows, definition, &targets, &reads) || !show_clock(rows, object, &clock)) {
        return false;
    }
    const Outlet *outlet = object->acting != NULL ? object->acting->outlet : NULL;
    Target *sent_to = outlet != NULL ? outlet->actions[ON_FIRING].target : NULL;
    RemoteStatus status;
    ShownConnection connection =
        show_connection(&status, sent_to != NULL && target_report_connection(sent_to, &status));
    Value row[] = {
        value_of_text(definition->name),
        value_of_text(object_kind_name(definition->kind)),
        value_of_text(running_object_status(object)),
        value_of_text(reason),
        clock.text,
        clock.ticks,
        clock.lag_seconds,
        value_of_text(slowest_name),
        rows_given(object),
        value_of_count(result == NULL ? 0 : input_stored_rows(result)),
        value_of_count(query_state_bytes(object->producer) + query_state_bytes(object->acting) +
                       (result == NULL ? 0 : input_stored_bytes(result))),
        value_of_text(targets.target),
        connection.state,
        connection.error,
        connection.lag,
        targets.streams,
        reads,
    };
    return system_add_row(rows, row, sizeof row / sizeof *row);
}

static bool fill_views(SystemRows *rows)
{
    return for_each_running(rows, add_view);
}

const SystemRelation MONITORING_TABLES[] = {
    {"pg_catalog.weir_inputs",
     .columns =
         "name text, kind text, status text, source text, watermark text, "
         "watermark_ticks bigint, lag_seconds float8, rows bigint, rate float8, "
         "late_rows bigint, malformed_rows bigint, shed_rows bigint, shed_share float8, "
         "waiting_rows bigint, stored_rows bigint, state_bytes bigint, last_arrival timestamptz, "
         "connection text, connection_error text, source_lag bigint, reconnects bigint",
     .fill = fill_inputs},
    {"pg_catalog.weir_views",
     .columns = "name text, kind text, status text, reason text, clock text, clock_ticks bigint, "
                "lag_seconds float8, held_back_by text, rows_out bigint, stored_rows bigint, "
                "state_bytes bigint, target text, connection text, connection_error text, "
                "unsent_messages bigint, inserts_into text[], reads text[]",
     .fill = fill_views},
    {0},
};
