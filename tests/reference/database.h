/* SQLite, with a table for each node that the query reads. */
#ifndef REFERENCE_DATABASE_H
#define REFERENCE_DATABASE_H

#include "scenario.h"

typedef struct Database Database;

/* NULL if SQLite cannot take a query this deep, or one that was cut down too far. */
Database *open_database(const Scenario *scenario);
void close_database(Database *database);

void set_now(Database *database, int64_t now);
void set_pass(Database *database, int64_t variable);

/* False if a statement is refused, which can happen only once the scenario has been cut down. */
bool run_transaction(Database *database, const Transaction *transaction);

/* Replaces the node's table. Row ids follow the order of the bag. */
void store_rows(Database *database, const Node *node, Bag rows);

/* Runs the node's statement. False once the work or a value is greater than in a good test. */
bool select_rows(Database *database, const Node *node, Bag *rows);

#endif
