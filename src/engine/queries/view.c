#include "engine/queries/view.h"

#include <stdio.h>

static bool walk_upstream(Input *input, Arena *arena, Inputs *inputs)
{
    if (input->last_walk == input->engine->walk_count) {
        return true;
    }
    input->last_walk = input->engine->walk_count;
    for (size_t i = 0; input->producer != NULL && i < input->producer->input_count; i++) {
        if (!walk_upstream(input->producer->readers[i].input, arena, inputs)) {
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
    for (const Input *input = engine->inputs; input != NULL; input = input->next) {
        if (input->source != NULL && !input->has_ended) {
            return true;
        }
    }
    return false;
}

bool inputs_have_source(const weir *engine, Inputs inputs)
{
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i]->source != NULL ||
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

static bool keep_rows(Input *view, const Batch *changes)
{
    return !view->schema.is_table ||
           (table_store_add(&view->table, changes, &view->engine->scratch) &&
            input_update_indexes(view, changes));
}

bool view_accept(Input *view, const Batch *changes)
{
    Arena *scratch = &view->engine->scratch;
    size_t repeated =
        view->producer->is_repeating
            ? changes->count
            : batch_count_through(changes,
                                  view->schema.is_table ? TIME_BEFORE_ALL : view->frontier.closed);
    Batch fresh;
    if (repeated == changes->count) {
        return true;
    }
    if (!batch_slice(&fresh, changes, repeated, changes->count - repeated, scratch) ||
        !delay_to_open_instant(view, &fresh, scratch)) {
        return false;
    }
    view->frontier = frontier_max(view->frontier, frontier_open_at(batch_last_time(&fresh)));
    view->has_news = true;
    view->row_count += (int64_t)fresh.count;
    return keep_rows(view, &fresh) && input_enqueue(view, &fresh);
}

typedef struct Retraction {
    Input *view;
    Time time;
} Retraction;

static bool retract(void *context, const Batch *rows)
{
    const Retraction *retraction = context;
    Input *view = retraction->view;
    int64_t *weights = arena_allocate(&view->engine->scratch, rows->count * sizeof *weights);
    for (size_t row = 0; weights != NULL && row < rows->count; row++) {
        weights[row] = -batch_weight(rows, row);
    }
    Batch removals = {rows->count,
                      rows->columns,
                      rows->column_count,
                      {.all = retraction->time},
                      {.each = weights}};
    return weights != NULL && input_update_indexes(view, &removals) &&
           input_enqueue(view, &removals);
}

bool view_start(Input *view, Time first_instant)
{
    Retraction retraction = {view, time_max(first_instant, time_add(view->frontier.closed, 1))};
    input_note_instants(view, retraction.time, first_instant);
    if (!view->schema.is_table || view->table.rows.count == 0) {
        return true;
    }
    bool is_done = table_store_visit(&view->table, view->engine->settings.batch_rows,
                                     (BatchVisitor){retract, &retraction}, &view->engine->scratch);
    row_table_clear(&view->table.rows);
    view->frontier = frontier_max(view->frontier, frontier_open_at(retraction.time));
    view->has_news = true;
    return is_done;
}

static bool keep_early_rows(void *context, const Batch *rows)
{
    return keep_rows(context, rows);
}

static bool accept_early_rows(void *context, const Batch *rows)
{
    Input *view = context;
    Batch timed = *rows;
    timed.times = (Series){.all = view->frontier.closed + 1};
    return view_accept(view, &timed);
}

/* Readers that have had no instant of the view yet keep the answer that they were given. */
static bool show_early_answer(Input *view)
{
    if (view->last_instant != TIME_BEFORE_ALL) {
        return view_start(view, view->last_instant) &&
               query_visit_early_answer(view->producer, (BatchVisitor){accept_early_rows, view});
    }
    if (view->readers != NULL) {
        return true;
    }
    row_table_clear(&view->table.rows);
    input_release_indexes(view);
    return input_restart_indexes(view) &&
           query_visit_early_answer(view->producer, (BatchVisitor){keep_early_rows, view});
}

bool view_begin(Input *view, bool has_first_instant, bool replaces)
{
    Query *query = view->producer;
    if (view->schema.is_table && !has_first_instant && !show_early_answer(view)) {
        return query_end_after_failure(query);
    }
    query->is_repeating = !view->schema.is_table && replaces;
    bool is_done = query_run(query, query->is_repeating);
    query->is_repeating = false;
    return is_done;
}

bool view_catch_up(Input *view, Frontier frontier)
{
    const Query *producer = view->producer;
    for (size_t i = 0; producer->has_started && i < producer->input_count; i++) {
        const Input *input = producer->readers[i].input;
        if (!query_restamps(producer, input)) {
            view->last_instant = time_max(view->last_instant, input->last_instant);
        }
    }
    frontier = frontier_max(view->frontier, frontier);
    if (!view->has_news && frontier_equals(frontier, view->frontier)) {
        return true;
    }
    view->frontier = frontier;
    view->has_news = false;
    bool is_done = input_run_readers(view);
    input_trim_backlog(view);
    return is_done;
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
    for (size_t i = 0; i < view->producer->input_count; i++) {
        const Input *input = view->producer->readers[i].input;
        if (input->delta != NULL) {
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

bool views_prepare_to_be_read(weir *engine, Inputs inputs, Place place)
{
    bool has_ticked = false;
    for (size_t i = 0; i < inputs.count; i++) {
        Input *view = inputs.items[i];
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
    return true;
}

void view_stop(Input *view)
{
    char cause[160];
    snprintf(cause, sizeof cause, "materialized view \"%.100s\", which it reads, has stopped",
             view->schema.name);
    view->has_stopped = true;
    view->history_rows = 0;
    while (view->readers != NULL) {
        query_stop(view->readers->query, cause, "start both again with CREATE OR REPLACE");
    }
    table_store_release(&view->table);
    input_release_indexes(view);
    input_trim_backlog(view);
}
