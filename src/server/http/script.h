/* The statements in a request's body, one after another. A failure ends the reply. */
#ifndef WEIR_SERVER_HTTP_SCRIPT_H
#define WEIR_SERVER_HTTP_SCRIPT_H

#include "server/http/exchange.h"

/* Takes the body as SQL, or as JSON with SQL and parameters. */
bool script_read(Exchange *exchange);

/* Makes the next one the current statement, which is NULL after the last. */
bool script_prepare_next(Exchange *exchange);

/* These refuse a body with no statement, a COPY through the client, and an open transaction. */
bool script_check_is_not_empty(Exchange *exchange);
bool script_check_is_not_copy(Exchange *exchange);
bool script_check_is_settled(Exchange *exchange);

#endif
