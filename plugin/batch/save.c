#include "commands/command.h"

static ts_error run(ts_call *call) {
    (void)call;
    return "This command is not written yet.";
}

const ts_command ts_save_command = {.name = "save", .summary = "Not written yet.", .details = "", .examples = {""}, .run = run};
