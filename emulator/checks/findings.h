// The list of hazards: one for each pair of lines.
#pragma once

#include "emulator/checks/access.h"
#include "tilescope/hazards.h"

extern ts_hazards tilescope_hazards;

static inline bool tsrt_ignores(ts_hazard_kind kind) {
    const ts_hazard_choices *choices = &tilescope_hazards.choices;
    uint32_t ignored = choices->overrides_environment ? choices->ignored
                                                      : tilescope_hazards.ignored_by_environment;
    return ignored >> kind & 1;
}

typedef struct {
    ts_access_kind kind;
    uint64_t tile;
    uint32_t thread;
    uint64_t safepoint;
} tsrt_reported_access;

typedef struct {
    ts_hazard_kind kind;
    const ts_emulated_launch *launch;
    tsrt_reported_access first, second;
    const tsrt_area *area; // NULL for a barrier.
    const uint8_t *address;
} tsrt_finding;

// One access, or one opening of a barrier, counts once for each pair of lines.
extern uint64_t tsrt_event;
static inline void tsrt_begin_event(void) {
    tsrt_event++;
}

// Returns whether to stop for it.
bool tsrt_report(const tsrt_finding *finding);
// Prints the new ones, or has the debugger read them.
void tsrt_show_findings(void);
