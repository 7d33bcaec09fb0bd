/*
 * The memory limit. Past it, whatever holds the most must go: a query is stopped, but an input's
 * own rows cannot be given up, so those are an error; where others depend on the engine, only
 * for the write that would add to them. If only unread results pass it, their queries go instead.
 */
#include <stdio.h>

#include "engine/durable/durable.h"

/* A backlog is there because of its slowest reader. */
static size_t bytes_held_by(const Query *query)
{
    size_t bytes = query_used_bytes(query);
    for (size_t i = 0; i < query->input_count; i++) {
        const Reader *reader = &query->readers[i];
        const Input *input = reader->input;
        if (reader->position < input->backlog.end &&
            reader->position == input_slowest_position(input)) {
            bytes += memory_used_bytes(&input->backlog_memory);
        }
    }
    return bytes;
}

static size_t unread_bytes(const Query *query)
{
    const Memory *waiting = query->has_ended ? NULL : query->result->waiting_memory;
    return waiting == NULL ? 0 : memory_used_bytes(waiting);
}

static size_t counted_bytes(const weir *engine)
{
    size_t bytes = memory_used_bytes(&engine->state_memory);
    for (const Query *query = engine->queries; query != NULL; query = query->next) {
        bytes += unread_bytes(query);
    }
    return bytes;
}

static bool report_input_too_large(weir *engine, const Input *input)
{
    error_set(&engine->error, SQLSTATE_OUT_OF_MEMORY,
              "the memory limit of %zu bytes is passed, and the rows of \"%s\" take the most: %zu",
              engine->settings.memory_bytes, input->schema.name, memory_used_bytes(&input->memory));
    return error_hint(&engine->error, input->schema.is_table
                                          ? "raise the limit"
                                          : "raise the limit, or lower its lateness");
}

/* NULL if no query holds anything. */
static Query *find_largest_query(const weir *engine, size_t *most_bytes)
{
    Query *largest = NULL;
    *most_bytes = 0;
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        size_t bytes = query->has_ended ? 0 : bytes_held_by(query);
        if (bytes > *most_bytes) {
            largest = query;
            *most_bytes = bytes;
        }
    }
    return largest;
}

static void stop_least_read(weir *engine)
{
    Query *least_read = engine->queries;
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        least_read = unread_bytes(query) > unread_bytes(least_read) ? query : least_read;
    }
    char cause[160];
    snprintf(cause, sizeof cause,
             "%zu bytes of its rows are waiting to be read, and the memory limit of %zu bytes is "
             "passed",
             unread_bytes(least_read), engine->settings.memory_bytes);
    query_stop(least_read, cause, "read its rows sooner, or raise the limit");
}

bool engine_enforce_memory_limit(weir *engine)
{
    while (engine->settings.memory_bytes != SIZE_MAX && !replay_repeats_incidents(engine) &&
           counted_bytes(engine) > engine->settings.memory_bytes) {
        if (memory_used_bytes(&engine->state_memory) <= engine->settings.memory_bytes) {
            stop_least_read(engine);
            continue;
        }
        size_t most_bytes;
        Query *largest = find_largest_query(engine, &most_bytes);
        for (const Input *input = engine->inputs; input != NULL; input = input->next) {
            size_t bytes = input->producer != NULL ? 0 : memory_used_bytes(&input->memory);
            if (bytes > most_bytes && bytes > engine->settings.memory_bytes / 2) {
                return engine_is_shared(engine) || report_input_too_large(engine, input);
            }
        }
        if (largest == NULL) {
            return true;
        }
        query_stop_for_memory(largest, most_bytes);
        if (!trunks_tidy(engine)) {
            return false;
        }
        for (Input *input = engine->inputs; input != NULL; input = input->next) {
            input_trim_backlog(input);
        }
    }
    return true;
}

static bool adds_rows(const NewRows *rows)
{
    int64_t sum = 0;
    for (size_t row = 0; row < rows->count; row++) {
        sum += series_at(rows->weights, row);
    }
    return sum > 0;
}

bool engine_check_room(weir *engine, const NewRows *rows)
{
    size_t limit = engine->settings.memory_bytes;
    if (limit == SIZE_MAX || !engine_is_shared(engine) || folder_is_recovering(engine) ||
        counted_bytes(engine) <= limit) {
        return true;
    }
    for (const NewRows *part = rows; part != NULL; part = part->next) {
        if (memory_used_bytes(&part->input->memory) > limit / 2 && adds_rows(part)) {
            return report_input_too_large(engine, part->input);
        }
    }
    return true;
}
