#include "engine/statements/transaction.h"

#include <string.h>

#include "engine/durable/durable.h"
#include "engine/statements/statement.h"

static void free_deltas(Transaction *transaction)
{
    while (transaction->deltas != NULL) {
        Delta *delta = transaction->deltas;
        transaction->deltas = delta->next;
        delta_free(delta);
    }
}

void transaction_release(Transaction *transaction)
{
    free_deltas(transaction);
    arena_release(&transaction->arena);
}

/* Within a batch, the next one begins at once. */
static void forget(weir *engine, bool is_committed)
{
    weir_session *session = engine->session;
    Transaction *transaction = &session->transaction;
    if (transaction->is_open) {
        session_objects_end_transaction(session, is_committed);
    }
    transaction_release(transaction);
    *transaction =
        (Transaction){.is_open = session->is_in_batch, .is_implicit = session->is_in_batch};
    arena_init(&transaction->arena, &engine->memory);
    if (engine->writer == session && session->work_count == 0) {
        engine->writer = NULL;
    }
}

static bool add_part(const NewRows ***link, NewRows rows)
{
    weir *engine = rows.input->engine;
    if (rows.count == 0) {
        return true;
    }
    NewRows *part = arena_copy(&engine->scratch, &rows, sizeof rows);
    if (part == NULL || input_find(engine, (AstName){.text = rows.input->schema.name}) == NULL) {
        return false;
    }
    **link = part;
    *link = &part->next;
    return true;
}

static bool add_delta(const NewRows ***link, Delta *delta)
{
    const Batch *lent = &delta->loan.rows;
    if (!add_part(link, (NewRows){delta->input, lent->count, lent->columns, .weights.all = 1})) {
        return false;
    }
    if (delta->log.count == 0) {
        return true;
    }
    Batch log = row_buffer_view(&delta->log, 0);
    return add_part(link, (NewRows){delta->input, log.count, log.columns, delta->place,
                                    .weights = log.weights,
                                    .are_revisions = log.columns[log.column_count - 1].values});
}

/* The parts go in the order of the inputs, whatever order they were written in. */
static bool submit_deltas(weir *engine)
{
    const NewRows *first = NULL;
    const NewRows **link = &first;
    bool has_deltas = engine->session->transaction.deltas != NULL;
    for (Input *input = engine->plain_inputs; has_deltas && input != NULL;
         input = input->next_plain) {
        Delta *delta = transaction_delta(input);
        if (delta != NULL && !add_delta(&link, delta)) {
            return false;
        }
    }
    return first == NULL || sequencer_submit(engine, (Event){.kind = EVENT_COMMIT, .rows = first});
}

bool transaction_begin(weir *engine)
{
    Transaction *transaction = &engine->session->transaction;
    if (transaction->is_open && !transaction->is_implicit) {
        engine_notice(engine, "", "there is already a transaction in progress");
        return true;
    }
    transaction->is_open = true;
    transaction->is_implicit = false;
    transaction_clock_ns(engine);
    return true;
}

void transaction_undo(weir *engine)
{
    Transaction *transaction = &engine->session->transaction;
    References created = transaction->created;
    journal_rollback(engine);
    for (size_t i = created.count; i-- > 0;) {
        drop_with_dependants(engine, created.items[i]);
    }
    transaction->created = (References){0};
    free_deltas(transaction);
}

void transaction_roll_back(weir *engine)
{
    transaction_undo(engine);
    forget(engine, false);
}

bool transaction_commit(weir *engine)
{
    if (engine->session->transaction.has_failed) {
        engine_notice(engine, "", "the transaction had failed, and is rolled back");
        transaction_roll_back(engine);
        return true;
    }
    journal_begin_commit(engine);
    bool is_done = journal_end_commit(engine, submit_deltas(engine));
    if (is_done) {
        forget(engine, true);
    } else {
        transaction_roll_back(engine);
    }
    return is_done;
}

void transaction_note_outcome(weir *engine, bool is_done)
{
    if (!is_done && engine->pause == WEIR_OK) {
        weir_session_fail(engine->session);
    }
}

bool transaction_end_statement(weir *engine, bool is_done)
{
    transaction_note_outcome(engine, is_done);
    if (engine->session->transaction.is_open) {
        return is_done;
    }
    is_done = is_done && submit_deltas(engine);
    forget(engine, is_done);
    return is_done;
}

bool transaction_check(weir *engine)
{
    if (!engine->session->transaction.has_failed) {
        return true;
    }
    error_set(&engine->error, SQLSTATE_FAILED_TRANSACTION,
              "the transaction has failed, and takes no more statements");
    return error_hint(&engine->error, "end it with ROLLBACK");
}

int64_t transaction_clock_ns(weir *engine)
{
    Transaction *transaction = &engine->session->transaction;
    if (!transaction->is_open) {
        return sequencer_read_clock(&engine->sequencer);
    }
    if (transaction->start_ns == 0) {
        transaction->start_ns = sequencer_read_clock(&engine->sequencer);
    }
    return transaction->start_ns;
}

bool transaction_settle(weir *engine)
{
    const Transaction *transaction = &engine->session->transaction;
    if (!transaction->is_implicit) {
        return !transaction->is_open;
    }
    if (transaction->deltas == NULL && transaction->created.count == 0) {
        return true;
    }
    bool was_writer = engine->writer == engine->session;
    return transaction_commit(engine) && (!was_writer || transaction_claim(engine));
}

bool transaction_refuse(weir *engine, const char *action)
{
    if (transaction_settle(engine)) {
        return true;
    }
    if (!engine->session->transaction.is_implicit) {
        error_set(&engine->error, SQLSTATE_ACTIVE_TRANSACTION,
                  "%s cannot run inside a transaction, which could not undo it", action);
        error_hint(&engine->error, "COMMIT first, or turn the driver's autocommit on");
    }
    return false;
}

bool transaction_note_created(weir *engine, Reference reference)
{
    Transaction *transaction = &engine->session->transaction;
    if (!transaction->is_open) {
        return true;
    }
    reference.name = arena_copy_text(&transaction->arena, reference.name, strlen(reference.name));
    return reference.name != NULL &&
           arena_append(&transaction->arena, &transaction->created.items,
                        &transaction->created.count, &reference, sizeof reference);
}
