/*
 * Transactions as they lie in an intake.
 *
 *   | row, clear, state ... commit | row ... commit | ... | state ... commit, end of batch |
 *
 * A batch is whole transactions, and then the position of each recipient. It becomes one arrival.
 * Gaps and ends stand between batches. A row is its cells, one for each needed field:
 *
 *   | kind | for a text: length in 4 bytes, bytes |     | kind | for a number: 8 bytes |
 */
#ifndef WEIR_CONNECT_TRANSACTIONS_ITEMS_H
#define WEIR_CONNECT_TRANSACTIONS_ITEMS_H

#include "connect/remote/intake.h"

typedef enum TransactionItemKind {
    TRANSACTION_ROW,
    TRANSACTION_CLEAR,
    TRANSACTION_STATE,
    TRANSACTION_COMMIT,
    TRANSACTION_GAP,
    TRANSACTION_END,
} TransactionItemKind;

/* The first number of each but a commit is its recipient's id. These are the others. */
enum {
    ROW_WEIGHT = 1,
    STATE_ENDS_LOAD = 1,
    CLOCK_RELEASED = 2, /* of a state or a clear; TIME_BEFORE_ALL if it has no clock */
    CLOCK_CLOSED = 3,
    COMMIT_ENDS_BATCH = 0,
};

typedef enum DatumKind {
    DATUM_NULL,
    DATUM_TEXT,
    DATUM_NUMBER,
    DATUM_UNCHANGED,
} DatumKind;

/* One value, as its peer has sent it. */
typedef struct SentValue {
    DatumKind kind;
    weir_string text;
    int64_t number;
} SentValue;

void row_add_value(Buffer *cells, SentValue value);

/* Gives the place of the next. */
const char *row_read_value(const char *cells, SentValue *value);

/*
 * Cuts up a line of COPY's text, and takes its escapes out in place. False if it has another number
 * of values.
 */
bool copy_line_split(char *line, size_t length, SentValue *values, size_t count);

/* These append an item. `cells` is emptied, and its failure passed on. */
void items_add_row(Buffer *items, int64_t recipient, int64_t weight, Buffer *cells);
void items_add_clear(Buffer *items, int64_t recipient, Time time);
void items_add_commit(Buffer *items, bool ends_batch);

typedef struct RecipientState {
    bool ends_load;
    Frontier clock; /* at TIME_BEFORE_ALL for none */
    weir_string position;
} RecipientState;

void items_add_state(Buffer *items, int64_t recipient, RecipientState state);

/* `kind` is that of the incident. */
void items_add_gap(Buffer *items, int64_t recipient, const char *kind, const Error *gap);

#endif
