/* Putting what the lanes have queued in the order that one graph would have given it. */
#include "dataflow/lane.h"

/* The first rows of a lane's queue. */
typedef struct Head {
    Lane *lane;
    Batch rows;
    size_t taken_count;
} Head;

typedef struct Merging {
    const Division *division;
    Head heads[CREW_SEATS];
    size_t head_count;

    /* For each row of the batch that is being made: its head, and its place there. */
    uint8_t *sources;
    uint32_t *rows;
    size_t count;
} Merging;

static Lane *lane_with_first_failure(const Lanes *lanes)
{
    Lane *first = NULL;
    for (Lane *lane = lanes->lanes; lane < lanes->lanes + lanes->count; lane++) {
        if (lane->reported_count < lane->failure_count &&
            (first == NULL || lane->failures[lane->reported_count].time <
                                  first->failures[first->reported_count].time)) {
            first = lane;
        }
    }
    return first;
}

static bool report_failures(Lanes *lanes)
{
    FailureHandler handler = lanes->base.environment->failures;
    for (Lane *lane; (lane = lane_with_first_failure(lanes)) != NULL;) {
        const LaneFailure *queued = &lane->failures[lane->reported_count++];
        Error failure;
        error_clear(&failure);
        error_set(&failure, queued->code, "%s", queued->message);
        if (!handler.handle(handler.context, &failure, queued->time)) {
            return false;
        }
        if (lane->reported_count == lane->failure_count) {
            lane->reported_count = 0;
            lane->failure_count = 0;
        }
    }
    return true;
}

/* Finds none if a lane that has nothing queued may still give the next row. */
static bool find_heads(Lanes *lanes, Merging *merging)
{
    const Environment *environment = lanes->base.environment;
    for (Lane *lane = lanes->lanes; lane < lanes->lanes + lanes->count; lane++) {
        if (row_queue_count(&lane->output) == 0) {
            if (lane->state == LANE_FINISHED) {
                continue;
            }
            merging->head_count = 0;
            return true;
        }
        Strand strand;
        if (!row_queue_peek(&lane->output, lane->output.head, TIME_NEVER, environment->batch_rows,
                            &strand, environment->scratch)) {
            return false;
        }
        merging->heads[merging->head_count++] = (Head){lane, strand.batch, 0};
    }
    return true;
}

/* For the next rows of two heads, at one instant. */
static bool comes_first(const Division *division, const Head *left, const Head *right)
{
    bool is_removal = batch_weight(&left->rows, left->taken_count) < 0;
    if (is_removal != (batch_weight(&right->rows, right->taken_count) < 0)) {
        return is_removal;
    }
    return sort_compare(left->rows.columns, left->taken_count, right->rows.columns,
                        right->taken_count, division->order) < 0;
}

/* Until the batch is full, or a head is used up. A queue has a time for each row. */
static void choose_rows(Merging *merging, size_t most_rows)
{
    Head *heads = merging->heads;
    bool breaks_ties = merging->division->is_net;
    size_t count = 0;
    for (bool has_more = true; has_more && count < most_rows; count++) {
        size_t best = 0;
        Time best_time = heads[0].rows.times.each[heads[0].taken_count];
        for (size_t i = 1; i < merging->head_count; i++) {
            Time time = heads[i].rows.times.each[heads[i].taken_count];
            bool is_better = time < best_time;
            if (breaks_ties && time == best_time) {
                is_better = comes_first(merging->division, &heads[i], &heads[best]);
            }
            best = is_better ? i : best;
            best_time = time_min(time, best_time);
        }
        merging->sources[count] = (uint8_t)best;
        merging->rows[count] = (uint32_t)heads[best].taken_count++;
        has_more = heads[best].taken_count < heads[best].rows.count;
    }
    merging->count = count;
}

/* Picks the chosen rows out of an array for each head. */
static inline void *pick(const Merging *merging, const void *const *arrays, size_t width,
                         Arena *arena)
{
    const uint8_t *sources = merging->sources;
    const uint32_t *rows = merging->rows;
    size_t count = merging->count;
    char *restrict picked = arena_allocate(arena, count * width);
    for (size_t i = 0; picked != NULL && i < count; i++) {
        memcpy(picked + i * width, (const char *)arrays[sources[i]] + rows[i] * width, width);
    }
    return picked;
}

static bool pick_column(const Merging *merging, size_t column, Vector *picked, Arena *arena)
{
    const void *values[CREW_SEATS];
    const void *nulls[CREW_SEATS];
    bool has_nulls = false;
    for (size_t i = 0; i < merging->head_count; i++) {
        values[i] = merging->heads[i].rows.columns[column].values;
        has_nulls |= merging->heads[i].rows.columns[column].nulls != NULL;
    }
    for (size_t i = 0; has_nulls && i < merging->head_count; i++) {
        Vector own = merging->heads[i].rows.columns[column];
        if (!vector_allow_nulls(&own, merging->heads[i].taken_count, arena)) {
            return false;
        }
        nulls[i] = own.nulls;
    }
    *picked = (Vector){.type = merging->heads[0].rows.columns[column].type};
    picked->values = type_width(picked->type) == 8 ? pick(merging, values, 8, arena)
                                                   : pick(merging, values, 16, arena);
    picked->nulls = has_nulls ? pick(merging, nulls, 1, arena) : NULL;
    return picked->values != NULL && has_nulls == (picked->nulls != NULL);
}

static bool pick_batch(const Merging *merging, Batch *batch, Arena *arena)
{
    const void *times[CREW_SEATS];
    const void *weights[CREW_SEATS];
    size_t column_count = merging->heads[0].rows.column_count;
    Vector *columns = arena_allocate(arena, column_count * sizeof *columns);
    bool is_done = columns != NULL;
    for (size_t i = 0; is_done && i < merging->head_count; i++) {
        const Head *head = &merging->heads[i];
        times[i] = head->rows.times.each;
        weights[i] = series_expand(head->rows.weights, head->taken_count, arena);
        is_done = weights[i] != NULL;
    }
    for (size_t i = 0; is_done && i < column_count; i++) {
        is_done = pick_column(merging, i, &columns[i], arena);
    }
    if (!is_done) {
        return false;
    }
    *batch = (Batch){merging->count,
                     columns,
                     column_count,
                     {.each = pick(merging, times, 8, arena)},
                     {.each = pick(merging, weights, 8, arena)}};
    return batch->times.each != NULL && batch->weights.each != NULL;
}

static bool merge_heads(Merging *merging, size_t most_rows, Batch *batch, Arena *arena)
{
    if (merging->head_count == 1) {
        *batch = merging->heads[0].rows;
        merging->heads[0].taken_count = batch->count;
        return true;
    }
    merging->sources = arena_allocate(arena, most_rows);
    merging->rows = arena_allocate(arena, most_rows * sizeof *merging->rows);
    if (merging->sources == NULL || merging->rows == NULL) {
        return false;
    }
    choose_rows(merging, most_rows);
    return pick_batch(merging, batch, arena);
}

static bool emit_lane_by_lane(Lanes *lanes)
{
    Operator *self = &lanes->base;
    bool is_done = true;
    for (size_t i = 0; is_done && i < lanes->count; i++) {
        is_done =
            row_queue_drain(&lanes->lanes[i].output, TIME_NEVER, self->environment->batch_rows,
                            operator_emitter(self), operator_scratch(self));
    }
    return is_done;
}

bool lanes_merge(Lanes *lanes)
{
    Operator *self = &lanes->base;
    Arena *scratch = operator_scratch(self);
    ArenaMark mark = arena_mark(scratch);
    if (!report_failures(lanes)) {
        return false;
    }
    if (self->consumer == NULL && self->environment->output_ignores_order) {
        return emit_lane_by_lane(lanes);
    }
    for (;;) {
        Merging merging;
        merging.division = self->node->division;
        merging.head_count = 0;
        if (!find_heads(lanes, &merging)) {
            return false;
        }
        if (merging.head_count == 0) {
            arena_rewind(scratch, mark);
            return true;
        }
        Batch batch;
        if (!merge_heads(&merging, self->environment->batch_rows, &batch, scratch) ||
            !operator_emit(self, &batch)) {
            return false;
        }
        for (size_t i = 0; i < merging.head_count; i++) {
            row_queue_drop(&merging.heads[i].lane->output, merging.heads[i].taken_count);
        }
        arena_rewind(scratch, mark);
    }
}
