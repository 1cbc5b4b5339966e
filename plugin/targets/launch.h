// Follows the host into a launch on a GPU, for `tile enter`.
#pragma once

#include "base/text.h"

typedef TS_LIST(uint32_t) ts_kernel_numbers;

// What that takes of the debugger. Each operation that moves the program returns at its next stop,
// and shows nothing.
typedef struct {
    // Makes the debugger stop when a kernel begins, and marks the selected frame.
    ts_error (*begin)(void);
    // Undoes as much of that as was done.
    void (*end)(void);
    // Runs the host's line, but stops on entering any of these functions that the program has.
    ts_error (*next)(const ts_strings *functions);
    // Runs until the selected frame returns.
    ts_error (*finish)(void);
    ts_error (*resume)(void);
    // Of the selected frame. NULL if it has no name, or the program has ended.
    ts_error (*function)(const char **name);
    ts_error (*is_on_gpu)(bool *answer);
    // What the function that has just finished returned, as a number and as a cudaError_t.
    ts_error (*result)(int *code, const char **name);
    ts_error (*active_kernels)(ts_kernel_numbers *kernels);
    ts_error (*focus_kernel)(uint32_t kernel);
    // Selects the frame that the marked one has called, if it is still inside a call.
    ts_error (*select_callee)(bool *exists);
} ts_launch_ops;

// As the host's run_into_launch.
ts_error ts_follow_launch(const ts_launch_ops *debugger, const char **failure);
