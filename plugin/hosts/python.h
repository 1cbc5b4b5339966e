// What the binding's files share.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/entry.h"
#include "base/text.h"
#include "tilescope/host.h"

extern const ts_host_ops ts_python_host;
extern const ts_symbols_ops ts_python_symbols;

// The Python object whose methods implement the host.
void ts_set_host_object(PyObject *host);

// One question to the host. It holds the interpreter's lock, which the debugger may have released
// on its way to a driver call that Tilescope wraps.
typedef struct {
    PyGILState_STATE lock;
    PyObject *answer;
} ts_question;

void ts_end_question(void *question);

#define TS_QUESTION(name)                                                                          \
    ts_question name = {PyGILState_Ensure(), NULL};                                                \
    TS_ON_EXIT(ts_end_question, &(name))

// Calls a method of the host object. `arguments` is a Py_BuildValue format for a tuple.
ts_error ts_ask(ts_question *question, const char *method, const char *arguments, ...);

// Declares `question`, asks it, and returns from the caller on an error.
#define TS_ASK(...)                                                                                \
    TS_QUESTION(question);                                                                         \
    TS_TRY(ts_ask(&question, __VA_ARGS__))

// For methods that take no arguments.
ts_error ts_perform_method(const char *method);
ts_error ts_ask_whether(const char *method, bool *answer);

// Makes the module's exception classes: Error, and one for each kind of error.
bool ts_add_error_classes(PyObject *module);
PyObject *ts_error_class(ts_error_kind kind);
// Clears Python's pending exception, and gives it as an error of its kind.
ts_error ts_take_exception(void);

// Unpacks a tuple as PyArg_ParseTuple does.
ts_error ts_unpack(PyObject *tuple, const char *format, ...);
// "O&" converters: a str or None to a string in ts_scratch, and back.
int ts_from_str(PyObject *object, void *string);
PyObject *ts_to_str(void *string);
PyObject *ts_list_of_strings(const char *const *strings, size_t count);

// Selects that thread and frame, until the focus is restored.
ts_error ts_visit(ts_viewpoint viewpoint);
// The function that was selected before any visit, or NULL.
ts_error ts_users_function(const char **name);
// The host's `focused`, `focus` and `restore_focus`.
ts_error ts_users_focus(ts_slot *slot, bool *is_on_gpu);
ts_error ts_move_users_focus(const ts_slot *slot);
ts_error ts_restore_users_focus(void);

ts_error ts_python_run_into_launch(const char **failure);
// One number or string of a command's JSON.
ts_error ts_pick_from_report(const char *json, const char *path, PyObject **value);

// What a function of the module does. It leaves `result` NULL for None.
typedef ts_error ts_body(PyObject *arguments, PyObject **result);
// Runs it as an entry, and raises its error. Without `has_session`, it must not use the debugger.
PyObject *ts_enter_from_python(ts_body *body, PyObject *arguments, bool has_session);

// The type that the host knows by this handle.
ts_error ts_type_of_handle(long handle, const ts_type **type);

#define SLOT "(IIII)"
#define SLOT_OF(slot) (slot).device, (slot).sm, (slot).warp, (slot).lane
#define VIEWPOINT SLOT "I"
#define VIEWPOINT_OF(viewpoint) SLOT_OF((viewpoint).slot), (viewpoint).level
#define TEXT(string) ts_to_str, (string)

#define EACH_ANSWER(item)                                                                          \
    for (Py_ssize_t index = 0; index < PyList_Size(question.answer) &&                             \
                               ((item) = PyList_GetItem(question.answer, index));                  \
         index++)

const char *ts_string_in(PyObject *answer);
ts_error ts_unpack_strings(ts_question question, ts_paths *into);
