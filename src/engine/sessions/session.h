/* One client of an engine: its transaction, and who it is. */
#ifndef WEIR_ENGINE_SESSIONS_SESSION_H
#define WEIR_ENGINE_SESSIONS_SESSION_H

#include <weir.h>

#include "engine/sessions/objects.h"
#include "plan/catalog.h"

typedef struct Delta Delta;

/* Unless it is open, each statement is a transaction of its own. */
typedef struct Transaction {
    bool is_open;
    bool is_implicit; /* it is open only because its session is in a batch */
    bool has_failed;
    int64_t start_ns; /* 0 until it is asked for */
    Arena arena;
    Delta *deltas;      /* one for each input that it has written */
    References created; /* what a rollback drops */
} Transaction;

struct weir_session {
    weir *engine;
    weir_session *next;
    Transaction transaction;
    SessionObjects objects;
    bool is_in_batch;
    size_t work_count; /* of its statements that have paused for long work */
};

void session_init(weir_session *session, weir *engine);

/* Frees what it holds, and changes nothing else. */
void session_release(weir_session *session);

/* As `engine_enter`, for a call on behalf of this session. */
bool session_enter(weir_session *session);

#endif
