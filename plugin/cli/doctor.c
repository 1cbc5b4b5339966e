#include "cli/doctor.h"

#include "doctor/doctor.h"
#include "report/doctor.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USAGE "Usage: tilescope doctor [--json] [PROGRAM]"

static ts_page standard_output(ts_text *text) {
    struct winsize size = {0};
    bool is_terminal = !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    bool wants_colour = !*(getenv("NO_COLOR") ?: "") && !ts_equal(getenv("TERM"), "dumb");
    return (ts_page){text, size.ws_col ?: SIZE_MAX, SIZE_MAX, is_terminal && wants_colour};
}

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
        ts_page page = standard_output(&text);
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
                return "The doctor examines one program at a time. " USAGE;
            program = *words;
        } else if (ts_equal(*words, "--")) {
            options_ended = true;
        } else if (ts_equal(*words, "--json")) {
            as_json = true;
        } else if (ts_equal(*words, "--help") || ts_equal(*words, "-h")) {
            puts(USAGE);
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
