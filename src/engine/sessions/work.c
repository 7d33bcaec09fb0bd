#include "engine/sessions/work.h"

Work *work_create(weir *engine, const WorkClass *class)
{
    Work *work = memory_allocate_zeroed(&engine->memory, 1, class->size);
    if (work == NULL) {
        return NULL;
    }
    work->class = class;
    work->session = engine->session;
    work->session->work_count++;
    atomic_init(&work->is_cancelled, false);
    *engine->work = work;
    return work;
}

bool work_pause(weir *engine)
{
    engine->pause = WEIR_WORK;
    return error_set(&engine->error, SQLSTATE_WRONG_STATE, "the statement has long work to do");
}

void work_run(Work *work)
{
    if (work != NULL && !work->has_run) {
        work->has_run = true;
        work->is_done = work->class->run(work);
    }
}

bool work_take_outcome(weir *engine, Work *work)
{
    work_run(work);
    if (!work->is_done && atomic_load(&work->is_cancelled)) {
        return error_set(&engine->error, SQLSTATE_CANCELED, "the statement was cancelled");
    }
    if (!work->is_done) {
        engine->error = work->error;
    }
    return work->is_done;
}

void work_cancel(Work *work)
{
    if (work != NULL) {
        atomic_store(&work->is_cancelled, true);
    }
}

void work_free(Work **slot)
{
    Work *work = *slot;
    if (work != NULL) {
        *slot = NULL;
        work->session->work_count--;
        work->class->release(work);
        memory_free(work);
    }
}
