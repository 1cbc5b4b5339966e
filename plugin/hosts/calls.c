// Calls into Python, and turns its exceptions into errors.
#include "base/log.h"
#include "hosts/python.h"
#include "session/interrupts.h"

#include <locale.h>

static const char *const class_names[] = {
    [TS_ERROR_OTHER] = "Error",
    [TS_ERROR_NOT_FOUND] = "NotFound",
    [TS_ERROR_OPTIMISED_OUT] = "OptimisedOut",
    [TS_ERROR_UNREADABLE] = "Unreadable",
    [TS_ERROR_NO_GPU_YET] = "NoGpuYet",
    [TS_ERROR_UNSUPPORTED] = "Unsupported",
};

// The debugger has one interpreter.
static struct { PyObject *host, *classes[TS_COUNT(class_names)]; } python;

void ts_set_host_object(PyObject *host) {
    Py_IncRef(host);
    Py_DecRef(python.host);
    python.host = host;
}

bool ts_add_error_classes(PyObject *module) {
    for (ts_error_kind kind = TS_ERROR_OTHER; kind < TS_COUNT(class_names); kind++) {
        if (!class_names[kind])
            continue;
        char name[40];
        snprintf(name, sizeof name, "tilescope._core.%s", class_names[kind]);
        PyObject *made = PyErr_NewException(name, python.classes[TS_ERROR_OTHER], NULL);
        if (!made || PyObject_SetAttrString(module, class_names[kind], made))
            return false;
        python.classes[kind] = made;
    }
    return true;
}

PyObject *ts_error_class(ts_error_kind kind) {
    return kind == TS_ERROR_INTERRUPTED ? PyExc_KeyboardInterrupt : python.classes[kind];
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

PyObject *ts_list_of_strings(const char *const *strings, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t index = 0; list && index < count; index++)
        PyList_SetItem(list, (Py_ssize_t)index, ts_to_str((void *)strings[index]));
    return list;
}

static void release_object(void *object) {
    Py_DecRef(object);
}

// `convert` is PyObject_Str or PyObject_Repr. NULL if that fails.
static const char *text_of(PyObject *(*convert)(PyObject *), PyObject *object) {
    PyObject *text = convert(object);
    TS_ON_EXIT(release_object, text);
    if (!text && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        PyErr_SetInterrupt(); // It is for the next question.
    if (!text)
        PyErr_Clear();
    return ts_string_in(text);
}

static ts_error_kind kind_of_class(PyObject *exception) {
    for (ts_error_kind kind = TS_ERROR_INTERRUPTED; kind < TS_COUNT(class_names); kind++)
        if (PyErr_GivenExceptionMatches(exception, ts_error_class(kind)))
            return kind;
    return TS_ERROR_OTHER;
}

// Only the host can tell what the debugger's own exceptions mean.
static ts_error_kind kind_of(PyObject *exception) {
    ts_error_kind kind = kind_of_class(exception);
    if (kind != TS_ERROR_OTHER || !python.host)
        return kind;
    PyObject *class = PyObject_CallMethod(python.host, "classify", "(O)", exception);
    kind = kind_of_class(class ?: PyErr_Occurred());
    PyErr_Clear();
    Py_DecRef(class);
    return kind;
}

ts_error ts_take_exception(void) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_DecRef(type);
    Py_DecRef(traceback);
    TS_ON_EXIT(release_object, value);
    ts_error_kind kind = kind_of(value);
    if (kind == TS_ERROR_INTERRUPTED)
        return ts_note_interrupt();
    const char *message = text_of(PyObject_Str, value);
    return ts_fail(kind, "%s", message && *message ? message : "The debugger failed.");
}

void ts_end_question(void *question) {
    ts_question *ended = question;
    Py_DecRef(ended->answer);
    PyGILState_Release(ended->lock);
}

static void log_object(const char *method, const char *sign, PyObject *object) {
    if (ts_is_logging)
        ts_log("host %s%s%s", method, sign, text_of(PyObject_Repr, object) ?: "?");
}

ts_error ts_ask(ts_question *question, const char *method, const char *arguments, ...) {
    va_list values;
    va_start(values, arguments);
    PyObject *tuple = Py_VaBuildValue(arguments, values);
    va_end(values);
    TS_ON_EXIT(release_object, tuple);
    if (tuple)
        log_object(method, "", tuple);
    PyObject *function = tuple ? PyObject_GetAttrString(python.host, method) : NULL;
    locale_t own_locale = uselocale(LC_GLOBAL_LOCALE); // The debugger works in the user's.
    question->answer = function ? PyObject_CallObject(function, tuple) : NULL;
    uselocale(own_locale);
    Py_DecRef(function);
    if (question->answer) {
        log_object(method, " -> ", question->answer);
        return NULL;
    }
    ts_error error = ts_take_exception();
    ts_log("host %s failed: %s", method, error->message);
    return error;
}

ts_error ts_perform_method(const char *method) {
    TS_ASK(method, "()");
    return NULL;
}

ts_error ts_ask_whether(const char *method, bool *answer) {
    *answer = false;
    TS_ASK(method, "()");
    *answer = question.answer == Py_True;
    return NULL;
}

ts_error ts_unpack(PyObject *tuple, const char *format, ...) {
    va_list places;
    va_start(places, format);
    bool unpacked = PyArg_VaParse(tuple, format, places);
    va_end(places);
    return unpacked ? NULL : ts_take_exception();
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
