/* The messages that carry columns and rows. */
#ifndef WEIR_SERVER_PG_ROWS_H
#define WEIR_SERVER_PG_ROWS_H

#include "server/pg/client.h"

enum {
    FORMAT_BYTES = 2,
};

/* Formats are as in a Bind message: none for all text, one for all, or one for each. */
bool formats_are_valid(weir_string formats);
bool formats_fit(weir_string formats, size_t count);
bool format_is_binary(weir_string formats, size_t index);

/* A hash of the number and the types of the columns, which is never 0. `result` may be NULL. */
uint64_t rows_shape(const weir_result *result);

/* Fails unless the formats fit the columns. `result` may be NULL. */
bool rows_check_formats(Client *client, const weir_result *result, weir_string formats);

/* A RowDescription, or NoData if `result` is NULL. */
void rows_describe(Client *client, const weir_result *result, weir_string formats);

/* A CopyInResponse or a CopyOutResponse for the run's COPY, and what ends the latter's data. */
void rows_begin_copy(Client *client);
void rows_end_copy(Client *client);

/* Sends rows that wait in the run's portal, until its limit or until it should yield. */
bool rows_send(Client *client);

#endif
