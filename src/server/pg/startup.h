/* From the first packet to a session: encryption, the protocol's version, and the password. */
#ifndef WEIR_SERVER_PG_STARTUP_H
#define WEIR_SERVER_PG_STARTUP_H

#include "server/pg/client.h"

/* Takes a packet that has no type, without its length. */
bool startup_take_packet(Client *client, Fields *fields);

/* Takes a SASLInitialResponse or a SASLResponse. */
bool startup_take_response(Client *client, Fields *fields);

#endif
