#include "tools/options.h"

#include "tools/usage.h"

#include <getopt.h>

enum { FIRST_OPTION = 256 };

const char *ts_last_value(const ts_command_line *line, size_t option) {
    const ts_strings *values = &line->values[option];
    return values->count ? values->items[values->count - 1] : NULL;
}

ts_error ts_usage_error(const ts_command_line *line, const char *complaint) {
    return ts_errorf("%s\n%s", complaint, ts_subcommand_help(line->command));
}

static struct option *table_for_getopt(const ts_subcommand *command) {
    struct option *table = ts_alloc(ts_scratch, command->option_count + 2, sizeof *table);
    for (size_t index = 0; index < command->option_count; index++) {
        const ts_tool_option *option = &command->options[index];
        table[index] = (struct option){option->name + 2, option->value != NULL, NULL,
                                       FIRST_OPTION + (int)index};
    }
    table[command->option_count] = (struct option){"help", no_argument, NULL, 'h'};
    return table;
}

static const char *complaint_about(int answer, const char *word) {
    if (answer == ':')
        return ts_format("%s needs a value.", ts_excerpt(word));
    bool is_letter = optopt && !ts_starts_with(word, "--");
    return ts_format("There is no option %s.",
                     ts_excerpt(is_letter ? ts_format("-%c", optopt) : word));
}

ts_error ts_read_command_line(const ts_subcommand *command, char **words, ts_command_line *line) {
    *line = (ts_command_line){command, .operands = words};
    if (command->syntax == TS_OPTIONS_UNREAD)
        return NULL;
    line->values = ts_alloc(ts_scratch, command->option_count + 1, sizeof *line->values);
    const struct option *table = table_for_getopt(command);
    const char *letters = command->syntax == TS_OPTIONS_FIRST ? "+:h" : ":h";
    char **all = words - 1; // getopt skips the first word, which is the command's name.
    int count = 1;
    while (all[count])
        count++;
    for (int answer; (answer = getopt_long(count, all, letters, table, NULL)) != -1;) {
        if (answer == 'h')
            line->wants_help = true;
        else if (answer >= FIRST_OPTION)
            *TS_PUSH(ts_scratch, line->values[answer - FIRST_OPTION]) = optarg ?: "";
        else
            return ts_usage_error(line, complaint_about(answer, all[optind - 1]));
    }
    line->operands = all + optind;
    return NULL;
}
