#include "console/help.h"

#include "cmdline/help.h"
#include "console/commands.h"
#include "console/key_list.h"
#include "console/layout.h"
#include "console/screen.h"

#include <string.h>

const char *console_key_function(const char *name) {
    char *function = ts_substring(ts_scratch, name, strlen(name));
    for (char *underscore; (underscore = strchr(function, '_'));)
        *underscore = '-';
    return ts_format("tile-%s", function);
}

static void describe_keys(const ts_page *page) {
#define DESCRIBE(name, sequences, label, help, ...) {#name, label, help},
    static const struct { const char *name, *label, *help; } keys[] = {CONSOLE_KEYS(DESCRIBE)};
    ts_table table = {0};
    ts_table_heading(&table, "key", false);
    ts_table_heading(&table, "job", false);
    ts_table_heading(&table, "name in .editrc", false);
    for (size_t index = 0; index < TS_COUNT(keys); index++) {
        ts_table_cell(&table, keys[index].label, NULL);
        ts_table_cell(&table, keys[index].help, NULL);
        ts_table_cell(&table, console_key_function(keys[index].name), ts_dim);
    }
    ts_table_draw(page, &table);
}

const char *console_help_text(const char *topic) {
    if (*topic)
        return ts_format("%s\n", ts_help_text(console_command_named(topic)));
    ts_text text = {0};
    ts_page page = {&text, console_text_width(false), SIZE_MAX, console_screen().has_colour};
    ts_page_paragraph(&page, 0,
                      "Type a command without `tile`. All else goes to the debugger, and so "
                      "does a line that begins with \\. An empty line repeats a step. Ctrl-D "
                      "or `quit` leaves. `help COMMAND` says more.");
    ts_add(&text, "\n");
    describe_keys(&page);
    ts_add(&text, "\n");
    for (const ts_command *const *command = console_commands->list; *command; command++)
        ts_addf(&text, "%-13s%s\n", (*command)->name, (*command)->summary);
    return text.data;
}
