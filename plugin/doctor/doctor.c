#include "doctor/doctor.h"

#include "doctor/child.h"
#include "doctor/debuggee.h"
#include "doctor/debugger.h"
#include "doctor/program_checks.h"
#include "doctor/system.h"
#include "doctor/unbound.h"
#include "tilescope/gates.h"

#include <unistd.h>

static ts_error check_machine(ts_checks *checks, const char *const *environment,
                              ts_platform *platform) {
    ts_driver driver;
    TS_TRY(ts_ask_driver(environment, &driver));
    if (platform->gpus.count && !driver.gpus.count) {
        ts_add_check(checks, "gpu", TS_OK, "The program is using %s.",
                     ts_gpus_text(&platform->gpus));
        ts_add_check(checks, "driver", TS_WARN,
                     "It works for the program, but showed a second process no GPU, so the rest is "
                     "unknown. Ask again when the program has ended.");
    } else {
        ts_check_driver(checks, &driver);
        platform->gpus = platform->gpus.count ? platform->gpus : driver.gpus;
    }
    platform->driver = driver.release;
    ts_check_ptrace(checks);
    return NULL;
}

static void check_emulator(ts_checks *checks) {
    ts_add_check(checks, "emulator", TS_OK,
                 "It runs on the emulator, so it needs no GPU, driver or cuda-gdb.");
    ts_check_ptrace(checks);
}

ts_error ts_examine_program(const char *program, ts_checks *checks) {
    ts_strings files = {0};
    if (program) {
        const char *path = access(program, F_OK) ? ts_find_program(program) ?: program : program;
        TS_TRY(ts_check_program_file(path));
        *TS_PUSH(ts_scratch, files) = path;
        TS_TRY(ts_add_libraries(path, &files));
    }
    if (ts_is_emulated(&files)) {
        check_emulator(checks);
        return NULL;
    }
    ts_platform platform = {0};
    TS_TRY(ts_check_debugger(checks, &platform.debugger));
    TS_TRY(check_machine(checks, NULL, &platform));
    return ts_check_program(checks, &files, &platform);
}

// This machine's driver plays no part in a core dump or a remote program.
static void check_distant_gpus(ts_checks *checks, const ts_host_state *state, const ts_gpus *gpus) {
    if (gpus->count)
        ts_add_check(checks, "gpu", TS_OK, "The %s %s.",
                     state->is_dump ? "dump is from" : "remote program is using",
                     ts_gpus_text(gpus));
    else
        ts_add_check(checks, "gpu", TS_WARN, "Unknown. %s",
                     state->is_dump ? "Open the GPU's dump with `target cudacore FILE`."
                                    : "Run `tilescope doctor` on the remote machine.");
}

static ts_error check_gates(ts_checks *checks) {
    ts_error absence = ts_require_gates();
    if (absence)
        ts_add_check(checks, "gates", TS_WARN,
                     "They are off, so there are no catches or launch numbers, and tile "
                     "breakpoints are slower. %s",
                     absence->message);
    else
        ts_add_check(checks, "gates", TS_OK, "They are on, for %s.",
                     ts_gates->mode() == TS_GATES_ON
                         ? "all code that has PTX"
                         : "code built with -G, and for what is asked before optimised code loads");
    return ts_only_interruption(absence);
}

static ts_error check_gpu_debuggee(ts_checks *checks, const ts_strings *files) {
    ts_host_state state;
    ts_platform platform = {0};
    TS_TRY(ts_host->state(&state));
    TS_TRY(ts_debuggee_gpus(&platform.gpus));
    TS_TRY(ts_check_debugger(checks, &platform.debugger));
    if (state.is_dump || state.is_remote) {
        check_distant_gpus(checks, &state, &platform.gpus);
    } else {
        const char *const *environment;
        TS_TRY(ts_debuggee_environment(&environment));
        TS_TRY(check_machine(checks, environment, &platform));
    }
    if (!state.is_dump)
        TS_TRY(check_gates(checks));
    return ts_check_program(checks, files, &platform);
}

ts_error ts_examine_debuggee(const char *operand, ts_checks *checks) {
    ts_checks breakpoints = {0};
    ts_strings files = {0};
    // First, so that a bad operand fails at once.
    TS_TRY(ts_check_breakpoints(&breakpoints, operand));
    TS_TRY(ts_debuggee_files(&files));
    if (ts_is_emulated(&files))
        check_emulator(checks);
    else
        TS_TRY(check_gpu_debuggee(checks, &files));
    TS_EACH (check, breakpoints)
        *TS_PUSH(ts_scratch, *checks) = *check;
    return NULL;
}
