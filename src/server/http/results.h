/* What the statements of a request give, written to the body of its reply. */
#ifndef WEIR_SERVER_HTTP_RESULTS_H
#define WEIR_SERVER_HTTP_RESULTS_H

#include "server/http/exchange.h"

/* Takes the format from `?format=`, or else from Accept, or else the usual one. Or refuses. */
bool results_begin(Exchange *exchange, RowFormat usual);

/* These are about the current statement. Beginning it a second time does nothing. */
bool results_begin_statement(Exchange *exchange);
bool results_add_rows(Exchange *exchange, weir_rows *rows);
void results_catch_up(Exchange *exchange);
void results_end_statement(Exchange *exchange);

/* Ends the reply. */
void results_end(Exchange *exchange);

#endif
