/* The type `Engine`. _native.pyi lists its methods. */
#include "native.h"

static PyObject *engine_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    PyObject *reports;
    if (!PyArg_ParseTuple(arguments, "O", &reports)) {
        return NULL;
    }
    Engine *engine = (Engine *)PyType_GenericAlloc(type, 0);
    if (engine == NULL) {
        return NULL;
    }
    engine->process = getpid();
    engine->lock = PyThread_allocate_lock();
    engine->reports = Py_NewRef(reports);
    engine->handle = weir_open(NULL);

    /* An engine that has a client loads its tables' files unasked, and outlives a bad source. */
    weir_session *client;
    if (engine->lock == NULL || engine->handle == NULL ||
        weir_session_open(engine->handle, &client) != WEIR_OK) {
        Py_DECREF(engine);
        return PyErr_NoMemory();
    }
    weir_listener listener = reports_listener(engine);
    weir_listen(engine->handle, &listener);
    return &engine->base;
}

/* A child of `fork` has none of the engine's threads, and its parent is still using the files. */
static int shut(PyObject *self)
{
    Engine *engine = (Engine *)self;
    weir *handle = engine->handle;
    engine->handle = NULL;
    if (handle != NULL && engine->process == getpid()) {
        PyThreadState *thread = PyEval_SaveThread();
        weir_close(handle);
        PyEval_RestoreThread(thread);
    }
    engine->appender = NULL;
    appender_forget(engine);
    while (engine->orphans != NULL) {
        Handle *orphan = engine->orphans;
        engine->orphans = orphan->next;
        PyMem_Free(orphan);
    }
    Routine *routines = engine->routines;
    engine->routines = NULL;
    routines_free(routines);
    return 0;
}

static int engine_traverse(PyObject *self, visitproc visit, void *argument)
{
    int result = visit((PyObject *)Py_TYPE(self), argument);
    return result != 0 ? result : routines_visit(((Engine *)self)->routines, visit, argument);
}

static void engine_free(PyObject *self)
{
    Engine *engine = (Engine *)self;
    PyObject_GC_UnTrack(self);
    shut(self);
    if (engine->lock != NULL) {
        PyThread_free_lock(engine->lock);
    }
    Py_XDECREF(engine->reports);
    object_free(self);
}

static PyObject *engine_close(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    Engine *engine = (Engine *)self;
    if (engine_acquire(engine)) {
        shut(self);
        return engine_conclude(engine, WEIR_OK);
    }
    if (engine->handle != NULL) {
        return NULL;
    }
    PyErr_Clear();
    return PyLong_FromLong(WEIR_OK);
}

static PyObject *engine_set(PyObject *self, PyObject *arguments)
{
    Engine *engine = (Engine *)self;
    const char *name;
    const char *value;
    if (!PyArg_ParseTuple(arguments, "sy", &name, &value) || !engine_acquire(engine)) {
        return NULL;
    }
    return engine_conclude(engine, weir_set(engine->handle, name, value));
}

typedef weir_status TextCall(weir *engine, const char *text, const weir_handler *handler);

static PyObject *call_with_text(PyObject *self, PyObject *arguments, const char *format,
                                TextCall *call)
{
    Engine *engine = (Engine *)self;
    const char *text;
    if (!PyArg_ParseTuple(arguments, format, &text) || !engine_acquire(engine)) {
        return NULL;
    }
    appender_forget(engine);
    weir_handler handler = reports_handler(engine);
    Absence absence = absence_begin(engine);
    weir_status status = call(engine->handle, text, &handler);
    absence_end(absence);
    return engine_conclude(engine, status);
}

static PyObject *engine_use_folder(PyObject *self, PyObject *arguments)
{
    return call_with_text(self, arguments, "y", weir_use_folder);
}

static PyObject *engine_execute(PyObject *self, PyObject *arguments)
{
    return call_with_text(self, arguments, "s", weir_execute);
}

static PyObject *engine_run_script(PyObject *self, PyObject *arguments)
{
    return call_with_text(self, arguments, "s", weir_run_script);
}

static weir_status end_input(weir *engine, const char *name, const weir_handler *handler)
{
    (void)handler;
    return weir_end_input(engine, name);
}

static PyObject *engine_end_input(PyObject *self, PyObject *arguments)
{
    return call_with_text(self, arguments, "s", end_input);
}

static PyObject *call_plain(PyObject *self, weir_status (*call)(weir *engine))
{
    Engine *engine = (Engine *)self;
    if (!engine_acquire(engine)) {
        return NULL;
    }
    Absence absence = absence_begin(engine);
    weir_status status = call(engine->handle);
    absence_end(absence);
    return engine_conclude(engine, status);
}

static weir_status poll_now(weir *engine)
{
    return weir_poll(engine, 0);
}

static PyObject *engine_poll(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    return call_plain(self, poll_now);
}

static PyObject *engine_finish(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    return call_plain(self, weir_finish);
}

static PyObject *engine_sync(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    return call_plain(self, weir_sync);
}

static PyObject *engine_poll_delay(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    Engine *engine = (Engine *)self;
    if (!engine_acquire(engine)) {
        return NULL;
    }
    return engine_release(engine, PyLong_FromLong(weir_poll_delay(engine->handle)));
}

static PyObject *engine_in_transaction(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    Engine *engine = (Engine *)self;
    if (!engine_acquire(engine)) {
        return NULL;
    }
    weir_transaction_state state = weir_session_transaction(weir_own_session(engine->handle));
    return engine_release(engine, PyBool_FromLong(state != WEIR_NO_TRANSACTION));
}

/* It needs no lock: what it names is freed only once it has been unset, under the GIL. */
static PyObject *engine_interrupt(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    const Engine *engine = (Engine *)self;
    if (engine->handle != NULL) {
        weir_interrupt(engine->handle);
    }
    if (engine->working != NULL) {
        weir_cancel(engine->working);
    }
    return Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"close", engine_close, METH_NOARGS, NULL},
    {"end_input", engine_end_input, METH_VARARGS, NULL},
    {"execute", engine_execute, METH_VARARGS, NULL},
    {"finish", engine_finish, METH_NOARGS, NULL},
    {"in_transaction", engine_in_transaction, METH_NOARGS, NULL},
    {"interrupt", engine_interrupt, METH_NOARGS, NULL},
    {"poll", engine_poll, METH_NOARGS, NULL},
    {"poll_delay", engine_poll_delay, METH_NOARGS, NULL},
    {"prepare", engine_prepare, METH_VARARGS, NULL},
    {"push_batch", engine_push_batch, METH_VARARGS, NULL},
    {"push_rows", engine_push_rows, METH_VARARGS, NULL},
    {"push_stream", engine_push_stream, METH_VARARGS, NULL},
    {"register", engine_register, METH_VARARGS, NULL},
    {"run_script", engine_run_script, METH_VARARGS, NULL},
    {"set", engine_set, METH_VARARGS, NULL},
    {"sync", engine_sync, METH_NOARGS, NULL},
    {"use_folder", engine_use_folder, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, engine_new}, {Py_tp_dealloc, engine_free}, {Py_tp_traverse, engine_traverse},
    {Py_tp_clear, shut},     {Py_tp_methods, methods},     {0},
};

PyType_Spec engine_spec = {
    .name = "weir._native.Engine",
    .basicsize = sizeof(Engine),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .slots = slots,
};
