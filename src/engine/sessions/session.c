#include "engine/sessions/session.h"

#include "engine/handles.h"
#include "engine/statements/transaction.h"

void session_init(weir_session *session, weir *engine)
{
    *session = (weir_session){.engine = engine};
    arena_init(&session->transaction.arena, &engine->memory);
}

void session_release(weir_session *session)
{
    session_objects_release(session);
    transaction_release(&session->transaction);
}

bool session_enter(weir_session *session)
{
    if (!engine_enter(session->engine)) {
        return false;
    }
    session->engine->session = session;
    return true;
}

weir_status weir_session_open(weir *engine, weir_session **session)
{
    *session = NULL;
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    weir_session *opened = memory_allocate(&engine->memory, sizeof *opened);
    if (opened != NULL) {
        session_init(opened, engine);
        opened->next = engine->own_session.next;
        engine->own_session.next = opened;
        engine->has_clients = true;
    }
    *session = opened;
    return engine_leave(engine, opened != NULL);
}

void weir_session_close(weir_session *session)
{
    if (session == NULL || !session_enter(session)) {
        return;
    }
    weir *engine = session->engine;
    statements_free_of(session);
    cursors_close_all(session);
    transaction_roll_back(engine);
    engine_leave(engine, true);

    weir_session **link = &engine->own_session.next;
    while (*link != session) {
        link = &(*link)->next;
    }
    *link = session->next;
    session_release(session);
    memory_free(session);
}

weir_transaction_state weir_session_transaction(const weir_session *session)
{
    const Transaction *transaction = &session->transaction;
    if (!transaction->is_open || transaction->is_implicit) {
        return WEIR_NO_TRANSACTION;
    }
    return transaction->has_failed ? WEIR_IN_FAILED_TRANSACTION : WEIR_IN_TRANSACTION;
}

void weir_session_begin_batch(weir_session *session)
{
    session->is_in_batch = true;
    session->transaction.is_implicit |= !session->transaction.is_open;
    session->transaction.is_open = true;
}

weir_status weir_session_end_batch(weir_session *session)
{
    if (!session_enter(session)) {
        return WEIR_ERROR;
    }
    weir *engine = session->engine;
    const Transaction *transaction = &session->transaction;
    session->is_in_batch = false;
    bool is_done = true;
    if (transaction->is_implicit && transaction->has_failed) {
        transaction_roll_back(engine);
    } else if (transaction->is_implicit) {
        is_done = transaction_commit(engine) && sequencer_publish(engine);
    }
    return engine_leave(engine, is_done);
}

void weir_session_fail(weir_session *session)
{
    session->transaction.has_failed = session->transaction.is_open;

    /* The end of a call gives up its claim. The error that led here must outlast that. */
    Error cause = session->engine->error;
    if (session_enter(session)) {
        engine_leave(session->engine, true);
        session->engine->error = cause;
    }
}

bool weir_session_is_writer(const weir_session *session)
{
    return session->engine->writer == session;
}
