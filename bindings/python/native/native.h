/*
 * The module `weir._native`: the calls of weir.h, made safe for Python. It uses only the stable
 * ABI.
 *
 * It passes plain values: None, bool, int, float, str and bytes. `weir._values` makes the others.
 * A function that returns false or NULL has set an exception.
 */
#ifndef WEIR_PYTHON_NATIVE_H
#define WEIR_PYTHON_NATIVE_H

#include <Python.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <weir.h>

/* A statement's handle, in a node that can outlive its Python object. */
typedef struct Handle {
    weir_statement *statement;
    struct Handle *next;
} Handle;

typedef struct Routine Routine;

/* The GIL guards these fields, and `lock` guards the engine, which runs without the GIL. */
typedef struct Engine {
    PyObject base;
    weir *handle; /* NULL once it is closed, and then so are all its statements */
    pid_t process;

    PyThread_type_lock lock;
    unsigned long holder;    /* the thread that has the lock, or 0 */
    weir_statement *working; /* in `weir_work` */

    /* The collector can run amid a call, so it leaves statements for the next one to free. */
    Handle *orphans;
    Routine *routines;

    /* That of the latest push, whose buffers the next can use again, and the name of its input. */
    weir_appender *appender;
    char *appender_input;

    PyObject *reports; /* a deque of what the engine's callbacks were told */

    /* From this call's functions: the first failure, and what must be raised whatever happens. */
    PyObject *cause;
    PyObject *pending;
} Engine;

/* module.c */

extern PyTypeObject *statement_type;
extern PyObject *errors_module;
extern PyObject *values_module;

/* Raises the class of `weir._errors` that has this name. Returns NULL. */
PyObject *raise_own(const char *name, const char *message);

/* The exception that is set, which then no longer is; and the reverse, which takes it over. */
PyObject *exception_take(void);
void exception_restore(PyObject *exception);

/* Frees an object that the collector no longer tracks. */
void object_free(PyObject *object);

/* guard.c */

/* Waits for the lock. It fails if the engine is closed, or is itself the caller. */
bool engine_acquire(Engine *engine);

/* Passes `result` on, or drops it for Ctrl-C or a pending exception. */
PyObject *engine_release(Engine *engine, PyObject *result);

/* Raises the engine's latest error if the status is WEIR_ERROR. */
bool engine_check(Engine *engine, weir_status status);

/* Checks the status, releases the engine, and returns the status as an int. */
PyObject *engine_conclude(Engine *engine, weir_status status);

/* Marks a thread that runs a function for an engine. It may be a worker, which has no lock. */
typedef struct Callback {
    const Engine *engine;
    struct Callback *outer;
} Callback;

void callback_begin(Callback *callback, const Engine *engine);
void callback_end(const Callback *callback);

/* interrupt.c */

typedef struct Absence {
    PyThreadState *thread;
    bool is_watched;
} Absence;

bool interrupt_init(void);

/* Lets go of the GIL for a call that may be long, which Ctrl-C then interrupts. */
Absence absence_begin(const Engine *engine);
void absence_end(Absence absence);

/* engine.c and statement.c */

extern PyType_Spec engine_spec;
extern PyType_Spec statement_spec;

PyObject *engine_prepare(PyObject *self, PyObject *arguments);

/* reports.c */

weir_listener reports_listener(Engine *engine);

/* Reports the rows that sinks and rules send to `stdout`, and passes over all others. */
weir_handler reports_handler(Engine *engine);

/* rows.c */

/* A list of tuples. */
PyObject *rows_read(const weir_result *result, weir_rows *rows);

/* push.c and push_arrow.c */

typedef struct Appender {
    Engine *engine;
    const char *input;
    weir_appender *handle;
    size_t column_count;
} Appender;

/* These two acquire and release the engine. */
bool appender_begin(Appender *appender, Engine *engine, const char *input);
PyObject *appender_end(Appender *appender, bool is_done);

/* Closes the appender that was kept, before SQL that may drop or alter its input. */
void appender_forget(Engine *engine);

PyObject *engine_push_rows(PyObject *self, PyObject *arguments);
PyObject *engine_push_batch(PyObject *self, PyObject *arguments);
PyObject *engine_push_stream(PyObject *self, PyObject *arguments);

/* function.c */

PyObject *engine_register(PyObject *self, PyObject *arguments);
int routines_visit(const Routine *routines, visitproc visit, void *argument);
void routines_free(Routine *routines);

#endif
