// The list of findings that the checks of a triage add to.
#include "engine/triage.h"

#include <string.h>

void ts_add_finding(ts_triage *triage, ts_finding finding) {
    ts_finding *found = NULL;
    TS_EACH (known, triage->findings)
        if (known->kernel == finding.kernel && ts_equal(known->message, finding.message))
            found = known;
    if (!found)
        *(found = TS_PUSH(ts_scratch, triage->findings)) = finding;
    if (finding.tile &&
        (!found->tiles.count || found->tiles.items[found->tiles.count - 1] != finding.tile->index))
        *TS_PUSH(ts_scratch, found->tiles) = finding.tile->index;
}

void ts_add_unmade_check(ts_triage *triage, const char *message, const char *next) {
    // It goes first, where no limit on the number shown can hide it.
    (void)TS_PUSH(ts_scratch, triage->findings);
    ts_finding *first = triage->findings.items;
    memmove(first + 1, first, (triage->findings.count - 1) * sizeof *first);
    *first = (ts_finding){TS_NOT_CHECKED, true, .message = message, .next = next};
}

const ts_finding *ts_unmade_check(const ts_triage *triage) {
    const ts_finding *first = triage->findings.items;
    return triage->findings.count && ts_equal(first->kind, TS_NOT_CHECKED) ? first : NULL;
}

const char *ts_tile_options(const ts_grid_state *grid_state, const ts_tile *tile) {
    const char *options = ts_format("--tile %lu", tile->index);
    if (grid_state->kernels.count == 1)
        return options;
    return ts_format("--kernel %u %s", ts_kernel_of(grid_state, tile->launch)->number, options);
}
