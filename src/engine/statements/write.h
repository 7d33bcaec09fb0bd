/* What INSERT, UPDATE and DELETE share. */
#ifndef WEIR_ENGINE_STATEMENTS_WRITE_H
#define WEIR_ENGINE_STATEMENTS_WRITE_H

#include "engine/statements/statement.h"
#include "engine/statements/transaction.h"

typedef struct Write {
    const Execution *execution;
    Input *input;
    Arena row_arena; /* for one row */
    Value now;
    RowBinder returning_binder;
    BoundQuery returning;
    RowBuffer affected; /* the fields of the rows that RETURNING shows */
} Write;

/* Runs `body` on the statement's target, ends the statement, and answers its RETURNING. If the
 * execution only describes, the body must stop once it has bound. */
bool write_run(const Execution *execution, bool (*body)(Write *write));

/* A statement that depends on the rows that are there cannot see those that are still held back. */
bool write_check_sees_all_rows(const Write *write);

/* A binder for expressions on the target's fields. */
bool write_init_binder(Write *write, RowBinder *binder);

/* The fields that assignments or a list of columns name. `values` may be NULL. */
bool write_add_field(const Write *write, AstName name, const AstExpr *value, Ids *fields);

/* One row of a batch, which is valid until the next. */
bool write_take_row(Write *write, const Batch *rows, size_t row, Batch *one);

/* Adds a row whose key must be free. On event time only a revision's must: any other is a version.
 */
bool write_add_row(Write *write, const Batch *row, int64_t copies, bool is_revision);

bool write_note_affected(Write *write, const Batch *rows);

/* on_conflict.c */

bool insert_row_by_row(Write *write, const Batch *rows);

#endif
