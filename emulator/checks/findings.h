// The list of hazards: one for each pair of lines.
#pragma once

#include "emulator/checks/access.h"
#include "emulator/checks/choice.h"
#include "emulator/checks/stacks.h"
#include "tilescope/hazards.h"

extern ts_hazards tilescope_hazards;

static inline bool tsrt_ignores(ts_hazard_kind kind) {
    const ts_hazard_choices *choices = &tilescope_hazards.choices;
    uint32_t ignored = choices->overrides_environment ? choices->ignored
                                                      : tilescope_hazards.ignored_by_environment;
    return ignored >> kind & 1;
}

// One side of a finding. What is left 0 is not shown. Strings need only last for the report.
typedef struct {
    ts_access_kind kind;
    uint64_t tile;
    uint32_t thread;
    uint64_t safepoint; // A plain one, or what tsrt_with_callers gave.
    ts_actor actor;
    // The kernel's symbol or the call's name. For a thread, NULL means the finding's own launch,
    // which then gives the grid, the block and the host's stack too.
    const char *name;
    ts_dim3 grid, block;
    uint32_t host_stack; // Of the launch, the call or the host's access.
    const char *stream;  // It follows "on", as in "stream 2" or "the default stream".
    const char *action;  // In place of the kind's verb, as in "starts a cp.async to it".
} tsrt_reported_access;

typedef struct {
    ts_hazard_kind kind;
    const ts_emulated_launch *launch;   // NULL if the host has met it. It is then printed at once.
    tsrt_reported_access first, second; // A lone side is the second.
    const tsrt_area *area;              // NULL for a barrier, or for the host's pageable memory.
    const uint8_t *address;
    const char *remedy; // A sentence. Races in one launch and barriers have one by default.
    const char *detail; // A line of its own with no capital or full stop: "lane 17 has exited".
} tsrt_finding;

// One access, or one opening of a barrier, counts once for each pair of lines.
extern uint64_t tsrt_event;
static inline void tsrt_begin_event(void) {
    tsrt_event++;
}

// Returns whether to stop for it: by tsrt_stop_for_race in a CUDA thread, and else by
// tsrt_stop_for_host_finding. Any thread may call it, also in a handler of its own fault. Races of
// streams or the host count as one if the host's lines and the operations' names are the same.
bool tsrt_report(const tsrt_finding *finding);
// Whether a bad read is to be a finding, and give zero.
extern bool tsrt_keeps_going;
// Brings the process's record up to date with the list and its tally.
void tsrt_publish_findings(void);
// Prints the new ones, or has the debugger read them.
void tsrt_show_findings(void);
