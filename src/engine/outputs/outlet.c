/* Acting on rows. */
#include "engine/outputs/outlet.h"

#include "engine/durable/durable.h"
#include <stdio.h>

void outlet_attach(Outlet *outlet, Query *query)
{
    outlet->query = query;
    query->outlet = outlet;
    for (Occasion occasion = ON_FIRING; occasion <= ON_CLEARING; occasion++) {
        if (outlet->actions[occasion].inlet != NULL) {
            outlet->actions[occasion].inlet->query = query;
        }
    }
}

static bool report_failure(void *context, const Error *failure, Time time)
{
    const Outlet *outlet = context;
    Query *query = outlet->query;
    char message[sizeof(QueryName) + sizeof failure->message + sizeof(TimeText) + 32];
    bool shows_time = query->clock != TIME_SYSTEM && time != TIME_NEVER;
    snprintf(message, sizeof message, "%s failed%s%s: %s", query_name(query).text,
             shows_time ? " at time " : "", shows_time ? time_spelled(time, query->clock).text : "",
             failure->message);
    query_report(query, "action", message,
                 failure->hint[0] != '\0' ? failure->hint : "it goes on with the next row");
    query_note_incident(query, time);
    return true;
}

/* A target's error, unless memory ran out. */
static bool report_target_failure(Outlet *outlet, const Error *failure)
{
    return error_is_set(failure) &&
           (outlet->query == NULL || report_failure(outlet, failure, TIME_NEVER));
}

/* One action on its way through a batch. */
typedef struct Acting {
    Outlet *outlet;
    const Action *action;
} Acting;

/* A value that does not fit its column is NULL there, as in any continuous query. */
static bool insert_rows_by_inlet(const Acting *acting, const Batch *rows)
{
    weir *engine = acting->outlet->engine;
    Inlet *inlet = acting->action->inlet;
    Input *input = inlet->input;
    FailureHandler failures = acting->outlet->query->environment.failures;
    Evaluation evaluation = {rows, &engine->scratch, .failures = {report_failure, acting->outlet},
                             .draws = &acting->outlet->query->environment.draws};
    Batch fields;
    return expr_evaluate_all(&evaluation, acting->action->fields, input->schema.column_count,
                             &fields) &&
           (input->feeds_computed == NULL ||
            input_compute_fields(input, (Vector *)fields.columns, fields.count, false,
                                 engine->sequencer.now_ns, failures, &engine->scratch)) &&
           row_queue_push(&inlet->rows, &fields);
}

static bool act_on_copies(void *context, const Batch *rows)
{
    const Acting *acting = context;
    if (acting->action->inlet != NULL) {
        return insert_rows_by_inlet(acting, rows);
    }
    Evaluation evaluation = {rows, &acting->outlet->engine->scratch,
                             .failures = {report_failure, acting->outlet}};
    Vector ignored;
    return expr_evaluate(&evaluation, acting->action->call, &ignored);
}

static bool act(Outlet *outlet, Occasion occasion, const Batch *rows)
{
    const Action *action = &outlet->actions[occasion];
    bool is_due = true;
    if (action->outage != NULL) {
        return report_failure(outlet, action->outage, batch_time(rows, 0));
    }
    if ((action->call != NULL || action->is_to_stdout) &&
        (!journal_before_action(outlet->engine, &is_due) || !is_due)) {
        return !is_due;
    }
    if (action->target != NULL) {
        Error failure;
        error_clear(&failure);
        if (target_write(action->target, rows, &failure)) {
            return true;
        }
        if (outlet->kind == AST_OBJECT_SINK && !outlet->query->plan->bound.is_stream &&
            target_is_overrun(action->target)) {
            outlet->query->error = failure; /* changes after a hole would make no sense */
            return false;
        }
        return report_target_failure(outlet, &failure);
    }
    return (action->call == NULL && action->inlet == NULL) ||
           batch_visit_copies(rows, outlet->query->environment.batch_rows,
                              (BatchVisitor){act_on_copies, &(Acting){outlet, action}},
                              &outlet->engine->scratch);
}

/* The two actions take turns, so that they happen in the order of the rows. */
static bool act_by_occasion(Outlet *outlet, const Batch *rows)
{
    Arena *scratch = &outlet->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    const int64_t *clears = rows->columns[rows->column_count - 1].values;
    for (size_t start = 0, end = 0; start < rows->count; start = end) {
        while (end < rows->count && clears[end] == clears[start]) {
            end++;
        }
        Batch run;
        if (!batch_slice(&run, rows, start, end - start, scratch)) {
            return false;
        }
        run.column_count--;
        if (!act(outlet, clears[start] ? ON_CLEARING : ON_FIRING, &run)) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    return true;
}

bool outlet_accept(Outlet *outlet, const Batch *rows)
{
    return (outlet->is_alert ? act_by_occasion(outlet, rows) : act(outlet, ON_FIRING, rows)) &&
           !outlet_is_refused(outlet);
}

/* An alert's other action goes on. */
bool outlet_is_refused(const Outlet *outlet)
{
    bool is_refused = outlet != NULL;
    for (Occasion occasion = ON_FIRING; is_refused && occasion <= ON_CLEARING; occasion++) {
        const Action *action = &outlet->actions[occasion];
        is_refused = action->target != NULL ? target_is_refused(action->target)
                                            : occasion == ON_CLEARING && action->outage == NULL &&
                                                  action->call == NULL && action->inlet == NULL;
    }
    return is_refused;
}

static void report_refusals(const Outlet *outlet, Target *target)
{
    weir *engine = outlet->engine;
    Error refusal;
    weir_string record;
    while (outlet->query != NULL &&
           target_take_refusal(target, &refusal, &record, &engine->scratch)) {
        engine_report_incident(
            engine, (weir_incident){"action", outlet->name, outlet->query->position.text,
                                    refusal.message, refusal.hint, record.bytes, record.length});
    }
}

static bool do_for_targets(Outlet *outlet, bool (*deed)(Target *target, Error *error))
{
    for (Occasion occasion = ON_FIRING; occasion <= ON_CLEARING; occasion++) {
        Target *target = outlet->actions[occasion].target;
        Error failure;
        error_clear(&failure);
        if (target == NULL) {
            continue;
        }
        if (!deed(target, &failure) && !report_target_failure(outlet, &failure)) {
            return false;
        }
        report_refusals(outlet, target);
    }
    return true;
}

static bool do_for_all_targets(weir *engine, bool (*deed)(Target *target, Error *error))
{
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        if (query->outlet != NULL && !do_for_targets(query->outlet, deed)) {
            return false;
        }
    }
    return true;
}

bool outlets_flush(weir *engine)
{
    return do_for_all_targets(engine, target_flush);
}

bool outlets_drain(weir *engine)
{
    return do_for_all_targets(engine, target_drain);
}

bool outlet_has_unsent_rows(const Outlet *outlet)
{
    bool has = false;
    for (Occasion occasion = ON_FIRING; outlet != NULL && occasion <= ON_CLEARING; occasion++) {
        Target *target = outlet->actions[occasion].target;
        has |= target != NULL && target_has_unsent_rows(target);
    }
    return has;
}

Congestion outlet_congestion(const Outlet *outlet)
{
    Congestion worst = CONGESTION_NONE;
    for (Occasion occasion = ON_FIRING; outlet != NULL && occasion <= ON_CLEARING; occasion++) {
        Target *target = outlet->actions[occasion].target;
        Congestion own = target != NULL ? target_congestion(target) : CONGESTION_NONE;
        worst = own > worst ? own : worst;
    }
    return worst;
}

bool outlets_end_replay(weir *engine)
{
    return do_for_all_targets(engine, target_end_replay);
}

/* No checkpoint will sync it again, and nothing more is coming that its files could be ahead of. */
static bool complete(Target *target, Error *error)
{
    Memory memory;
    Buffer ignored;
    memory_init_root(&memory, allocator_of_system());
    buffer_init(&ignored, &memory);
    bool is_done = target_end_replay(target, error) && target_save(target, &ignored, error);
    buffer_release(&ignored);
    return is_done;
}

/* One that never had a query leaves its files as they were. */
void outlet_close(Outlet *outlet)
{
    if (outlet == NULL) {
        return;
    }
    bool is_stored = outlet->query != NULL && outlet->query->is_stored;
    if (is_stored && (outlet->actions[ON_FIRING].target != NULL ||
                      outlet->actions[ON_CLEARING].target != NULL)) {
        folder_require_checkpoint(outlet->engine); /* or a replay would write those files again */
    }
    if (outlet->query != NULL && !(do_for_targets(outlet, is_stored ? complete : target_flush) &&
                                   do_for_targets(outlet, target_drain))) {
        query_report(outlet->query, "action", "memory ran out while its last rows were written",
                     NULL);
    }
    for (int occasion = ON_CLEARING; occasion >= ON_FIRING; occasion--) {
        Action *action = &outlet->actions[occasion];
        target_close(action->target);
        if (action->inlet != NULL) {
            inlet_close(action->inlet);
        }
        *action = (Action){0};
    }
}

void outlet_free(Outlet *outlet)
{
    if (outlet != NULL) {
        arena_release(&outlet->arena);
        memory_free(outlet);
    }
}

Query *find_outlet_query(const weir *engine, const char *name)
{
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        if (!query->has_ended && query->outlet != NULL && strcmp(query->outlet->name, name) == 0) {
            return query;
        }
    }
    return NULL;
}

void outlets_report_outages(weir *engine)
{
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        for (Occasion occasion = ON_FIRING; query->outlet != NULL && occasion <= ON_CLEARING;
             occasion++) {
            const Error *outage = query->outlet->actions[occasion].outage;
            if (outage != NULL) {
                engine_notice(engine, outage->hint,
                              "%s cannot write in this run, and its rows will be incidents: %s",
                              query_name(query).text, outage->message);
            }
        }
    }
}
