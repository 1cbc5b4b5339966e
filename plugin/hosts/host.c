// The host, implemented by a Python object that speaks to the debugger.
#include "hosts/python.h"
#include "model/value.h"

#define SLOT "(IIII)"
#define SLOT_OF(slot) (slot).device, (slot).sm, (slot).warp, (slot).lane
#define VIEWPOINT SLOT "I"
#define VIEWPOINT_OF(viewpoint) SLOT_OF((viewpoint).slot), (viewpoint).level
#define TEXT(string) ts_to_str, (string)

#define EACH_ANSWER(item)                                                                          \
    for (Py_ssize_t index = 0; index < PyList_Size(question.answer) &&                             \
                               ((item) = PyList_GetItem(question.answer, index));                  \
         index++)

static ts_error state(ts_host_state *into) {
    TS_ASK("state", "()");
    int flags[5];
    TS_TRY(ts_unpack(question.answer, "pppppi", &flags[0], &flags[1], &flags[2], &flags[3],
                     &flags[4], &into->pid));
    *into = (ts_host_state){flags[0], flags[1], flags[2], flags[3], flags[4], into->pid};
    return NULL;
}

static ts_screen screen(void) {
    TS_QUESTION(question);
    ts_screen size = {0};
    int has_colour = false;
    if (!ts_ask(&question, "screen", "()"))
        ts_unpack(question.answer, "IIp", &size.columns, &size.rows, &has_colour);
    size.has_colour = has_colour;
    return size;
}

static void write_text(const char *text) {
    TS_QUESTION(question);
    ts_ask(&question, "write", "(O&)", TEXT(text));
}

static void notice(const char *text) {
    TS_QUESTION(question);
    ts_ask(&question, "notice", "(O&)", TEXT(text));
}

static ts_error check_interrupt(void) {
    TS_QUESTION(question);
    if (!PyErr_CheckSignals())
        return NULL;
    PyErr_Clear();
    return ts_interrupted;
}

static const char *string_in(PyObject *answer) {
    const char *string = NULL;
    if (answer && !ts_from_str(answer, (void *)&string))
        PyErr_Clear();
    return string;
}

static ts_error execute(const char *command, const char **output) {
    TS_ASK("execute", "(O&i)", TEXT(command), output != NULL);
    if (output)
        *output = string_in(question.answer) ?: "";
    return NULL;
}

static ts_error unpack_strings(ts_question question, ts_paths *into) {
    PyObject *item;
    EACH_ANSWER (item)
        *TS_PUSH(ts_scratch, *into) = string_in(item) ?: "";
    return NULL;
}

static ts_error lend_terminal(void) {
    TS_ASK("lend_terminal", "()");
    return NULL;
}

static ts_error obey(const char *line) {
    TS_ASK("obey", "(O&)", TEXT(line));
    return NULL;
}

static ts_error complete(const char *line, ts_paths *lines) {
    *lines = (ts_paths){0};
    TS_ASK("complete", "(O&)", TEXT(line));
    return unpack_strings(question, lines);
}

static ts_error locals(ts_paths *names) {
    *names = (ts_paths){0};
    TS_ASK("locals", "()");
    return unpack_strings(question, names);
}

static bool focused(ts_slot *slot) {
    TS_QUESTION(question);
    return !ts_ask(&question, "focused", "()") && question.answer != Py_None &&
           !ts_unpack(question.answer, "IIII", &slot->device, &slot->sm, &slot->warp, &slot->lane);
}

static const char *selected_function(void) {
    TS_QUESTION(question);
    ts_ask(&question, "selected_function", "()");
    return string_in(question.answer);
}

static ts_error focus(const ts_slot *slot) {
    TS_QUESTION(question);
    return slot ? ts_ask(&question, "focus", "(" SLOT ")", SLOT_OF(*slot))
                : ts_ask(&question, "focus", "(O)", Py_None);
}

static ts_error unpack_frames(ts_question question, ts_frames *into) {
    ts_frames list = {0};
    PyObject *item;
    EACH_ANSWER (item) {
        ts_frame *frame = TS_PUSH(ts_scratch, list);
        TS_TRY(ts_unpack(item, "O&O&IKI", ts_from_str, &frame->function, ts_from_str, &frame->file,
                         &frame->line, &frame->pc, &frame->depth));
    }
    *into = list;
    return NULL;
}

static ts_error frames(ts_slot slot, ts_frames *into) {
    TS_ASK("frames", "(" SLOT ")", SLOT_OF(slot));
    return unpack_frames(question, into);
}

static ts_error kernel_number(ts_slot slot, uint32_t *number) {
    TS_ASK("kernel_number", "(" SLOT ")", SLOT_OF(slot));
    *number = PyLong_AsUnsignedLongMask(question.answer);
    return NULL;
}

static bool is_local(ts_viewpoint viewpoint, const char *name) {
    TS_QUESTION(question);
    ts_ask(&question, "is_local", "(" VIEWPOINT "O&)", VIEWPOINT_OF(viewpoint), TEXT(name));
    return question.answer == Py_True;
}

static ts_error variable(ts_viewpoint viewpoint, const char *name, bool with_location,
                         ts_variable *into) {
    TS_ASK("variable", "(" VIEWPOINT "O&i)", VIEWPOINT_OF(viewpoint), TEXT(name), with_location);
    long handle;
    int is_constant, has_address;
    TS_TRY(ts_unpack(question.answer, "lO&ppK", &handle, ts_from_str, &into->location, &is_constant,
                     &has_address, &into->address));
    into->is_constant = is_constant;
    into->has_address = has_address;
    return ts_type_of_handle(handle, &into->type);
}

static ts_error check(ts_viewpoint viewpoint, const char *expression) {
    TS_ASK("check", "(" VIEWPOINT "O&)", VIEWPOINT_OF(viewpoint), TEXT(expression));
    return NULL;
}

static ts_error evaluate(ts_viewpoint viewpoint, const char *expression, ts_value *value) {
    static const ts_type text_type = {.kind = TS_OPAQUE, .name = "text"};
    TS_ASK("evaluate", "(" VIEWPOINT "O&)", VIEWPOINT_OF(viewpoint), TEXT(expression));
    long handle;
    PyObject *contents;
    const ts_type *type;
    TS_TRY(ts_unpack(question.answer, "lO", &handle, &contents));
    if (!PyBytes_Check(contents)) {
        *value = (ts_value){&text_type, .bytes = (const uint8_t *)(string_in(contents) ?: "")};
        return NULL;
    }
    TS_TRY(ts_type_of_handle(handle, &type));
    if (type->kind == TS_OPAQUE || (uint64_t)PyBytes_Size(contents) != type->size)
        return ts_errorf("its type cannot be shown in a table");
    *value = ts_value_keep(ts_scratch, ts_value_at(type, (uint8_t *)PyBytes_AsString(contents)));
    return NULL;
}

static ts_error restore_focus(void) {
    ts_forget_types(); // The host's handles end here.
    TS_ASK("restore_focus", "()");
    return NULL;
}

static ts_error pointee(const ts_type *pointer, const ts_type **type) {
    TS_ASK("pointee", "(l)", pointer->handle);
    return ts_type_of_handle(PyLong_AsLong(question.answer), type);
}

static ts_error describe(uint64_t pc, ts_frames *into) {
    TS_ASK("describe", "(K)", pc);
    return unpack_frames(question, into);
}

static const char *demangle(const char *symbol) {
    TS_QUESTION(question);
    ts_ask(&question, "demangle", "(O&)", TEXT(symbol));
    return string_in(question.answer) ?: symbol;
}

static const char *source_path(const char *file) {
    TS_QUESTION(question);
    ts_ask(&question, "source_path", "(O&)", TEXT(file));
    return string_in(question.answer) ?: file;
}

static ts_error disassemble(ts_slot slot, uint64_t pc, uint32_t count, const char **texts) {
    TS_ASK("disassemble", "(" SLOT "KI)", SLOT_OF(slot), pc, count);
    if (PyList_Size(question.answer) != count)
        return ts_errorf("The debugger could not disassemble all of this code.");
    PyObject *item;
    EACH_ANSWER (item)
        *texts++ = string_in(item);
    return NULL;
}

static const char *code_file(uint64_t pc) {
    TS_QUESTION(question);
    ts_ask(&question, "code_file", "(K)", pc);
    return string_in(question.answer);
}

static ts_error cursor(const char **location) {
    TS_ASK("cursor", "()");
    *location = string_in(question.answer);
    return NULL;
}

static ts_error resolve(const char *location, ts_addresses *addresses) {
    TS_ASK("resolve", "(O&)", TEXT(location));
    *addresses = (ts_addresses){0};
    PyObject *item;
    EACH_ANSWER (item)
        *TS_PUSH(ts_scratch, *addresses) = PyLong_AsUnsignedLongLongMask(item);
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
    TS_ASK("requests", "()");
    PyObject *item;
    EACH_ANSWER (item) {
        ts_request *added = TS_PUSH(ts_scratch, *list);
        int is_enabled, is_pending;
        TS_TRY(ts_unpack(item, "iO&ppII", &added->number, ts_from_str, &added->location,
                         &is_enabled, &is_pending, &added->hits, &added->history));
        added->is_enabled = is_enabled;
        added->is_pending = is_pending;
    }
    return NULL;
}

static ts_error decode(const char *location, ts_frames *places) {
    *places = (ts_frames){0};
    TS_ASK("decode", "(O&)", TEXT(location));
    return unpack_frames(question, places);
}

static ts_error program_files(ts_paths *paths) {
    *paths = (ts_paths){0};
    TS_ASK("program_files", "()");
    return unpack_strings(question, paths);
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
    PyObject *texts = PyList_New((Py_ssize_t)locations->count);
    for (size_t index = 0; texts && index < locations->count; index++)
        PyList_SetItem(texts, (Py_ssize_t)index, ts_to_str((void *)locations->items[index]));
    PyObject *list = PyList_New((Py_ssize_t)addresses->count);
    for (size_t index = 0; list && index < addresses->count; index++)
        PyList_SetItem(list, (Py_ssize_t)index,
                       PyLong_FromUnsignedLongLong(addresses->items[index]));
    return ts_ask(&question, "set_proxies", "(NN)", texts, list);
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

static ts_error run_into_launch(const char **failure) {
    TS_ASK("run_into_launch", "()");
    *failure = string_in(question.answer);
    return NULL;
}

static bool mute_breakpoints(uint64_t address) {
    TS_QUESTION(question);
    ts_ask(&question, "mute_breakpoints", "(K)", address);
    return question.answer == Py_True;
}

static ts_error step_quietly(void) {
    TS_ASK("step_quietly", "()");
    return NULL;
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
    .execute = execute,
    .lend_terminal = lend_terminal,
    .obey = obey,
    .complete = complete,
    .locals = locals,
    .focused = focused,
    .selected_function = selected_function,
    .focus = focus,
    .frames = frames,
    .kernel_number = kernel_number,
    .is_local = is_local,
    .variable = variable,
    .check = check,
    .evaluate = evaluate,
    .restore_focus = restore_focus,
    .pointee = pointee,
    .describe = describe,
    .demangle = demangle,
    .source_path = source_path,
    .disassemble = disassemble,
    .code_file = code_file,
    .cursor = cursor,
    .resolve = resolve,
    .breakpoints = breakpoints,
    .requests = requests,
    .decode = decode,
    .program_files = program_files,
    .add_breakpoint = add_breakpoint,
    .set_proxies = set_proxies,
    .count_hit = count_hit,
    .run_commands = run_commands,
    .run_into_launch = run_into_launch,
    .mute_breakpoints = mute_breakpoints,
    .step_quietly = step_quietly,
    .announce = announce,
};
