// What the emulator's target asks of the debugger, beyond what every target does.
#pragma once

#include "tilescope/emulator.h"
#include "tilescope/target.h"

// Threads are named by their id in the OS.
typedef struct {
    // Whether the program, running or not, runs on the emulator.
    ts_error (*is_emulated)(bool *answer);
    // In the environment of the runs that follow.
    ts_error (*set_variable)(const char *name, const char *value);
    ts_error (*symbol)(const char *name, uint64_t *address);
    ts_error (*read)(uint64_t address, void *into, size_t size);
    ts_error (*write)(uint64_t address, const void *from, size_t size);
    // 0 when there is none.
    ts_error (*selected_thread)(int *answer);
    ts_error (*select_thread)(int thread);
    // `system_call` is orig_rax: negative unless the thread stopped inside one.
    ts_error (*get_registers)(int thread, ts_context *context, int64_t *system_call);
    // Of the selected thread. Its innermost frame is selected afterwards.
    ts_error (*set_registers)(const ts_context *context);
    // The breakpoints at this address let their next hit pass. That replaces any earlier request
    // that has not been used, and 0 only withdraws it.
    ts_error (*skip_next_hit)(uint64_t pc);
    // A thread that resumes at this address must not run the instruction there. The debugger calls
    // emu_hold instead. That replaces any earlier request, and 0 only withdraws it.
    ts_error (*hold_at)(uint64_t pc);
    // Runs the selected thread alone until anything stops it, and shows nothing.
    ts_error (*resume)(void);
    // Runs the host's current line, and shows nothing.
    ts_error (*step_over)(void);
    // Whether the latest stop was for Ctrl-C.
    ts_error (*was_interrupted)(bool *answer);
    // The signal that caused it, such as "SIGFPE", or NULL.
    ts_error (*stop_signal)(const char **answer);
    // The address that the selected thread's SIGSEGV was for, or 0.
    ts_error (*fault_address)(uint64_t *address);
    // While it is on, SIGSEGV goes to the program unseen. It ends with the process.
    ts_error (*pass_faults)(bool is_on);
    ts_error (*instructions)(uint64_t start, uint64_t end, ts_instructions *instructions);
} ts_process_ops;

// NULL where there is no debugger.
extern const ts_process_ops *ts_process;
