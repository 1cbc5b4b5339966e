// Asks the driver about itself and its GPUs, in a child process. CUDA must not start inside the
// debugger, and a sick driver hangs or crashes its caller.
#pragma once

#include "doctor/checks.h"

#include <stdio.h>

typedef struct {
    const char *name;
    uint32_t architecture; // 90 for sm_90.
    // These are 0 or 1, and -1 when unknown.
    int is_prohibited, has_watchdog, can_preempt, uses_mps, has_managed, has_concurrent_managed;
} ts_gpu;

typedef TS_LIST(ts_gpu) ts_gpus;

typedef struct {
    const char *path;  // With links resolved, so it ends in the version. NULL if it did not load.
    const char *error; // The loader's, if it gave one.
} ts_library;

typedef struct {
    ts_library driver, debugger;
    ts_release release;
    int status;                  // cuInit's, and -1 if that never returned.
    const char *status_name;     // Such as CUDA_ERROR_NO_DEVICE.
    const char *failure;         // Of the child, or NULL.
    const char *visible_devices; // CUDA_VISIBLE_DEVICES, or NULL.
    ts_gpus gpus;
} ts_driver;

// `environment` is the one that the program would get, or NULL for that of this process.
ts_error ts_ask_driver(const char *const *environment, ts_driver *driver);
// The child's side: `tilescope probe SUBJECT`.
ts_error ts_probe(const char *subject, FILE *out);
