/*
 * Transactions.
 *
 * Writes go to a private delta for each input, and the transaction's own queries read tables
 * through that. A commit submits all the deltas as one instant. A statement that fails dooms its
 * whole transaction, so no part of a delta is ever undone.
 *
 * Rows for a stream cannot conflict, so any transaction may hold some. Only the writer, which is
 * one transaction at a time, changes tables and the catalog. So nothing that it has read of a table
 * can be changed by another before it commits, and nobody waits while holding a claim.
 */
#ifndef WEIR_ENGINE_STATEMENTS_TRANSACTION_H
#define WEIR_ENGINE_STATEMENTS_TRANSACTION_H

#include "engine/inputs/input.h"

/* Rows in this file have all the declared fields, unless they are said to be a table's own. */

/* Rows that stay with their owner until the transaction ends, and then go with it. */
typedef struct Loan {
    Batch rows;
    void *owner;
    void (*release)(void *owner);
} Loan;

struct Delta {
    Delta *next;
    Input *input;
    Arena arena;   /* for one change */
    Loan loan;     /* a stream's rows that come before those of the log; may be empty */
    RowBuffer log; /* the fields, and whether the change is a revision */
    Place place;
    TableStore added; /* these two say what the log makes of a table */
    TableStore removed;
    Type log_types[];
};

bool transaction_begin(weir *engine);
bool transaction_commit(weir *engine);
void transaction_roll_back(weir *engine);

/* Takes back all that it has written and created, and leaves it open. */
void transaction_undo(weir *engine);

/* Outside BEGIN and COMMIT, commits what a statement has written. Otherwise a failure dooms it. */
bool transaction_end_statement(weir *engine, bool is_done);

/* A failure dooms an open transaction. A pause does not. */
void transaction_note_outcome(weir *engine, bool is_done);

/* Frees what it holds, and undoes nothing. */
void transaction_release(Transaction *transaction);

/* Fails if the transaction is doomed. */
bool transaction_check(weir *engine);

/* The wall clock, which stands still within a transaction. */
int64_t transaction_clock_ns(weir *engine);

/*
 * Commits what a batch has done so far, for a statement that cannot wait for its end. False with no
 * error if BEGIN opened the transaction.
 */
bool transaction_settle(weir *engine);

/* For what a rollback could not undo: settles, or else fails. `action` is for the error. */
bool transaction_refuse(weir *engine, const char *action);
bool transaction_note_created(weir *engine, Reference reference);

/* claims.c. These fail with a pause of WEIR_BUSY. */

/* Makes the session the writer. */
bool transaction_claim(weir *engine);

/* The same, if writing to the input needs that. */
bool transaction_claim_input(const Input *input);

/* For an input that is to change or go: no other transaction may have rows for it. */
bool transaction_check_unwritten(const Input *input);

/* Unless the session's transaction or its long work goes on. A client's doomed one is undone. */
void transaction_release_claim(weir *engine);

/* delta.c */

/* What the transaction has written to the input, or NULL. */
Delta *transaction_delta(const Input *input);
void delta_free(Delta *delta);

/* Opens the input, since its rows are about to be written or indexed. */
bool input_prepare_to_write(Input *input);

/* Adds copies of one row. With a key, it takes the place of any row that has it. */
bool delta_add(Input *input, const Batch *row, int64_t copies, bool is_revision, Place place);

/* Adds rows to a stream, or to a table that has none of their keys. */
bool delta_add_new(Input *input, const Batch *rows, Place place);

/* For the first rows that an open transaction adds to a stream. After a failure nothing is lent. */
bool delta_borrow(Input *input, Loan loan);

/* Removes up to that many copies of one row, and says how many there were. */
bool delta_remove(Input *input, const Batch *row, int64_t *copies, Place place);

/* table_read.c */

/* A table's own columns, from the fields; and the fields, with NULL for a hidden time. */
bool table_columns_of(const Input *input, const Batch *fields, Batch *own, Arena *arena);
Vector *table_fields_of(const Input *input, const Batch *own, Arena *arena);

/* What `table_read` would go by: "its primary key", an index's name, or NULL for all the rows. */
const char *table_access_path(const Input *input, const Value *const *pins);

/*
 * Gives a large materialized view an index, the first time that it is read by the columns that its
 * query makes unique. Until then nothing is spent on one.
 */
bool table_index_own_key(Input *input, const Value *const *pins);

/* Visits the table's own rows: all, or at least those with the values in `pins`, by field. */
bool table_read(Input *input, const Value *const *pins, bool sees_delta, BatchVisitor visitor);

/*
 * The table's own row with the key of one row, as the transaction sees it. It may have no
 * rows. `arena` is not the scratch.
 */
bool table_find(Input *input, const Batch *row, Batch *found, Arena *arena);

#endif
