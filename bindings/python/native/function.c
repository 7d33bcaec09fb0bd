/* Python functions that SQL calls. They take and give plain values; an interval is three ints. */
#include "native.h"

struct Routine {
    Routine *next;
    Engine *engine;
    PyObject *function;
    weir_routine description;
    Py_ssize_t argument_count;
};

static PyObject *argument_at(const weir_argument *argument, weir_type type, size_t row)
{
    if (argument->nulls[row]) {
        return Py_NewRef(Py_None);
    }
    switch (type) {
    case WEIR_BOOLEAN:
        return PyBool_FromLong(argument->integers[row] != 0);
    case WEIR_REAL:
    case WEIR_DOUBLE:
        return PyFloat_FromDouble(argument->doubles[row]);
    case WEIR_BYTEA:
        return PyBytes_FromStringAndSize(argument->strings[row].bytes,
                                         (Py_ssize_t)argument->strings[row].length);
    case WEIR_TEXT:
    case WEIR_DECIMAL:
    case WEIR_JSONB:
        return PyUnicode_FromStringAndSize(argument->strings[row].bytes,
                                           (Py_ssize_t)argument->strings[row].length);
    case WEIR_INTERVAL:
        return Py_BuildValue("iiL", argument->intervals[row].months, argument->intervals[row].days,
                             (long long)argument->intervals[row].microseconds);
    default:
        return PyLong_FromLongLong(argument->integers[row]);
    }
}

static PyObject *call_for_row(const Routine *routine, const weir_call *call, size_t row)
{
    PyObject *arguments = PyTuple_New(routine->argument_count);
    for (Py_ssize_t i = 0; arguments != NULL && i < routine->argument_count; i++) {
        PyObject *value = argument_at(&call->arguments[i], routine->description.arguments[i], row);
        if (value == NULL || PyTuple_SetItem(arguments, i, value) < 0) {
            Py_CLEAR(arguments);
        }
    }
    PyObject *result = arguments == NULL ? NULL : PyObject_CallObject(routine->function, arguments);
    Py_XDECREF(arguments);
    return result;
}

static bool store_string(weir_call *call, size_t row, const char *bytes, Py_ssize_t length)
{
    char *copy = call->allocate(call, (size_t)length + 1);
    if (copy == NULL) {
        PyErr_NoMemory();
        return false;
    }
    call->result.strings[row] = (weir_string){memcpy(copy, bytes, (size_t)length), (size_t)length};
    return true;
}

static bool refuse_result(PyObject *value, const char *expected)
{
    PyErr_Format(PyExc_TypeError, "the result must be %s, not %.80R", expected, value);
    return false;
}

static bool store_result(weir_call *call, weir_type type, size_t row, PyObject *value)
{
    Py_ssize_t length;
    const char *text;
    weir_interval *interval;
    switch (type) {
    case WEIR_BOOLEAN:
        call->result.integers[row] = PyObject_IsTrue(value);
        return call->result.integers[row] >= 0;
    case WEIR_REAL:
    case WEIR_DOUBLE:
        call->result.doubles[row] = PyFloat_AsDouble(value);
        return !PyErr_Occurred();
    case WEIR_BYTEA:
        return PyBytes_Check(value)
                   ? store_string(call, row, PyBytes_AsString(value), PyBytes_Size(value))
                   : refuse_result(value, "bytes");
    case WEIR_TEXT:
    case WEIR_DECIMAL:
    case WEIR_JSONB:
        if (!PyUnicode_Check(value)) {
            return refuse_result(value, "a str");
        }
        text = PyUnicode_AsUTF8AndSize(value, &length);
        return text != NULL && store_string(call, row, text, length);
    case WEIR_INTERVAL:
        interval = &call->result.intervals[row];
        return PyArg_ParseTuple(value, "iiL", &interval->months, &interval->days,
                                &interval->microseconds);
    default:
        call->result.integers[row] = PyLong_AsLongLong(value);
        return !PyErr_Occurred();
    }
}

static bool run_row(const Routine *routine, weir_call *call, size_t row)
{
    PyObject *value = call_for_row(routine, call, row);
    bool is_done = value != NULL;
    if (is_done && routine->description.kind == WEIR_FUNCTION) {
        call->result.nulls[row] = value == Py_None;
        is_done = value == Py_None || store_result(call, routine->description.result, row, value);
    }
    Py_XDECREF(value);
    return is_done;
}

/* KeyboardInterrupt and SystemExit are no failure of the function's, so they go to the caller. */
static void keep_exception(Engine *engine, PyObject *exception)
{
    bool is_failure = PyErr_GivenExceptionMatches(exception, PyExc_Exception);
    PyObject **kept = is_failure ? &engine->cause : &engine->pending;
    if (*kept == NULL) {
        *kept = Py_NewRef(exception);
    }
    if (!is_failure) {
        weir_interrupt(engine->handle);
    }
}

static void fail_row(Engine *engine, weir_call *call, size_t row)
{
    PyObject *exception = exception_take();
    keep_exception(engine, exception);
    PyObject *message = PyObject_CallMethod(errors_module, "describe", "(N)", exception);
    if (message == NULL) {
        exception = exception_take();
        keep_exception(engine, exception);
        Py_DECREF(exception);
    }
    call->set_error(call, row, message != NULL ? PyBytes_AsString(message) : "an exception");
    Py_XDECREF(message);
}

static void run(weir_call *call)
{
    const Routine *routine = call->context;
    PyGILState_STATE state = PyGILState_Ensure();
    Callback callback;
    callback_begin(&callback, routine->engine);
    for (size_t row = 0; row < call->count; row++) {
        if (routine->engine->pending != NULL || routine->engine->handle == NULL) {
            call->set_error(call, row, "interrupted");
        } else if (!run_row(routine, call, row)) {
            fail_row(routine->engine, call, row);
        }
    }
    callback_end(&callback);
    PyGILState_Release(state);
}

/* `types` has a byte for each argument. A result of 0 makes an action. */
PyObject *engine_register(PyObject *self, PyObject *arguments)
{
    Engine *engine = (Engine *)self;
    const char *name;
    PyObject *function;
    const char *types;
    int result;
    int takes_nulls;
    int is_volatile;
    if (!PyArg_ParseTuple(arguments, "sOyipp", &name, &function, &types, &result, &takes_nulls,
                          &is_volatile)) {
        return NULL;
    }
    if (strlen(types) > WEIR_MAX_ARGUMENTS) {
        return raise_own("ProgrammingError", "a function has at most 16 arguments");
    }
    if (!engine_acquire(engine)) {
        return NULL;
    }
    Routine *routine = PyMem_Malloc(sizeof *routine);
    if (routine == NULL) {
        return engine_release(engine, PyErr_NoMemory());
    }
    weir_routine description = {
        .version = WEIR_ROUTINE_VERSION,
        .kind = result == 0 ? WEIR_ACTION : WEIR_FUNCTION,
        .result = (weir_type)result,
        .context = routine,
        .takes_nulls = takes_nulls,
        .is_volatile = is_volatile,
        .run = run,
    };
    Py_ssize_t count = 0;
    for (; types[count] != '\0'; count++) {
        description.arguments[count] = (weir_type)types[count];
    }
    *routine = (Routine){engine->routines, engine, Py_NewRef(function), description, count};
    engine->routines = routine;

    Absence absence = absence_begin(engine);
    weir_status status = weir_register(engine->handle, name, &description);
    absence_end(absence);
    return engine_conclude(engine, status);
}

int routines_visit(const Routine *routines, visitproc visit, void *argument)
{
    int result = 0;
    for (const Routine *routine = routines; result == 0 && routine != NULL;
         routine = routine->next) {
        result = visit(routine->function, argument);
    }
    return result;
}

void routines_free(Routine *routines)
{
    while (routines != NULL) {
        Routine *routine = routines;
        routines = routine->next;
        Py_DECREF(routine->function);
        PyMem_Free(routine);
    }
}
