// Calls into Python, and turns its exceptions into errors.
#include "hosts/python.h"

#include <locale.h>

static PyObject *host_object;

void ts_set_host_object(PyObject *host) {
    Py_IncRef(host);
    Py_DecRef(host_object);
    host_object = host;
}

int ts_from_str(PyObject *object, void *string) {
    *(const char **)string = NULL;
    if (object == Py_None)
        return true;
    PyObject *bytes = PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape");
    if (bytes)
        *(const char **)string = ts_keep(ts_scratch, PyBytes_AsString(bytes));
    Py_DecRef(bytes);
    return bytes != NULL;
}

PyObject *ts_to_str(void *string) {
    return PyUnicode_DecodeUTF8(string, (Py_ssize_t)strlen(string), "replace");
}

static ts_error take_exception(void) {
    bool interrupted = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject *text = PyObject_Str(value);
    const char *message = NULL;
    if (!text || !ts_from_str(text, (void *)&message))
        PyErr_Clear();
    Py_DecRef(text);
    Py_DecRef(type);
    Py_DecRef(value);
    Py_DecRef(traceback);
    return interrupted ? ts_interrupted
                       : ts_error_of(message && *message ? message : "The debugger failed.");
}

void ts_end_question(ts_question *question) {
    Py_DecRef(question->answer);
    PyGILState_Release(question->lock);
}

ts_error ts_ask(ts_question *question, const char *method, const char *arguments, ...) {
    va_list values;
    va_start(values, arguments);
    PyObject *tuple = Py_VaBuildValue(arguments, values);
    va_end(values);
    PyObject *function = tuple ? PyObject_GetAttrString(host_object, method) : NULL;
    locale_t own_locale = uselocale(LC_GLOBAL_LOCALE); // The debugger works in the user's.
    question->answer = function ? PyObject_CallObject(function, tuple) : NULL;
    uselocale(own_locale);
    ts_error error = question->answer ? NULL : take_exception();
    Py_DecRef(function);
    Py_DecRef(tuple);
    return error;
}

ts_error ts_unpack(PyObject *tuple, const char *format, ...) {
    va_list places;
    va_start(places, format);
    bool unpacked = PyArg_VaParse(tuple, format, places);
    va_end(places);
    return unpacked ? NULL : take_exception();
}

const char *ts_string_in(PyObject *answer) {
    const char *string = NULL;
    if (answer && !ts_from_str(answer, (void *)&string))
        PyErr_Clear();
    return string;
}

ts_error ts_unpack_strings(ts_question question, ts_paths *into) {
    PyObject *item;
    EACH_ANSWER (item)
        *TS_PUSH(ts_scratch, *into) = ts_string_in(item) ?: "";
    return NULL;
}
