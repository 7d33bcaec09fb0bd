/* A query's clock, and the steps that follow it: from its first instant to the end of its input. */
#include "engine/outputs/outlet.h"
#include "engine/placement/feed.h"
#include "engine/queries/view.h"
#include "engine/statements/explain.h"

/* A trunk that runs a part of its plan has none. */
static Feed *feed_of(const Query *query)
{
    return query->trunk == NULL ? query->plan->feed : NULL;
}

/* A SELECT that answers once takes what is stored as it stands, and does not wait for more. */
static bool is_only_looked_up(const Query *query, const Input *input)
{
    return query->plan->answers_once && input->schema.time_kind == TIME_SYSTEM &&
           input->source == NULL && input->schema.feeder == NULL;
}

/* Without inputs, a view can still be replaced, and ticks go on until the engine finishes. */
static bool all_inputs_have_ended(const Query *query)
{
    const weir *engine = query->engine;
    if (query->input_count == 0 && query->plan->survey.has_tick) {
        return engine->is_finishing || query->until != TIME_BEFORE_ALL;
    }
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        if (!input->has_ended && !is_only_looked_up(query, input)) {
            return false;
        }
    }
    return query->input_count > 0 || !query_is_view(query) || engine->inputs_are_closed;
}

/* The furthest that any input has come. The last instant stays open until all have ended. */
static Frontier furthest_input(const Query *query)
{
    Frontier furthest = query->frontier;
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        if (!query_restamps(query, input)) {
            bool may_coast = input->has_ended && input_is_view(input);
            furthest = frontier_max(furthest, may_coast ? furthest : input->frontier);
            furthest = frontier_max(furthest, frontier_open_at(input->last_instant));
        }
    }
    return furthest;
}

/* An input that has ended holds nothing back. */
static Frontier clock_of_inputs(const Query *query)
{
    Frontier system_clock = query->engine->sequencer.system_clock;
    Frontier lowest = query->input_count == 0 ? system_clock : frontier_closed_at(TIME_NEVER);
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        bool is_stamped = query->clock == TIME_SYSTEM && !input_has_own_clock(input);
        if (!input->has_ended && !query_restamps(query, input)) {
            lowest = frontier_min(lowest, is_stamped ? system_clock : input->frontier);
        }
    }
    return lowest.released == TIME_NEVER ? furthest_input(query) : lowest;
}

Time query_first_instant(const Query *query)
{
    Time first = TIME_NEVER;
    for (size_t i = 0; i < query->input_count; i++) {
        first = time_min(first, *query->readers[i].start);
    }
    return first;
}

static bool run_to(Query *query, Frontier target, bool publishes)
{
    return views_coast(query, target, publishes) && !query->has_ended &&
           query_step_watching(query, target, publishes);
}

bool query_start(Query *query, Time first)
{
    query->first_instant = first;
    first = time_min(first, query->plan->planner.first_stamp);
    if (query_is_view(query) && !view_start(query->target, first)) {
        return false;
    }
    for (size_t i = 0; i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        if (!netter_drain(&reader->early, 0, (BatchVisitor){reader_hold_unstamped, reader},
                          &query->engine->scratch)) {
            return false;
        }
        netter_release(&reader->early);
    }
    query->has_started = true;
    query->owes_first_epoch = query->counts_epochs;
    query->frontier = frontier_open_at(first);
    return taps_start(query, first) && graph_start(&query->graph, first);
}

/* With no time on any input, changes have no instant to be shown at. Contents need none. */
static bool start_without_input(Query *query, Time last_of_input)
{
    Time first = query->until;
    if (query->clock == TIME_SYSTEM) {
        first = query->engine->sequencer.now_ns;
    } else if (first == TIME_BEFORE_ALL && query->target == NULL &&
               query->result->prefix_count == 0 && query->result->kind != WEIR_RESULT_COUNT) {
        first = last_of_input == TIME_BEFORE_ALL ? 0 : last_of_input;
    }
    for (size_t i = 0; i < query->input_count; i++) {
        query->input_starts[i] = first;
    }
    return first == TIME_BEFORE_ALL || query_start(query, first);
}

Time last_instant_after(Time last_of_input, Time until, const int64_t *periods, size_t period_count)
{
    if (until != TIME_BEFORE_ALL) {
        return time_max(last_of_input, until);
    }
    Time last = last_of_input;
    for (size_t i = 0; i < period_count; i++) {
        last = time_max(last, time_round_up(last_of_input, periods[i]));
    }
    return time_min(last, TIME_NEVER - 1);
}

/* A window that closes can give a row to another window, which must close too. */
static bool run_to_end(Query *query, Time last)
{
    do {
        last = last_instant_after(last, query->until, query->periods, query->period_count);
        if (!run_to(query, frontier_closed_at(last), true)) {
            return false;
        }
        last = query_last_instant(query, query->frontier.closed);
    } while (query->until == TIME_BEFORE_ALL && query->engine->health == ENGINE_WELL &&
             last > query->frontier.closed);
    return true;
}

static bool can_change_with_time(const Query *query)
{
    bool can = query->has_started && query_next_wake(query) != TIME_NEVER;
    for (size_t i = 0; i < query->input_count; i++) {
        can |= query->has_started && query->readers[i].input->producer != NULL;
    }
    return can;
}

/* Its readers run once this has returned, since they may make it coast. */
static bool finish_view(Query *query)
{
    Input *view = query->target;
    if (!view_refresh_early_answer(view)) {
        return false;
    }
    view->last_instant = time_max(view->last_instant, query->frontier.released);
    view->has_ended = true;
    view->has_news = true;
    return true;
}

static bool finish(Query *query, Time last_of_input)
{
    if ((!query->has_started && !start_without_input(query, last_of_input)) ||
        (query->has_started &&
         !run_to_end(query, time_max(last_of_input, query->frontier.released))) ||
        !(query->plan->is_profiled ? explain_deliver_profile(query)
                                   : result_deliver_contents(query->result))) {
        return false;
    }
    if (query_is_view(query)) {
        return finish_view(query);
    }
    if ((query->target != NULL && !input_end(query->target)) ||
        (feed_of(query) != NULL && !feed_end(feed_of(query)))) {
        return false;
    }
    if (!outlet_has_unsent_rows(query->outlet)) {
        query_end(query);
    }
    return true;
}

static bool refresh_early_answers(const Query *query)
{
    for (size_t i = 0; i < query->input_count; i++) {
        if (!view_refresh_early_answer(query->readers[i].input)) {
            return false;
        }
    }
    return true;
}

bool query_has_loading_table(const Query *query, bool only_described, bool *has)
{
    Inputs upstream;
    bool is_done =
        list_upstream(query->engine, &query->plan->survey, &query->engine->scratch, &upstream);
    *has = false;
    for (size_t i = 0; is_done && i < upstream.count; i++) {
        const Input *input = upstream.items[i];
        *has |= input->source != NULL && input->schema.is_table &&
                input->schema.time_kind == TIME_SYSTEM && !input->is_loaded && !input->has_ended &&
                (!only_described || input->description != NULL);
    }
    return is_done;
}

/* On the system clock, all that has come so far is the first instant. */
static bool check_loads(Query *query)
{
    Sequencer *sequencer = &query->engine->sequencer;
    if (!query_has_loading_table(query, false, &query->awaits_loads)) {
        return false;
    }
    if (query->awaits_loads || query->clock != TIME_SYSTEM) {
        return true;
    }
    if (sequencer->system_clock.closed == sequencer->system_clock.released) {
        sequencer->system_clock = frontier_closed_at(sequencer_stamp(sequencer));
    }
    for (size_t i = 0; i < query->input_count; i++) {
        query->input_starts[i] = sequencer->system_clock.released;
    }
    return query_start(query, sequencer->system_clock.released) && views_pull(query);
}

static bool acts_for_halted_rule(const Query *query)
{
    return query->outlet != NULL && query->outlet->kind == AST_OBJECT_RULE && !query->is_halted &&
           view_is_halted(query->readers[0].input);
}

/* An alert that is still waiting never fires, since nobody knows whether its key stays. */
static bool halt_with_rule(Query *query)
{
    Time last = query->readers[0].input->producer->halted_after;
    return (!query->has_started || run_to(query, frontier_closed_at(last), true)) &&
           query_halt(query);
}

static bool follow_clock(Query *query, bool publishes)
{
    if (query_is_view(query) && query->target->has_ended) {
        return query->clock != TIME_SYSTEM || !query->has_started ||
               run_to(query, query->engine->sequencer.system_clock, publishes);
    }
    if (query->awaits_loads && !check_loads(query)) {
        return false;
    }
    if (query->awaits_loads) {
        return true;
    }
    Frontier clock = clock_of_inputs(query);
    Time first = query_first_instant(query);
    if ((!query->has_started && first <= clock.released && !query_start(query, first)) ||
        (query->has_started && !refresh_early_answers(query))) {
        return false;
    }
    if (acts_for_halted_rule(query) && !halt_with_rule(query)) {
        return false;
    }
    if (all_inputs_have_ended(query)) {
        return finish(query, clock.released);
    }
    return !query->has_started || run_to(query, clock, publishes);
}

bool query_end_after_failure(Query *query)
{
    weir *engine = query->engine;
    if (query->has_ended || query->result->is_refused || outlet_is_refused(query->outlet) ||
        engine->health != ENGINE_WELL) {
        query_end(query);
    } else if (query->is_overdue) {
        query_stop_as_overdue(query);
    } else if (query->is_cut_off && query_used_bytes(query) > engine->settings.memory_bytes) {
        query_stop_for_memory(query, query_used_bytes(query));
    } else if (query->is_cut_off || query->result->is_cut_off) {
        query_stop(query, "it was interrupted in the middle of a step", NULL);
    } else if (error_is_set(&query->error)) {
        query_stop(query, query->error.message, query->error.hint);
    } else {
        /* A reader that ran it just ends with it, and would not pass the failure on. */
        engine_fail(engine, ENGINE_BROKEN);
        query_abandon(query);
        return false;
    }
    return true;
}

Frontier query_promise(const Query *query)
{
    if (query->has_started && query->frontier.released == query->handed_over_at) {
        return frontier_open_at(query->handed_over_at);
    }
    return query->has_started || query->awaits_loads ? query->frontier : clock_of_inputs(query);
}

static bool tell_readers(Query *query)
{
    Input *view = query->target;
    bool is_done = view_catch_up(view, query_promise(query));
    if (view->has_ended && !query->has_ended && !query->is_running &&
        !can_change_with_time(query)) {
        query_end(query);
    }
    return is_done;
}

/* One of many filters on one input mostly has nothing to do, and then need not take a step. */
static bool may_sleep(const Query *query)
{
    if (query->input_count != 1 || query->readers[0].route.router == NULL) {
        return false;
    }
    const Input *input = query->readers[0].input;
    return router_is_active(&input->fanout.router) && query->has_started && !query->has_ended &&
           query->plan->forms != NULL && query->wiring.tap_count == 0 && feed_of(query) == NULL &&
           !(input->schema.time_kind == TIME_SYSTEM && input_has_own_clock(input));
}

/* Moves its clock on, if no row and no time wakes it. A failure is left for its step to meet. */
static bool sleep_on(Query *query)
{
    Reader *reader = &query->readers[0];
    Input *input = reader->input;
    Frontier clock = frontier_max(query->frontier, clock_of_inputs(query));
    if (input->has_ended || clock.released >= query->wiring.sleeps_until ||
        !route_skip(&reader->route, (Cursor){&input->backlog, input->positions, reader->position},
                    clock.released, &reader->position, &query->engine->scratch)) {
        return false;
    }
    query->frontier = clock;
    return true;
}

/* Without a target, it follows its own clock. */
static bool run(Query *query, const Frontier *target, bool publishes)
{
    if (query->has_ended || query->is_running) {
        return true;
    }
    if (query->wiring.sleeps_until != TIME_BEFORE_ALL && target == NULL && sleep_on(query)) {
        return !query_is_view(query) || tell_readers(query);
    }
    ArenaMark mark = arena_mark(&query->engine->scratch);
    Feed *feed = feed_of(query);
    publishes &= feed == NULL || feed_takes_open_instants(feed);
    query->batches_in_run = 0;
    query->is_running = true;
    bool is_done = views_pull(query) &&
                   (query->has_ended || (target != NULL ? run_to(query, *target, publishes)
                                                        : follow_clock(query, publishes))) &&
                   (feed == NULL || query->has_ended || feed_tell_progress(feed));
    query->is_running = false;
    arena_rewind(&query->engine->scratch, mark);
    if (!is_done) {
        return query_end_after_failure(query);
    }
    query->wiring.sleeps_until = may_sleep(query) ? query_next_wake(query) : TIME_BEFORE_ALL;
    return query->has_ended || !query_is_view(query) || tell_readers(query);
}

bool query_run(Query *query, bool publishes)
{
    return run(query, NULL, publishes);
}

bool query_coast(Query *query, Frontier target, bool publishes)
{
    bool is_behind = !frontier_equals(frontier_max(query->frontier, target), query->frontier);
    return !query->has_started || !(is_behind || publishes) || run(query, &target, publishes);
}

/* Their instant stays open for their other members. */
static bool close_trunks_apart(Query *query)
{
    return query->wiring.tap_count == 0 || query->frontier.closed == query->frontier.released ||
           (query_step_to(query, query->frontier, true) && taps_rehearse_close(query));
}

/* A stream's frontier stays open, since the next query may have more at this instant. */
bool query_hand_over(Query *query)
{
    bool gives_stream = query->target == NULL || !query->target->schema.is_table;
    if (gives_stream && query->frontier.closed < query->frontier.released) {
        query->handed_over_at = query->frontier.released;
    }
    query->is_running = true;
    query->wiring.sleeps_until = TIME_BEFORE_ALL;
    bool is_done = !query->has_started ||
                   (close_trunks_apart(query) &&
                    query_step_to(query, frontier_closed_at(query->frontier.released), true));
    query->is_running = false;
    return (is_done || query_end_after_failure(query)) &&
           (query->target == NULL || input_run_readers(query->target));
}

int64_t query_next_wake_ns(const Query *query)
{
    bool has_feed = feed_of(query) != NULL && !query->has_ended;
    int64_t feed_ns = has_feed ? feed_next_wake_ns(feed_of(query)) : TIME_NEVER;
    bool follows_wall_clock =
        query->clock == TIME_SYSTEM && query->has_started && !query->has_ended;
    if (!follows_wall_clock) {
        return feed_ns;
    }
    Time known = query->wiring.sleeps_until;
    return time_min(feed_ns, known != TIME_BEFORE_ALL ? known : query_next_wake(query));
}
