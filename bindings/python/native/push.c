/* Pushing rows of Python values. */
#include "native.h"

void appender_forget(Engine *engine)
{
    weir_appender_close(engine->appender);
    PyMem_Free(engine->appender_input);
    engine->appender = NULL;
    engine->appender_input = NULL;
}

static bool open_appender(Engine *engine, const char *input)
{
    if (engine->appender != NULL && strcmp(engine->appender_input, input) == 0) {
        return true;
    }
    appender_forget(engine);
    size_t size = strlen(input) + 1;
    engine->appender_input = PyMem_Malloc(size);
    if (engine->appender_input == NULL) {
        PyErr_NoMemory();
        return false;
    }
    memcpy(engine->appender_input, input, size);
    return engine_check(engine, weir_appender_open(engine->handle, input, &engine->appender));
}

bool appender_begin(Appender *appender, Engine *engine, const char *input)
{
    if (!engine_acquire(engine)) {
        return false;
    }
    if (!open_appender(engine, input)) {
        engine_release(engine, NULL);
        return false;
    }
    *appender = (Appender){engine, input, engine->appender, 0};
    weir_type type;
    while (weir_appender_column(appender->handle, appender->column_count, &type) != NULL) {
        appender->column_count++;
    }
    return true;
}

PyObject *appender_end(Appender *appender, bool is_done)
{
    if (!is_done) {
        appender_forget(appender->engine);
    }
    return engine_release(appender->engine, is_done ? Py_NewRef(Py_None) : NULL);
}

static bool append_plain(const Appender *appender, PyObject *value)
{
    Engine *engine = appender->engine;
    weir_appender *handle = appender->handle;
    if (value == Py_None) {
        return engine_check(engine, weir_append_null(handle));
    }
    if (PyLong_Check(value)) {
        int64_t integer = PyLong_AsLongLong(value);
        return !PyErr_Occurred() && engine_check(engine, weir_append_int64(handle, integer));
    }
    if (PyFloat_CheckExact(value)) {
        return engine_check(engine, weir_append_double(handle, PyFloat_AsDouble(value)));
    }
    if (PyBytes_CheckExact(value)) {
        return engine_check(engine, weir_append_bytes(handle, PyBytes_AsString(value),
                                                      (size_t)PyBytes_Size(value)));
    }
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(value, &length);
    return text != NULL && engine_check(engine, weir_append_text(handle, text, (size_t)length));
}

/* The engine would take a number for a time too, as microseconds, which nobody means. */
static bool is_plain(PyObject *value, weir_type type)
{
    bool is_number = type >= WEIR_SMALLINT && type <= WEIR_DOUBLE;
    if (PyLong_CheckExact(value)) {
        int overflow;
        PyLong_AsLongLongAndOverflow(value, &overflow);
        return is_number && overflow == 0;
    }
    return value == Py_None || PyUnicode_CheckExact(value) || PyBytes_CheckExact(value) ||
           (is_number && PyFloat_CheckExact(value)) ||
           (type == WEIR_BOOLEAN && PyBool_Check(value));
}

typedef struct Column {
    PyObject *name;
    weir_type type;
    PyObject *writer; /* makes a value plain */
} Column;

static bool append_value(const Appender *appender, const Column *column, PyObject *value)
{
    if (is_plain(value, column->type)) {
        return append_plain(appender, value);
    }
    PyObject *plain = PyObject_CallFunctionObjArgs(column->writer, value, NULL);
    bool is_done = plain != NULL && append_plain(appender, plain);
    Py_XDECREF(plain);
    return is_done;
}

static PyObject *field_of(const Appender *appender, PyObject *row, PyObject *name)
{
    PyObject *value = PyDict_CheckExact(row) ? PyDict_GetItemWithError(row, name) : NULL;
    if (value != NULL || PyErr_Occurred()) {
        return Py_XNewRef(value);
    }
    return PyObject_CallMethod(values_module, "field_of", "OOs", row, name, appender->input);
}

static bool append_row(const Appender *appender, const Column *columns, PyObject *row)
{
    Py_ssize_t count = (Py_ssize_t)appender->column_count;
    bool is_positional = PyTuple_Check(row) || PyList_Check(row);
    if (is_positional && PySequence_Size(row) != count) {
        char message[100];
        snprintf(message, sizeof message, "a row has %zd values, and needs %zd",
                 PySequence_Size(row), count);
        raise_own("DataError", message);
        return false;
    }
    bool is_done = true;
    for (Py_ssize_t i = 0; is_done && i < count; i++) {
        PyObject *value =
            is_positional ? PySequence_GetItem(row, i) : field_of(appender, row, columns[i].name);
        is_done = value != NULL && append_value(appender, &columns[i], value);
        Py_XDECREF(value);
    }
    return is_done;
}

static void note_row(Py_ssize_t row)
{
    PyObject *exception = exception_take();
    PyObject *note = PyUnicode_FromFormat("in the row at index %zd; no row has been pushed", row);
    Py_XDECREF(PyObject_CallMethod(exception, "add_note", "N", note));
    exception_restore(exception);
}

static bool describe_columns(const Appender *appender, Column *columns)
{
    for (size_t i = 0; i < appender->column_count; i++) {
        Column *column = &columns[i];
        const char *name = weir_appender_column(appender->handle, i, &column->type);
        column->name = PyUnicode_FromString(name);
        if (column->name == NULL) {
            return false;
        }
        column->writer =
            PyObject_CallMethod(values_module, "writer_of", "iO", (int)column->type, column->name);
        if (column->writer == NULL) {
            return false;
        }
    }
    return true;
}

static bool append_rows(const Appender *appender, PyObject *rows)
{
    Column *columns = PyMem_Calloc(appender->column_count, sizeof *columns);
    if (columns == NULL) {
        PyErr_NoMemory();
        return false;
    }
    bool is_done = describe_columns(appender, columns);
    for (Py_ssize_t i = 0; is_done && i < PyTuple_Size(rows); i++) {
        is_done = append_row(appender, columns, PyTuple_GetItem(rows, i));
        if (!is_done) {
            note_row(i);
        }
    }
    for (size_t i = 0; i < appender->column_count; i++) {
        Py_XDECREF(columns[i].name);
        Py_XDECREF(columns[i].writer);
    }
    PyMem_Free(columns);
    return is_done;
}

static bool commit(const Appender *appender)
{
    Absence absence = absence_begin(appender->engine);
    weir_status status = weir_appender_commit(appender->handle);
    absence_end(absence);
    return engine_check(appender->engine, status);
}

PyObject *engine_push_rows(PyObject *self, PyObject *arguments)
{
    const char *input;
    PyObject *rows;
    Appender appender;
    if (!PyArg_ParseTuple(arguments, "sO!", &input, &PyTuple_Type, &rows) ||
        !appender_begin(&appender, (Engine *)self, input)) {
        return NULL;
    }
    return appender_end(&appender, append_rows(&appender, rows) && commit(&appender));
}
