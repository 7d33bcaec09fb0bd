/* Which transaction may write what. */
#include "engine/statements/transaction.h"

#define SQLSTATE_LOCK_NOT_AVAILABLE "55P03"

static bool pause_as_busy(weir *engine, const char *cause)
{
    engine->pause = WEIR_BUSY;
    error_set(&engine->error, SQLSTATE_LOCK_NOT_AVAILABLE, "another session's transaction %s",
              cause);
    return error_hint(&engine->error, "try again once that has ended");
}

bool transaction_claim(weir *engine)
{
    if (engine->writer != NULL && engine->writer != engine->session) {
        return pause_as_busy(engine, "is writing tables or the catalog");
    }
    engine->writer = engine->session;
    return true;
}

/* A rollback would drop a new stream, with all the rows that others had committed to it. */
bool transaction_claim_input(const Input *input)
{
    weir *engine = input->engine;
    bool is_new = engine->writer != NULL && references_have(engine->writer->transaction.created,
                                                            (Reference){input->schema.name, false});
    return (!input->schema.is_table && !is_new) || transaction_claim(engine);
}

bool transaction_check_unwritten(const Input *input)
{
    weir *engine = input->engine;
    for (const weir_session *other = &engine->own_session; other != NULL; other = other->next) {
        for (const Delta *delta = other->transaction.deltas; delta != NULL; delta = delta->next) {
            if (delta->input == input && other != engine->session) {
                return pause_as_busy(engine, "has rows for it");
            }
        }
    }
    return true;
}

static bool has_written(const Transaction *transaction)
{
    return transaction->deltas != NULL || transaction->created.count > 0;
}

void transaction_release_claim(weir *engine)
{
    const weir_session *session = engine->session;
    const Transaction *transaction = &session->transaction;
    if (transaction->has_failed && has_written(transaction) && session != &engine->own_session) {
        transaction_undo(engine);
    }
    if (engine->writer == session && !has_written(transaction) && session->work_count == 0) {
        engine->writer = NULL;
    }
}
