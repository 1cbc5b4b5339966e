#include "tools/doctor.h"

#include "doctor/doctor.h"
#include "render/doctor.h"

#include <stdio.h>

#define USAGE "Usage: tilescope doctor [--json] [PROGRAM]"

static const char HELP[] =
    USAGE "\n"
          "Say why GPU debugging will not work, here or with PROGRAM, and how to mend it.\n"
          "\n"
          "  --json  Print one JSON object on one line.\n"
          "\n"
          "Exit status: 0 if no check failed, 1 if one did, 2 for a bad argument.";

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

ts_error ts_run_doctor(char **words, bool *has_failure) {
    const char *program = NULL;
    bool as_json = false, options_ended = false;
    for (; *words; words++) {
        if (options_ended || **words != '-') {
            if (program)
                return ts_errorf("The doctor examines one program at a time. " USAGE);
            program = *words;
        } else if (ts_equal(*words, "--")) {
            options_ended = true;
        } else if (ts_equal(*words, "--json")) {
            as_json = true;
        } else if (ts_equal(*words, "--help") || ts_equal(*words, "-h")) {
            puts(HELP);
            return NULL;
        } else {
            return ts_errorf("There is no option %s. " USAGE, ts_excerpt(*words));
        }
    }
    ts_checks checks = {0};
    TS_TRY(ts_examine_program(program, &checks));
    print_checks(&checks, as_json);
    *has_failure = ts_count_checks(&checks, TS_FAIL);
    return NULL;
}
