/* From the head of a request to the route that serves it. */
#ifndef WEIR_SERVER_HTTP_ROUTES_H
#define WEIR_SERVER_HTTP_ROUTES_H

#include "server/http/exchange.h"

/* Checks all that can be checked without the body, and logs in. NULL once it has replied. */
const Route *routes_admit(Exchange *exchange);

#endif
