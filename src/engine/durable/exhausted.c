/*
 * An event-time input whose file has run out, and which stays open for a later run.
 *
 * It holds its queries back. That is harmless while the other files are about to end too, but their
 * rows must not pile up behind it.
 */
#include "engine/durable/durable.h"

enum {
    MOST_ROWS_HELD_BACK = 65536,
};

static bool holds_many_back(const Input *input)
{
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        const Query *query = reader->query;
        for (size_t i = 0; i < query->input_count; i++) {
            const Reader *other = &query->readers[i];
            if (!other->input->is_exhausted &&
                other->input->backlog.end - other->position > MOST_ROWS_HELD_BACK) {
                return true;
            }
        }
        if (query->target != NULL && holds_many_back(query->target)) {
            return true;
        }
    }
    return false;
}

/*
 * How far all its queries would have come without it. TIME_NEVER if one of them has no other clock,
 * since a heartbeat would then move that query further than an end would.
 */
static Time progress_of_others(const Input *input)
{
    Time lowest = TIME_NEVER;
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        const Query *query = query_find_user(reader->query);
        Time own = TIME_NEVER;
        for (size_t i = 0; i < query->input_count; i++) {
            const Input *other = query->readers[i].input;
            if (other->schema.time_kind != TIME_SYSTEM && input_is_being_read(other)) {
                own = time_min(own, other->frontier.released);
            }
        }
        if (own == TIME_NEVER) {
            return TIME_NEVER;
        }
        lowest = time_min(lowest, own);
    }
    return lowest;
}

static bool let_go(Input *input)
{
    weir *engine = input->engine;
    Time progress = progress_of_others(input);
    if (progress != TIME_NEVER) {
        return progress <= -TIME_LIMIT || progress - 1 <= input->frontier.closed ||
               sequencer_submit(
                   engine, (Event){.kind = EVENT_HEARTBEAT, .input = input, .time = progress - 1});
    }
    engine_notice(engine, "to have rows that are added to it read, use a new data folder",
                  "\"%s\" has run out long before the other inputs, and ends for good",
                  input->schema.name);
    return sequencer_submit(engine, (Event){.kind = EVENT_END, .input = input});
}

bool exhausted_inputs_let_go(weir *engine, bool has_live_source)
{
    for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        bool is_behind = input->is_exhausted && !input->is_closed && !input->source->is_live &&
                         input->schema.time_kind != TIME_SYSTEM;
        if (is_behind && (has_live_source || holds_many_back(input)) && !let_go(input)) {
            return false;
        }
    }
    return true;
}
