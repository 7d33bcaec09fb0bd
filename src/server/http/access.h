/* Whether a request may be served at all. A refusal ends its reply. */
#ifndef WEIR_SERVER_HTTP_ACCESS_H
#define WEIR_SERVER_HTTP_ACCESS_H

#include "server/http/exchange.h"

/* A page can have its own name resolve to this machine, but cannot hide that name. */
bool access_check_host(Exchange *exchange);

/* Refuses a page of another site. For one that is allowed, it adds the headers of CORS. */
bool access_check_origin(Exchange *exchange);

/* From a bearer token, or from the password of basic authentication. */
bool access_find_role(Exchange *exchange, Role *role);

#endif
