/* Running a portal, for either kind of query: its steps, its COPY data, and its end. */
#ifndef WEIR_SERVER_PG_RUN_H
#define WEIR_SERVER_PG_RUN_H

#include "server/pg/client.h"

/* `run` has its portal, SQL, limit and `is_last`. The phase is PHASE_READY again once it is over.
 */
bool run_begin(Client *client, Run run);

/* Takes one step, or sends some rows. Sets `*must_wait` if there is no point in another call. */
bool run_advance(Client *client, bool *must_wait);

/* Takes a message in PHASE_COPYING_IN. */
bool run_take_copy_message(Client *client, char type, Fields *fields);

/* Makes the run, if there is one, fail with SQLSTATE 57014. `message` is a constant. */
void run_cancel(Client *client, const char *message);

/* After an error: ends the run, if there is one, and dooms the transaction. */
void run_abandon(Client *client);

/* Ends the batch, and the portals unless a transaction is open, and sends ReadyForQuery. */
void run_end_request(Client *client);

#endif
