/* A result's rows, as tuples. */
#include "native.h"

static PyObject *plain_value(weir_rows *rows, size_t row, size_t column, weir_type type)
{
    size_t length = 0;
    const char *bytes;
    switch (type) {
    case WEIR_BOOLEAN:
        return PyBool_FromLong(weir_rows_int64(rows, row, column) != 0);
    case WEIR_SMALLINT:
    case WEIR_INTEGER:
    case WEIR_BIGINT:
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMPTZ:
        return PyLong_FromLongLong(weir_rows_int64(rows, row, column));
    case WEIR_REAL:
    case WEIR_DOUBLE:
        return PyFloat_FromDouble(weir_rows_double(rows, row, column));
    case WEIR_BYTEA:
        bytes = weir_rows_bytes(rows, row, column, &length);
        return PyBytes_FromStringAndSize(bytes, (Py_ssize_t)length);
    case WEIR_TEXT:
        bytes = weir_rows_bytes(rows, row, column, &length);
        return PyUnicode_FromStringAndSize(bytes, (Py_ssize_t)length);
    default:
        bytes = weir_rows_text(rows, row, column, &length);
        return bytes == NULL ? PyErr_NoMemory()
                             : PyUnicode_FromStringAndSize(bytes, (Py_ssize_t)length);
    }
}

/* `reader` makes the plain value into the final one, unless it is None. */
static PyObject *value_at(weir_rows *rows, size_t row, size_t column, weir_type type,
                          PyObject *reader)
{
    if (weir_rows_is_null(rows, row, column)) {
        return Py_NewRef(Py_None);
    }
    PyObject *plain = plain_value(rows, row, column, type);
    if (plain == NULL || reader == Py_None) {
        return plain;
    }
    PyObject *value = PyObject_CallFunctionObjArgs(reader, plain, NULL);
    Py_DECREF(plain);
    return value;
}

static PyObject *read_column(const weir_result *result, weir_rows *rows, size_t column)
{
    weir_type type = weir_result_column_type(result, column);
    PyObject *reader = PyObject_CallMethod(values_module, "reader_of", "ii", (int)type,
                                           (int)weir_result_element_type(result, column));
    size_t count = weir_rows_count(rows);
    PyObject *values = reader == NULL ? NULL : PyTuple_New((Py_ssize_t)count);
    for (size_t row = 0; values != NULL && row < count; row++) {
        PyObject *value = value_at(rows, row, column, type, reader);
        if (value == NULL || PyTuple_SetItem(values, (Py_ssize_t)row, value) < 0) {
            Py_CLEAR(values);
        }
    }
    Py_XDECREF(reader);
    return values;
}

static PyObject *read_columns(const weir_result *result, weir_rows *rows)
{
    size_t count = weir_result_column_count(result);
    PyObject *columns = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; columns != NULL && i < count; i++) {
        PyObject *values = read_column(result, rows, i);
        if (values == NULL || PyTuple_SetItem(columns, (Py_ssize_t)i, values) < 0) {
            Py_CLEAR(columns);
        }
    }
    return columns;
}

static PyObject *row_at(PyObject *columns, Py_ssize_t row)
{
    Py_ssize_t count = PyTuple_Size(columns);
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; tuple != NULL && i < count; i++) {
        PyTuple_SetItem(tuple, i, Py_NewRef(PyTuple_GetItem(PyTuple_GetItem(columns, i), row)));
    }
    return tuple;
}

PyObject *rows_read(const weir_result *result, weir_rows *rows)
{
    Py_ssize_t count = (Py_ssize_t)weir_rows_count(rows);
    PyObject *columns = read_columns(result, rows);
    PyObject *list = columns == NULL ? NULL : PyList_New(count);
    for (Py_ssize_t row = 0; list != NULL && row < count; row++) {
        PyObject *tuple = row_at(columns, row);
        if (tuple == NULL || PyList_SetItem(list, row, tuple) < 0) {
            Py_CLEAR(list);
        }
    }
    Py_XDECREF(columns);
    return list;
}
