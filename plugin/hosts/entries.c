// What every call from Python does around its work: it chooses the session, and raises the error.
#include "hosts/python.h"
#include "session/interrupts.h"
#include "tilescope/session.h"

typedef struct {
    ts_body *body;
    PyObject *arguments;
    bool has_session;
    PyObject *result;
    ts_error_kind kind;
    PyObject *message; // NULL unless it failed.
} python_call;

static ts_error use_selected_session(void) {
    TS_ASK("inferior", "()");
    PyObject *number = PyObject_GetAttrString(question.answer, "num");
    if (!number)
        return ts_take_exception();
    int inferior = (int)PyLong_AsLong(number);
    Py_DecRef(number);
    ts_use_session(inferior);
    return NULL;
}

// An outer entry may still hold handles of types, so only the outermost ends them.
static void forget_types(void) {
    if (ts_is_nested())
        return;
    TS_DEFER_CTRL_C;
    TS_QUESTION(question);
    (void)ts_ask(&question, "forget_types", "()"); // The next entry tries again.
}

static ts_error run_in_session(python_call *call) {
    TS_TRY(use_selected_session());
    ts_error error = call->body(call->arguments, &call->result);
    forget_types();
    return error;
}

static void run(void *context) {
    python_call *call = context;
    ts_error error = call->has_session && ts_host ? run_in_session(call)
                                                  : call->body(call->arguments, &call->result);
    // Whatever came of a dropped Ctrl-C, be it a result or another error, is not to be trusted.
    error = ts_earlier_interrupt() ?: error;
    if (!error)
        return;
    call->kind = error->kind;
    call->message = ts_to_str((void *)ts_fit(error->message, SIZE_MAX));
}

// The exception is raised last, because the end of an entry may ask the debugger more.
PyObject *ts_enter_from_python(ts_body *body, PyObject *arguments, bool has_session) {
    python_call call = {body, arguments, has_session};
    if (!ts_enter(run, &call))
        call.message = ts_to_str("Tilescope ran out of memory. Choose fewer threads.");
    if (call.message)
        PyErr_SetObject(ts_error_class(call.kind), call.message);
    Py_DecRef(call.message);
    if (!PyErr_Occurred())
        return call.result ?: Py_BuildValue("");
    Py_DecRef(call.result);
    return NULL;
}
