/*
 * Writing the log.
 *
 * An entry is written before it is carried out, so what the disk refuses has changed nothing. Those
 * that only let time pass or publish ride along with the next that matters: a read never waits for
 * the disk, and works on a full one.
 */
#include "engine/durable/folder.h"

#include "engine/statements/transaction.h"

enum {
    PENDING_BYTES = 1 << 16,      /* past this, entries go to the log though none is urgent */
    MOST_PENDING_BYTES = 1 << 24, /* and past this a checkpoint must stand in for them */
    KEPT_BUFFER_BYTES = 1 << 20,
    REPLAYABLE_SYNC_NS = 200000000, /* how much reading of a file a crash may cost */
};

typedef enum Urgency {
    URGENCY_NONE,       /* it may wait in memory */
    URGENCY_REPLAYABLE, /* rows that their file can give again */
    URGENCY_SYNC,
} Urgency;

/* In recovery, only the last entry can have more to say than the log has. */
static Journal *open_journal(const weir *engine)
{
    Folder *folder = engine->folder;
    bool is_open = folder != NULL && !folder->is_concluded &&
                   (folder->recovery == NULL || folder->recovery->is_at_last_entry);
    return is_open ? &folder->journal : NULL;
}

static void clear_pending(Journal *journal)
{
    if (journal->pending.capacity > KEPT_BUFFER_BYTES) {
        buffer_release(&journal->pending);
    }
    buffer_clear(&journal->pending);
}

static bool append_pending(Folder *folder, Error *error)
{
    const Buffer *pending = &folder->journal.pending;
    return !pending->failed && (pending->length == 0 ||
                                log_append(folder->store, pending->bytes, pending->length, error));
}

static void note_synced(weir *engine)
{
    Journal *journal = &engine->folder->journal;
    journal->owes_sync = false;
    journal->owes_output_sync = false;
    journal->synced_ns = engine->sequencer.now_ns;
}

/* Memory now has changes that the folder lacks. */
static bool lose_log(weir *engine, Error *error)
{
    error_set(error, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    error_detail(error, "all that was acknowledged is safe, and comes back when the folder is "
                        "opened again");
    engine->health = ENGINE_BROKEN;
    engine->failure = *error;
    return false;
}

/* What is pending can wait for room on the disk: it is nothing that anybody was promised. */
bool journal_sync(weir *engine, Error *error)
{
    Folder *folder = engine->folder;
    Error ignored;
    error_clear(&ignored);
    if (append_pending(folder, &ignored)) {
        clear_pending(&folder->journal);
    }
    if (!log_is_synced(folder->store) && !log_sync(folder->store, error)) {
        return lose_log(engine, error);
    }
    note_synced(engine);
    return true;
}

/* Gives the log all that is pending. After a failure, what came from `start` on is forgotten. */
static bool write_ahead(weir *engine, size_t start, Urgency urgency)
{
    Folder *folder = engine->folder;
    Journal *journal = &folder->journal;
    bool was_synced = log_is_synced(folder->store);
    bool syncs = urgency == URGENCY_SYNC
                     ? !engine->settings.defers_sync
                     : engine->sequencer.now_ns - journal->synced_ns > REPLAYABLE_SYNC_NS;
    bool is_appended = append_pending(folder, &engine->error);
    if (!is_appended || (syncs && !log_sync(folder->store, &engine->error))) {
        journal->pending.length = start;
        journal->pending.failed = false;
        return !was_synced && is_appended ? lose_log(engine, &engine->error) : false;
    }
    clear_pending(journal);
    journal->owes_sync |= urgency == URGENCY_SYNC;
    if (syncs) {
        note_synced(engine);
    }
    return true;
}

static bool write_with_riders(weir *engine, size_t start, Urgency urgency)
{
    Journal *journal = &engine->folder->journal;
    journal->pending.failed |= journal->riders.failed;
    if (journal->riders.length > 0) {
        buffer_append(&journal->pending, journal->riders.bytes, journal->riders.length);
    }
    buffer_clear(&journal->riders);
    return write_ahead(engine, start, urgency);
}

/* For an entry that cannot be refused. */
static void let_wait(weir *engine)
{
    Folder *folder = engine->folder;
    Journal *journal = &folder->journal;
    Error ignored;
    if (journal->pending.length < PENDING_BYTES && !journal->pending.failed) {
        return;
    }
    error_clear(&ignored);
    if (folder->recovery == NULL && append_pending(folder, &ignored)) {
        clear_pending(journal);
    } else if (journal->pending.failed || journal->pending.length > MOST_PENDING_BYTES) {
        clear_pending(journal);
        folder_require_checkpoint(engine);
    }
}

static void add_empty_entry(Buffer *buffer, EntryKind kind)
{
    entry_end(buffer, entry_begin(buffer, kind));
}

static Input *input_of_event(const Event *event)
{
    return event->rows != NULL ? event->rows->input : event->input;
}

/* As a tick does. The peer would say so again. */
static bool only_moves_clocks(const NewRows *parts)
{
    while (parts != NULL && parts->has_clock && parts->count == 0 && !parts->clears) {
        parts = parts->next;
    }
    return parts == NULL;
}

static Urgency urgency_of(const weir *engine, const Event *event)
{
    const Input *input = input_of_event(event);
    switch (event->kind) {
    case EVENT_ROWS:
        return event->rows->are_live ? URGENCY_SYNC : URGENCY_REPLAYABLE;
    case EVENT_COMMIT:
        return input == engine->incidents.stream ? URGENCY_NONE : URGENCY_SYNC;
    case EVENT_CHANGES:
        return only_moves_clocks(event->rows) ? URGENCY_NONE : URGENCY_SYNC;
    case EVENT_INCIDENT:
        return input != NULL && input->source->class->acknowledge != NULL ? URGENCY_SYNC
                                                                          : URGENCY_NONE;
    case EVENT_HEARTBEAT:
    case EVENT_END:
        return URGENCY_SYNC;
    default:
        return URGENCY_NONE;
    }
}

static bool needs_entry(const weir *engine, const Journal *journal, const Event *event)
{
    const Input *input = input_of_event(event);
    bool is_read = event->kind == EVENT_READ || event->kind == EVENT_PUBLISH;
    bool is_replayed = folder_is_recovering(engine) && !engine->sequencer.is_in_event;
    return event->kind <= EVENT_LAST_LOGGED && !journal->is_in_statement && !is_replayed &&
           engine->health == ENGINE_WELL && !(is_read && journal->is_quiet) &&
           (input == NULL || input->is_stored);
}

/* The log could not be replayed past a change that it lacks. */
static bool check_is_complete(weir *engine)
{
    return !engine->folder->needs_checkpoint || engine->sequencer.is_in_event ||
           folder_has_unsettled_objects(engine) || folder_checkpoint(engine);
}

/* Their incidents would come again, as their rows would. */
static bool is_reading_files(const weir *engine)
{
    const Folder *folder = engine->folder;
    return !log_is_synced(folder->store) && !folder->journal.owes_sync;
}

bool journal_event(weir *engine, const Event *event)
{
    Journal *journal = open_journal(engine);
    if (journal == NULL) {
        return true;
    }
    journal->has_entry_for_event = needs_entry(engine, journal, event);
    if (!journal->has_entry_for_event) {
        return true;
    }
    Urgency urgency = urgency_of(engine, event);
    if (urgency != URGENCY_NONE && !check_is_complete(engine)) {
        return false;
    }
    Event logged = *event;
    Transfer transfer = transfer_to(&journal->pending);
    size_t start = entry_begin(&journal->pending, ENTRY_EVENT);
    journal->pending.failed |= !transfer_event(&transfer, engine, &logged);
    entry_end(&journal->pending, start);
    journal->is_quiet = event->kind == EVENT_PUBLISH;
    if (urgency != URGENCY_NONE) {
        return write_with_riders(engine, start, urgency);
    }

    /* The replay alone must make each message again that a peer may have had. */
    journal->owes_output_sync |= event->kind == EVENT_TICK || event->kind == EVENT_CHANGES ||
                                 engine->remote_target_count > 0;
    journal->owes_sync |= event->kind == EVENT_COMMIT && !is_reading_files(engine);
    let_wait(engine);
    return true;
}

static bool write_statement(const Execution *execution)
{
    weir *engine = execution->engine;
    Journal *journal = &engine->folder->journal;
    const AstStatement *statement = execution->statement;
    LoggedStatement logged = {.or_replace = statement->or_replace,
                              .resets = statement->resets,
                              .is_in_transaction = engine->session->transaction.is_open,
                              .is_in_batch = engine->session->transaction.is_implicit,
                              .transaction_ns = transaction_clock_ns(engine),
                              .mark = engine->query_mark,
                              .circumstances = circumstances_of(engine)};
    logged.script = statement_text(statement, &logged.offset);
    if (!check_is_complete(engine)) {
        return false;
    }
    Transfer transfer = transfer_to(&journal->pending);
    size_t start = entry_begin(&journal->pending, ENTRY_STATEMENT);
    transfer_statement(&transfer, engine, &logged);
    entry_end(&journal->pending, start);
    return write_with_riders(engine, start, URGENCY_SYNC);
}

/* A replay skips the statement, and so makes none of what it has left behind. */
static void note_failure(weir *engine, uint64_t last_id, uint64_t event_count)
{
    add_empty_entry(&engine->folder->journal.pending, NOTE_FAILURE);
    for (Input *input = engine->inputs; input != NULL; input = input->next) {
        input->is_stored &= input->id <= last_id;
    }
    if (engine->sequencer.event_count != event_count) {
        folder_require_checkpoint(engine);
    }
}

bool journal_statement(const Execution *execution, bool (*body)(const Execution *execution))
{
    weir *engine = execution->engine;
    Folder *folder = engine->folder;
    if (folder == NULL || folder->journal.is_in_statement) {
        return body(execution);
    }
    Sequencer *sequencer = &engine->sequencer;
    bool is_replayed = folder->recovery != NULL;
    if (!is_replayed && !folder_check(engine, "the statement")) {
        return false;
    }
    sequencer_read_clock(sequencer);
    sequencer->is_pinned = true;
    uint64_t last_id = engine->last_id;
    uint64_t event_count = sequencer->event_count;
    bool is_logged = is_replayed || write_statement(execution);
    folder->journal.is_in_statement = true;
    bool is_done = is_logged && body(execution);
    folder->journal.is_in_statement = false;
    sequencer->is_pinned = is_replayed;
    folder->journal.is_quiet = false;
    if (is_logged && !is_done && open_journal(engine) != NULL) {
        note_failure(engine, last_id, event_count);
    }
    folder->journal.owes_receipt |= is_logged && open_journal(engine) != NULL;
    return is_done;
}

void journal_begin_commit(weir *engine)
{
    if (open_journal(engine) != NULL && !folder_is_recovering(engine) &&
        engine->session->transaction.created.count > 0) {
        add_empty_entry(&engine->folder->journal.riders, NOTE_COMMIT);
    }
}

bool journal_end_commit(weir *engine, bool is_done)
{
    Journal *journal = open_journal(engine);
    if (journal == NULL) {
        return is_done;
    }
    if (!is_done || (journal->riders.length == 0 && !journal->riders.failed)) {
        buffer_clear(&journal->riders);
        return is_done;
    }
    size_t start = journal->pending.length;
    add_empty_entry(&journal->pending, ENTRY_NOTHING);
    return write_with_riders(engine, start, URGENCY_SYNC);
}

void journal_rollback(weir *engine)
{
    Journal *journal = open_journal(engine);
    if (journal == NULL || folder_is_recovering(engine)) {
        return;
    }
    buffer_clear(&journal->riders);
    if (engine->session->transaction.created.count > 0) {
        add_empty_entry(&journal->pending, ENTRY_ROLLBACK);
        journal->is_quiet = false;
        let_wait(engine);
    }
}

void journal_add_mark(weir *engine, uint64_t mark)
{
    Buffer *riders = &engine->folder->journal.riders;
    size_t start = entry_begin(riders, NOTE_MARK);
    encode_integer(riders, (int64_t)mark);
    entry_end(riders, start);
}

bool journal_is_busy(const weir *engine)
{
    return engine->folder != NULL && engine->folder->journal.is_in_statement;
}

bool journal_before_output(weir *engine, Error *error)
{
    const Journal *journal = open_journal(engine);
    if (engine->folder != NULL && engine->health == ENGINE_BROKEN) {
        *error = engine->failure;
        return false;
    }
    if (journal == NULL || folder_is_recovering(engine)) {
        return true;
    }
    /* A file would give its rows again, but with other stamps and in other batches. */
    bool is_durable =
        !journal->owes_sync && !journal->owes_output_sync && log_is_synced(engine->folder->store);
    return is_durable || journal_sync(engine, error);
}

bool journal_is_durable(const weir *engine)
{
    const Folder *folder = engine->folder;
    return engine->health == ENGINE_WELL && (folder == NULL || !folder->journal.owes_sync);
}

void journal_receipt(weir *engine, uint64_t target_id, uint64_t sequence)
{
    Journal *journal = open_journal(engine);
    if (journal != NULL && !folder_is_recovering(engine)) {
        size_t start = entry_begin(&journal->pending, NOTE_RECEIPT);
        Transfer transfer = transfer_to(&journal->pending);
        transfer_unsigned(&transfer, &target_id);
        transfer_unsigned(&transfer, &sequence);
        entry_end(&journal->pending, start);
        journal->owes_sync = true;
    }
}

bool journal_before_action(weir *engine, bool *is_due)
{
    Journal *journal = open_journal(engine);
    *is_due = !replay_repeats_incidents(engine);
    if (journal == NULL) {
        return true;
    }
    Error failure;
    error_clear(&failure);
    journal->owes_receipt = true;
    return journal_before_output(engine, &failure);
}

bool journal_inference(Input *input, InferredField *fields, size_t count)
{
    weir *engine = input->engine;
    Journal *journal = open_journal(engine);
    Buffer *position = &input->source_position;
    if (engine->folder == NULL) {
        return true;
    }
    if (!input->source->class->tell(input->source, 0, position, &engine->error)) {
        return false;
    }
    if (journal != NULL && journal->is_in_statement) {
        Transfer transfer = transfer_to(&journal->pending);
        size_t start = entry_begin(&journal->pending, NOTE_INFERENCE);
        transfer_inference(&transfer,
                           &(Inference){fields, count, {position->bytes, position->length}});
        entry_end(&journal->pending, start);
        journal->owes_sync |= source_is_remote(input->source);
        let_wait(engine);
    }
    return true;
}

bool journal_target(weir *engine, Target *target)
{
    Journal *journal = open_journal(engine);
    if (target != NULL) {
        target_set_gate(target, journal_before_output);
    }
    if (folder_is_recovering(engine)) {
        return !journal_is_busy(engine) || replay_target(engine, target);
    }
    if (journal == NULL) {
        return true;
    }
    size_t start = entry_begin(&journal->pending, NOTE_TARGET);
    bool is_saved = target_save(target, &journal->pending, &engine->error);
    entry_end(&journal->pending, start);
    journal->owes_sync = true;
    return is_saved;
}

void journal_stop(const Query *query, const char *cause)
{
    weir *engine = query->engine;
    Journal *journal = open_journal(engine);
    if (journal != NULL && query->is_stored) {
        Transfer transfer = transfer_to(&journal->pending);
        size_t start = entry_begin(&journal->pending, NOTE_STOP);
        transfer_stop(&transfer, &(Stop){query->id, cause});
        entry_end(&journal->pending, start);
        journal->owes_sync = true;
        let_wait(engine);
    }
}

void journal_draw(const Query *query, Batch keys_and_results)
{
    weir *engine = query->engine;
    Journal *journal = open_journal(engine);
    if (journal == NULL) {
        return;
    }
    Transfer transfer = transfer_to(&journal->pending);
    size_t start = entry_begin(&journal->pending, NOTE_DRAW);
    transfer_unsigned(&transfer, &(uint64_t){query->id});
    transfer_batch(&transfer, &keys_and_results);
    entry_end(&journal->pending, start);
    journal->owes_sync = true;
    let_wait(engine);
}

void journal_settle(weir *engine)
{
    Journal *journal = &engine->folder->journal;
    if (journal->owes_receipt) {
        journal->owes_receipt = false;
        journal->owes_sync = true;
        add_empty_entry(&journal->pending, ENTRY_NOTHING);
    }
    if (journal->owes_sync && !engine->settings.defers_sync) {
        Error failure;
        error_clear(&failure);
        journal_sync(engine, &failure);
    }
}

void journal_void_event(weir *engine)
{
    Journal *journal = open_journal(engine);
    if (journal != NULL && journal->has_entry_for_event) {
        add_empty_entry(&journal->pending, NOTE_FAILURE);
        journal->owes_sync = true;
    }
}
