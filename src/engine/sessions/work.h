/*
 * Long work, which a statement sets aside so that the engine can go on meanwhile.
 *
 * A statement that may do so runs with `engine->work` pointing at its slot. If it finds long work,
 * it leaves that in the slot and fails with a pause of WEIR_WORK. Once the work has run, on any
 * thread, the statement is run again from its start, and finds the outcome in the slot. The slot is
 * emptied when the statement ends in any other way than a pause.
 */
#ifndef WEIR_ENGINE_SESSIONS_WORK_H
#define WEIR_ENGINE_SESSIONS_WORK_H

#include "engine/engine.h"

typedef struct WorkClass {
    size_t size;             /* of a struct that starts with a Work, and is zeroed */
    bool (*run)(Work *work); /* touches nothing of the engine's */
    void (*release)(Work *work);
} WorkClass;

struct Work {
    const WorkClass *class;
    weir_session *session;
    atomic_bool is_cancelled;
    bool has_run;
    bool is_done;
    Error error;
};

/* Puts new work in the slot. NULL if memory ran out. */
Work *work_create(weir *engine, const WorkClass *class);

/* Fails with the pause. */
bool work_pause(weir *engine);

/* Runs it now if nobody has, and fails as it did. */
bool work_take_outcome(weir *engine, Work *work);

/* These are `weir_work` and `weir_cancel`. In all three, the work may be NULL. */
void work_run(Work *work);
void work_cancel(Work *work);
void work_free(Work **slot);

#endif
