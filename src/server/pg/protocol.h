/* Version 3.0 of PostgreSQL's protocol. */
#ifndef WEIR_SERVER_PG_PROTOCOL_H
#define WEIR_SERVER_PG_PROTOCOL_H

#include "server/connection.h"

extern const Protocol PG_PROTOCOL;

#endif
