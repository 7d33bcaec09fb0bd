/* The engine's side of an intake of transactions: it makes arrivals of them. */
#ifndef WEIR_CONNECT_TRANSACTIONS_READER_H
#define WEIR_CONNECT_TRANSACTIONS_READER_H

#include "connect/transactions/items.h"

/* A source that items are for. */
typedef struct Recipient {
    Source source;
    struct Recipient *next;
    int64_t id; /* the items for any other are dropped */
    SourceObserver observer;
    const char *shown;
    Field *fields; /* the needed ones */
    size_t field_count;
    Buffer position; /* after what it has been given */

    /* While a transaction is read. */
    Change *change;
    size_t row_count;
    size_t first_offset; /* of the item after its latest clear */
} Recipient;

/* A value that does not fit its column. */
typedef struct Misfit {
    const Recipient *recipient;
    const char *cause;
    weir_string text;
} Misfit;

typedef struct TransactionReader {
    Intake *intake;
    Recipient *recipients;
    Arena arena; /* of a batch */
    Change *first;
    Change **last_link;
    Misfit *misfits; /* which are handed over before the changes */
    size_t misfit_count;
    size_t next_misfit;
} TransactionReader;

void transaction_reader_init(TransactionReader *reader, Intake *intake, Memory *memory);
void transaction_reader_release(TransactionReader *reader);

/* Keeps the needed ones of the fields, in `arena`. */
bool transaction_reader_add(TransactionReader *reader, Recipient *recipient, const Field *fields,
                            size_t count, Arena *arena);
void transaction_reader_remove(TransactionReader *reader, const Recipient *recipient);

/* Forgets a batch that it has begun to hand over. */
void transaction_reader_drop_batch(TransactionReader *reader);

/* For any of its recipients, whichever one asks. */
bool transaction_reader_read(TransactionReader *reader, const Recipient *asker, Arrival *arrival);

/* The `tell` and `record` of a source that starts with a Recipient. */
bool recipient_tell(Source *source, size_t rows_taken, Buffer *position, Error *error);
Record recipient_record(Source *source, size_t row);

#endif
