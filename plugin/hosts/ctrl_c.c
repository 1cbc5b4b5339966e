// What the debugger's Python cannot do about Ctrl-C. These are no entries, so what they call does
// not count as nested.
#include "hosts/python.h"
#include "session/interrupts.h"

static volatile sig_atomic_t was_heard;
static struct sigaction debuggers_handler;
static ts_deferral *shield; // The innermost.

static PyObject *call_first(PyObject *arguments) {
    PyObject *function = PyTuple_GetItem(arguments, 0);
    PyObject *rest = function ? PyTuple_GetSlice(arguments, 1, PY_SSIZE_T_MAX) : NULL;
    PyObject *result = rest ? PyObject_CallObject(function, rest) : NULL;
    Py_DecRef(rest);
    return result;
}

static ts_deferral defer_ctrl_c(void) {
    ts_deferral deferral = ts_mask_ctrl_c(SIG_BLOCK);
    if (PyErr_Occurred())
        return deferral;
    deferral.was_pressed = PyErr_CheckSignals();
    PyErr_Clear();
    return deferral;
}

static PyObject *shielded(PyObject *module, PyObject *arguments) {
    (void)module;
    ts_deferral deferral = defer_ctrl_c(), *outer = shield;
    shield = &deferral;
    PyObject *result = call_first(arguments);
    shield = outer;
    ts_end_deferral(&deferral);
    return result;
}

// Directly inside `shielded`, for a function of the core that may take long, and so must hear it.
static PyObject *unshielded(PyObject *module, PyObject *arguments) {
    (void)module;
    if (!shield)
        return call_first(arguments);
    ts_end_deferral(shield);
    PyObject *result = call_first(arguments);
    *shield = defer_ctrl_c();
    return result;
}

// If nothing has asked since the last one, the debugger is busy by itself, and must be told.
static void hear(int number) {
    if (was_heard && debuggers_handler.sa_handler != SIG_IGN &&
        debuggers_handler.sa_handler != SIG_DFL)
        debuggers_handler.sa_handler(number);
    was_heard = true;
}

static PyObject *listening(PyObject *module, PyObject *arguments) {
    (void)module;
    struct sigaction outer;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = hear, .sa_flags = SA_RESTART}, &outer);
    if (outer.sa_handler != hear)
        debuggers_handler = outer;
    PyObject *result = call_first(arguments);
    sigaction(SIGINT, &outer, NULL);
    was_heard = false;
    return result;
}

static PyObject *heard_ctrl_c(PyObject *module, PyObject *arguments) {
    (void)module, (void)arguments;
    return PyBool_FromLong(__atomic_exchange_n(&was_heard, false, __ATOMIC_RELAXED));
}

PyMethodDef ts_ctrl_c_functions[] = {{"shielded", shielded, METH_VARARGS},
                                     {"unshielded", unshielded, METH_VARARGS},
                                     {"listening", listening, METH_VARARGS},
                                     {"heard_ctrl_c", heard_ctrl_c, METH_NOARGS},
                                     {0}};
