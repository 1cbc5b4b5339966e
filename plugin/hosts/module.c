// The Python module tilescope._core: the debugger's way in.
#include "cmdline/dispatch.h"
#include "cmdline/help.h"
#include "cmdline/settings.h"
#include "commands/breakpoints.h"
#include "commands/catch_operand.h"
#include "commands/gate_client.h"
#include "commands/list.h"
#include "commands/news.h"
#include "hosts/gpu_history.h"
#include "hosts/python.h"
#include "model/families.h"
#include "model/names.h"
#include "model/numbers.h"
#include "session/interrupts.h"
#include "targets/cuda/gates/agent_calls.h"
#include "targets/cuda/gates/agent_link.h"
#include "targets/cuda/gates/injection.h"
#include "targets/emulator/current_fiber.h"
#include "targets/emulator/shadows.h"
#include "targets/emulator/starting.h"
#include "targets/emulator/stops.h"
#include "tilescope/scripting.h"
#include "tilescope/session.h"

extern const ts_scripting_ops ts_python_scripting;
extern const ts_process_ops ts_python_process;
extern PyMethodDef ts_ctrl_c_functions[];
extern ts_body ts_python_compile_at, ts_python_parse_linespec;

static PyObject *list_of(const ts_strings *strings) {
    return ts_list_of_strings(strings->items, strings->count);
}

static ts_error unpack_command(PyObject *arguments, const ts_command **command, const char **line) {
    const char *name;
    TS_TRY(ts_unpack(arguments, "O&O&", ts_from_str, &name, ts_from_str, line));
    *command = ts_command_named(name);
    return *command ? NULL
                    : ts_errorf("There is no command `tile %s`. `help tile` lists them.",
                                ts_excerpt(name));
}

static ts_error attach(PyObject *arguments, PyObject **result) {
    (void)result;
    PyObject *host;
    TS_TRY(ts_unpack(arguments, "O", &host));
    ts_set_host_object(host);
    ts_host = &ts_python_host;
    ts_symbols = &ts_python_symbols;
    ts_scripting = &ts_python_scripting;
    ts_process = &ts_python_process;
    ts_gates = &ts_engine_gates;
    return NULL;
}

static ts_error commands(PyObject *arguments, PyObject **result) {
    (void)arguments;
    ts_strings names = {0}, helps = {0};
    for (const ts_command *const *command = ts_commands; *command; command++) {
        *TS_PUSH(ts_scratch, names) = (*command)->name;
        *TS_PUSH(ts_scratch, helps) = ts_help_text(*command);
    }
    *result = Py_BuildValue("sNN", ts_help_text(NULL), list_of(&names), list_of(&helps));
    return NULL;
}

static ts_error run(PyObject *arguments, PyObject **result) {
    (void)result;
    const ts_command *command;
    const char *line;
    TS_TRY(unpack_command(arguments, &command, &line));
    return ts_run_command(command, line);
}

static ts_error query(PyObject *arguments, PyObject **result) {
    const ts_command *command;
    const char *line, *json;
    TS_TRY(unpack_command(arguments, &command, &line));
    if (!ts_host)
        return ts_errorf("Tilescope is not loaded in a debugger. `tilescope init` says how.");
    ts_error error = ts_query_command(command, line, &json);
    if (!json || ts_has_kind(error, TS_ERROR_INTERRUPTED))
        return error;
    *result = Py_BuildValue("sO&", json, TEXT(error ? ts_fit(error->message, SIZE_MAX) : ""));
    return NULL;
}

static ts_error settings(PyObject *arguments, PyObject **result) {
    (void)arguments;
    *result = PyList_New(TS_SETTING_COUNT);
    for (ts_setting setting = 0; *result && setting < TS_SETTING_COUNT; setting++) {
        const ts_setting_spec *spec = &ts_settings[setting];
        PyList_SetItem(*result, setting,
                       Py_BuildValue("sszss", spec->name, ts_setting_value(setting),
                                     spec->check ? NULL : spec->words, spec->summary,
                                     spec->details));
    }
    return NULL;
}

static ts_error complete(PyObject *arguments, PyObject **result) {
    static const char *const kinds[] = {"words", "symbol", "location", "file"};
    const ts_command *command;
    const char *line;
    TS_TRY(unpack_command(arguments, &command, &line));
    ts_completion completion = ts_complete(command, line);
    *result = Py_BuildValue("sO&N", kinds[completion.kind], TEXT(completion.last_word),
                            list_of(&completion.words));
    return NULL;
}

static ts_error notify(PyObject *arguments, PyObject **result) {
    static const char *const events[] = {[TS_STOPPED] = "stopped",
                                         [TS_PROXY_STOPPED] = "proxy",
                                         [TS_ORDINARY_STOP] = "ordinary",
                                         [TS_RESUMING] = "resuming",
                                         [TS_BREAKPOINTS_CHANGED] = "breakpoints",
                                         [TS_DETACHING] = "detaching",
                                         [TS_PROGRAM_GONE] = "gone",
                                         [TS_PROGRAM_DROPPED] = "dropped",
                                         [TS_CODE_CHANGED] = "code"};
    (void)result;
    const char *name;
    PyObject *source = Py_None;
    TS_TRY(ts_unpack(arguments, "s|O", &name, &source));
    if (PyLong_Check(source))
        ts_use_session((int)PyLong_AsLong(source));
    for (ts_event event = 0; event < TS_COUNT(events); event++)
        if (ts_equal(name, events[event]))
            ts_notify(event);
    // Ctrl-C has cut the news short, and the debugger would print a traceback for it.
    ts_accept_interrupt();
    return NULL;
}

static ts_error end_session(PyObject *arguments, PyObject **result) {
    (void)result;
    int inferior;
    TS_TRY(ts_unpack(arguments, "i", &inferior));
    ts_end_session(inferior);
    return NULL;
}

static ts_error family(PyObject *arguments, PyObject **result) {
    const char *name;
    TS_TRY(ts_unpack(arguments, "s", &name));
    *result = Py_BuildValue("z", ts_type_family(name));
    return NULL;
}

static ts_error decode(PyObject *arguments, PyObject **result) {
    const char *name;
    PyObject *bytes;
    TS_TRY(ts_unpack(arguments, "sS", &name, &bytes));
    const ts_type *type = ts_encoded_type(name);
    if (!type || type->size != (uint64_t)PyBytes_Size(bytes))
        return ts_errorf("%s is not CUDA's type of that name.", name);
    ts_value value = ts_value_at(type, (const uint8_t *)PyBytes_AsString(bytes));
    *result = Py_BuildValue("s", ts_lanes_text(&value));
    return NULL;
}

static ts_error complex_text(PyObject *arguments, PyObject **result) {
    const char *real, *imaginary;
    TS_TRY(ts_unpack(arguments, "ss", &real, &imaginary));
    *result = ts_to_str((void *)ts_complex_text(real, imaginary));
    return NULL;
}

static ts_error error_note(PyObject *arguments, PyObject **result) {
    const char *name;
    long long code;
    TS_TRY(ts_unpack(arguments, "sL", &name, &code));
    *result = ts_to_str((void *)ts_cuda_error_note(name, code));
    return NULL;
}

static ts_error is_cuda_header(PyObject *arguments, PyObject **result) {
    const char *path;
    TS_TRY(ts_unpack(arguments, "O&", ts_from_str, &path));
    *result = PyBool_FromLong(ts_is_cuda_header(path));
    return NULL;
}

static ts_error pick(PyObject *arguments, PyObject **result) {
    const char *json, *path;
    TS_TRY(ts_unpack(arguments, "sO&", &json, ts_from_str, &path));
    return ts_pick_from_report(json, path, result);
}

// A breakpoint that Ctrl-C has kept from deciding stops the program, which also honours the Ctrl-C.
static bool stops_for_interrupt(void) {
    bool stops = ts_earlier_interrupt();
    ts_accept_interrupt();
    return stops;
}

static ts_error should_stop(PyObject *arguments, PyObject **result) {
    int number;
    TS_TRY(ts_unpack(arguments, "i", &number));
    bool matches = ts_should_stop(number);
    *result = PyBool_FromLong(stops_for_interrupt() || matches);
    return NULL;
}

static ts_error should_proxy_stop(PyObject *arguments, PyObject **result) {
    (void)arguments;
    ts_numbers numbers = {0};
    bool matches = ts_should_proxy_stop(&numbers);
    if (!stops_for_interrupt() && !matches)
        return NULL;
    *result = PyList_New((Py_ssize_t)numbers.count);
    for (size_t index = 0; *result && index < numbers.count; index++)
        PyList_SetItem(*result, (Py_ssize_t)index, PyLong_FromLong(numbers.items[index]));
    return NULL;
}

static ts_error reach_location(PyObject *arguments, PyObject **result) {
    (void)result;
    const char *location;
    TS_TRY(ts_unpack(arguments, "O&", ts_from_str, &location));
    return ts_find_waiting_bytes(location);
}

static ts_error note_process(PyObject *arguments, PyObject **result) {
    (void)result;
    int inferior, pid;
    PyObject *list;
    TS_TRY(ts_unpack(arguments, "iiO!", &inferior, &pid, &PyList_Type, &list));
    ts_numbers numbers = {0};
    for (Py_ssize_t index = 0; index < PyList_Size(list); index++)
        *TS_PUSH(ts_scratch, numbers) = (int)PyLong_AsLong(PyList_GetItem(list, index));
    ts_use_session(inferior);
    ts_note_process(pid, numbers.items, numbers.count);
    return NULL;
}

static ts_error note_addresses(PyObject *arguments, PyObject **result) {
    (void)result;
    int number;
    PyObject *list;
    TS_TRY(ts_unpack(arguments, "iO!", &number, &PyList_Type, &list));
    ts_addresses addresses = {0};
    for (Py_ssize_t index = 0; index < PyList_Size(list); index++)
        *TS_PUSH(ts_scratch, addresses) =
            PyLong_AsUnsignedLongLongMask(PyList_GetItem(list, index));
    // The history is then unknown, and the debugger would print a traceback for an error.
    (void)ts_note_addresses(number, &addresses);
    return NULL;
}

static ts_error inject_agent(PyObject *arguments, PyObject **result) {
    int pid;
    uint64_t pc, stack;
    const char *library;
    TS_TRY(ts_unpack(arguments, "iKKO&", &pid, &pc, &stack, ts_from_str, &library));
    // The stack may have moved in spite of a failure, and the program runs without gates.
    (void)cuda_inject_agent(pid, pc, library, &stack);
    ts_accept_interrupt();
    *result = PyLong_FromUnsignedLongLong(stack);
    return NULL;
}

// The hidden breakpoint never stops, so a Ctrl-C that has cut its work short goes to the program.
static ts_error serve_agent(PyObject *arguments, PyObject **result) {
    (void)arguments, (void)result;
    ts_error error = cuda_serve_agent();
    if (stops_for_interrupt() || ts_has_kind(error, TS_ERROR_INTERRUPTED)) {
        if (cuda_has_agent())
            kill(cuda_agent_pid(), SIGINT);
    } else if (error) {
        (void)ts_host->notice(error->message);
    }
    return NULL;
}

static ts_error update_agent(PyObject *arguments, PyObject **result) {
    (void)arguments, (void)result;
    (void)cuda_update_agent(); // The agent keeps its last instructions.
    return NULL;
}

static ts_error emulator_variables(PyObject *arguments, PyObject **result) {
    const char *folder;
    emu_variable all[EMU_VARIABLES];
    TS_TRY(ts_unpack(arguments, "O&", ts_from_str, &folder));
    TS_TRY(emu_variables_for(folder, all));
    *result = PyTuple_New(EMU_VARIABLES);
    for (Py_ssize_t index = 0; *result && index < EMU_VARIABLES; index++)
        PyTuple_SetItem(*result, index,
                        Py_BuildValue("sNi", all[index].name,
                                      PyUnicode_DecodeFSDefault(all[index].addition),
                                      all[index].comes_first));
    return NULL;
}

static ts_error is_launch_stub(PyObject *arguments, PyObject **result) {
    const char *name, *code;
    TS_TRY(ts_unpack(arguments, "O&O&", ts_from_str, &name, ts_from_str, &code));
    *result = PyBool_FromLong(emu_is_launch_stub(name ?: "", code));
    return NULL;
}

static ts_error runtime_stopped(PyObject *arguments, PyObject **result) {
    (void)arguments;
    *result = PyBool_FromLong(emu_runtime_stopped());
    return NULL;
}

static ts_error stop_words(PyObject *arguments, PyObject **result) {
    (void)arguments;
    *result = PyUnicode_FromString(emu_stop_words());
    return NULL;
}

static ts_error tile_condition(PyObject *arguments, PyObject **result) {
    unsigned long long address;
    const char *condition;
    TS_TRY(ts_unpack(arguments, "K", &address));
    TS_TRY(emu_tile_condition(address, &condition));
    *result = Py_BuildValue("z", condition);
    return NULL;
}

static ts_error hold(PyObject *arguments, PyObject **result) {
    (void)arguments, (void)result;
    return emu_hold();
}

static ts_error notice_write(PyObject *arguments, PyObject **result) {
    (void)result;
    unsigned long long address, size;
    TS_TRY(ts_unpack(arguments, "KK", &address, &size));
    return emu_write_through_shadows(address, size);
}

static ts_error accept_stop(PyObject *arguments, PyObject **result) {
    int only_catches;
    ts_stop_reason reason;
    TS_TRY(ts_unpack(arguments, "p", &only_catches));
    TS_TRY(emu_accept_early(only_catches, &reason));
    if (reason)
        *result = PyUnicode_FromString(reason == TS_STOP_CAUGHT ? "catch" : "other");
    return NULL;
}

static ts_error current_fiber(PyObject *arguments, PyObject **result) {
    (void)arguments;
    ts_slot slot;
    bool is_on_device;
    TS_TRY(emu_focused_slot(&slot, &is_on_device));
    if (is_on_device)
        *result = Py_BuildValue("IIII", SLOT_OF(slot));
    return NULL;
}

static ts_error switch_fiber(PyObject *arguments, PyObject **result) {
    (void)result;
    ts_slot slot;
    TS_TRY(ts_unpack(arguments, "|IIII", &slot.device, &slot.sm, &slot.warp, &slot.lane));
    return emu_switch_to_slot(PyTuple_Size(arguments) ? &slot : NULL);
}

static ts_error compile_at(PyObject *arguments, PyObject **result) {
    return ts_python_compile_at(arguments, result);
}

static ts_error parse_linespec(PyObject *arguments, PyObject **result) {
    return ts_python_parse_linespec(arguments, result);
}

// python/tilescope/_core.pyi describes these. The second column says whether it needs a session.
#define FUNCTIONS(X)                                                                               \
    X(attach, false)                                                                               \
    X(commands, false)                                                                             \
    X(settings, false)                                                                             \
    X(end_session, false)                                                                          \
    X(family, false)                                                                               \
    X(decode, false)                                                                               \
    X(complex_text, false)                                                                         \
    X(error_note, false)                                                                           \
    X(is_cuda_header, false)                                                                       \
    X(pick, false)                                                                                 \
    X(parse_linespec, false)                                                                       \
    X(compile_at, true)                                                                            \
    X(run, true)                                                                                   \
    X(query, true)                                                                                 \
    X(complete, true)                                                                              \
    X(notify, true)                                                                                \
    X(should_stop, true)                                                                           \
    X(should_proxy_stop, true)                                                                     \
    X(reach_location, true)                                                                        \
    X(note_process, true)                                                                          \
    X(note_addresses, true)                                                                        \
    X(inject_agent, true)                                                                          \
    X(serve_agent, true)                                                                           \
    X(update_agent, true)                                                                          \
    X(emulator_variables, false)                                                                   \
    X(is_launch_stub, false)                                                                       \
    X(runtime_stopped, true)                                                                       \
    X(stop_words, true)                                                                            \
    X(tile_condition, true)                                                                        \
    X(hold, true)                                                                                  \
    X(notice_write, true)                                                                          \
    X(accept_stop, true)                                                                           \
    X(current_fiber, true)                                                                         \
    X(switch_fiber, true)

#define DEFINE(name, has_session)                                                                  \
    static PyObject *enter_##name(PyObject *module, PyObject *arguments) {                         \
        (void)module;                                                                              \
        return ts_enter_from_python(name, arguments, has_session);                                 \
    }
#define LIST(name, has_session) {#name, enter_##name, METH_VARARGS, NULL},

FUNCTIONS(DEFINE)

PyMODINIT_FUNC PyInit__core(void) {
    static PyMethodDef functions[] = {FUNCTIONS(LIST){0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tilescope._core",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && ts_add_error_classes(module) &&
        !PyModule_AddFunctions(module, ts_ctrl_c_functions))
        return module;
    Py_DecRef(module);
    return NULL;
}
