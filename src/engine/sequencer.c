#include "engine/sequencer.h"

#include "engine/durable/durable.h"
#include "engine/inputs/input.h"
#include "engine/outputs/outlet.h"
#include "engine/queries/view.h"

enum {
    LARGE_NEWCOMER_BYTES = 1 << 18,
};

void sequencer_init(Sequencer *sequencer, WallClock wall_clock)
{
    *sequencer = (Sequencer){.wall_clock = wall_clock, .system_clock = frontier_closed_at(0)};
}

static int64_t read_wall_clock(const Sequencer *sequencer)
{
    if (sequencer->is_pinned) {
        return sequencer->now_ns;
    }
    int64_t now_ns = sequencer->wall_clock.now_ns(sequencer->wall_clock.context);
    return time_max(sequencer->now_ns, time_min(now_ns, TIME_LIMIT));
}

int64_t sequencer_read_clock(Sequencer *sequencer)
{
    sequencer->now_ns = read_wall_clock(sequencer);
    return time_max(sequencer->now_ns, sequencer->system_clock.closed);
}

Time sequencer_stamp(const Sequencer *sequencer)
{
    if (sequencer->holds_instant &&
        sequencer->system_clock.released > sequencer->system_clock.closed) {
        return sequencer->system_clock.released;
    }
    return time_max(sequencer->now_ns, sequencer->system_clock.closed + STAMP_SPACING_NS);
}

int64_t sequencer_time_to_tick(weir *engine)
{
    int64_t wake_ns = TIME_NEVER;
    for (const Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        wake_ns = time_min(wake_ns, input_next_wake_ns(input));
    }
    for (const Query *query = engine->queries; query != NULL; query = query->next) {
        wake_ns = time_min(wake_ns, query_next_wake_ns(query));
    }
    if (wake_ns == TIME_NEVER) {
        return TIME_NEVER;
    }
    const Sequencer *sequencer = &engine->sequencer;
    int64_t now_ns = time_max(read_wall_clock(sequencer), sequencer->system_clock.closed);
    return wake_ns <= now_ns ? 0 : wake_ns - now_ns;
}

bool queries_run_all(weir *engine)
{
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        if (!query_run(query, false)) {
            return false;
        }
    }
    return true;
}

static bool feeds_others(const Query *query)
{
    return query_is_view(query) || query->outlet != NULL;
}

/* What a view or a rule shows can give another something to show. The other queries come last. */
static bool publish(weir *engine)
{
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (Query *query = engine->queries; query != NULL; query = query->next) {
            uint64_t before = query->delivered_batches;
            if (feeds_others(query) && !query_run(query, true)) {
                return false;
            }
            has_news |= query->delivered_batches != before;
        }
        if (!inlets_settle(engine, true, &has_news)) {
            return false;
        }
    }
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        if (!feeds_others(query) && !query_run(query, true)) {
            return false;
        }
    }
    return outlets_flush(engine) && folder_catch_up(engine);
}

static bool tick(weir *engine, Input *loaded)
{
    Sequencer *sequencer = &engine->sequencer;
    if (loaded != NULL) {
        loaded->is_loaded = true;
    }
    sequencer->system_clock =
        frontier_max(sequencer->system_clock, frontier_closed_at(sequencer->now_ns));
    for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        if (!input_tick(input)) {
            return false;
        }
    }
    return queries_run_all(engine);
}

/* A newcomer that has copied a table is reviewed at once, lest many such copies pile up. */
static bool subscribe(Query *newcomer)
{
    weir *engine = newcomer->engine;
    for (Query *query = newcomer; query != NULL; query = query->next) {
        if (!query_subscribe(query)) {
            return false;
        }
    }
    sharing_ask_review(engine);
    return memory_used_bytes(&newcomer->memory) < LARGE_NEWCOMER_BYTES ||
           (sharing_after_event(engine) && sharing_review(engine));
}

static bool carry_out(weir *engine, Event event)
{
    switch (event.kind) {
    case EVENT_ROWS:
        return input_admit(event.rows, 0);
    case EVENT_COMMIT:
        return inputs_commit(event.rows, NULL);
    case EVENT_CHANGES:
        return inputs_apply_changes(event.rows);
    case EVENT_INCIDENT:
    case EVENT_CATCH_UP:
    case EVENT_REVIEW:
        return true;
    case EVENT_HEARTBEAT:
        return input_heartbeat(event.input, event.time);
    case EVENT_END:
        return input_end(event.input);
    case EVENT_SUBSCRIBE:
        return subscribe(event.query);
    case EVENT_HAND_OVER:
        return query_hand_over(event.query);
    case EVENT_CLOSE:
        engine->sequencer.system_clock.closed = engine->sequencer.system_clock.released;
        return queries_run_all(engine);
    case EVENT_TICK:
        return tick(engine, event.input);
    case EVENT_RESUME:
        for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
            input_resume(input);
        }
        return true;
    case EVENT_PUBLISH:
        return publish(engine);
    case EVENT_READ:
        return view_refresh_early_answer(event.input) && query_run(event.input->producer, true);
    }
    return false;
}

static bool note_position(Input *input, weir_string reached)
{
    if (reached.length == 0 || input == NULL) {
        return true;
    }
    Buffer *position = &input->source_position;
    input->finished_name = NULL;
    buffer_clear(position);
    buffer_append(position, reached.bytes, reached.length);
    input_owe_acknowledgement(input);
    return !position->failed;
}

static bool note_positions(const Event *event)
{
    bool is_done = note_position(event->input, event->position);
    for (const NewRows *part = event->rows; is_done && part != NULL; part = part->next) {
        is_done = note_position(part->input, part->position);
    }
    return is_done;
}

/* A rule may act on an incident. */
static bool follow_up(weir *engine)
{
    bool has_news = false;
    if (!inlets_settle(engine, false, &has_news) || !sharing_after_event(engine) ||
        !engine_enforce_memory_limit(engine)) {
        return false;
    }
    bool has_incidents = engine->incidents.waiting.count > 0;
    return incident_log_flush(engine) &&
           (!has_incidents || inlets_settle(engine, false, &has_news));
}

bool sequencer_submit(weir *engine, Event event)
{
    Sequencer *sequencer = &engine->sequencer;
    bool winds_down =
        event.kind == EVENT_END || event.kind == EVENT_PUBLISH || event.kind == EVENT_READ;
    if (engine->health == ENGINE_BROKEN || (engine->health == ENGINE_STOPPED && !winds_down)) {
        return engine_refuse_input(engine);
    }
    ArenaMark mark = arena_mark(&engine->scratch);
    sequencer->now_ns = read_wall_clock(sequencer);
    if (!engine_check_room(engine, event.rows) || !journal_event(engine, &event)) {
        return false;
    }
    sequencer->event_count++;
    sequencer->has_unpublished = event.kind != EVENT_PUBLISH;

    Health before = engine->health;
    sequencer->is_in_event = true;
    if (!note_positions(&event) || !sharing_before_event(engine, &event) ||
        !carry_out(engine, event) || !follow_up(engine)) {
        engine_fail(engine, ENGINE_BROKEN);
    }
    sequencer->is_in_event = false;
    if (before == ENGINE_WELL && engine->health == ENGINE_STOPPED) {
        journal_void_event(engine);
    }
    arena_rewind(&engine->scratch, mark);
    return engine->health == before || engine_refuse_input(engine);
}

bool sequencer_publish(weir *engine)
{
    return !engine->sequencer.has_unpublished || folder_holds_publishing(engine) ||
           sequencer_submit(engine, (Event){.kind = EVENT_PUBLISH});
}
