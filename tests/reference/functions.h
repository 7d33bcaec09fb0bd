/* What SQLite lacks, written from the definitions. */
#ifndef REFERENCE_FUNCTIONS_H
#define REFERENCE_FUNCTIONS_H

#include <sqlite3.h>

#include "bag.h"

/* Past this a scenario makes no test, because a later step could overflow or round. */
enum {
    MAX_MAGNITUDE = 100000
};

Cell cell_of_value(sqlite3_value *value);

/* now(), which reads `*now`; series and holds_for_any. */
void register_functions(sqlite3 *connection, int64_t *now, int64_t *pass);
void register_aggregates(sqlite3 *connection);

#endif
