// Each subcommand's one table of options, and the reading of a command line by it. --help, the man
// page, the shells' completion and docs/reference/program.md are written from the same tables.
#pragma once

#include "base/text.h"

// The name of a value or an operand says what a shell offers for it: a FILE, a FOLDER, a PROGRAM,
// or words|like|these. For any other name it offers nothing.
typedef struct {
    const char *name;       // With its dashes.
    const char *value;      // NULL for a switch.
    const char *help;       // Neighbours that have the same help are listed together.
    const char *other_name; // This and the code are for a subcommand that reads its own words.
    int code;
    bool repeats; // Each value counts, and not only the last.
} ts_tool_option;

typedef struct ts_subcommand ts_subcommand;

typedef struct {
    const ts_subcommand *command;
    ts_strings *values; // For each option, those that were given. A switch has empty ones.
    char **operands;    // Ends with NULL.
    bool wants_help;
} ts_command_line;

typedef enum {
    TS_OPTIONS_ANYWHERE,
    TS_OPTIONS_FIRST, // The first operand is a program, and all that follows it is the program's.
    TS_OPTIONS_UNREAD // All words are operands, because getopt cannot read them.
} ts_option_syntax;

struct ts_subcommand {
    const char *name, *operands;
    const char *summary; // NULL for one that only Tilescope itself runs.
    const char *details, *exit_status;
    const ts_tool_option *options;
    size_t option_count;
    ts_option_syntax syntax;
    ts_error (*run)(const ts_command_line *line, bool *has_failure);
};

// `words` are those after the command's name, and end with NULL.
ts_error ts_read_command_line(const ts_subcommand *command, char **words, ts_command_line *line);
// NULL if the option was not given.
const char *ts_last_value(const ts_command_line *line, size_t option);
// The complaint, and then the command's usage.
ts_error ts_usage_error(const ts_command_line *line, const char *complaint);
