#include "engine/queries/view.h"

#include "engine/durable/durable.h"
#include "engine/outputs/outlet.h"
#include "engine/statements/transaction.h"
#include <stdio.h>

static bool walk_upstream(Input *input, Arena *arena, Inputs *inputs)
{
    if (input->last_walk == input->engine->walk_count) {
        return true;
    }
    input->last_walk = input->engine->walk_count;
    for (size_t i = 0;
         input->producer != NULL && !input->has_ended && i < input->producer->input_count; i++) {
        if (!walk_upstream(input->producer->readers[i].input, arena, inputs)) {
            return false;
        }
    }
    for (const Inlet *inlet = input->inlets; inlet != NULL; inlet = inlet->next) {
        if (inlet->query != NULL && !walk_upstream(inlet->query->readers[0].input, arena, inputs)) {
            return false;
        }
    }
    return arena_append(arena, &inputs->items, &inputs->count, &input, sizeof(Input *));
}

bool list_upstream(weir *engine, const Survey *survey, Arena *arena, Inputs *inputs)
{
    *inputs = (Inputs){0};
    engine->walk_count++;
    for (size_t i = 0; i < survey->input_count; i++) {
        if (!walk_upstream(input_of(survey->inputs[i].input), arena, inputs)) {
            return false;
        }
    }
    return true;
}

bool engine_has_open_source(const weir *engine)
{
    for (const Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        if (input->source != NULL && !input->has_ended) {
            return true;
        }
    }
    return false;
}

bool inputs_have_source(const weir *engine, Inputs inputs)
{
    for (size_t i = 0; i < inputs.count; i++) {
        bool never_ends = inputs.items[i]->stays_open && engine->script_run == NULL &&
                          !folder_keeps_new_objects(engine);
        if ((inputs.items[i]->source != NULL && !never_ends) ||
            (inputs.items[i] == engine->incidents.stream && engine_has_open_source(engine))) {
            return true;
        }
    }
    return false;
}

/* A new query may begin at an instant that the view has closed already. */
static bool delay_to_open_instant(const Input *view, Batch *changes, Arena *arena)
{
    Time open = time_add(view->frontier.closed, 1);
    if (batch_time(changes, 0) >= open) {
        return true;
    }
    Time *times = arena_allocate(arena, changes->count * sizeof *times);
    for (size_t row = 0; times != NULL && row < changes->count; row++) {
        times[row] = time_max(batch_time(changes, row), open);
    }
    changes->times.each = times;
    return times != NULL;
}

/* A lone group's new row is taken back by its next change. Such a pair need not be stored. */
static bool drop_passing_rows(Batch *changes, Arena *arena)
{
    const int64_t *weights = changes->weights.each;
    uint32_t *rows = arena_allocate(arena, changes->count * sizeof *rows);
    size_t count = 0;
    for (size_t row = 0; rows != NULL && row < changes->count; row++) {
        bool passes =
            row + 1 < changes->count && weights[row] > 0 && weights[row + 1] == -weights[row];
        for (size_t i = 0; passes && i < changes->column_count; i++) {
            passes = vector_is_identical(&changes->columns[i], row, &changes->columns[i], row + 1);
        }
        rows[count] = (uint32_t)row;
        count += !passes;
        row += passes;
    }
    return rows != NULL &&
           (count == changes->count || batch_gather(changes, changes, rows, count, arena));
}

static bool keep_rows(Input *view, const Batch *changes)
{
    Arena *scratch = &view->engine->scratch;
    Batch lasting = *changes;
    view->table_version++;
    if (!view->schema.is_table) {
        return true;
    }
    bool has_one_row = view->table.rows.count == 1 && changes->weights.each != NULL;
    return (!has_one_row || drop_passing_rows(&lasting, scratch)) &&
           (lasting.count == 0 || (table_store_add(&view->table, &lasting, scratch) &&
                                   input_update_indexes(view, &lasting)));
}

static void report_late_rows(const Input *view, size_t count)
{
    char message[sizeof(QueryName) + sizeof(TimeText) + 96];
    snprintf(message, sizeof message,
             "%s had passed %s before it was replaced, so %zu row%s left out",
             query_name(view->producer).text,
             time_spelled(view->frontier.closed, view->schema.time_kind).text, count,
             count == 1 ? " is" : "s are");
    query_report(view->producer, "late", message,
                 "drop it and create it again, to start from the new stream's own time");
}

bool view_accept(Input *view, const Batch *changes)
{
    Arena *scratch = &view->engine->scratch;
    Time shown = time_max(view->producer->repeats_through, view->frontier.closed);
    size_t repeated = view->schema.is_table ? 0 : batch_count_through(changes, shown);
    Batch fresh;
    if (repeated > 0 && view->producer->reads_new_stream &&
        view->producer->repeats_through == TIME_BEFORE_ALL) {
        report_late_rows(view, repeated);
    }
    if (repeated == changes->count) {
        return true;
    }
    if (!batch_slice(&fresh, changes, repeated, changes->count - repeated, scratch) ||
        !delay_to_open_instant(view, &fresh, scratch)) {
        return false;
    }
    view->frontier = frontier_max(view->frontier, frontier_open_at(batch_last_time(&fresh)));
    view->has_news = true;
    input_count_rows(view, fresh.count);
    return keep_rows(view, &fresh) && input_enqueue(view, &fresh);
}

/* Changes to a view's rows that do not come from its graph. */
typedef struct Revision {
    Input *view;
    Time time; /* TIME_NEVER if the view has had no instant: each reader then gives them its own */
    int64_t sign;
} Revision;

static bool pass_revision_on(void *context, const Batch *rows)
{
    const Revision *revision = context;
    Input *view = revision->view;
    Batch changes;
    if (!batch_as_changes(&changes, rows, revision->time, revision->sign, &view->engine->scratch) ||
        !(revision->sign > 0 ? keep_rows(view, &changes) : input_update_indexes(view, &changes))) {
        return false;
    }
    if (revision->time == TIME_NEVER) {
        return input_hold_for_readers(view, &changes);
    }
    view->frontier = frontier_max(view->frontier, frontier_open_at(revision->time));
    view->has_news = true;
    return input_enqueue(view, &changes);
}

static bool retract_all(Input *view, Time time)
{
    weir *engine = view->engine;
    Revision removal = {view, time, -1};
    bool is_done = table_store_visit(&view->table, engine->settings.batch_rows,
                                     (BatchVisitor){pass_revision_on, &removal}, &engine->scratch);
    row_table_clear(&view->table.rows);
    view->table_version++;
    return is_done;
}

static bool replace_with_early_answer(Input *view)
{
    Query *query = view->producer;
    for (size_t i = 0; i < query->input_count; i++) {
        if (!view_refresh_early_answer(query->readers[i].input)) {
            return false;
        }
    }
    if (query->has_early_answer || !view->schema.is_table) {
        return true;
    }
    Revision addition = {
        view, view->last_instant == TIME_BEFORE_ALL ? TIME_NEVER : view->frontier.closed + 1, 1};
    query->has_early_answer = true;
    return retract_all(view, addition.time) &&
           query_visit_early_answer(query, (BatchVisitor){pass_revision_on, &addition});
}

bool view_refresh_early_answer(Input *view)
{
    Query *query = view->producer;
    if (query == NULL || query->has_started) {
        return true;
    }
    ArenaMark mark = arena_mark(&view->engine->scratch);
    bool is_done = replace_with_early_answer(view);
    arena_rewind(&view->engine->scratch, mark);
    return is_done;
}

bool view_start(Input *view, Time first_instant)
{
    Time time = time_max(first_instant, time_add(view->frontier.closed, 1));
    bool is_seen_early = view->readers != NULL && view->last_instant == TIME_BEFORE_ALL &&
                         view->schema.time_kind != TIME_SYSTEM;
    if (is_seen_early && !view_refresh_early_answer(view)) {
        return false;
    }
    input_note_instants(view, time, first_instant);
    return !view->schema.is_table || retract_all(view, time);
}

bool view_catch_up(Input *view, Frontier frontier)
{
    const Query *producer = view->producer;
    for (size_t i = 0; producer->has_started && !view->has_ended && i < producer->input_count;
         i++) {
        const Input *input = producer->readers[i].input;
        if (!query_restamps(producer, input)) {
            view->last_instant =
                time_max(view->last_instant, time_min(input->last_instant, frontier.released));
        }
    }
    frontier = frontier_max(view->frontier, frontier);
    if (!view->has_news && frontier_equals(frontier, view->frontier)) {
        return true;
    }
    view->frontier = frontier;
    view->has_news = false;
    if (view->readers == NULL && row_queue_count(&view->backlog) == 0) {
        return true;
    }
    bool is_done = input_run_readers(view);
    input_trim_backlog(view);
    return is_done;
}

bool views_coast(const Query *query, Frontier target, bool publishes)
{
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        if (input->has_ended && input->producer != NULL && !query_restamps(query, input) &&
            !query_coast(input->producer, target, publishes)) {
            return false;
        }
    }
    return true;
}

bool views_pull(const Query *query)
{
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        bool is_behind = input->producer != NULL && input->schema.time_kind == TIME_SYSTEM &&
                         !frontier_equals(input->frontier, query->engine->sequencer.system_clock);
        if (is_behind && !query_run(input->producer, false)) {
            return false;
        }
    }
    return true;
}

static bool check_is_committed(weir *engine, const Input *view, Place place)
{
    for (size_t i = 0; view->producer != NULL && i < view->producer->input_count; i++) {
        const Input *input = view->producer->readers[i].input;
        if (transaction_delta(input) != NULL && !transaction_settle(engine)) {
            error_at(&engine->error, place, SQLSTATE_ACTIVE_TRANSACTION,
                     "materialized view \"%s\" does not show yet what this transaction has written "
                     "to \"%s\"",
                     view->schema.name, input->schema.name);
            return error_hint(&engine->error,
                              "read it after COMMIT, or read the tables themselves");
        }
    }
    return true;
}

/* A table is read through the transaction's delta, but a stream's rows get their time at the
 * commit. */
static bool check_streams_are_committed(weir *engine, Inputs inputs, Place place)
{
    for (size_t i = 0; i < inputs.count; i++) {
        const Input *input = inputs.items[i];
        if (!input->schema.is_table && transaction_delta(input) != NULL) {
            error_at(&engine->error, place, SQLSTATE_ACTIVE_TRANSACTION,
                     "stream \"%s\" does not show yet what this transaction has written to it",
                     input->schema.name);
            return error_hint(&engine->error, "read it after COMMIT");
        }
    }
    return true;
}

bool views_prepare_to_be_read(weir *engine, Inputs inputs, Place place)
{
    bool has_ticked = false;
    for (size_t i = 0; i < inputs.count; i++) {
        Input *view = inputs.items[i];
        bool is_written_stream = !view->schema.is_table && transaction_delta(view) != NULL;
        if (is_written_stream && engine->session->transaction.is_implicit &&
            !transaction_settle(engine)) {
            return false;
        }
        if (view->inlets != NULL && !sequencer_submit(engine, (Event){.kind = EVENT_PUBLISH})) {
            return false;
        }
        if (view->producer == NULL) {
            continue;
        }
        bool ticks =
            !has_ticked && engine->health == ENGINE_WELL && sequencer_time_to_tick(engine) == 0;
        has_ticked = true;
        if (!check_is_committed(engine, view, place) ||
            (ticks && !sequencer_submit(engine, (Event){.kind = EVENT_TICK})) ||
            (view->producer != NULL &&
             !sequencer_submit(engine, (Event){.kind = EVENT_READ, .input = view}))) {
            return false;
        }
    }
    return !engine->session->transaction.is_open ||
           check_streams_are_committed(engine, inputs, place);
}

void view_stop(Input *view)
{
    char cause[160];
    snprintf(cause, sizeof cause, "%s \"%.100s\", which it reads, has stopped",
             view->is_rule ? "rule" : "materialized view", view->schema.name);
    view->has_stopped = true;
    view->table_version++;
    view->saved_backlog = (Saved){0};
    view->history = (Keeping){0};
    while (view->readers != NULL) {
        Query *reader = query_find_user(view->readers->query);
        if (view->is_rule && reader->outlet != NULL && reader->outlet->kind == AST_OBJECT_RULE) {
            query_end(reader);
        } else {
            query_stop(reader, cause, "start both again with CREATE OR REPLACE");
        }
    }
    table_store_release(&view->table);
    input_release_indexes(view);
    row_queue_release(&view->backlog);
    row_queue_init(&view->backlog, view->released_type, &view->backlog_memory);
}
