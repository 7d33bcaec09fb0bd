/*
 * Ctrl-C during a long call.
 *
 * Python's handler only sets a flag, which nothing reads until the call returns. So for the length
 * of such a call a handler goes in front of it, which also interrupts the engine. That is done only
 * where Ctrl-C would raise KeyboardInterrupt: on the main thread, with Python's default handler.
 */
#include "native.h"

#include <signal.h>
#include <stdatomic.h>

static unsigned long main_thread;
static PyObject *get_handler;
static PyObject *default_handler;

static struct sigaction python_action;
static _Atomic(const Engine *) watched;
static atomic_int running_handlers;

static PyObject *find(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *found = module == NULL ? NULL : PyObject_GetAttrString(module, name);
    Py_XDECREF(module);
    return found;
}

bool interrupt_init(void)
{
    PyObject *get_thread = find("threading", "main_thread");
    PyObject *thread = get_thread == NULL ? NULL : PyObject_CallNoArgs(get_thread);
    PyObject *ident = thread == NULL ? NULL : PyObject_GetAttrString(thread, "ident");
    Py_XDECREF(get_thread);
    Py_XDECREF(thread);
    if (ident == NULL) {
        return false;
    }
    main_thread = PyLong_AsUnsignedLong(ident);
    Py_DECREF(ident);

    /* The wrapper in `signal` takes longer than a short query. */
    get_handler = find("_signal", "getsignal");
    default_handler = get_handler == NULL ? NULL : find("_signal", "default_int_handler");
    return default_handler != NULL;
}

static void on_interrupt(int number)
{
    running_handlers++;
    const Engine *engine = watched;
    if (engine != NULL) {
        weir_interrupt(engine->handle);
    }
    if (engine != NULL && engine->working != NULL) {
        weir_cancel(engine->working);
    }
    running_handlers--;
    PyErr_SetInterruptEx(number);
}

static bool can_watch(void)
{
    if (watched != NULL || PyThread_get_thread_ident() != main_thread) {
        return false;
    }
    PyObject *handler = PyObject_CallFunction(get_handler, "i", SIGINT);
    if (handler == NULL) {
        PyErr_Clear();
    }
    Py_XDECREF(handler);
    return handler == default_handler;
}

Absence absence_begin(const Engine *engine)
{
    bool is_watched = can_watch();
    if (is_watched) {
        watched = engine;
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, &python_action);
    }
    return (Absence){PyEval_SaveThread(), is_watched};
}

/* A function may have set a handler of its own meanwhile, and that one stays. */
static void stop_watching(void)
{
    struct sigaction latest;
    sigaction(SIGINT, &python_action, &latest);
    if (latest.sa_handler != on_interrupt) {
        sigaction(SIGINT, &latest, NULL);
    }
    watched = NULL;
    while (running_handlers > 0) {
        /* The signal went to another thread, which is about to let go of the engine. */
    }
}

void absence_end(Absence absence)
{
    if (absence.is_watched) {
        stop_watching();
    }
    PyEval_RestoreThread(absence.thread);
}
