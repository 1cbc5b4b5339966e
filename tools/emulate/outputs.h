// What `tilescope emulate` prints and writes when its program has ended.
#pragma once

#include "model/suppressions.h"
#include "tools/emulate/options.h"
#include "tools/emulate/records.h"

typedef struct {
    const ts_emulate_options *options;
    const ts_suppressions *rules;
    ts_emulated_processes processes;
    int wait_status;              // The program's own.
    bool is_found, is_incomplete; // These are the results.
} ts_emulation;

// Refuses a file that could not be written.
ts_error ts_check_emulation_outputs(const ts_emulate_options *options);
ts_error ts_write_emulation_outputs(ts_emulation *run);
