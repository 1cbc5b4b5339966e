// The host, implemented by a Python object that speaks to the debugger.
#include "hosts/gpu_history.h"
#include "hosts/python.h"
#include "session/interrupts.h"

static ts_error state(ts_host_state *into) {
    TS_ASK("state", "()");
    int flags[5];
    TS_TRY(ts_unpack(question.answer, "pppppi", &flags[0], &flags[1], &flags[2], &flags[3],
                     &flags[4], &into->pid));
    *into = (ts_host_state){flags[0], flags[1], flags[2], flags[3], flags[4], into->pid};
    return NULL;
}

static ts_error screen(ts_screen *size) {
    *size = (ts_screen){0};
    TS_ASK("screen", "()");
    int has_colour;
    TS_TRY(ts_unpack(question.answer, "IIp", &size->columns, &size->rows, &has_colour));
    size->has_colour = has_colour;
    return NULL;
}

static ts_error write_text(const char *text) {
    TS_TRY(ts_earlier_interrupt());
    TS_ASK("write", "(O&)", TEXT(text));
    return NULL;
}

static ts_error notice(const char *text) {
    TS_ASK("notice", "(O&)", TEXT(text));
    return NULL;
}

static ts_error check_interrupt(void) {
    TS_QUESTION(question);
    if (!PyErr_CheckSignals())
        return NULL;
    PyErr_Clear();
    return ts_note_interrupt();
}

static ts_error execute(const char *command, const char **output) {
    TS_ASK("execute", "(O&i)", TEXT(command), output != NULL);
    if (output)
        *output = ts_string_in(question.answer) ?: "";
    return NULL;
}

static ts_error forward_interrupt(void) {
    return ts_perform_method("forward_interrupt");
}

static ts_error lend_terminal(void) {
    return ts_perform_method("lend_terminal");
}

static ts_error obey(const char *line) {
    TS_ASK("obey", "(O&)", TEXT(line));
    return NULL;
}

static ts_error complete(const char *line, ts_paths *lines) {
    *lines = (ts_paths){0};
    TS_ASK("complete", "(O&)", TEXT(line));
    return ts_unpack_strings(question, lines);
}

static ts_error kernel_number(ts_slot slot, uint32_t *number) {
    TS_TRY(ts_visit((ts_viewpoint){slot}));
    TS_ASK("kernel_number", "()");
    *number = PyLong_AsUnsignedLongMask(question.answer);
    return NULL;
}

static ts_error breakpoints(ts_breakpoints *list) {
    TS_ASK("breakpoints", "()");
    *list = (ts_breakpoints){0};
    PyObject *item;
    EACH_ANSWER (item) {
        ts_breakpoint *added = TS_PUSH(ts_scratch, *list);
        TS_TRY(ts_unpack(item, "iKO&", &added->number, &added->address, ts_from_str,
                         &added->condition));
    }
    return NULL;
}

static ts_error requests(ts_requests *list) {
    *list = (ts_requests){0};
    bool is_emulated;
    TS_TRY(ts_ask_whether("is_emulated", &is_emulated));
    TS_ASK("requests", "()");
    PyObject *item;
    EACH_ANSWER (item) {
        ts_request *added = TS_PUSH(ts_scratch, *list);
        int is_enabled, is_pending;
        TS_TRY(ts_unpack(item, "iO&ppI", &added->number, ts_from_str, &added->location, &is_enabled,
                         &is_pending, &added->hits));
        added->is_enabled = is_enabled;
        added->is_pending = is_pending;
        added->history = ts_gpu_history_of(added, is_emulated);
    }
    return NULL;
}

static ts_error add_breakpoint(const char *location, int *number, bool *is_pending) {
    TS_ASK("add_breakpoint", "(O&)", TEXT(location));
    int pending;
    TS_TRY(ts_unpack(question.answer, "ip", number, &pending));
    *is_pending = pending;
    return NULL;
}

static ts_error set_proxies(const ts_paths *locations, const ts_addresses *addresses) {
    TS_QUESTION(question);
    PyObject *texts = ts_list_of_strings(locations->items, locations->count);
    PyObject *list = PyList_New((Py_ssize_t)addresses->count);
    for (size_t index = 0; list && index < addresses->count; index++)
        PyList_SetItem(list, (Py_ssize_t)index,
                       PyLong_FromUnsignedLongLong(addresses->items[index]));
    return ts_ask(&question, "set_proxies", "(NN)", texts, list);
}

static ts_error remake_early_proxies(void) {
    TS_ASK("remake_early_proxies", "()");
    return NULL;
}

static ts_error count_hit(int number, bool *stops) {
    TS_ASK("count_hit", "(i)", number);
    *stops = question.answer == Py_True;
    return NULL;
}

static ts_error run_commands(int number, bool *goes_on) {
    TS_ASK("run_commands", "(i)", number);
    *goes_on = question.answer == Py_True;
    return NULL;
}

static ts_error follow_pointer(const char *expression, ts_pointee_place *place) {
    *place = (ts_pointee_place){0};
    TS_ASK("follow_pointer", "(O&)", TEXT(expression));
    long handle;
    TS_TRY(ts_unpack(question.answer, "lKO&K", &handle, &place->address, ts_from_str,
                     &place->symbol, &place->offset));
    return handle ? ts_type_of_handle(handle, &place->type) : NULL;
}

static ts_error mute_breakpoints(uint64_t address, bool *answer) {
    *answer = false;
    TS_ASK("mute_breakpoints", "(K)", address);
    *answer = question.answer == Py_True;
    return NULL;
}

static ts_error step_quietly(void) {
    return ts_perform_method("step_quietly");
}

static ts_error announce(bool quietly, bool moved) {
    TS_ASK("announce", "(ii)", quietly, moved);
    return NULL;
}

const ts_host_ops ts_python_host = {
    .state = state,
    .screen = screen,
    .write = write_text,
    .notice = notice,
    .check_interrupt = check_interrupt,
    .forward_interrupt = forward_interrupt,
    .execute = execute,
    .lend_terminal = lend_terminal,
    .obey = obey,
    .complete = complete,
    .focused = ts_users_focus,
    .focus = ts_move_users_focus,
    .kernel_number = kernel_number,
    .restore_focus = ts_restore_users_focus,
    .breakpoints = breakpoints,
    .requests = requests,
    .add_breakpoint = add_breakpoint,
    .set_proxies = set_proxies,
    .remake_early_proxies = remake_early_proxies,
    .count_hit = count_hit,
    .run_commands = run_commands,
    .follow_pointer = follow_pointer,
    .run_into_launch = ts_python_run_into_launch,
    .mute_breakpoints = mute_breakpoints,
    .step_quietly = step_quietly,
    .announce = announce,
};
