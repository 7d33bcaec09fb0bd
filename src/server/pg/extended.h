/* The extended query: each function takes one message. Those up to a Sync are one batch. */
#ifndef WEIR_SERVER_PG_EXTENDED_H
#define WEIR_SERVER_PG_EXTENDED_H

#include "server/pg/client.h"

bool extended_parse(Client *client, Fields *fields);
bool extended_bind(Client *client, Fields *fields);
bool extended_describe(Client *client, Fields *fields);
bool extended_execute(Client *client, Fields *fields);
bool extended_close(Client *client, Fields *fields);
bool extended_sync(Client *client, Fields *fields);

#endif
