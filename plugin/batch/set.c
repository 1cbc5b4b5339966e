#include "commands/command.h"

static ts_error run(ts_call *call) {
    (void)call;
    return "This command is not written yet.";
}

const ts_command ts_set_command = {.name = "set", .summary = "Not written yet.", .details = "", .examples = {""}, .run = run};
