/* SQLite, with a table for each node that the query reads. */
#ifndef REFERENCE_DATABASE_H
#define REFERENCE_DATABASE_H

#include "scenario.h"

typedef struct Database Database;

Database *open_database(const Scenario *scenario);
void close_database(Database *database);

/* Replaces the node's table. Row ids follow the order of the bag. */
void store_rows(Database *database, const Node *node, Bag rows);

/* Runs the node's statement. False once the database has done more work than a test should. */
bool select_rows(Database *database, const Node *node, Bag *rows);

#endif
