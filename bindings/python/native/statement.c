/* The type `Statement`. _native.pyi lists its methods. */
#include "native.h"

enum {
    OID_BYTEA = 17,
};

typedef struct Statement {
    PyObject base;
    Engine *engine;
    Handle *handle; /* its statement is NULL once it is closed */

    /* A step after the last would run the statement afresh, so none is made until a reset. */
    weir_status status;

    /* Rows that an exception kept from being read. They are valid until the next step. */
    weir_rows *unread;
} Statement;

static int statement_traverse(PyObject *self, visitproc visit, void *argument)
{
    int result = visit((PyObject *)Py_TYPE(self), argument);
    return result != 0 ? result : visit(&((Statement *)self)->engine->base, argument);
}

static void statement_free(PyObject *self)
{
    Engine *engine = ((Statement *)self)->engine;
    Handle *handle = ((Statement *)self)->handle;
    PyObject_GC_UnTrack(self);
    if (handle != NULL && handle->statement != NULL && engine->handle != NULL) {
        handle->next = engine->orphans;
        engine->orphans = handle;
    } else {
        PyMem_Free(handle);
    }
    object_free(self);
    Py_DECREF(engine);
}

static bool add_statement(Engine *engine, weir_statement *prepared, PyObject *list)
{
    Handle *handle = PyMem_Malloc(sizeof *handle);
    Statement *statement =
        (Statement *)(handle == NULL ? PyErr_NoMemory() : PyType_GenericAlloc(statement_type, 0));
    if (handle == NULL || statement == NULL) {
        weir_finalize(prepared);
        PyMem_Free(handle);
        return false;
    }
    *handle = (Handle){prepared, NULL};
    statement->engine = (Engine *)Py_NewRef(&engine->base);
    statement->handle = handle;
    bool is_added = PyList_Append(list, &statement->base) == 0;
    Py_DECREF(statement);
    return is_added;
}

/* They are a client's statements, so that a SELECT answers once, but in the appenders' session. */
static bool prepare_all(Engine *engine, const char *sql, PyObject *list)
{
    weir_session *session = weir_own_session(engine->handle);
    size_t length = strlen(sql);
    for (size_t offset = 0;;) {
        weir_statement *prepared;
        if (!engine_check(engine, weir_session_prepare(session, sql, length, &offset, &prepared))) {
            return false;
        }
        if (prepared == NULL) {
            return true;
        }
        if (!add_statement(engine, prepared, list)) {
            return false;
        }
    }
}

PyObject *engine_prepare(PyObject *self, PyObject *arguments)
{
    Engine *engine = (Engine *)self;
    const char *sql;
    if (!PyArg_ParseTuple(arguments, "s", &sql) || !engine_acquire(engine)) {
        return NULL;
    }
    PyObject *list = PyList_New(0);
    if (list != NULL && !prepare_all(engine, sql, list)) {
        Py_CLEAR(list);
    }
    return engine_release(engine, list);
}

static Engine *engine_of(PyObject *self)
{
    return ((Statement *)self)->engine;
}

/* Acquires the engine, unless it fails. */
static weir_statement *acquire(PyObject *self)
{
    if (!engine_acquire(engine_of(self))) {
        return NULL;
    }
    weir_statement *statement = ((Statement *)self)->handle->statement;
    if (statement == NULL) {
        engine_release(engine_of(self), raise_own("InterfaceError", "the cursor is closed"));
    }
    return statement;
}

static PyObject *statement_close(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    Engine *engine = engine_of(self);
    if (engine->handle == NULL) {
        return PyLong_FromLong(WEIR_OK);
    }
    if (!engine_acquire(engine)) {
        return NULL;
    }
    Handle *handle = ((Statement *)self)->handle;
    weir_finalize(handle->statement);
    handle->statement = NULL;
    return engine_conclude(engine, WEIR_OK);
}

static bool bind_value(Engine *engine, weir_statement *statement, size_t number, PyObject *value)
{
    Py_ssize_t length;
    if (value == Py_None) {
        return engine_check(engine, weir_bind_null(statement, number));
    }
    if (PyLong_Check(value)) {
        int64_t integer = PyLong_AsLongLong(value);
        return !PyErr_Occurred() &&
               engine_check(engine, weir_bind_int64(statement, number, integer));
    }
    if (PyFloat_Check(value)) {
        return engine_check(engine, weir_bind_double(statement, number, PyFloat_AsDouble(value)));
    }
    if (PyBytes_Check(value)) {
        return engine_check(engine,
                            weir_bind_binary(statement, number, OID_BYTEA, PyBytes_AsString(value),
                                             (size_t)PyBytes_Size(value)));
    }
    const char *text = PyUnicode_AsUTF8AndSize(value, &length);
    return text != NULL &&
           engine_check(engine, weir_bind_text(statement, number, text, (size_t)length));
}

static PyObject *statement_bind(PyObject *self, PyObject *arguments)
{
    Engine *engine = engine_of(self);
    Py_ssize_t number;
    unsigned oid;
    PyObject *value;
    weir_statement *statement =
        PyArg_ParseTuple(arguments, "nIO", &number, &oid, &value) ? acquire(self) : NULL;
    if (statement == NULL) {
        return NULL;
    }
    bool is_done = engine_check(engine, weir_declare_parameter(statement, (size_t)number, oid)) &&
                   bind_value(engine, statement, (size_t)number, value);
    return engine_release(engine, is_done ? Py_NewRef(Py_None) : NULL);
}

static PyObject *statement_parameter_count(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    const weir_statement *statement = acquire(self);
    if (statement == NULL) {
        return NULL;
    }
    return engine_release(engine_of(self), PyLong_FromSize_t(weir_parameter_count(statement)));
}

static PyObject *statement_expected_oid(PyObject *self, PyObject *arguments)
{
    Py_ssize_t number;
    weir_statement *statement = PyArg_ParseTuple(arguments, "n", &number) ? acquire(self) : NULL;
    if (statement == NULL) {
        return NULL;
    }
    Absence absence = absence_begin(engine_of(self));
    bool is_known = weir_describe(statement) == WEIR_OK;
    absence_end(absence);
    uint32_t oid = is_known ? weir_parameter_oid(statement, (size_t)number) : 0;
    return engine_release(engine_of(self), PyLong_FromUnsignedLong(oid));
}

static weir_status step(Engine *engine, weir_statement *statement, weir_rows **rows)
{
    for (;;) {
        Absence absence = absence_begin(engine);
        weir_status status = weir_step(statement, rows);
        absence_end(absence);
        if (status != WEIR_WORK) {
            return status;
        }
        engine->working = statement;
        absence = absence_begin(engine);
        weir_work(statement);
        absence_end(absence);
        engine->working = NULL;
    }
}

static bool deliver(Statement *self, PyObject *queue)
{
    PyObject *rows = rows_read(weir_statement_result(self->handle->statement), self->unread);
    PyObject *done = PyObject_CallMethod(queue, "extend", "(N)", rows);
    if (done != NULL) {
        self->unread = NULL;
    }
    Py_XDECREF(done);
    return done != NULL;
}

/* The rows go straight to the caller's queue, so that Ctrl-C on the way back loses none. */
static PyObject *statement_step(PyObject *object, PyObject *queue)
{
    Statement *self = (Statement *)object;
    Engine *engine = self->engine;
    if (!engine_acquire(engine)) {
        return NULL;
    }
    if (self->handle->statement == NULL || self->status == WEIR_DONE) {
        return engine_conclude(engine, WEIR_DONE);
    }
    if (self->status == WEIR_ERROR) {
        return engine_release(engine, raise_own("OperationalError", "the query has failed before"));
    }
    if (self->status == WEIR_OK) {
        appender_forget(engine);
    }
    if (self->unread == NULL) {
        self->status = step(engine, self->handle->statement, &self->unread);
    }
    if (self->status == WEIR_ROWS && !deliver(self, queue)) {
        return engine_release(engine, NULL);
    }
    return engine_conclude(engine, self->status);
}

static PyObject *statement_reset(PyObject *object, PyObject *nothing)
{
    (void)nothing;
    Statement *self = (Statement *)object;
    weir_statement *statement = acquire(object);
    if (statement == NULL) {
        return NULL;
    }
    weir_reset(statement);
    self->status = WEIR_OK;
    self->unread = NULL;
    return engine_conclude(self->engine, WEIR_OK);
}

static PyObject *columns_of(const weir_result *result)
{
    size_t count = result == NULL ? 0 : weir_result_column_count(result);
    PyObject *columns = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; columns != NULL && i < count; i++) {
        PyObject *column = Py_BuildValue("sii", weir_result_column_name(result, i),
                                         (int)weir_result_column_type(result, i),
                                         (int)weir_result_element_type(result, i));
        if (column == NULL || PyTuple_SetItem(columns, (Py_ssize_t)i, column) < 0) {
            Py_CLEAR(columns);
        }
    }
    return columns;
}

static PyObject *statement_outcome(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    const weir_statement *statement = acquire(self);
    if (statement == NULL) {
        return NULL;
    }
    const weir_result *result = weir_statement_result(statement);
    PyObject *outcome = Py_BuildValue(
        "sKiNN", weir_statement_command(statement),
        (unsigned long long)weir_statement_row_count(statement),
        result == NULL ? WEIR_RESULT_COUNT : (int)weir_result_get_kind(result),
        PyBool_FromLong(result != NULL && weir_result_is_live(result)), columns_of(result));
    return engine_release(engine_of(self), outcome);
}

static PyMethodDef methods[] = {
    {"bind", statement_bind, METH_VARARGS, NULL},
    {"close", statement_close, METH_NOARGS, NULL},
    {"expected_oid", statement_expected_oid, METH_VARARGS, NULL},
    {"outcome", statement_outcome, METH_NOARGS, NULL},
    {"parameter_count", statement_parameter_count, METH_NOARGS, NULL},
    {"reset", statement_reset, METH_NOARGS, NULL},
    {"step", statement_step, METH_O, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, statement_free},
    {Py_tp_traverse, statement_traverse},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec statement_spec = {
    .name = "weir._native.Statement",
    .basicsize = sizeof(Statement),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};
