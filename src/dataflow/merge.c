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

bool merge_drain(Merge *merge, Time time, Operator *owner,
                 bool (*consume)(Operator *owner, const Weave *weave))
{
    Arena *scratch = operator_scratch(owner);
    ArenaMark mark = arena_mark(scratch);
    size_t batch_rows = owner->environment->batch_rows;
    RowQueue *first = &merge->ports[0];
    RowQueue *second = &merge->ports[1];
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
