// The Python module tilescope._core: the debugger's way in.
#include "base/entry.h"
#include "cmdline/dispatch.h"
#include "cmdline/help.h"
#include "cmdline/settings.h"
#include "commands/breakpoints.h"
#include "hosts/python.h"
#include "model/families.h"
#include "model/numbers.h"
#include "targets/emulator/current_fiber.h"
#include "targets/emulator/stops.h"
#include "tilescope/scripting.h"

extern const ts_scripting_ops ts_python_scripting;
extern const ts_process_ops ts_python_process;
extern PyMethodDef ts_ctrl_c_functions[];

static PyObject *error_class;

typedef struct {
    PyObject *(*body)(PyObject *arguments);
    PyObject *arguments, *result;
} entry;

static void run_entry(void *context) {
    entry *call = context;
    ts_forget_types();
    call->result = call->body(call->arguments);
}

static void restore_focus(void *context) {
    (void)context;
    ts_host->restore_focus();
}

static PyObject *enter(PyObject *(*body)(PyObject *), PyObject *arguments) {
    entry call = {body, arguments, NULL};
    bool finished = ts_enter(run_entry, &call);
    ts_forget_types();
    if (!finished && ts_host)
        ts_enter(restore_focus, NULL);
    if (!finished)
        PyErr_SetString(error_class, "Tilescope ran out of memory. Choose fewer threads.");
    return call.result;
}

static PyObject *outcome_of(ts_error error) {
    if (!error)
        return Py_BuildValue("");
    PyObject *message = ts_to_str((void *)ts_fit(ts_message(error), SIZE_MAX));
    if (message)
        PyErr_SetObject(error == ts_interrupted ? PyExc_KeyboardInterrupt : error_class, message);
    Py_DecRef(message);
    return NULL;
}

static PyObject *list_of(const ts_strings *strings) {
    PyObject *list = PyList_New((Py_ssize_t)strings->count);
    for (size_t index = 0; list && index < strings->count; index++)
        PyList_SetItem(list, (Py_ssize_t)index, ts_to_str((void *)strings->items[index]));
    return list;
}

// An "O&" converter.
static int to_command(PyObject *object, void *command) {
    const char *name;
    if (!ts_from_str(object, (void *)&name))
        return false;
    *(const ts_command **)command = ts_command_named(name);
    if (*(const ts_command **)command)
        return true;
    outcome_of(
        ts_errorf("There is no command `tile %s`. `help tile` lists them.", ts_excerpt(name)));
    return false;
}

static PyObject *attach(PyObject *arguments) {
    PyObject *host;
    if (!PyArg_ParseTuple(arguments, "O", &host))
        return NULL;
    ts_set_host_object(host);
    ts_host = &ts_python_host;
    ts_symbols = &ts_python_symbols;
    ts_scripting = &ts_python_scripting;
    ts_process = &ts_python_process;
    return outcome_of(NULL);
}

static PyObject *commands(PyObject *arguments) {
    (void)arguments;
    ts_strings names = {0}, helps = {0};
    for (const ts_command *const *command = ts_commands; *command; command++) {
        *TS_PUSH(ts_scratch, names) = (*command)->name;
        *TS_PUSH(ts_scratch, helps) = ts_help_text(*command);
    }
    return Py_BuildValue("sNN", ts_help_text(NULL), list_of(&names), list_of(&helps));
}

static PyObject *run(PyObject *arguments) {
    const ts_command *command;
    const char *line;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_command, &command, ts_from_str, &line))
        return NULL;
    return outcome_of(ts_run_command(command, line));
}

static PyObject *query(PyObject *arguments) {
    const ts_command *command;
    const char *line, *json;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_command, &command, ts_from_str, &line))
        return NULL;
    if (!ts_host)
        return outcome_of(
            ts_errorf("Tilescope is not loaded in a debugger. `tilescope init` says how."));
    ts_error error = ts_query_command(command, line, &json);
    ts_host->restore_focus();
    if (!json || error == ts_interrupted)
        return outcome_of(error);
    return Py_BuildValue("sO&", json, ts_to_str, error ? ts_fit(ts_message(error), SIZE_MAX) : "");
}

static PyObject *settings(PyObject *arguments) {
    (void)arguments;
    PyObject *list = PyList_New(TS_SETTING_COUNT);
    for (ts_setting setting = 0; list && setting < TS_SETTING_COUNT; setting++) {
        const ts_setting_spec *spec = &ts_settings[setting];
        PyList_SetItem(list, setting,
                       Py_BuildValue("sszss", spec->name, ts_setting_value(setting),
                                     spec->check ? NULL : spec->words, spec->summary,
                                     spec->details));
    }
    return list;
}

static PyObject *complete(PyObject *arguments) {
    static const char *const kinds[] = {"words", "symbol", "location", "file"};
    const ts_command *command;
    const char *line;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_command, &command, ts_from_str, &line))
        return NULL;
    ts_completion completion = ts_complete(command, line);
    return Py_BuildValue("sO&N", kinds[completion.kind], ts_to_str, completion.last_word,
                         list_of(&completion.words));
}

static PyObject *notify(PyObject *arguments) {
    static const char *const events[] = {[TS_STOPPED] = "stopped",
                                         [TS_PROXY_STOPPED] = "proxy",
                                         [TS_BREAKPOINTS_CHANGED] = "breakpoints",
                                         [TS_DETACHING] = "detaching",
                                         [TS_PROGRAM_GONE] = "gone",
                                         [TS_PROGRAM_DROPPED] = "dropped",
                                         [TS_CODE_CHANGED] = "code"};
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s|O", &name, &(PyObject *){NULL}))
        return NULL;
    for (ts_event event = 0; event < TS_COUNT(events); event++)
        if (ts_equal(name, events[event]))
            ts_notify(event);
    return outcome_of(NULL);
}

static PyObject *family(PyObject *arguments) {
    const char *name;
    return PyArg_ParseTuple(arguments, "s", &name) ? Py_BuildValue("z", ts_type_family(name))
                                                   : NULL;
}

static PyObject *decode(PyObject *arguments) {
    const char *name;
    const uint8_t *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "sy#", &name, &bytes, &size))
        return NULL;
    const ts_type *type = ts_encoded_type(name);
    if (!type || type->size != (uint64_t)size)
        return outcome_of(ts_errorf("%s is not CUDA's type of that name.", name));
    ts_value value = ts_value_at(type, bytes);
    return Py_BuildValue("s", ts_lanes_text(&value));
}

static PyObject *is_sticky(PyObject *arguments) {
    long long code;
    return PyArg_ParseTuple(arguments, "L", &code) ? PyBool_FromLong(ts_is_sticky_error(code))
                                                   : NULL;
}

static PyObject *should_stop(PyObject *arguments) {
    int number;
    return PyArg_ParseTuple(arguments, "i", &number) ? PyBool_FromLong(ts_should_stop(number))
                                                     : NULL;
}

static PyObject *should_proxy_stop(PyObject *arguments) {
    (void)arguments;
    ts_numbers numbers = {0};
    if (!ts_should_proxy_stop(&numbers))
        return outcome_of(NULL);
    PyObject *list = PyList_New((Py_ssize_t)numbers.count);
    for (size_t index = 0; list && index < numbers.count; index++)
        PyList_SetItem(list, (Py_ssize_t)index, PyLong_FromLong(numbers.items[index]));
    return list;
}

static PyObject *is_gpu_code(PyObject *arguments) {
    unsigned long long address;
    return PyArg_ParseTuple(arguments, "K", &address) ? PyBool_FromLong(ts_is_gpu_code(address))
                                                      : NULL;
}

static PyObject *runtime_stopped(PyObject *arguments) {
    (void)arguments;
    return PyBool_FromLong(emu_runtime_stopped());
}

static PyObject *current_fiber(PyObject *arguments) {
    (void)arguments;
    ts_slot slot;
    return emu_current_slot(&slot)
               ? Py_BuildValue("IIII", slot.device, slot.sm, slot.warp, slot.lane)
               : outcome_of(NULL);
}

static PyObject *switch_fiber(PyObject *arguments) {
    ts_slot slot;
    if (!PyArg_ParseTuple(arguments, "|IIII", &slot.device, &slot.sm, &slot.warp, &slot.lane))
        return NULL;
    return outcome_of(emu_switch_to_slot(PyTuple_Size(arguments) ? &slot : NULL));
}

// python/tilescope/_core.pyi describes these.
#define FUNCTIONS(X)                                                                               \
    X(attach)                                                                                      \
    X(runtime_stopped)                                                                             \
    X(current_fiber)                                                                               \
    X(switch_fiber)                                                                                \
    X(should_proxy_stop)                                                                           \
    X(query)                                                                                       \
    X(settings)                                                                                    \
    X(commands)                                                                                    \
    X(run) X(complete) X(notify) X(should_stop) X(is_gpu_code) X(family) X(decode) X(is_sticky)

#define DEFINE(name)                                                                               \
    static PyObject *enter_##name(PyObject *module, PyObject *arguments) {                         \
        (void)module;                                                                              \
        return enter(name, arguments);                                                             \
    }
#define LIST(name) {#name, enter_##name, METH_VARARGS, NULL},

FUNCTIONS(DEFINE)

PyMODINIT_FUNC PyInit__core(void) {
    static PyMethodDef functions[] = {FUNCTIONS(LIST){0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tilescope._core",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    error_class = PyErr_NewException("tilescope._core.Error", NULL, NULL);
    if (module && error_class && !PyObject_SetAttrString(module, "Error", error_class) &&
        !PyModule_AddFunctions(module, ts_ctrl_c_functions))
        return module;
    Py_DecRef(module);
    return NULL;
}
