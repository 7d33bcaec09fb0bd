/* What the two ways of appending share. */
#ifndef WEIR_ENGINE_APPENDER_H
#define WEIR_ENGINE_APPENDER_H

#include "engine/inputs/input.h"

struct weir_appender {
    weir *engine;
    weir_appender *next;
    Input *input; /* outlives a DROP, as it does for a query */
    Type *types;
    RowBuffer rows;

    /* The row that is being put together. */
    Value *values;
    size_t value_count;
    size_t first_field;
    bool is_removal;
    struct UnfitRow *unfit; /* in a hosted task, once one of its values has not fitted */
    Arena strings;          /* these last only until the row is whole, or the commit is over */

    /* Stands in for the columns of a batch that nothing reads. */
    Datum *zeros;
    size_t zero_count;
};

/* Fails if a row has been begun and not completed. That row stays, and so does the transaction. */
bool appender_check_last_row(weir_appender *appender);

/* Fails unless its input and the transaction can take rows. */
bool appender_check_input(weir_appender *appender);

/* The rows have the declared columns, of which the computed ones are filled in here. */
bool appender_insert(weir_appender *appender, Batch rows);

/* Forgets the rows that waited, and delivers what follows from those that were inserted. */
bool appender_end_commit(weir_appender *appender, bool is_done);

#endif
