/* Opening and closing a folder, and when to take a checkpoint. */
#include "engine/durable/image.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>

#include "engine/outputs/outlet.h"
#include "engine/statements/transaction.h"

bool folder_is_recovering(const weir *engine)
{
    return engine->folder != NULL && engine->folder->recovery != NULL;
}

bool folder_is_concluded(const weir *engine)
{
    return engine->folder != NULL && engine->folder->is_concluded;
}

bool folder_keeps_unsent_rows(const weir *engine)
{
    return engine->folder != NULL && engine->folder->is_concluding;
}

bool folder_is_only_visited(const weir *engine)
{
    return engine->folder != NULL && engine->folder->only_visits;
}

bool folder_defers_ends(const weir *engine)
{
    return engine->folder != NULL && engine->folder->defers_ends && !engine->folder->is_concluded;
}

bool folder_defer_ends(weir *engine)
{
    if (engine->folder != NULL) {
        engine->folder->defers_ends = true;
    }
    return folder_defers_ends(engine);
}

bool folder_keeps_new_objects(const weir *engine)
{
    return journal_is_busy(engine) || folder_is_recovering(engine);
}

void folder_require_checkpoint(weir *engine)
{
    if (engine->folder != NULL) {
        engine->folder->needs_checkpoint = true;
    }
}

bool folder_holds_file(const weir *engine, const struct stat *file)
{
    DIR *directory = engine->folder != NULL ? opendir(engine->folder->path) : NULL;
    if (directory == NULL) {
        return false;
    }
    bool holds = false;
    for (const struct dirent *entry; !holds && (entry = readdir(directory)) != NULL;) {
        struct stat status;
        holds = entry->d_ino == file->st_ino &&
                fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 &&
                status.st_dev == file->st_dev;
    }
    closedir(directory);
    return holds;
}

bool folder_check(weir *engine, const char *action)
{
    if (engine->folder == NULL) {
        error_set(&engine->error, SQLSTATE_WRONG_STATE, "%s needs a data folder", action);
        return error_hint(&engine->error, "start Weir with --data DIR");
    }
    if (engine->folder->is_concluded) {
        error_set(&engine->error, SQLSTATE_WRONG_STATE,
                  "%s cannot be stored, since the engine has finished", action);
        return error_hint(&engine->error, "open the folder again");
    }
    return engine->health == ENGINE_WELL || engine_refuse_input(engine);
}

bool folder_has_unsettled_objects(const weir *engine)
{
    return engine->writer != NULL && engine->writer->transaction.created.count > 0;
}

bool folder_checkpoint(weir *engine)
{
    Folder *folder = engine->folder;
    if (!journal_sync(engine, &engine->error) || !outlets_flush(engine)) {
        return false;
    }
    if (targets_are_behind(engine) && !folder->needs_checkpoint) {
        folder->retry_bytes = log_bytes(folder->store) + engine->settings.checkpoint_bytes;
        return true;
    }
    folder->memory_bytes = engine->settings.memory_bytes;
    bool is_done = checkpoint_begin(folder->store, &engine->error) && image_save(engine) &&
                   checkpoint_commit(folder->store, &engine->error);
    checkpoint_abandon(folder->store);

    /* What was noted as saved in a checkpoint that failed is then of no generation. */
    folder->generation += is_done ? 1 : 2;
    if (is_done) {
        buffer_clear(&folder->journal.pending);
        folder->needs_checkpoint = false;
    }
    folder->retry_bytes =
        is_done ? 0 : log_bytes(folder->store) + engine->settings.checkpoint_bytes;
    return is_done;
}

/* The log may grow as large as the state, so that checkpoints take a fixed share of the time. */
static bool is_checkpoint_due(const weir *engine)
{
    const Folder *folder = engine->folder;
    uint64_t bytes = log_bytes(folder->store);
    bool is_long =
        bytes >= engine->settings.checkpoint_bytes && bytes >= checkpoint_bytes(folder->store);
    return (is_long || folder->needs_checkpoint) && bytes >= folder->retry_bytes &&
           !folder_has_unsettled_objects(engine);
}

/* The call's own outcome stands, since the log has all of it. */
static void try_checkpoint(weir *engine)
{
    Error outcome = engine->error;
    error_clear(&engine->error);
    if (!folder_checkpoint(engine)) {
        engine_notice(engine, "nothing is lost, but the log grows until one succeeds",
                      "a checkpoint has failed: %s",
                      error_is_set(&engine->error) ? engine->error.message : "out of memory");
    }
    engine->error = outcome;
}

static bool is_in_use(const weir *engine)
{
    return engine->folder != NULL && !engine->folder->is_concluded &&
           engine->health != ENGINE_BROKEN;
}

void folder_settle(weir *engine)
{
    if (!is_in_use(engine)) {
        return;
    }
    journal_settle(engine);
    if (engine->health == ENGINE_WELL && is_checkpoint_due(engine)) {
        try_checkpoint(engine);
    }
}

static bool is_saved(const Folder *folder)
{
    return log_bytes(folder->store) == 0 && !folder->needs_checkpoint;
}

/* Nothing that is sent can be taken back, so remote targets get their last rows before the end. */
static bool send_last_rows(weir *engine)
{
    engine->folder->is_concluding = true;
    return engine->remote_target_count == 0 || engine->health != ENGINE_WELL ||
           (sequencer_publish(engine) && outlets_drain(engine));
}

bool folder_conclude(weir *engine, bool ends_inputs)
{
    if (!is_in_use(engine)) {
        return true;
    }
    Folder *folder = engine->folder;
    ends_inputs &= !folder->only_visits;
    if (!send_last_rows(engine)) {
        engine_fail(engine, ENGINE_BROKEN);
    }
    bool needs_saving = !is_saved(folder) || folder->journal.owes_sync ||
                        folder->journal.owes_output_sync || ends_inputs != folder->ends_inputs;
    folder->ends_inputs = ends_inputs;
    if (engine->health == ENGINE_WELL && needs_saving && !folder_has_unsettled_objects(engine)) {
        try_checkpoint(engine);
    } else if (needs_saving) {
        journal_sync(engine, &engine->error);
    }
    folder->is_concluded = true;
    return engine->health != ENGINE_BROKEN || engine_refuse_input(engine);
}

void folder_release(weir *engine)
{
    Folder *folder = engine->folder;
    if (folder == NULL) {
        return;
    }
    store_close(folder->store);
    buffer_release(&folder->journal.pending);
    buffer_release(&folder->journal.riders);
    memory_free(folder->marks.items);
    memory_free(folder->path);
    memory_free(folder);
    engine->folder = NULL;
}

static bool has_file_to_read(const weir *engine)
{
    for (const Input *input = engine->inputs; input != NULL; input = input->next) {
        if (input_is_being_read(input) && !input->source->is_live) {
            return true;
        }
    }
    return false;
}

bool folder_holds_publishing(const weir *engine)
{
    return engine->folder != NULL && engine->folder->is_mid_file && !engine->has_clients &&
           has_file_to_read(engine);
}

bool folder_catch_up(weir *engine)
{
    Folder *folder = engine->folder;
    if (folder == NULL || !folder->is_catching_up || folder_defers_ends(engine) ||
        has_file_to_read(engine)) {
        return true;
    }
    folder->is_catching_up = false;
    folder->is_mid_file = false;
    return outlets_end_replay(engine);
}

/* What a transaction had created and not committed goes, and time that has passed is made up. */
static bool resume(weir *engine)
{
    Folder *folder = engine->folder;
    if (engine->inputs == NULL && engine->catalog.definition_count == 0) {
        return true;
    }
    folder->journal.is_quiet = false;
    folder->is_catching_up = true;
    folder->is_mid_file = has_file_to_read(engine);
    transaction_roll_back(engine);
    outlets_report_outages(engine);
    bool ticks = !folder->is_mid_file && sequencer_time_to_tick(engine) == 0;
    return sequencer_submit(engine, (Event){.kind = EVENT_RESUME}) &&
           (!ticks || sequencer_submit(engine, (Event){.kind = EVENT_TICK})) &&
           sequencer_publish(engine);
}

/* Else its largest view would be stopped, and its state be gone for good. */
static bool check_memory_limit(weir *engine)
{
    size_t limit = engine->settings.memory_bytes;
    size_t bytes = memory_used_bytes(&engine->state_memory);
    if (bytes <= limit || limit >= engine->folder->memory_bytes) {
        return true;
    }
    error_set(&engine->error, SQLSTATE_OUT_OF_MEMORY,
              "the folder's state takes %zu bytes, and the memory limit is %zu", bytes, limit);
    return error_hint(&engine->error, "raise the limit; drop a view first if it is to be lower");
}

static bool recover(weir *engine)
{
    Recovery recovery = {0};
    arena_init(&recovery.arena, &engine->memory);
    buffer_init(&recovery.held, &engine->memory);
    buffer_init(&recovery.tentative_writes, &engine->memory);
    engine->folder->recovery = &recovery;
    engine->sequencer.is_pinned = true;
    bool is_done = draws_init(&recovery.draws, &engine->memory) && image_load(engine) &&
                   check_memory_limit(engine) && replay_log(engine);
    engine->sequencer.is_pinned = false;
    engine->folder->recovery = NULL;
    draws_release(&recovery.draws);
    buffer_release(&recovery.held);
    buffer_release(&recovery.tentative_writes);
    arena_release(&recovery.arena);
    return is_done && resume(engine);
}

static bool check_is_fresh(weir *engine)
{
    bool is_fresh = engine->folder == NULL && engine->inputs == NULL && engine->queries == NULL;
    for (size_t i = 0; i < engine->catalog.definition_count; i++) {
        is_fresh &= engine->catalog.definitions[i]->script.bytes == NULL;
    }
    return is_fresh || error_set(&engine->error, SQLSTATE_WRONG_STATE,
                                 "weir_use_folder comes once, and before any SQL");
}

static bool use_folder(weir *engine, const char *path, const weir_handler *handler)
{
    Folder *folder = memory_allocate_zeroed(&engine->memory, 1, sizeof *folder);
    if (folder == NULL) {
        return false;
    }
    engine->folder = folder;
    folder->generation = 1;
    folder->handler = handler != NULL ? *handler : (weir_handler){0};
    buffer_init(&folder->journal.pending, &engine->memory);
    buffer_init(&folder->journal.riders, &engine->memory);
    folder->store = store_open(&engine->memory, engine->disk, path, &engine->error);
    char full[PATH_MAX];
    folder->path = memory_copy_text(&engine->memory, realpath(path, full) != NULL ? full : path);
    return folder->store != NULL && folder->path != NULL && recover(engine);
}

weir_status weir_use_folder(weir *engine, const char *path, const weir_handler *handler)
{
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    if (!check_is_fresh(engine)) {
        return engine_leave(engine, false);
    }
    if (use_folder(engine, path, handler)) {
        return engine_leave(engine, true);
    }
    engine_fail(engine, ENGINE_BROKEN);
    return engine_leave(engine, engine_refuse_input(engine));
}

bool weir_owes_sync(const weir *engine)
{
    return is_in_use(engine) && engine->folder->journal.owes_sync;
}

weir_status weir_sync(weir *engine)
{
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    if (engine->folder != NULL && engine->health == ENGINE_BROKEN) {
        return engine_leave(engine, engine_refuse_input(engine));
    }
    return engine_leave(engine, !weir_owes_sync(engine) || journal_sync(engine, &engine->error));
}

static bool checkpoint_now(weir *engine)
{
    if (engine->folder == NULL || engine->folder->is_concluded) {
        return true;
    }
    if (folder_has_unsettled_objects(engine) &&
        !(transaction_claim(engine) && transaction_refuse(engine, "CHECKPOINT"))) {
        return false;
    }
    return folder_check(engine, "CHECKPOINT") && folder_checkpoint(engine);
}

weir_status weir_checkpoint(weir *engine)
{
    return engine_enter(engine) ? engine_leave(engine, checkpoint_now(engine)) : WEIR_ERROR;
}

bool execute_checkpoint(const Execution *execution)
{
    weir *engine = execution->engine;
    if (engine->folder == NULL) {
        engine_notice(engine, "start Weir with --data DIR to keep its state",
                      "there is no data folder, so CHECKPOINT does nothing");
    }
    return (!engine->session->transaction.is_implicit || transaction_settle(engine)) &&
           checkpoint_now(engine);
}
