/* HTTP/1.1, as docs/http.md describes it. */
#ifndef WEIR_SERVER_HTTP_PROTOCOL_H
#define WEIR_SERVER_HTTP_PROTOCOL_H

#include "server/connection.h"

extern const Protocol HTTP_PROTOCOL;

#endif
