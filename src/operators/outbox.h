/* Output that an operator makes in small pieces, copied together into full batches. */
#ifndef WEIR_OPERATORS_OUTBOX_H
#define WEIR_OPERATORS_OUTBOX_H

#include "dataflow/operator.h"
#include "state/row_buffer.h"

typedef struct Outbox {
    Operator *owner;
    RowBuffer rows;
} Outbox;

void outbox_init(Outbox *outbox, Operator *owner);
void outbox_release(Outbox *outbox);

bool outbox_add(Outbox *outbox, const Batch *batch);

/* A packed row. An output with one more column than the store gets `mark` there. */
bool outbox_add_row(Outbox *outbox, const RowStore *store, RowChange change);

/* It must be empty when the owner's call returns. */
bool outbox_flush(Outbox *outbox);

#endif
