// Reads what emulated processes have recorded.
#pragma once

#include "render/page/origin.h"
#include "tilescope/emulated_events.h"

typedef struct {
    ts_origin origin;
    uint32_t events; // A bit for each.
    ts_hazard_tally tally;
    uint64_t unlisted;
    bool is_heard;  // Its standard error is this process's.
    size_t printed; // Of its hazards.
    TS_LIST(ts_hazard) hazards;
    TS_LIST(ts_emulated_failure) failures;
    ts_strings failed_calls; // Their messages. The program has seen these errors.
    bool is_rule_used[TS_MAX_RULES];
} ts_emulated_process;

typedef TS_LIST(ts_emulated_process) ts_emulated_processes;

// In the order in which they began. It removes their files. A process whose record is damaged has
// given up.
ts_emulated_processes ts_collect_records(const char *folder);
// As if they were one process, with the first one's origin. Equal hazards become one.
ts_emulated_process ts_merge_processes(const ts_emulated_processes *processes);

static inline bool ts_has_event(const ts_emulated_process *process, ts_emulated_event event) {
    return process->events >> event & 1;
}
