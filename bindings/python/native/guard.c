/* One call at a time on an engine, and none from inside another or after its end. */
#include "native.h"

static _Thread_local Callback *innermost_callback;

void callback_begin(Callback *callback, const Engine *engine)
{
    *callback = (Callback){engine, innermost_callback};
    innermost_callback = callback;
}

void callback_end(const Callback *callback)
{
    innermost_callback = callback->outer;
}

static bool is_inside(const Engine *engine)
{
    for (const Callback *callback = innermost_callback; callback != NULL;
         callback = callback->outer) {
        if (callback->engine == engine) {
            return true;
        }
    }
    return engine->holder == PyThread_get_thread_ident();
}

static bool take_lock(Engine *engine)
{
    PyLockStatus status = PyThread_acquire_lock_timed(engine->lock, 0, false);
    while (status != PY_LOCK_ACQUIRED) {
        PyThreadState *thread = PyEval_SaveThread();
        status = PyThread_acquire_lock_timed(engine->lock, -1, true);
        PyEval_RestoreThread(thread);
        if (status != PY_LOCK_ACQUIRED && PyErr_CheckSignals() < 0) {
            return false;
        }
    }
    return true;
}

static void free_orphans(Engine *engine)
{
    while (engine->orphans != NULL) {
        Handle *orphan = engine->orphans;
        engine->orphans = orphan->next;
        weir_finalize(orphan->statement);
        PyMem_Free(orphan);
    }
}

bool engine_acquire(Engine *engine)
{
    if (is_inside(engine)) {
        raise_own("InterfaceError", "a connection cannot be used from inside one of its own calls");
        return false;
    }
    if (!take_lock(engine)) {
        return false;
    }
    if (engine->handle == NULL) {
        PyThread_release_lock(engine->lock);
        raise_own("InterfaceError", "the connection is closed");
        return false;
    }
    engine->holder = PyThread_get_thread_ident();
    weir_clear_interrupt(engine->handle);
    free_orphans(engine);
    return true;
}

/* After Ctrl-C, the engine's own error is only the echo of that. */
static void prefer_signal(void)
{
    PyObject *exception = exception_take();
    if (PyErr_CheckSignals() < 0) {
        Py_XDECREF(exception);
    } else {
        exception_restore(exception);
    }
}

PyObject *engine_release(Engine *engine, PyObject *result)
{
    PyObject *cause = engine->cause;
    PyObject *pending = engine->pending;
    engine->cause = NULL;
    engine->pending = NULL;
    engine->holder = 0;
    PyThread_release_lock(engine->lock);

    Py_XDECREF(cause);
    if (pending != NULL) {
        Py_XDECREF(result);
        PyErr_Clear();
        exception_restore(pending);
        return NULL;
    }
    if (result == NULL) {
        prefer_signal();
    }
    return result;
}

bool engine_check(Engine *engine, weir_status status)
{
    if (status != WEIR_ERROR) {
        return true;
    }
    const weir_error *error = weir_last_error(engine->handle);
    PyObject *exception = PyObject_CallMethod(
        errors_module, "from_engine", "syyyynnO", error->sqlstate, error->message, error->detail,
        error->hint, error->report, (Py_ssize_t)error->line, (Py_ssize_t)error->column,
        engine->cause != NULL ? engine->cause : Py_None);
    exception_restore(exception);
    return false;
}

PyObject *engine_conclude(Engine *engine, weir_status status)
{
    return engine_release(engine, engine_check(engine, status) ? PyLong_FromLong(status) : NULL);
}
