/* The simple query: a text of any number of statements, which are one batch. */
#ifndef WEIR_SERVER_PG_SIMPLE_H
#define WEIR_SERVER_PG_SIMPLE_H

#include "server/pg/client.h"

bool simple_take_query(Client *client, Fields *fields);

/* Follows the end of a run: begins the next statement, or ends the query. */
bool simple_go_on(Client *client);

/* Ends the query, whatever is left of it. */
void simple_end(Client *client);

#endif
