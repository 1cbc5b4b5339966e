#include "commands/command.h"

static ts_error run(ts_call *call) {
    (void)call;
    return "This command is not written yet.";
}

const ts_command ts_races_command = {.name = "races", .summary = "Not written yet.", .details = "", .examples = {""}, .run = run};

#include "races/debugger.h"
ts_error ts_brief_race_detector(void) { return NULL; }
const char *ts_explain_race(void) { return ""; }
