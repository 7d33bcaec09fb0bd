#include "dataflow/merge.h"

void merge_init(Merge *merge, Operator *owner)
{
    for (size_t port = 0; port < 2; port++) {
        row_queue_init(&merge->ports[port], owner->node->ports[port], &owner->memory);
    }
}

void merge_release(Merge *merge)
{
    for (size_t port = 0; port < 2; port++) {
        row_queue_release(&merge->ports[port]);
    }
}

bool merge_drain(Merge *merge, Time time, Operator *owner, Consumer *consume)
{
    Arena *scratch = operator_scratch(owner);
    ArenaMark mark = arena_mark(scratch);
    size_t batch_rows = owner->environment->batch_rows;
    RowQueue *first = &merge->ports[merge->first_port];
    RowQueue *second = &merge->ports[1 - merge->first_port];
    for (;;) {
        Strand strands[2];
        Weave weave;
        if (!row_queue_peek(first, first->head, time, batch_rows, &strands[0], scratch) ||
            !row_queue_peek(second, second->head, time, batch_rows, &strands[1], scratch) ||
            !weave_by_time(&weave, &strands[0], &strands[1], batch_rows, scratch)) {
            return false;
        }
        if (weave.count == 0) {
            return true;
        }
        if (!consume(owner, &weave)) {
            return false;
        }
        row_queue_drop(first, weave.first.count);
        row_queue_drop(second, weave.second.count);
        arena_rewind(scratch, mark);
    }
}

/* The port may have more at the batch's last instant, and those could have to go first. */
bool merge_pass(Merge *merge, size_t port, const Batch *batch, Time time, Operator *owner,
                Consumer *consume)
{
    Time complete = batch_last_time(batch) - (port == merge->first_port);
    row_queue_lend(&merge->ports[port], batch);
    bool is_done = merge_drain(merge, time_min(time, complete), owner, consume);
    return row_queue_end_loan(&merge->ports[port], operator_scratch(owner)) && is_done;
}

bool merge_save(Merge *merge, Snapshot *snapshot, ColumnList key, Arena *arena)
{
    for (int port = 0; port < 2; port++) {
        SnapshotPart part = {snapshot, port, key};
        if (!row_queue_visit(&merge->ports[port], snapshot_part_writer(&part), arena)) {
            return false;
        }
    }
    return true;
}

Time merge_next_time(const Merge *merge)
{
    const RowQueue *ports = merge->ports;
    return time_min(row_queue_time_at(&ports[0], ports[0].head),
                    row_queue_time_at(&ports[1], ports[1].head));
}
