#include "cmdline/saved.h"

#include "cmdline/arguments.h"
#include "expr/lexer.h"

#include <string.h>

static bool breaks_line(char c) {
    return c == '\n' || c == '\r';
}

void ts_add_option(ts_text *line, ts_option option, const char *value) {
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_.,:*/-";
    ts_addf(line, " --%s", ts_options[option].name);
    if (!ts_options[option].value)
        return;
    if (*value && *value != '-' && !value[strspn(value, PLAIN)]) {
        ts_addf(line, " %s", value);
        return;
    }
    ts_add(line, " \"");
    for (; *value; value++) {
        ts_add(line, *value == '"' || *value == '\\' ? "\\" : "");
        ts_add_bytes(line, breaks_line(*value) ? " " : value, 1);
    }
    ts_add(line, "\"");
}

// Only a script can pass a line break, and only inside a trace's format does it mean anything.
static void add_operand(ts_text *line, const char *operand) {
    ts_add(line, strstr(operand, "--") ? " -- " : " ");
    const char *cursor = operand;
    for (ts_token token; (token = ts_next_token(&cursor)).kind;)
        for (; operand < cursor; operand++) {
            bool is_quoted = token.kind == TS_QUOTED && operand > token.start;
            if (breaks_line(*operand))
                ts_add(line, is_quoted && *operand == '\n' ? "\\n" : " ");
            else
                ts_add_bytes(line, operand, 1);
        }
    // A final backslash would join the next line to this one.
    ts_add(line, line->data[line->length - 1] == '\\' ? " " : "");
}

const char *ts_arguments_text(const ts_call *call) {
    ts_text text = {0};
    for (ts_option option = 0; option < TS_OPTION_COUNT; option++)
        TS_EACH (value, call->values[option])
            if (option != TS_OPTION_SAVED)
                ts_add_option(&text, option, *value);
    if (*call->operand)
        add_operand(&text, call->operand);
    return ts_skip_space(ts_string(&text));
}

ts_text ts_begin_saved_line(const char *command) {
    ts_text line = {0};
    ts_addf(&line, "tile %s --saved 1", command);
    return line;
}

uint32_t ts_saved_format(const ts_call *call) {
    bool chooses_launches =
        ts_takes_option(call->command, TS_OPTION_LAUNCH) &&
        (ts_given(call, TS_OPTION_LAUNCH) || ts_given(call, TS_OPTION_IN_KERNEL));
    return chooses_launches || ts_equal(call->command->name, "catch") ? 2 : 1;
}

const char *ts_saved_line(const ts_call *call) {
    return ts_format("tile %s --saved %u %s", call->command->name, ts_saved_format(call),
                     ts_arguments_text(call));
}

const char *ts_lasting_arguments(const ts_call *call) {
    if (!ts_given(call, TS_OPTION_SAVED) && !ts_given(call, TS_OPTION_DO) &&
        !ts_given(call, TS_OPTION_DISABLED))
        return call->arguments;
    // The debugger keeps these two, and the user can change them there.
    ts_call lasting = *call;
    lasting.values[TS_OPTION_DO].count = lasting.values[TS_OPTION_DISABLED].count = 0;
    return ts_arguments_text(&lasting);
}

bool ts_repeats(const ts_call *call, const char *arguments) {
    ts_call earlier;
    if (ts_parse_call(call->command, arguments, &earlier))
        return false;
    earlier.values[TS_OPTION_JSON] = call->values[TS_OPTION_JSON];
    return ts_equal(ts_arguments_text(&earlier), ts_lasting_arguments(call));
}
