/*
 * Computing results, a batch at a time.
 *
 * Each aggregate has one accumulator for a partition, which is moved from frame to frame by adding
 * and removing the rows in between. Those steps are collected, and run together.
 */
#include "operators/over/over.h"

static size_t input_width(const Over *over)
{
    return over->base.node->ports[0].count;
}

bool over_begin(Over *over)
{
    Arena *scratch = operator_scratch(&over->base);
    size_t batch_rows = over->base.environment->batch_rows;
    for (size_t i = 0; i < over->spec->call_count; i++) {
        OverColumn *column = &over->columns[i];
        column->partitions = arena_allocate(scratch, batch_rows * sizeof *column->partitions);
        column->slots = arena_allocate(scratch, batch_rows * sizeof *column->slots);
        if (column->partitions == NULL || column->slots == NULL ||
            !change_list_allocate(&column->steps, batch_rows, scratch) ||
            !vector_allocate(&column->results, over->spec->calls[i].aggregate.result,
                             batch_rows + 1, scratch) ||
            !vector_allow_nulls(&column->results, batch_rows + 1, scratch)) {
            return false;
        }
    }
    return change_list_allocate(&over->pending, batch_rows, scratch);
}

/* The results outlast the scratch memory that an accumulator may have made them in. */
static bool keep_result_strings(Over *over, OverColumn *column)
{
    for (size_t i = 0;
         type_storage(column->results.type) == STORAGE_STRING && i < column->steps.count; i++) {
        if (column->slots[i] != SCRATCH_SLOT &&
            !string_keep(vector_at(&column->results, column->slots[i]), &over->copies)) {
            return false;
        }
    }
    return true;
}

static bool run_steps(Over *over, OverColumn *column)
{
    Arena *scratch = operator_scratch(&over->base);
    ArenaMark mark = arena_mark(scratch);
    ChangeList *steps = &column->steps;
    const Expr *argument = column->context.aggregate->argument;
    Accumulation accumulation = {
        .context = column->context,
        .count = steps->count,
        .groups = column->partitions,
        .state_offset = column->span_offset + sizeof(Span),
        .times.each = steps->times,
        .weights = steps->weights,
        .before = arena_allocate_zeroed(scratch, steps->count, sizeof(uint32_t)),
        .after = column->slots,
        .results = column->results,
        .arena = scratch,
        .failures = over->base.environment->failures,
    };
    bool is_done = accumulation.before != NULL &&
                   (argument == NULL ||
                    row_store_gather_column(&over->state.rows, argument->column, steps->rows,
                                            steps->count, &accumulation.argument, scratch)) &&
                   column->accumulator.accumulate(&accumulation) &&
                   keep_result_strings(over, column);
    heap_free_retired(&over->heap);
    arena_rewind(scratch, mark);
    steps->count = 0;
    return is_done;
}

static bool add_step(Over *over, OverColumn *column, OverPartition *partition, OverRow *row,
                     int64_t weight)
{
    if (change_list_is_full(&column->steps) && !run_steps(over, column)) {
        return false;
    }
    column->partitions[column->steps.count] = partition;
    column->slots[column->steps.count] = SCRATCH_SLOT;
    change_list_add(&column->steps, row, over->instant, weight);
    return true;
}

static bool add_steps(Over *over, OverColumn *column, OverPartition *partition, Span span,
                      int64_t weight)
{
    if (span.start >= span.end) {
        return true;
    }
    SortedCursor cursor = sorted_rows_at(&partition->sorted.rows, span.start);
    for (; cursor.offset < span.end; sorted_cursor_next(&cursor)) {
        if (!add_step(over, column, partition, cursor.row, weight)) {
            return false;
        }
    }
    return true;
}

/* Adds steps for the part of `span` that is not in `other`. */
static bool add_difference(Over *over, OverColumn *column, OverPartition *partition, Span span,
                           Span other, int64_t weight)
{
    return add_steps(over, column, partition, (Span){span.start, time_min(span.end, other.start)},
                     weight) &&
           add_steps(over, column, partition, (Span){time_max(span.start, other.end), span.end},
                     weight);
}

static bool queue_aggregate(Over *over, OverColumn *column, OverPartition *partition, Span frame,
                            OverRow *row)
{
    Span *held = over_held_span(column, partition);
    if (!add_difference(over, column, partition, *held, frame, -1) ||
        !add_difference(over, column, partition, frame, *held, 1) ||
        !add_step(over, column, partition, row, 0)) {
        return false;
    }
    *held = frame;
    column->slots[column->steps.count - 1] = row->slot;
    return true;
}

bool over_note_row(Over *over, OverPartition *partition, int64_t offset, OverRow *row, int64_t sign)
{
    for (size_t i = 0; i < over->spec->call_count; i++) {
        OverColumn *column = &over->columns[i];
        if (over->spec->calls[i].kind != OVER_AGGREGATE) {
            continue;
        }
        Span *held = over_held_span(column, partition);
        if (offset >= held->end) {
            continue;
        }
        held->end += sign;
        if (offset < held->start) {
            held->start += sign;
        } else if (!add_step(over, column, partition, row, sign)) {
            return false;
        }
    }
    if (sign > 0) {
        return true;
    }
    change_list_add(&over->pending, row, over->instant, -1);
    return !change_list_is_full(&over->pending) || over_flush(over);
}

static Value latest_result(const Over *over, size_t call, const OverRow *row)
{
    return row->slot != 0 ? vector_get(&over->columns[call].results, row->slot)
                          : row_store_get(&over->state.rows, row, input_width(over) + call);
}

static Value argument_of(const Over *over, const OverCall *call, const OverRow *row)
{
    return row_store_get(&over->state.rows, row, call->aggregate.argument->column);
}

static Value follow_previous(Over *over, size_t index, const OverRow *previous, const OverRow *row)
{
    const OverCall *call = &over->spec->calls[index];
    if (call->kind == OVER_DENSE_RANK) {
        Probe peers = probe_of_row(row, over->spec->sorted.peer_count);
        return value_of_integer(
            previous == NULL ? 1
                             : latest_result(over, index, previous).as.integer +
                                   (probe_compare(&over->state.order, &peers, previous) != 0));
    }
    Value own = argument_of(over, call, row);
    bool is_own = previous == NULL || (call->kind == OVER_CARRY && !own.is_null);
    return is_own ? own : latest_result(over, index, previous);
}

static Value read_frame(const Over *over, const OverPartition *partition, const OverCall *call,
                        Span frame)
{
    int64_t count = frame.end - frame.start;
    if (call->kind == OVER_COUNT || call->kind == OVER_RANK) {
        count += call->frame.start.is_unbounded ? partition->dropped : 0;
        return value_of_integer(count + (call->kind == OVER_RANK));
    }
    int64_t nth = call->kind == OVER_LAST ? time_max(count, 1) : call->nth;
    return nth > count ? value_null()
                       : argument_of(over, call, over_row_at(partition, frame.start + nth - 1));
}

static bool compute_call(Over *over, size_t index, OverPartition *partition, const SortedCursor *at)
{
    const OverCall *call = &over->spec->calls[index];
    OverColumn *column = &over->columns[index];
    OverRow *row = at->row;
    Value result;
    if (call->kind >= OVER_DENSE_RANK) {
        const OverRow *previous = at->offset == 0 ? NULL : over_row_at(partition, at->offset - 1);
        result = follow_previous(over, index, previous, row);
    } else {
        Span frame = over_frame(over, partition, at->offset, &call->frame);
        frame.end = time_max(frame.start, frame.end);
        if (call->kind == OVER_AGGREGATE) {
            return queue_aggregate(over, column, partition, frame, row);
        }
        result = read_frame(over, partition, call, frame);
    }
    vector_set(&column->results, row->slot, &result);
    return true;
}

bool over_compute(Over *over, OverPartition *partition, Span rows)
{
    SortedCursor cursor = sorted_rows_at(&partition->sorted.rows, rows.start);
    for (; cursor.offset < rows.end; sorted_cursor_next(&cursor)) {
        OverRow *row = cursor.row;
        change_list_add(&over->pending, row, over->instant, 1);
        row->slot = (uint32_t)over->pending.count;
        for (size_t i = 0; i < over->spec->call_count; i++) {
            if (!compute_call(over, i, partition, &cursor)) {
                return false;
            }
        }
        if (change_list_is_full(&over->pending) && !over_flush(over)) {
            return false;
        }
    }
    return true;
}

static bool emit_listed(Over *over, ChangeList *output)
{
    return change_list_flush(output, &over->state.rows, operator_emitter(&over->base),
                             operator_scratch(&over->base));
}

static bool has_new_results(const Over *over, const OverRow *row, size_t slot)
{
    for (size_t i = 0; i < over->spec->call_count; i++) {
        const Vector *results = &over->columns[i].results;
        Value old = row_store_get(&over->state.rows, row, input_width(over) + i);
        if (old.is_null != results->nulls[slot] ||
            !datum_is_identical(type_storage(results->type), &old.as, vector_at(results, slot))) {
            return true;
        }
    }
    return false;
}

static bool store_results(Over *over, OverRow *row, size_t slot)
{
    for (size_t i = 0; i < over->spec->call_count; i++) {
        if (!row_store_set(&over->state.rows, row, input_width(over) + i,
                           vector_get(&over->columns[i].results, slot))) {
            return false;
        }
    }
    row->is_shown = true;
    return true;
}

/* A row's results change in place, so the output has a copy of what a row was before they do. */
static bool list_change(Over *over, ChangeList *output, OverRow *row, Time time, int64_t weight)
{
    if (!over->spec->is_forward) {
        const RowStore *store = &over->state.rows;
        void *copy = arena_copy(&over->copies, row, store->row_bytes);
        if (copy == NULL) {
            return false;
        }
        row = copy;
    }
    change_list_add(output, row, time, weight);
    return !change_list_is_full(output) || emit_listed(over, output);
}

static bool settle_pending(Over *over, size_t index, ChangeList *output)
{
    OverRow *row = over->pending.rows[index];
    Time time = over->pending.times[index];
    bool has_gone = over->pending.weights[index] < 0;
    size_t slot = index + 1;
    row->slot = 0;
    over->last_changed = has_gone || !row->is_shown || has_new_results(over, row, slot);
    if (!over->last_changed) {
        return true;
    }
    return (!row->is_shown || list_change(over, output, row, time, -1)) &&
           (has_gone ||
            (store_results(over, row, slot) && list_change(over, output, row, time, 1)));
}

bool over_flush(Over *over)
{
    for (size_t i = 0; i < over->spec->call_count; i++) {
        if (over->columns[i].steps.count > 0 && !run_steps(over, &over->columns[i])) {
            return false;
        }
    }
    Arena *scratch = operator_scratch(&over->base);
    ArenaMark mark = arena_mark(scratch);
    ChangeList output;
    bool is_done = change_list_allocate(&output, over->base.environment->batch_rows, scratch);
    for (size_t i = 0; is_done && i < over->pending.count; i++) {
        is_done = settle_pending(over, i, &output);
    }
    is_done = is_done && emit_listed(over, &output);
    over->pending.count = 0;
    heap_free_retired(&over->state.rows.heap);
    arena_clear(&over->copies);
    arena_rewind(scratch, mark);
    return is_done;
}
