#include "tools/doctor.h"

#include "doctor/doctor.h"
#include "render/doctor.h"

#include <stdio.h>

enum { JSON };

static const ts_tool_option OPTIONS[] = {
    [JSON] = {"--json", NULL, "Print one JSON object on one line."},
};

static void print_checks(const ts_checks *checks, bool as_json) {
    ts_text text = {0};
    if (as_json) {
        ts_json json = {&text, false};
        ts_json_open(&json, NULL, '{');
        ts_json_count(&json, "schema", TS_JSON_SCHEMA);
        ts_json_string(&json, "command", "doctor");
        ts_doctor_json(&json, checks);
        ts_json_close(&json, '}');
        ts_add(&text, "\n");
    } else {
        ts_page page = ts_standard_output(&text);
        ts_doctor_text(&page, checks);
    }
    fputs(ts_string(&text), stdout);
}

static ts_error examine(const ts_command_line *line, bool *has_failure) {
    const char *program = line->operands[0];
    if (program && line->operands[1])
        return ts_usage_error(line, "The doctor examines one program at a time.");
    ts_checks checks = {0};
    TS_TRY(ts_examine_program(program, &checks));
    print_checks(&checks, line->values[JSON].count);
    *has_failure = ts_count_checks(&checks, TS_FAIL);
    return NULL;
}

const ts_subcommand ts_doctor_subcommand = {
    .name = "doctor",
    .operands = "[PROGRAM]",
    .summary = "Say why GPU debugging will not work, and how to mend it.",
    .details = "It checks this machine, and PROGRAM if one is named.",
    .exit_status = "0 if no check failed, 1 if one did, and 2 for a bad argument.",
    .options = OPTIONS,
    .option_count = TS_COUNT(OPTIONS),
    .run = examine,
};
