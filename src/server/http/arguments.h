/* A request of the form {"sql": "...", "params": [...]}. A failure ends the reply. */
#ifndef WEIR_SERVER_HTTP_ARGUMENTS_H
#define WEIR_SERVER_HTTP_ARGUMENTS_H

#include "server/http/exchange.h"

/* Sets the SQL and the arguments of its progress. */
bool arguments_read(Exchange *exchange);

/* Gives the current statement as many as it has parameters. */
bool arguments_bind(Exchange *exchange);

#endif
