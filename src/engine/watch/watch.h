/* A statement whose result is read a frame at a time. See `weir_watch`. */
#ifndef WEIR_ENGINE_WATCH_WATCH_H
#define WEIR_ENGINE_WATCH_WATCH_H

#include "engine/statements/statement.h"

typedef struct QueryWatch QueryWatch;

/* These two take NULL. The first forgets a run, just before the inbox that counts its memory does.
 */
void watch_clear(QueryWatch *watch);
void watch_free(QueryWatch *watch);

/* Runs the statement in the place of `statement_execute`. */
bool watch_execute(QueryWatch *watch, const Execution *execution);

/* Makes a new query's changes come here. */
bool watch_attach(QueryWatch *watch, Query *query, RowType type);
bool watch_accept(QueryWatch *watch, const Batch *changes);

/* The most that its query may compute at one go, given the limit for any subscription. */
size_t watch_step_limit_ms(const QueryWatch *watch, size_t limit_ms);

/* For a query that has passed that. True if it is to be answered once instead, and just ends. */
bool watch_gives_up_trial(QueryWatch *watch);

#endif
