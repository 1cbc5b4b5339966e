#include "tools/usage.h"

#include "render/json.h"
#include "render/table.h"

#include <string.h>

enum { COLUMNS = 80, HELP_COLUMN = 22 };

static const char *usage_of(const ts_subcommand *command) {
    return ts_format("%s%s%s%s%s", command->name, command->option_count ? " [OPTION]..." : "",
                     command->syntax == TS_OPTIONS_FIRST ? " [--]" : "",
                     command->operands ? " " : "", command->operands ?: "");
}

static const char *help_of(const ts_tool_option *option) {
    return ts_format("%s%s", option->help, option->repeats ? " May be repeated." : "");
}

static const char *wrapped(const char *paragraph, size_t indent) {
    ts_text text = {0};
    ts_page_paragraph(&(ts_page){.text = &text, .columns = COLUMNS}, indent, paragraph);
    return ts_string(&text);
}

static void add_entry(ts_text *text, const char *names, const char *help) {
    const char *lines = wrapped(help, HELP_COLUMN);
    if (strlen(names) + 4 <= HELP_COLUMN)
        ts_addf(text, "  %-*s%s", HELP_COLUMN - 2, names, lines + HELP_COLUMN);
    else
        ts_addf(text, "%s%s", wrapped(names, 2), lines);
}

static void add_options(ts_text *text, const ts_subcommand *command) {
    ts_text names = {0};
    for (size_t index = 0; index < command->option_count; index++) {
        const ts_tool_option *option = &command->options[index];
        bool is_last =
            index + 1 == command->option_count || !ts_equal(option->help, option[1].help);
        ts_addf(&names, "%s%s", names.length ? " " : "", option->name);
        if (option->value && is_last && ts_equal(names.data, option->name))
            ts_addf(&names, " %s", option->value);
        if (!is_last)
            continue;
        add_entry(text, names.data, help_of(option));
        names = (ts_text){0};
    }
}

const char *ts_subcommand_help(const ts_subcommand *command) {
    ts_text text = {0};
    ts_addf(&text, "Usage: tilescope %s\n%s", usage_of(command),
            wrapped(ts_format("%s %s", command->summary, command->details ?: ""), 0));
    ts_add(&text, command->option_count ? "\n" : "");
    add_options(&text, command);
    if (command->exit_status)
        ts_addf(&text, "\n%s", wrapped(ts_format("Exit status: %s", command->exit_status), 0));
    return ts_trim(text.data, text.length);
}

const char *ts_program_help(const ts_subcommand *const *commands) {
    ts_text text = {0};
    ts_add(&text, "Usage: tilescope COMMAND\n\n");
    for (; *commands; commands++)
        if ((*commands)->summary)
            ts_addf(&text, "  %s\n%s", usage_of(*commands), wrapped((*commands)->summary, 6));
    ts_add(&text, "  --help\n      Print this. After a command, print that command's options.\n"
                  "  --version\n      Print the version.");
    return ts_string(&text);
}

static void add_subcommand(ts_json *json, const ts_subcommand *command) {
    ts_json_open(json, NULL, '{');
    ts_json_string(json, "name", command->name);
    ts_json_string(json, "usage", usage_of(command));
    ts_json_string(json, "operands", command->operands);
    ts_json_bool(json, "runs_program", command->syntax == TS_OPTIONS_FIRST);
    ts_json_string(json, "summary", command->summary);
    ts_json_string(json, "details", command->details);
    ts_json_string(json, "exit_status", command->exit_status);
    ts_json_open(json, "options", '[');
    for (size_t index = 0; index < command->option_count; index++) {
        const ts_tool_option *option = &command->options[index];
        ts_json_open(json, NULL, '{');
        ts_json_string(json, "name", option->name);
        ts_json_string(json, "other_name", option->other_name);
        ts_json_string(json, "value", option->value);
        ts_json_string(json, "help", help_of(option));
        ts_json_bool(json, "repeats", option->repeats);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_close(json, '}');
}

const char *ts_subcommands_json(const ts_subcommand *const *commands) {
    ts_text text = {0};
    ts_json json = {&text, false};
    ts_json_open(&json, NULL, '[');
    for (; *commands; commands++)
        if ((*commands)->summary)
            add_subcommand(&json, *commands);
    ts_json_close(&json, ']');
    return ts_string(&text);
}
