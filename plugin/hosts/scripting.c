// The scripting operations, as further methods of the host's Python object.
#include "tilescope/scripting.h"
#include "hosts/python.h"

static void set_result(const char *name, const char *word, uint64_t count) {
    TS_QUESTION(question);
    if (word)
        ts_ask(&question, "set_result", "(ss)", name, word);
    else
        ts_ask(&question, "set_result", "(sK)", name, count);
}

static void clear_result(const char *name) {
    TS_QUESTION(question);
    ts_ask(&question, "set_result", "(sO)", name, Py_None);
}

static void show_setting(const char *name, const char *value) {
    TS_QUESTION(question);
    ts_ask(&question, "show_setting", "(ss)", name, value);
}

static uint32_t selected_level(void) {
    TS_QUESTION(question);
    return ts_ask(&question, "selected_level", "()") ? 0
                                                     : PyLong_AsUnsignedLongMask(question.answer);
}

static ts_error select_level(uint32_t level) {
    TS_ASK("select_level", "(I)", level);
    return NULL;
}

static bool moves_program(const char *command) {
    TS_QUESTION(question);
    ts_ask(&question, "moves_program", "(O&)", ts_to_str, command);
    return question.answer == Py_True;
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
    for (size_t length; lines && *lines; lines += length + (lines[length] != '\0')) {
        length = strcspn(lines, "\n");
        *TS_PUSH(ts_scratch, into->commands) = ts_substring(ts_scratch, lines, length);
    }
    return NULL;
}

static ts_error adjust(int breakpoint, const ts_adjustments *wanted) {
    ts_text lines = {0};
    TS_EACH (command, wanted->commands)
        ts_addf(&lines, "%s\n", *command);
    TS_ASK("adjust", "(iiO&)", breakpoint, wanted->is_enabled, ts_to_str, ts_string(&lines));
    return NULL;
}

static ts_error adapt_set_result(const char *name, const char *word, uint64_t count) {
    set_result(name, word, count);
    return NULL;
}

static ts_error adapt_clear_result(const char *name) {
    clear_result(name);
    return NULL;
}

static ts_error adapt_show_setting(const char *name, const char *value) {
    show_setting(name, value);
    return NULL;
}

static ts_error adapt_selected_level(uint32_t *answer) {
    *answer = selected_level();
    return NULL;
}

static ts_error adapt_moves_program(const char *command, bool *answer) {
    *answer = moves_program(command);
    return NULL;
}

const ts_scripting_ops ts_python_scripting = {
    .set_result = adapt_set_result,
    .clear_result = adapt_clear_result,
    .show_setting = adapt_show_setting,
    .selected_level = adapt_selected_level,
    .select_level = select_level,
    .moves_program = adapt_moves_program,
    .capture = capture,
    .adjustments = adjustments,
    .adjust = adjust,
};
