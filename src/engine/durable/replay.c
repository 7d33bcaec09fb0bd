/*
 * Carrying out the log's entries again, with the clock as it was.
 *
 * An entry that has another after it was carried out to its end, so its incidents are in the log
 * and its actions have been taken. Of the last one that is not known, and it is treated as new.
 */
#include "engine/durable/folder.h"

#include <string.h>

#include "engine/statements/transaction.h"
#include "engine/system/system.h"
#include "sql/parser.h"

/* An entry with what its notes say. */
typedef struct Entry {
    EntryKind kind;
    Transfer body;
    bool commits;
    bool has_failed;
    uint64_t *marks;
    size_t mark_count;
} Entry;

bool replay_repeats_incidents(const weir *engine)
{
    const Recovery *recovery = engine->folder != NULL ? engine->folder->recovery : NULL;
    return recovery != NULL && !recovery->is_at_last_entry && !recovery->has_diverged;
}

void replay_diverge(weir *engine)
{
    engine->folder->recovery->has_diverged = true;
    folder_require_checkpoint(engine);
}

bool replay_expects_stop(const Query *query)
{
    const Recovery *recovery = query->engine->folder->recovery;
    for (size_t i = 0; i < recovery->stop_count; i++) {
        if (recovery->stops[i].query_id == query->id) {
            return true;
        }
    }
    return false;
}

bool replay_needs_target(const weir *engine)
{
    return replay_repeats_incidents(engine) && error_is_set(&engine->error);
}

bool replay_knows_target(const weir *engine)
{
    return replay_repeats_incidents(engine) ||
           (folder_is_recovering(engine) && engine->folder->recovery->target_count > 0);
}

bool replay_lacks_stdin_files(const weir *engine)
{
    return folder_is_recovering(engine) && engine->folder->recovery->lacks_stdin_files;
}

bool replay_inference(Input *input, InferredField **fields, size_t *count)
{
    Recovery *recovery =
        folder_is_recovering(input->engine) ? input->engine->folder->recovery : NULL;
    *fields = NULL;
    if (recovery == NULL || recovery->inference_count == 0) {
        return true;
    }
    recovery->inference_count--;
    return input_take_inference(input, *recovery->inferences++, fields, count);
}

bool input_take_inference(Input *input, Inference known, InferredField **fields, size_t *count)
{
    *count = known.count;
    *fields = arena_copy(&input->arena, known.fields, known.count * sizeof **fields);
    for (size_t i = 0; *fields != NULL && i < known.count; i++) {
        const char *name = known.fields[i].name;
        (*fields)[i].name = arena_copy_text(&input->arena, name, strlen(name));
        if ((*fields)[i].name == NULL) {
            return false;
        }
    }
    if (known.position.length > 0) {
        buffer_append(&input->source_position, known.position.bytes, known.position.length);
    }
    return *fields != NULL && !input->source_position.failed;
}

bool replay_target(weir *engine, Target *target)
{
    Recovery *recovery = engine->folder->recovery;
    weir_string state = {"", 0};
    if (recovery->target_count > 0) {
        state = *recovery->targets++;
        recovery->target_count--;
    }
    return target == NULL || target_load(target, state.bytes, state.length, &engine->error);
}

static bool read_note(weir *engine, Entry *entry, EntryKind kind, Transfer *note)
{
    Recovery *recovery = engine->folder->recovery;
    Arena *arena = &recovery->arena;
    uint64_t number;
    Inference inference;
    Stop stop;
    weir_string rest = {note->input.next, (size_t)(note->input.end - note->input.next)};
    switch (kind) {
    case NOTE_MARK:
        transfer_unsigned(note, &number);
        return arena_append(arena, &entry->marks, &entry->mark_count, &number, sizeof number);
    case NOTE_STOP:
        transfer_stop(note, &stop);
        return arena_append(arena, &recovery->stops, &recovery->stop_count, &stop, sizeof stop);
    case NOTE_TARGET:
        return arena_append(arena, &recovery->targets, &recovery->target_count, &rest, sizeof rest);
    case NOTE_INFERENCE:
        transfer_inference(note, &inference);
        return arena_append(arena, &recovery->inferences, &recovery->inference_count, &inference,
                            sizeof inference);
    case NOTE_TENTATIVE_WRITE:
        buffer_append(&recovery->tentative_writes, rest.bytes, rest.length);
        return true;
    case NOTE_RECEIPT: {
        uint64_t sequence;
        transfer_unsigned(note, &number);
        transfer_unsigned(note, &sequence);
        targets_take_receipt(engine, number, sequence);
        return true;
    }
    case NOTE_DRAW:
        return draws_add(&recovery->draws, note);
    default:
        entry->commits |= kind == NOTE_COMMIT;
        entry->has_failed |= kind == NOTE_FAILURE;
        return true;
    }
}

static bool read_held(weir *engine, Entry *entry)
{
    Recovery *recovery = engine->folder->recovery;
    Decoder entries = decoder_of(recovery->held.bytes, recovery->held.length);
    EntryKind kind;
    Decoder body;
    *entry = (Entry){.kind = ENTRY_NOTHING};
    while (entry_next(&entries, &kind, &body)) {
        Transfer transfer = {.input = body, .arena = &recovery->arena};
        if (kind <= ENTRY_NOTHING) {
            entry->kind = kind;
            entry->body = transfer;
            continue;
        }
        bool is_read = read_note(engine, entry, kind, &transfer);
        if (!transfer_check(&transfer, &engine->error) || !is_read) {
            return false;
        }
    }
    return true;
}

static bool replay_event(weir *engine, Transfer *body)
{
    Event event = {0};
    bool is_read = transfer_event(body, engine, &event);
    if (!transfer_check(body, &engine->error) || !is_read) {
        return false;
    }
    bool is_void = event.kind == EVENT_READ && event.input->producer == NULL;
    return is_void || sequencer_submit(engine, event);
}

static bool run_statement(weir *engine, const LoggedStatement *logged)
{
    Arena arena;
    arena_init(&arena, &engine->memory);
    size_t offset = logged->offset;
    AstStatement *statement = NULL;
    bool is_done =
        sql_parse_statement(&logged->script, &offset, &arena, &statement, &engine->error);
    if (is_done && statement != NULL) {
        statement->or_replace = logged->or_replace;
        statement->resets = logged->resets;
        Execution execution = {engine, statement, &arena, .handler = &engine->folder->handler};
        bool is_query = statement->kind == AST_QUERY || statement->kind == AST_SUBSCRIBE;
        execution.handler = is_query ? NULL : execution.handler;
        is_done = (is_query ? script_start_query(&execution, logged->mark)
                            : execute_definition(&execution)) ||
                  error_locate(&engine->error, statement->place);
    }
    arena_release(&arena);
    return is_done;
}

/* The last statement may be one that failed, with no time left to note that. */
static bool replay_statement(weir *engine, Entry *entry)
{
    LoggedStatement logged = {0};
    transfer_statement(&entry->body, engine, &logged);
    if (!transfer_check(&entry->body, &engine->error)) {
        return false;
    }
    if (entry->has_failed) {
        return true;
    }
    Transaction *transaction = &engine->session->transaction;
    transaction->is_open = logged.is_in_transaction;
    transaction->is_implicit = logged.is_in_batch;
    transaction->start_ns = logged.transaction_ns;
    Circumstances present = impose_circumstances(engine, logged.circumstances);
    entry->has_failed = !run_statement(engine, &logged);
    impose_circumstances(engine, present);
    transaction->is_open = transaction->created.count > 0;
    transaction->is_implicit = false;
    bool is_its_own_failure = engine->folder->recovery->is_at_last_entry &&
                              engine->health == ENGINE_WELL && error_is_set(&engine->error);
    if (entry->has_failed && is_its_own_failure) {
        error_clear(&engine->error);
    }
    return !entry->has_failed || is_its_own_failure ||
           error_detail(&engine->error, "the log has this statement, which cannot be run again");
}

static bool carry_out(weir *engine, Entry *entry)
{
    switch (entry->kind) {
    case ENTRY_EVENT:
        return entry->has_failed || replay_event(engine, &entry->body);
    case ENTRY_STATEMENT:
        return replay_statement(engine, entry);
    case ENTRY_ROLLBACK:
        transaction_roll_back(engine);
        return true;
    default:
        return true;
    }
}

static bool apply_notes(weir *engine, const Entry *entry)
{
    const Recovery *recovery = engine->folder->recovery;
    for (size_t i = 0; i < recovery->stop_count; i++) {
        Query *query = find_query_by_id(engine, recovery->stops[i].query_id);
        if (query != NULL) {
            monitor_note_stop(query, recovery->stops[i].cause);
            query_abandon(query);
        }
    }
    for (size_t i = 0; !entry->has_failed && i < entry->mark_count; i++) {
        if (!marks_add(&engine->folder->marks, entry->marks[i], &engine->memory)) {
            return false;
        }
    }
    return !entry->commits || transaction_commit(engine);
}

static bool replay_held(weir *engine)
{
    Recovery *recovery = engine->folder->recovery;
    Entry entry;
    bool is_done =
        recovery->held.length == 0 ||
        (read_held(engine, &entry) && carry_out(engine, &entry) && apply_notes(engine, &entry));
    recovery->has_diverged = false;
    recovery->inferences = NULL;
    recovery->inference_count = 0;
    recovery->targets = NULL;
    recovery->target_count = 0;
    recovery->stops = NULL;
    recovery->stop_count = 0;
    arena_clear(&recovery->arena);
    buffer_clear(&recovery->held);
    queries_free_ended(engine);
    inputs_free_unused(engine);
    arena_clear(&engine->scratch);
    return is_done;
}

static bool visit_record(void *context, const char *bytes, size_t length)
{
    weir *engine = context;
    Buffer *held = &engine->folder->recovery->held;
    Transfer record = transfer_from(bytes, length, NULL);
    EntryKind kind;
    Decoder body;
    while (entry_next(&record.input, &kind, &body)) {
        if (kind <= ENTRY_NOTHING && !replay_held(engine)) {
            return false;
        }
        const char *start = body.next - ENTRY_HEADER_BYTES;
        buffer_append(held, start, (size_t)(body.end - start));
    }
    return !held->failed && transfer_check(&record, &engine->error);
}

bool replay_log(weir *engine)
{
    Folder *folder = engine->folder;
    if (!log_replay(folder->store, visit_record, engine, &engine->error)) {
        return false;
    }
    folder->recovery->is_at_last_entry = true;
    return replay_held(engine) && take_back_tentative_writes(engine);
}
