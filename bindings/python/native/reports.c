/*
 * What the engine says through its callbacks. It is only noted here, as tuples, and acted on once
 * the call has returned. So no code of the application's runs where it could not raise.
 */
#include "native.h"

/* Takes over the report, which is NULL if memory ran out. */
static void keep(Engine *engine, PyObject *report)
{
    PyObject *done = PyObject_CallMethod(engine->reports, "append", "(N)", report);
    if (done == NULL) {
        PyObject *exception = exception_take();
        if (engine->pending == NULL) {
            engine->pending = Py_NewRef(exception);
        }
        Py_DECREF(exception);
    }
    Py_XDECREF(done);
}

static void on_incident(void *context, const weir_incident *incident)
{
    PyGILState_STATE state = PyGILState_Ensure();
    keep(context, Py_BuildValue("s(yyyyy)y#", "incident", incident->kind, incident->object,
                                incident->position, incident->message, incident->hint,
                                incident->record, (Py_ssize_t)incident->record_length));
    PyGILState_Release(state);
}

static void on_notice(void *context, const char *message, const char *hint)
{
    PyGILState_STATE state = PyGILState_Ensure();
    keep(context, Py_BuildValue("s(yy)O", "notice", message, hint, Py_None));
    PyGILState_Release(state);
}

weir_listener reports_listener(Engine *engine)
{
    return (weir_listener){engine, .incident = on_incident, .notice = on_notice};
}

static void keep_output(Engine *engine, const char *text)
{
    PyGILState_STATE state = PyGILState_Ensure();
    keep(engine, text == NULL ? PyErr_NoMemory() : Py_BuildValue("s(y)O", "output", text, Py_None));
    PyGILState_Release(state);
}

static weir_format format_of(const weir_result *result)
{
    weir_format format;
    return weir_result_asks_for_format(result, &format) ? format : WEIR_CSV;
}

static bool on_open(void *context, weir_result *result)
{
    if (weir_result_is_sent(result) && format_of(result) == WEIR_CSV) {
        keep_output(context, weir_result_csv_header(result));
    }
    return weir_result_is_sent(result) || !weir_result_is_continuous(result);
}

static bool on_rows(void *context, weir_result *result, weir_rows *rows)
{
    if (weir_result_is_sent(result)) {
        keep_output(context, weir_rows_format(rows, format_of(result), NULL));
    }
    return true;
}

weir_handler reports_handler(Engine *engine)
{
    return (weir_handler){engine, .open = on_open, .rows = on_rows};
}
