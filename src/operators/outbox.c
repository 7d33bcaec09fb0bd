#include "operators/outbox.h"

void outbox_init(Outbox *outbox, Operator *owner)
{
    outbox->owner = owner;
    row_buffer_init(&outbox->rows, owner->node->output, &owner->memory);
}

void outbox_release(Outbox *outbox)
{
    row_buffer_release(&outbox->rows);
}

bool outbox_flush(Outbox *outbox)
{
    Batch batch = row_buffer_view(&outbox->rows, 0);
    bool is_done = batch.count == 0 || operator_emit(outbox->owner, &batch);
    row_buffer_clear(&outbox->rows);
    return is_done;
}

static bool make_room(Outbox *outbox, size_t count)
{
    return outbox->rows.count + count <= outbox->owner->environment->batch_rows ||
           outbox_flush(outbox);
}

bool outbox_add(Outbox *outbox, const Batch *batch)
{
    return make_room(outbox, batch->count) && row_buffer_append(&outbox->rows, batch);
}

bool outbox_add_row(Outbox *outbox, const RowStore *store, RowChange change)
{
    Arena *scratch = operator_scratch(outbox->owner);
    ArenaMark mark = arena_mark(scratch);
    size_t count = outbox->rows.type.count;
    Value *values = arena_allocate(scratch, count * sizeof *values);
    for (size_t i = 0; values != NULL && i < count; i++) {
        values[i] = i < store->type.count ? row_store_get(store, change.row, i) : change.mark;
    }
    bool is_done = values != NULL && make_room(outbox, 1) &&
                   row_buffer_append_row(&outbox->rows, values, change.time, change.weight);
    arena_rewind(scratch, mark);
    return is_done;
}
