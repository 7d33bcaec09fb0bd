/*
 * Which rows a change affects.
 *
 * Frames move forward from row to row, so the rows that a change can affect lie together around it,
 * and are found by walking outward. Past an unbounded edge they reach to the partition's end, and
 * are computed piece by piece until one comes out as it was.
 */
#include <stdlib.h>

#include "operators/over/over.h"

enum {
    FIRST_PIECE_ROWS = 2,
};

typedef struct Reach {
    bool to_start; /* some frame has no end, so a change reaches the partition's start */
    bool to_end;
    bool converges;
} Reach;

static Reach reach_of(const OverSpec *spec)
{
    Reach reach = {spec->is_irregular, spec->is_irregular, !spec->is_irregular};
    for (size_t i = 0; i < spec->call_count; i++) {
        const Frame *frame = &spec->calls[i].frame;
        reach.to_start |= frame->end.is_unbounded;
        reach.to_end |= frame->start.is_unbounded;
        reach.converges &= !(frame->start.is_unbounded || frame->end.is_unbounded) ||
                           over_call_converges(&spec->calls[i]);
    }
    return reach;
}

/* From the earliest to the latest of the row's bounded edges, and at least the row itself. */
static Span bounded_edges(Over *over, const OverPartition *partition, int64_t offset)
{
    Span hull = {offset, offset + 1};
    for (size_t i = 0; i < over->spec->call_count; i++) {
        const Frame *frame = &over->spec->calls[i].frame;
        Span span = over_frame(over, partition, offset, frame);
        if (!frame->start.is_unbounded) {
            hull = (Span){time_min(hull.start, span.start), time_max(hull.end, span.start)};
        }
        if (!frame->end.is_unbounded) {
            hull = (Span){time_min(hull.start, span.end), time_max(hull.end, span.end)};
        }
    }
    return hull;
}

/* Widens a change to the rows that have an edge on its other side. Rows before `done` are left. */
static Span widen(Over *over, const OverPartition *partition, Span change, int64_t done)
{
    Span rows = {time_max(change.start, done), time_max(change.end, done)};
    while (rows.start > done &&
           bounded_edges(over, partition, rows.start - 1).end >= change.start) {
        rows.start--;
    }
    while (rows.end < partition->sorted.rows.weight &&
           bounded_edges(over, partition, rows.end).start <= change.end) {
        rows.end++;
    }
    return rows;
}

static bool compute_and_check(Over *over, OverPartition *partition, Span rows, bool *last_changed)
{
    if (!over_compute(over, partition, rows) || !over_flush(over)) {
        return false;
    }
    *last_changed = over->last_changed;
    return true;
}

static bool compute_tail(Over *over, OverPartition *partition, int64_t start)
{
    int64_t size = partition->sorted.rows.weight;
    bool goes_on = true;
    for (int64_t count = FIRST_PIECE_ROWS; goes_on && start < size; count *= 2) {
        Span piece = {start, time_min(size, start + count)};
        if (!compute_and_check(over, partition, piece, &goes_on)) {
            return false;
        }
        start = piece.end;
    }
    return true;
}

/* Only the row next to the changed ones is tried first: results are computed from front to back. */
static bool compute_head(Over *over, OverPartition *partition, int64_t end)
{
    bool goes_on = false;
    return (end == 0 || compute_and_check(over, partition, (Span){end - 1, end}, &goes_on)) &&
           (!goes_on || over_compute(over, partition, (Span){0, end - 1}));
}

static bool settle_unbounded(Over *over, OverPartition *partition, Span changed, Reach reach)
{
    Span rows = widen(over, partition, changed, 0);
    if (!reach.converges) {
        rows.start = reach.to_start ? 0 : rows.start;
        rows.end = reach.to_end ? partition->sorted.rows.weight : rows.end;
    }
    return (!reach.to_start || compute_head(over, partition, rows.start)) &&
           over_compute(over, partition, rows) &&
           (!reach.to_end || compute_tail(over, partition, rows.end));
}

/* The changes are those of one partition, in order. */
static bool settle_partition(Over *over, const OverChange *changes, size_t count)
{
    OverPartition *partition = changes[0].partition;
    Reach reach = reach_of(over->spec);
    if (reach.to_start || reach.to_end) {
        Span changed = {changes[0].span.start, changes[count - 1].span.end};
        return settle_unbounded(over, partition, changed, reach);
    }
    int64_t done = 0;
    for (size_t i = 0; i < count; i++) {
        Span rows = widen(over, partition, changes[i].span, done);
        if (!over_compute(over, partition, rows)) {
            return false;
        }
        done = rows.end;
    }
    return true;
}

static int compare_changes(const void *left_item, const void *right_item)
{
    const OverChange *left = left_item;
    const OverChange *right = right_item;
    if (left->partition != right->partition) {
        return left->partition->sorted.row.position < right->partition->sorted.row.position ? -1
                                                                                            : 1;
    }
    if (left->span.start != right->span.start) {
        return left->span.start < right->span.start ? -1 : 1;
    }
    return (left->span.end > right->span.end) - (left->span.end < right->span.end);
}

static bool settle_anywhere(Over *over)
{
    const RowOrder *order = &over->state.order;
    OverChange *changes = over->changes;
    for (size_t i = 0; i < over->change_count; i++) {
        const SortedRows *rows = &changes[i].partition->sorted.rows;
        Probe probe = probe_of_row(changes[i].row, order->order.count);
        changes[i].span = (Span){sorted_rows_start_of(rows, order, &probe),
                                 sorted_rows_end_of(rows, order, &probe)};
    }
    qsort(changes, over->change_count, sizeof *changes, compare_changes);
    for (size_t start = 0, end = 0; start < over->change_count; start = end) {
        while (end < over->change_count && changes[end].partition == changes[start].partition) {
            end++;
        }
        if (!settle_partition(over, changes + start, end - start)) {
            return false;
        }
    }
    return true;
}

/* The first row that the frame of any later row can have, or that is needed to find its edges. */
static int64_t first_needed_row(Over *over, OverPartition *partition)
{
    int64_t last = partition->sorted.rows.weight - 1;
    int64_t first = over->spec->is_irregular ? 0 : last;
    for (size_t i = 0; i < over->spec->call_count; i++) {
        const OverCall *call = &over->spec->calls[i];
        Span frame = over_frame(over, partition, last, &call->frame);
        if (!call->frame.start.is_unbounded || call->kind == OVER_NTH) {
            first = time_min(first, frame.start);
        }
        first = time_min(first, time_max(frame.end - 1, 0));
    }
    return first;
}

static bool forget_old_rows(Over *over, OverPartition *partition)
{
    int64_t count = first_needed_row(over, partition);
    for (size_t i = 0; i < over->spec->call_count; i++) {
        if (over->spec->calls[i].kind == OVER_AGGREGATE) {
            Span *held = over_held_span(&over->columns[i], partition);
            *held = (Span){time_max(held->start - count, 0), held->end - count};
        }
    }
    partition->dropped += count;
    for (; count > 0; count--) {
        if (!sorted_state_remove(&over->state, &partition->sorted, 0, 1)) {
            return false;
        }
    }
    return true;
}

static bool settle_forward(Over *over)
{
    for (size_t i = 0; i < over->change_count; i++) {
        OverPartition *partition = over->changes[i].partition;
        Span fresh = {partition->settled, partition->sorted.rows.weight};
        if (fresh.start < fresh.end &&
            (!over_compute(over, partition, fresh) || !forget_old_rows(over, partition))) {
            return false;
        }
        partition->settled = partition->sorted.rows.weight;
    }
    return true;
}

bool over_settle(Over *over)
{
    if (over->change_count == 0) {
        return true;
    }
    bool is_done = over->spec->is_forward ? settle_forward(over) : settle_anywhere(over);
    over->change_count = 0;
    return is_done;
}
