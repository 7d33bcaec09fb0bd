/*
 * Pushing Arrow data, which comes in capsules, by Arrow's PyCapsule interface.
 *
 * What a capsule holds is only borrowed: its destructor releases it. What a stream gives is
 * released here.
 */
#include "native.h"

#include <weir_arrow.h>

/* The layout is that of Arrow's C stream interface. */
typedef struct ArrowStream {
    int (*get_schema)(struct ArrowStream *stream, struct ArrowSchema *schema);
    int (*get_next)(struct ArrowStream *stream, struct ArrowArray *batch);
    const char *(*get_last_error)(struct ArrowStream *stream);
    void (*release)(struct ArrowStream *stream);
    void *private_data;
} ArrowStream;

static const char *name_of(const struct ArrowSchema *schema, int64_t child)
{
    const char *name = schema->children[child]->name;
    return name != NULL ? name : "";
}

/* For all but the plain case, of one child with just that name. */
static int64_t search_child(const Appender *appender, const struct ArrowSchema *schema,
                            const char *name)
{
    PyObject *names = PyTuple_New(schema->n_children);
    for (int64_t i = 0; names != NULL && i < schema->n_children; i++) {
        PyObject *item = PyUnicode_FromString(name_of(schema, i));
        if (item == NULL || PyTuple_SetItem(names, i, item) < 0) {
            Py_CLEAR(names);
        }
    }
    PyObject *found =
        PyObject_CallMethod(values_module, "position_of", "Nss", names, name, appender->input);
    int64_t position = found == NULL ? -1 : PyLong_AsLongLong(found);
    Py_XDECREF(found);
    return position;
}

/* Negative if there is none. */
static int64_t find_child(const Appender *appender, const struct ArrowSchema *schema, size_t column)
{
    weir_type type;
    const char *name = weir_appender_column(appender->handle, column, &type);
    int64_t found = -1;
    int count = 0;
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (strcmp(name_of(schema, i), name) == 0) {
            found = i;
            count++;
        }
    }
    return count == 1 ? found : search_child(appender, schema, name);
}

/* The engine takes columns by position, so it gets a copy of the batch with other children. */
static bool commit_in_order(const Appender *appender, struct ArrowSchema schema,
                            struct ArrowArray batch, struct ArrowSchema **fields,
                            struct ArrowArray **columns)
{
    for (size_t i = 0; i < appender->column_count; i++) {
        int64_t child = find_child(appender, &schema, i);
        if (child < 0) {
            return false;
        }
        fields[i] = schema.children[child];
        columns[i] = batch.children[child];
    }
    schema.children = fields;
    batch.children = columns;
    schema.n_children = (int64_t)appender->column_count;
    batch.n_children = schema.n_children;

    Absence absence = absence_begin(appender->engine);
    weir_status status = weir_appender_commit_arrow(appender->handle, &schema, &batch);
    absence_end(absence);
    return engine_check(appender->engine, status);
}

static PyObject *push(Engine *engine, const char *input, const struct ArrowSchema *schema,
                      const struct ArrowArray *batch)
{
    if (schema->release == NULL || batch->release == NULL) {
        return raise_own("InterfaceError", "the Arrow data has been released already");
    }
    if (strcmp(schema->format, "+s") != 0 || schema->n_children != batch->n_children) {
        return raise_own("DataError", "Arrow data must be a record batch, a table or a struct "
                                      "array, whose columns have names");
    }
    Appender appender;
    if (!appender_begin(&appender, engine, input)) {
        return NULL;
    }
    struct ArrowSchema **fields = PyMem_Calloc(appender.column_count, sizeof *fields);
    struct ArrowArray **columns = PyMem_Calloc(appender.column_count, sizeof *columns);
    bool is_done = false;
    if (fields == NULL || columns == NULL) {
        PyErr_NoMemory();
    } else {
        is_done = commit_in_order(&appender, *schema, *batch, fields, columns);
    }
    PyMem_Free(fields);
    PyMem_Free(columns);
    return appender_end(&appender, is_done);
}

PyObject *engine_push_batch(PyObject *self, PyObject *arguments)
{
    const char *input;
    PyObject *capsules[2];
    if (!PyArg_ParseTuple(arguments, "sOO", &input, &capsules[0], &capsules[1])) {
        return NULL;
    }
    const struct ArrowSchema *schema = PyCapsule_GetPointer(capsules[0], "arrow_schema");
    const struct ArrowArray *batch =
        schema == NULL ? NULL : PyCapsule_GetPointer(capsules[1], "arrow_array");
    return batch == NULL ? NULL : push((Engine *)self, input, schema, batch);
}

static bool check_stream(ArrowStream *stream, int code)
{
    if (code != 0) {
        const char *cause = stream->get_last_error(stream);
        exception_restore(PyObject_CallMethod(errors_module, "from_arrow_stream", "y",
                                              cause != NULL ? cause : strerror(code)));
    }
    return code == 0;
}

static bool succeeded(PyObject *result)
{
    Py_XDECREF(result);
    return result != NULL;
}

/* The engine is free between batches, so their producer may wait, or may use it. */
static bool push_batches(Engine *engine, const char *input, ArrowStream *stream,
                         const struct ArrowSchema *schema, PyObject *after_each)
{
    for (;;) {
        struct ArrowArray batch = {0};
        PyThreadState *thread = PyEval_SaveThread();
        int code = stream->get_next(stream, &batch);
        PyEval_RestoreThread(thread);
        if (code != 0 || batch.release == NULL) {
            return check_stream(stream, code);
        }
        bool is_done = succeeded(push(engine, input, schema, &batch));

        /* A release may run Python code, which no exception must be set for. */
        PyObject *exception = exception_take();
        batch.release(&batch);
        exception_restore(exception);
        if (!is_done || !succeeded(PyObject_CallNoArgs(after_each))) {
            return false;
        }
    }
}

PyObject *engine_push_stream(PyObject *self, PyObject *arguments)
{
    const char *input;
    PyObject *capsule;
    PyObject *after_each;
    if (!PyArg_ParseTuple(arguments, "sOO", &input, &capsule, &after_each)) {
        return NULL;
    }
    ArrowStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (stream == NULL) {
        return NULL;
    }
    if (stream->release == NULL) {
        return raise_own("InterfaceError", "the Arrow data has been released already");
    }
    struct ArrowSchema schema = {0};
    PyThreadState *thread = PyEval_SaveThread();
    int code = stream->get_schema(stream, &schema);
    PyEval_RestoreThread(thread);
    if (!check_stream(stream, code)) {
        return NULL;
    }
    bool is_done = push_batches((Engine *)self, input, stream, &schema, after_each);
    PyObject *exception = exception_take();
    if (schema.release != NULL) {
        schema.release(&schema);
    }
    exception_restore(exception);
    return is_done ? Py_NewRef(Py_None) : NULL;
}
