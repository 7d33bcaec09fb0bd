/* A running query: what its graph calls back, its incidents, and its end. */
#include "engine/queries/view.h"

#include "base/steady_clock.h"
#include "dataflow/profile.h"
#include "engine/durable/durable.h"
#include "engine/outputs/outlet.h"
#include "engine/placement/feed.h"
#include "engine/prepared/inbox.h"
#include "engine/system/system.h"
#include "engine/watch/watch.h"
#include "plan/divisions.h"
#include <stdio.h>

enum {
    NS_PER_MS = 1000 * 1000,
};

void query_init(Query *query, weir *engine, const QueryPlan *plan)
{
    query->engine = engine;
    query->plan = plan;
    query->holder_count = 1;
    query->repeats_through = TIME_BEFORE_ALL;
    query->handed_over_at = TIME_NEVER;
    query->first_inexact = TIME_NEVER;
    query->longest_step = TIME_NEVER;
    query->clock = plan->planner.clock;
    query->reloads_state = engine->settings.reloads_state;
    query->frontier = frontier_closed_at(TIME_BEFORE_ALL);
    arena_init(&query->arena, &engine->memory);
    wiring_init(&query->wiring, &engine->memory);
    memory_init_child(&query->memory, &engine->state_memory);
}

Reader *query_find_reader(const Query *query, const InputSchema *input)
{
    for (size_t i = 0; i < query->input_count; i++) {
        if (&query->readers[i].input->schema == input) {
            return &query->readers[i];
        }
    }
    return NULL;
}

/* That of its view, its rule or its sink; or NULL. */
static const char *own_name(const Query *query, AstObjectKind *kind)
{
    if (query->outlet != NULL) {
        *kind = query->outlet->kind;
        return query->outlet->name;
    }
    *kind = query_is_view(query) && query->target->is_rule ? AST_OBJECT_RULE
                                                           : AST_OBJECT_MATERIALIZED_VIEW;
    return query_is_view(query) ? query->target->schema.name : NULL;
}

QueryName query_name(const Query *query)
{
    QueryName name;
    AstObjectKind kind;
    const char *own = own_name(query, &kind);
    if (own != NULL) {
        snprintf(name.text, sizeof name.text, "%s \"%.200s\"", object_kind_name(kind), own);
    } else if (query->plan->feed != NULL) {
        snprintf(name.text, sizeof name.text, "the query of another node");
    } else {
        snprintf(name.text, sizeof name.text, "the query at %s", query->position.text);
    }
    return name;
}

void query_report(const Query *query, const char *kind, const char *message, const char *hint)
{
    QueryName name = query_name(query);
    AstObjectKind object_kind;
    const char *own = own_name(query, &object_kind);
    engine_report_incident(query->engine, (weir_incident){.kind = kind,
                                                          .object = own != NULL ? own : name.text,
                                                          .position = query->position.text,
                                                          .message = message,
                                                          .hint = hint});
}

void query_note_incident(Query *query, Time time)
{
    if (query->engine->settings.is_strict) {
        query->first_inexact = time_min(query->first_inexact, time);
    }
}

FailureText failure_text(const Error *failure, Time time, TimeKind clock)
{
    FailureText text = {
        .hint = "the value is NULL there; guard the expression with CASE or NULLIF, or filter such "
                "rows out"};
    bool shows_time = clock != TIME_SYSTEM;
    snprintf(text.message, sizeof text.message, "%s%s%s", failure->message,
             shows_time ? " at time " : "", shows_time ? time_spelled(time, clock).text : "");
    return text;
}

static bool report_failure(void *context, const Error *failure, Time time)
{
    Query *query = context;
    FailureText text = failure_text(failure, time, query->clock);
    query_report(query, "expression", text.message, text.hint);
    if (query->plan->feed != NULL && query->plan->feed->query == query) {
        feed_note_failure(query->plan->feed, text.message);
    }
    query_note_incident(query, time);
    return true;
}

static bool deliver(void *context, const Batch *batch)
{
    Query *query = context;
    Batch exact = *batch;
    exact.count = batch_count_through(batch, time_add(query->first_inexact, -1));
    if (exact.count == 0 || query->plan->is_profiled) {
        return true;
    }
    query->delivered_batches++;
    if (query->outlet != NULL) {
        return outlet_accept(query->outlet, &exact);
    }
    if (query->plan->feed != NULL && query->trunk == NULL) {
        return feed_deliver(query->plan->feed, &exact);
    }
    if (query->target == NULL) {
        return result_deliver(query->result, &exact);
    }
    return query_is_view(query) ? view_accept(query->target, &exact)
                                : input_pass_on(query->target, &exact);
}

size_t query_used_bytes(const Query *query)
{
    const Memory *waiting = query->result->waiting_memory;
    size_t bytes =
        memory_used_bytes(&query->memory) + (waiting == NULL ? 0 : memory_used_bytes(waiting));
    if (query->wiring.tap_count > 0) {
        bytes += taps_used_bytes(query, false);
    }
    if (query_is_view(query)) {
        bytes += memory_used_bytes(&query->target->memory) +
                 memory_used_bytes(&query->target->backlog_memory);
    }
    return bytes;
}

static size_t step_limit_ms(const Query *query)
{
    size_t limit_ms = query->engine->settings.subscription_step_ms;
    const QueryWatch *watch = query->result->watch;
    return watch != NULL ? watch_step_limit_ms(watch, limit_ms) : limit_ms;
}

/* Any client may subscribe, and all others wait while its query runs. */
static bool is_overdue(Query *query)
{
    size_t limit_ms = step_limit_ms(query);
    if (limit_ms == 0 || query->result->waiting_memory == NULL) {
        return false;
    }
    int64_t now_ns = steady_clock_ns();
    if (query->batches_in_run == 1) {
        query->run_start_ns = now_ns;
    }
    return (size_t)((now_ns - query->run_start_ns) / NS_PER_MS) > limit_ms;
}

static bool may_continue(void *context)
{
    Query *query = context;
    weir *engine = query->engine;
    if (engine->sharing.is_rewiring) {
        return true;
    }
    query->batches_in_run++;
    query->is_overdue = is_overdue(query);
    query->is_cut_off =
        query->is_overdue ||
        (engine->settings.memory_bytes != SIZE_MAX &&
         query_used_bytes(query) > engine->settings.memory_bytes) ||
        (query->batches_in_run > LONG_RUN_BATCHES && atomic_load(&engine->is_interrupted));
    return !query->is_cut_off;
}

void query_end(Query *query)
{
    if (query->has_ended) {
        return;
    }
    query->has_ended = true;
    if (query->target != NULL && query->target->producer == query) {
        query->target->producer = NULL;
    }
    for (size_t i = 0; i < query->input_count; i++) {
        input_detach(query->readers[i].input, &query->readers[i]);
        row_queue_release(&query->readers[i].unstamped);
        netter_release(&query->readers[i].early);
    }
    graph_release(&query->graph);
    query->graph.blueprint.count = 0;
    query_release_wiring(query);
    query->engine->has_ended_queries = true;
    netter_release(&query->contents);
    if (query->plan->feed != NULL && query->plan->feed->query == query) {
        feed_release(query->plan->feed);
    }
    outlet_close(query->outlet);
    if (query->result != NULL) {
        query->result->contents = NULL;
        result_close(query->result);
    }
}

void query_report_stop(const Query *query, const char *cause, const char *cure)
{
    char message[sizeof(QueryName) + sizeof query->error.message + 16];
    snprintf(message, sizeof message, "%s has stopped: %s", query_name(query).text, cause);
    monitor_note_stop(query, cause);
    inbox_note_stop(query->result, cause, cure);
    query_report(query, "stopped", message, cure);
}

void query_stop(Query *query, const char *cause, const char *cure)
{
    weir *engine = query->engine;
    if (replay_repeats_incidents(engine) && !replay_expects_stop(query)) {
        replay_diverge(engine);
    }
    journal_stop(query, cause);
    query_report_stop(query, cause, cure);
    query_abandon(query);
}

void query_abandon(Query *query)
{
    query_end(query);
    if (query_is_view(query)) {
        view_stop(query->target);
    } else if (query->target != NULL && query->target->readers != NULL) {
        query_abandon(query->target->readers->query);
    }
}

void query_stop_for_memory(Query *query, size_t bytes)
{
    char cause[160];
    snprintf(
        cause, sizeof cause,
        "with %zu bytes of state it is the largest, and the memory limit of %zu bytes is passed",
        bytes, query->engine->settings.memory_bytes);
    query_stop(query, cause,
               "raise the limit, or bound its state with a window; EXPLAIN shows what it keeps");
}

void query_stop_as_overdue(Query *query)
{
    if (query->result->watch != NULL && watch_gives_up_trial(query->result->watch)) {
        query_abandon(query);
        return;
    }
    size_t limit_ms = step_limit_ms(query);
    char cause[96];
    snprintf(cause, sizeof cause, "it kept all else waiting for more than %zu ms", limit_ms);
    query_stop(
        query, cause,
        limit_ms == query->engine->settings.subscription_step_ms
            ? "subscribe to less, or to a materialized view of it; a server's limit is "
              "--max-subscription-step"
            : "put SUBSCRIBE before it to allow it more, or follow a materialized view of it");
}

void query_take_failure(Query *query, const Query *trunk)
{
    query->error = trunk->error;
    query->is_cut_off = trunk->is_cut_off;
    query->is_overdue = trunk->is_cut_off && trunk->is_overdue;
}

void query_let_go(Query *query)
{
    if (--query->holder_count == 0) {
        arena_release(&query->arena);
        memory_free(query);
    }
}

/* A subquery that runs apart is of use only for as long as its reader is. */
void queries_free_ended(weir *engine)
{
    if (!engine->has_ended_queries) {
        return;
    }
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        if (!query->has_ended && query_is_feeder(query) && query->target->readers == NULL) {
            query_end(query);
        }
    }
    engine->last_query = NULL;
    for (Query **link = &engine->queries; *link != NULL;) {
        Query *query = *link;
        if (!query->has_ended) {
            engine->last_query = query;
            link = &query->next;
            continue;
        }
        *link = query->next;
        result_release(query->result);
        outlet_free(query->outlet);
        query_let_go(query);
    }
    trunks_free_ended(engine);
    engine->has_ended_queries = false;
}

/*
 * Threads that parse a large file are busy with that, so half are left to them. A query has one
 * lane if it is measured, or if it can start afresh.
 */
static size_t count_lanes(const Query *query)
{
    const Settings *settings = &query->engine->settings;
    if (query->plan->is_profiled || query->plan->planner.watch_count > 0) {
        return 1;
    }
    size_t count = settings->threads;
    for (const Input *input = query->engine->plain_inputs; input != NULL;
         input = input->next_plain) {
        if (input->source != NULL && input->source->has_workers && !input->has_ended) {
            count = settings->threads / 2;
        }
    }
    return count < CREW_SEATS ? count : CREW_SEATS;
}

void query_make_environment(Query *query)
{
    weir *engine = query->engine;
    query->environment = (Environment){
        .memory = &query->memory,
        .scratch = &engine->scratch,
        .hasher = engine_hasher(engine),
        .batch_rows = engine->settings.batch_rows,
        .failures = {report_failure, query},
        .draws = draws_of(query),
        .error = &query->error,
        .adaptation = engine->settings.adaptation,
        .finds_every_failure = engine->settings.is_strict,
        .input_starts = query->input_starts,
        .output = {deliver, query},
        .crew = &engine->crew,
        .lane_count = count_lanes(query),
        .may_continue = may_continue,
        .context = query,
    };
}

bool query_make_graph(Query *query, Blueprint blueprint)
{
    query_make_environment(query);
    return (query->environment.lane_count <= 1 ||
            blueprint_divide(blueprint, query->plan->planner.arena)) &&
           graph_init(&query->graph, blueprint, &query->environment) && query_add_routes(query);
}
