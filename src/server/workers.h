/*
 * Long work, away from the event loop.
 *
 * Each piece has a thread of its own, since in a fixed pool a few endless reads would keep all
 * others waiting. The limit on connections bounds them. They run at a lower priority than the loop.
 */
#ifndef WEIR_SERVER_WORKERS_H
#define WEIR_SERVER_WORKERS_H

#include <uv.h>

#include "server/connection.h"
#include "server/list.h"

typedef struct Workers {
    Memory *memory;
    uv_async_t bell; /* rung when one has finished */
    Link running;
} Workers;

/* The loop's owner closes the bell, once no work is left. Returns a libuv status. */
int workers_init(Workers *workers, uv_loop_t *loop, Memory *memory);

/* The loop then calls `service_work_done`. False if no thread could be started. */
bool workers_start(Workers *workers, Connection *connection, Chore chore);

/* Blocks until all have finished, and calls `service_work_done` for each. */
void workers_wait(Workers *workers);

#endif
