/* The session's variables, as far as the protocol has a part in them. */
#ifndef WEIR_SERVER_PG_VARIABLES_H
#define WEIR_SERVER_PG_VARIABLES_H

#include "server/pg/client.h"

/* Takes a parameter of the start-up packet. `options` holds more of them, as a command line. */
bool variables_set(Client *client, const char *name, const char *value);

/* Reads them again if any has changed, and sends a ParameterStatus for each that has. */
void variables_refresh(Client *client);

#endif
