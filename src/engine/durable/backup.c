/* BACKUP TO 'folder'. */
#include "engine/durable/folder.h"

#include "engine/sessions/work.h"
#include "engine/statements/transaction.h"

typedef struct Copying {
    Work work;
    Backup *backup;
} Copying;

static bool run(Work *work)
{
    return backup_run(((Copying *)work)->backup, &work->is_cancelled, &work->error);
}

static void release(Work *work)
{
    backup_free(((Copying *)work)->backup);
}

static const WorkClass COPYING = {sizeof(Copying), run, release};

static Backup *begin(const Execution *execution)
{
    weir *engine = execution->engine;
    const char *path =
        settings_find_path(&engine->settings, PATH_OF_FILE, execution->statement->name,
                           execution->arena, &engine->error);
    bool is_ready = path != NULL && folder_check(engine, "BACKUP") &&
                    (!engine->session->transaction.is_implicit || transaction_settle(engine)) &&
                    (!engine->folder->needs_checkpoint || execute_checkpoint(execution)) &&
                    journal_sync(engine, &engine->error);
    return is_ready ? backup_begin(engine->folder->store, path, &engine->error) : NULL;
}

bool execute_backup(const Execution *execution)
{
    weir *engine = execution->engine;
    if (engine->work != NULL && *engine->work != NULL) {
        return work_take_outcome(engine, *engine->work);
    }
    Backup *backup = begin(execution);
    if (backup == NULL) {
        return false;
    }
    Copying *copying = engine->work == NULL ? NULL : (Copying *)work_create(engine, &COPYING);
    if (copying != NULL) {
        copying->backup = backup;
        return work_pause(engine);
    }
    bool is_done = backup_run(backup, &engine->is_interrupted, &engine->error);
    backup_free(backup);
    return engine_check_interrupt(engine) && is_done;
}
