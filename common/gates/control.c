#include "gates/control.h"

#include "base/memory.h"

#include <string.h>

void ts_complete_switches(ts_gate_switches *switches, const ts_gate_control *control,
                          size_t site_count) {
    uint32_t armed = switches->armed & (TS_ARMED_GLOBAL_WRITES - 1);
    uint32_t writes = (switches->global.size ? TS_ARMED_GLOBAL_WRITES : 0) |
                      (switches->shared.size ? TS_ARMED_SHARED_WRITES : 0);
    uint32_t reads = (switches->global.size ? TS_ARMED_GLOBAL_READS : 0) |
                     (switches->shared.size ? TS_ARMED_SHARED_READS : 0);
    switches->armed = armed | (armed ? TS_ARMED_ANY : 0) | (armed & TS_ARMED_WRITES ? writes : 0) |
                      (armed & TS_ARMED_READS ? reads : 0);

    switches->compiled = control->compiled;
    memset(switches->sites, 0, sizeof switches->sites);
    for (size_t site = 0; site < site_count && armed & TS_ARMED_LINES; site++)
        switches->sites[site % TS_GATE_SITE_GROUPS] |= control->sites[site];

    uint64_t low = UINT64_MAX, past = 0;
    for (uint32_t i = 0; i < control->marked_count; i++) {
        low = TS_MIN(low, control->marked[i].tile);
        past = TS_MAX(past, control->marked[i].tile + 1);
    }
    switches->marked = past ? (ts_gate_span){low, past - low} : (ts_gate_span){0};
}
