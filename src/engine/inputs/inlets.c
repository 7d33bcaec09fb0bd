/*
 * Rows that rules insert into a stream.
 *
 * They wait in each rule's inlet until the event that caused them is over, so no query runs in the
 * middle of another's step. They are then merged by time, and within an instant in the order in
 * which the rules were made. The stream's watermark never passes that of a rule.
 */
#include "engine/queries/query.h"

#include <stdio.h>

Inlet *inlet_open(Input *input, bool keeps_time, const char *rule, Position position)
{
    size_t count = input->schema.column_count;
    Inlet *inlet =
        memory_allocate_zeroed(&input->engine->memory, 1, sizeof *inlet + count * sizeof(Type));
    if (inlet == NULL) {
        return NULL;
    }
    *inlet = (Inlet){.input = input, .position = position, .keeps_time = keeps_time};
    snprintf(inlet->rule, sizeof inlet->rule, "%s", rule);
    for (size_t i = 0; i < count; i++) {
        inlet->types[i] = input->schema.columns[i].type;
    }
    row_queue_init(&inlet->rows, (RowType){inlet->types, count}, &input->memory);
    if (keeps_time && !input->has_had_rules) {
        input->has_had_rules = true;
        input->frontier = input->schema.time_kind == TIME_SYSTEM
                              ? input->engine->sequencer.system_clock
                              : input->frontier;
    }
    input->rules_frontier = keeps_time ? input->frontier : input->rules_frontier;
    Inlet **link = &input->inlets;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = inlet;
    return inlet;
}

void inlet_close(Inlet *inlet)
{
    Input *input = inlet->input;
    if (inlet->keeps_time && inlet->query != NULL) {
        input->last_instant = time_max(input->last_instant, inlet->query->frontier.released);
    }
    inlet->query = NULL;
    inlet->is_closed = true;
}

static void free_at(Inlet **link)
{
    Inlet *inlet = *link;
    *link = inlet->next;
    row_queue_release(&inlet->rows);
    memory_free(inlet);
}

void inlets_free(Input *input)
{
    while (input->inlets != NULL) {
        free_at(&input->inlets);
    }
}

/* A rule on the system clock has only run as far as its own inputs made it. */
static bool find_lowest_promise(const Input *input, Frontier *lowest, size_t *count)
{
    *lowest = frontier_closed_at(TIME_NEVER);
    *count = 0;
    for (Inlet *inlet = input->inlets; inlet != NULL; inlet = inlet->next) {
        if (inlet->keeps_time && inlet->query != NULL && inlet->query->clock == TIME_SYSTEM &&
            !query_run(inlet->query, false)) {
            return false;
        }
        if (inlet->keeps_time && !inlet->is_closed) {
            *lowest = frontier_min(*lowest, inlet->query != NULL ? query_promise(inlet->query)
                                                                 : input->frontier);
            *count += 1;
        }
    }
    return true;
}

static Time next_time(const Inlet *inlet)
{
    return row_queue_time_at(&inlet->rows, inlet->rows.head);
}

/* Rows that get a new time still come in the order of their own, an instant at a time. */
static Inlet *choose_restamped_inlet(const Input *input)
{
    Inlet *chosen = NULL;
    for (Inlet *inlet = input->inlets; inlet != NULL; inlet = inlet->next) {
        if (!inlet->keeps_time && row_queue_count(&inlet->rows) > 0 &&
            (chosen == NULL || next_time(inlet) < next_time(chosen))) {
            chosen = inlet;
        }
    }
    return chosen;
}

/* The inlet whose turn it is, and the instant through which that lasts. */
static Inlet *choose_inlet(const Input *input, Time *through)
{
    Inlet *chosen = choose_restamped_inlet(input);
    if (chosen != NULL) {
        *through = next_time(chosen);
        return chosen;
    }
    for (Inlet *inlet = input->inlets; inlet != NULL; inlet = inlet->next) {
        if (inlet->keeps_time && next_time(inlet) <= *through &&
            (chosen == NULL || next_time(inlet) < next_time(chosen))) {
            chosen = inlet;
        }
    }
    bool is_before = true;
    for (const Inlet *other = input->inlets; chosen != NULL && other != NULL; other = other->next) {
        is_before &= other != chosen;
        if (other != chosen && other->keeps_time) {
            *through = time_min(*through, time_add(next_time(other), -is_before));
        }
    }
    return chosen;
}

static void report_late(const Inlet *inlet, Time time)
{
    const Input *input = inlet->input;
    char message[2 * sizeof(TimeText) + 96];
    snprintf(message, sizeof message,
             "a rule inserts a row at time %s, but the stream has passed %s",
             time_spelled(time, input->schema.time_kind).text,
             time_spelled(input->frontier.closed, input->schema.time_kind).text);
    engine_report_incident(input->engine,
                           (weir_incident){.kind = "late",
                                           .object = input->schema.name,
                                           .position = inlet->position.text,
                                           .message = message,
                                           .hint = "make all the rules of a stream before its rows "
                                                   "come, or give this one a stream of its own"});
}

/* Only a rule that came after the stream had moved on can be late. */
static bool admit(Inlet *inlet, Batch rows)
{
    Input *input = inlet->input;
    Arena *scratch = &input->engine->scratch;
    NewRows arrival = {input, rows.count, rows.columns, .inlet = inlet, .weights.all = 1};
    if (!inlet->keeps_time) {
        return inputs_commit(&arrival, NULL);
    }
    Time *times = arena_allocate(scratch, rows.count * sizeof *times);
    size_t late = batch_count_through(&rows, input->frontier.closed);
    bool accepts = input->time.accepts_late || input->schema.time_kind == TIME_SYSTEM;
    for (size_t row = 0; times != NULL && row < rows.count; row++) {
        times[row] = row < late ? input->frontier.closed + 1 : batch_time(&rows, row);
        if (row < late && input->schema.time_kind != TIME_SYSTEM) {
            report_late(inlet, batch_time(&rows, row));
        }
    }
    size_t first = accepts ? 0 : late;
    if (times == NULL || !batch_slice(&rows, &rows, first, rows.count - first, scratch)) {
        return false;
    }
    arrival.count = rows.count;
    arrival.fields = rows.columns;
    arrival.own_times = times + first;
    return rows.count == 0 || input_admit(&arrival, 0);
}

static bool admit_through(Input *input, Time time, bool *has_news)
{
    weir *engine = input->engine;
    ArenaMark mark = arena_mark(&engine->scratch);
    for (;; arena_rewind(&engine->scratch, mark)) {
        Time through = time_min(time, TIME_NEVER - 1);
        Inlet *inlet = choose_inlet(input, &through);
        Strand strand;
        if (inlet == NULL) {
            return true;
        }
        if (!row_queue_peek(&inlet->rows, inlet->rows.head, through, engine->settings.batch_rows,
                            &strand, &engine->scratch) ||
            !admit(inlet, strand.batch)) {
            return false;
        }
        row_queue_drop(&inlet->rows, strand.batch.count);
        *has_news = true;
    }
}

static bool settle(Input *input, bool publishes, bool *has_news)
{
    Frontier before = input->frontier;
    Frontier lowest;
    size_t count;
    if (!find_lowest_promise(input, &lowest, &count) ||
        !admit_through(input, publishes || count == 1 ? lowest.released : lowest.closed,
                       has_news)) {
        return false;
    }
    input->rules_frontier = lowest;
    for (Inlet **link = &input->inlets; *link != NULL;) {
        if ((*link)->is_closed && row_queue_count(&(*link)->rows) == 0) {
            free_at(link);
        } else {
            link = &(*link)->next;
        }
    }
    if (input->is_closed && input->inlets == NULL) {
        *has_news = true;
        return input_end(input);
    }
    bool is_done = !input->has_had_rules || input_catch_up(input);
    *has_news |= !frontier_equals(before, input->frontier);
    return is_done;
}

bool inlets_settle(weir *engine, bool publishes, bool *has_news)
{
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
            bool is_fed = (input->inlets != NULL || input->has_had_rules) && !input->has_ended;
            if (is_fed && !settle(input, publishes, &goes_on)) {
                return false;
            }
        }
        *has_news |= goes_on;
    }
    return true;
}
