/* The module's start, and what its files share. */
#include "native.h"

PyTypeObject *statement_type;
PyObject *errors_module;
PyObject *values_module;

PyObject *raise_own(const char *name, const char *message)
{
    PyObject *exception = PyObject_CallMethod(errors_module, name, "s", message);
    if (exception != NULL) {
        exception_restore(exception);
    }
    return NULL;
}

PyObject *exception_take(void)
{
    PyObject *type;
    PyObject *exception;
    PyObject *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback != NULL) {
        PyException_SetTraceback(exception, traceback);
    }
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
}

void exception_restore(PyObject *exception)
{
    if (exception != NULL) {
        PyErr_Restore(PyObject_Type(exception), exception, PyException_GetTraceback(exception));
    }
}

void object_free(PyObject *object)
{
    PyObject *type = (PyObject *)Py_TYPE(object);
    PyObject_GC_Del(object);
    Py_DECREF(type);
}

static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type != NULL && PyModule_AddType(module, type) == 0 ? type : NULL;
}

static bool fill(PyObject *module)
{
    errors_module = PyImport_ImportModule("weir._errors");
    values_module = errors_module == NULL ? NULL : PyImport_ImportModule("weir._values");
    statement_type = values_module == NULL ? NULL : add_type(module, &statement_spec);
    return statement_type != NULL && add_type(module, &engine_spec) != NULL && interrupt_init() &&
           PyModule_AddStringConstant(module, "VERSION", weir_version()) == 0 &&
           PyModule_AddIntConstant(module, "DONE", WEIR_DONE) == 0 &&
           PyModule_AddIntConstant(module, "ROWS", WEIR_ROWS) == 0 &&
           PyModule_AddIntConstant(module, "BUSY", WEIR_BUSY) == 0 &&
           PyModule_AddIntConstant(module, "INPUT", WEIR_INPUT) == 0 &&
           PyModule_AddIntConstant(module, "STREAM", WEIR_RESULT_STREAM) == 0 &&
           PyModule_AddIntConstant(module, "CHANGES", WEIR_RESULT_CHANGES) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "weir._native", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && !fill(module)) {
        Py_DECREF(module);
        return NULL;
    }
    return module;
}
