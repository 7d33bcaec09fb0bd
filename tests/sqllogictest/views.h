/* Queries as materialized views that are made before the data goes in. */
#ifndef WEIR_SQLLOGICTEST_VIEWS_H
#define WEIR_SQLLOGICTEST_VIEWS_H

#include "tally.h"

typedef struct RecordList {
    const Record **items;
    size_t count;
} RecordList;

/*
 * On an engine of its own, runs the CREATE statements, makes a view of each query, runs the other
 * statements, and judges what each view then holds.
 */
void views_check(RecordList statements, RecordList queries, const DatabaseOptions *options,
                 Tally *tally);

#endif
