/*
 * ORIGINAL: a query looks ahead in the changes of such a table, and never takes one in.
 *
 * It runs only through instants that the table has closed, since the last change of an instant may
 * undo the first.
 */
#include "engine/queries/view.h"

#include <stdio.h>

/* The earliest net change to what is watched. */
typedef struct WatchedChange {
    const Watch *watch; /* NULL if there is none */
    Time time;
} WatchedChange;

static bool note_first_time(void *context, const Batch *changes)
{
    Time *time = context;
    *time = time_min(*time, batch_time(changes, 0));
    return true;
}

static bool pick_watched(const Input *input, const Watch *watch, const Batch *rows, Batch *picked,
                         Arena *arena)
{
    Batch spread;
    return input_spread(input, rows, &spread, arena) &&
           batch_pick_columns(picked, &spread, watch->fields.items, watch->fields.count, arena);
}

static bool init_netter(Query *query, const Watch *watch, Netter *netter)
{
    const InputSchema *schema = &query->readers[watch->input].input->schema;
    Type *types = arena_allocate(&query->engine->scratch, watch->fields.count * sizeof *types);
    for (size_t i = 0; types != NULL && i < watch->fields.count; i++) {
        types[i] = schema->columns[watch->fields.items[i]].type;
    }
    netter_init(netter, (RowType){types, types == NULL ? 0 : watch->fields.count}, (SortOrder){0},
                query->environment.hasher, query->environment.batch_rows, &query->memory);
    return types != NULL;
}

/* Among the rows of a queue from `position` on and through an instant. Else TIME_NEVER. */
static bool find_net_change(Query *query, const Watch *watch, RowQueue *queue, uint64_t position,
                            Time through, Time *time)
{
    Arena *scratch = &query->engine->scratch;
    Netter netter;
    bool is_done = init_netter(query, watch, &netter);
    ArenaMark mark = arena_mark(scratch);
    *time = TIME_NEVER;
    while (is_done && *time == TIME_NEVER && row_queue_time_at(queue, position) <= through) {
        Strand strand;
        Batch watched;
        is_done = row_queue_peek(queue, position, through, query->environment.batch_rows, &strand,
                                 scratch) &&
                  pick_watched(query->readers[watch->input].input, watch, &strand.batch, &watched,
                               scratch) &&
                  netter_add(&netter, &watched, scratch);
        position += strand.batch.count;
        is_done = is_done && netter_drain(&netter, row_queue_time_at(queue, position) - 1,
                                          (BatchVisitor){note_first_time, time}, scratch);
        arena_rewind(scratch, mark);
    }
    netter_release(&netter);
    return is_done;
}

/* A change on system time would enter at the open instant. The first rows have the time 0. */
static bool find_change_of(Query *query, const Watch *watch, Frontier target, Time *time)
{
    Reader *reader = &query->readers[watch->input];
    RowQueue *backlog = &reader->input->backlog;
    if (!query_restamps(query, reader->input)) {
        uint64_t later = row_queue_find(backlog, query->first_instant + 1);
        return find_net_change(query, watch, backlog,
                               later > reader->position ? later : reader->position,
                               time_min(target.released, TIME_NEVER - 1), time);
    }
    Time open = query->frontier.closed + 1;
    *time = TIME_NEVER;
    if (open > query->first_instant &&
        !find_net_change(query, watch, &reader->unstamped, row_queue_find(&reader->unstamped, 1),
                         query->engine->sequencer.system_clock.closed, time)) {
        return false;
    }
    *time = *time == TIME_NEVER ? TIME_NEVER : open;
    return true;
}

/* At one instant, a change that stops the query counts before one that restarts it. */
static bool find_change(Query *query, Frontier target, WatchedChange *change)
{
    const Planner *planner = &query->plan->planner;
    *change = (WatchedChange){.time = TIME_NEVER};
    for (size_t i = 0; !query->is_halted && i < planner->watch_count; i++) {
        const Watch *watch = &planner->watches[i];
        Time time;
        if (!find_change_of(query, watch, target, &time)) {
            return false;
        }
        if (time < change->time ||
            (time == change->time && time != TIME_NEVER && !watch->restarts)) {
            *change = (WatchedChange){watch, time};
        }
    }
    return true;
}

static Frontier hold_back(const Query *query, Frontier target)
{
    const Planner *planner = &query->plan->planner;
    for (size_t i = 0; !query->is_halted && i < planner->watch_count; i++) {
        const Input *input = query->readers[planner->watches[i].input].input;
        bool follows_system = query->clock == TIME_SYSTEM && !input_has_own_clock(input);
        Time closed =
            follows_system ? query->engine->sequencer.system_clock.closed : input->frontier.closed;
        if (!input->has_ended && !query_restamps(query, input)) {
            target = frontier_min(target, frontier_closed_at(closed));
        }
    }
    return target;
}

typedef struct Cause {
    char text[sizeof(TimeText) + 256];
} Cause;

static Cause cause_of(const Query *query, WatchedChange change)
{
    Cause cause;
    bool shows_time = query->clock != TIME_SYSTEM;
    snprintf(cause.text, sizeof cause.text,
             "\"%.200s\", which it reads as ORIGINAL, has changed%s%s",
             query->readers[change.watch->input].input->schema.name, shows_time ? " at time " : "",
             shows_time ? time_spelled(change.time, query->clock).text : "");
    return cause;
}

bool query_halt(Query *query)
{
    query->is_halted = true;
    query->halted_after = query->frontier.released;
    graph_release(&query->graph);
    return graph_init(&query->graph, (Blueprint){0}, &query->environment);
}

/* A view can be restarted, so its query stays, with no operator. Any other ends, with false. */
static bool stop(Query *query, WatchedChange change)
{
    Cause cause = cause_of(query, change);
    if (query_is_view(query)) {
        char cure[320];
        snprintf(cure, sizeof cure, "ALTER %s %.200s RESTART starts it afresh",
                 query->target->is_rule ? "RULE" : "MATERIALIZED VIEW", query->target->schema.name);
        query_report_stop(query, cause.text, cure);
        return query_halt(query);
    }
    if (result_deliver_contents(query->result)) {
        query_stop(query, cause.text, "with ORIGINAL RESTART it starts afresh by itself");
    }
    return false;
}

static bool restart(Query *query, WatchedChange change)
{
    engine_notice(query->engine, "", "%s starts afresh: %s", query_name(query).text,
                  cause_of(query, change).text);
    for (size_t i = 0; i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        if (reader->input->schema.is_table && reader->is_scanned && !reader_hold_table(reader)) {
            return false;
        }
    }
    query->first_instant = change.time;
    query->frontier = frontier_open_at(change.time);
    query->owes_first_epoch = query->counts_epochs;
    return graph_restart(&query->graph, change.time);
}

/* What the old answer holds is shown first, unless it lives on in what is not renewed. */
static bool step_up_to(Query *query, WatchedChange change)
{
    const Blueprint *blueprint = &query->graph.blueprint;
    bool is_lost = !change.watch->restarts ||
                   blueprint->nodes[blueprint->count - 1].renewal == RENEWAL_REPLACES;
    if (query_restamps(query, query->readers[change.watch->input].input)) {
        return graph_advance(&query->graph, (Step){query->frontier, .publishes = is_lost});
    }
    return query_step_to(query, frontier_closed_at(change.time - 1), false);
}

bool query_step_watching(Query *query, Frontier target, bool publishes)
{
    for (;;) {
        WatchedChange change;
        Frontier allowed = hold_back(query, target);
        if (!find_change(query, allowed, &change)) {
            return false;
        }
        if (change.watch == NULL) {
            return query_step_to(query, allowed, publishes);
        }
        if (!step_up_to(query, change) ||
            !(change.watch->restarts ? restart(query, change) : stop(query, change))) {
            return false;
        }
    }
}
