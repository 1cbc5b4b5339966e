// The scripting operations, as further methods of the host's Python object.
#include "tilescope/scripting.h"
#include "hosts/python.h"
#include "session/interrupts.h"

static ts_error set_result(const char *name, const char *word, uint64_t count) {
    TS_TRY(ts_earlier_interrupt());
    TS_QUESTION(question);
    return word ? ts_ask(&question, "set_result", "(ss)", name, word)
                : ts_ask(&question, "set_result", "(sK)", name, count);
}

static ts_error clear_result(const char *name) {
    TS_ASK("set_result", "(sO)", name, Py_None);
    return NULL;
}

static ts_error show_setting(const char *name, const char *value) {
    TS_ASK("show_setting", "(ss)", name, value);
    return NULL;
}

static ts_error selected_level(uint32_t *level) {
    *level = 0;
    TS_ASK("selected_level", "()");
    *level = PyLong_AsUnsignedLongMask(question.answer);
    return NULL;
}

static ts_error select_level(uint32_t level) {
    TS_ASK("select_level", "(I)", level);
    return NULL;
}

static ts_error moves_program(const char *command, bool *answer) {
    *answer = false;
    TS_ASK("moves_program", "(O&)", TEXT(command));
    *answer = question.answer == Py_True;
    return NULL;
}

static ts_error capture(const char *command, const char **output) {
    TS_ASK("capture", "(O&)", ts_to_str, command);
    if (ts_from_str(question.answer, (void *)output))
        return NULL;
    PyErr_Clear();
    return ts_errorf("Its output is not text.");
}

static ts_error adjustments(int breakpoint, ts_adjustments *into) {
    TS_ASK("adjustments", "(i)", breakpoint);
    int is_enabled;
    const char *lines;
    *into = (ts_adjustments){0};
    TS_TRY(ts_unpack(question.answer, "pO&O&", &is_enabled, ts_from_str, &lines, ts_from_str,
                     &into->location));
    into->is_enabled = is_enabled;
    into->commands = ts_lines(lines);
    return NULL;
}

static ts_error adjust(int breakpoint, const ts_adjustments *wanted) {
    ts_text lines = {0};
    TS_EACH (command, wanted->commands)
        ts_addf(&lines, "%s\n", *command);
    TS_ASK("adjust", "(iiO&)", breakpoint, wanted->is_enabled, ts_to_str, ts_string(&lines));
    return NULL;
}

const ts_scripting_ops ts_python_scripting = {
    .set_result = set_result,
    .clear_result = clear_result,
    .show_setting = show_setting,
    .selected_level = selected_level,
    .select_level = select_level,
    .moves_program = moves_program,
    .capture = capture,
    .adjustments = adjustments,
    .adjust = adjust,
};
