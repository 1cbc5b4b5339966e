#include "doctor/doctor.h"
#include "cmdline/command.h"
#include "render/doctor.h"

static ts_error run_doctor(ts_call *call) {
    ts_checks checks = {0};
    TS_TRY(ts_examine_debuggee(call->operand, &checks));
    if (call->json)
        ts_doctor_json(call->json, &checks);
    else
        ts_doctor_text(&call->page, &checks);
    return NULL;
}

const ts_command ts_doctor_command = {
    .name = "doctor",
    .usage = "[LOCATION | BREAKPOINT-NUMBER]",
    .operand = TS_LOCATION,
    .works_without_gpu = true,
    .summary = "Say why GPU debugging will not work, and how to mend it.",
    .details = "It checks the debugger, the driver, the GPU, and the program's GPU code, debug "
               "info and sources. It works before `run`.\n"
               "It also says why the given location or breakpoint stops no GPU thread. Without "
               "one, it does so for each breakpoint that has not been hit.",
    .examples = {"", "ring_sum.cu:16", "2"},
    .run = run_doctor,
};
