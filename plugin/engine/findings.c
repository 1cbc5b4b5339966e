// The list of findings that the checks of a triage add to.
#include "engine/places.h"
#include "engine/triage.h"
#include "model/names.h"

#include <string.h>

void ts_add_finding(ts_triage *triage, ts_finding finding) {
    ts_finding *found = NULL;
    TS_EACH (known, triage->findings)
        if (known->kernel == finding.kernel && ts_equal(known->message, finding.message))
            found = known;
    if (!found)
        *(found = TS_PUSH(ts_scratch, triage->findings)) = finding;
    if (finding.tile)
        ts_add_tile(found, finding.tile);
}

void ts_add_tile(ts_finding *finding, const ts_tile *tile) {
    if (!finding->tiles.count || finding->tiles.items[finding->tiles.count - 1] != tile->index)
        *TS_PUSH(ts_scratch, finding->tiles) = tile->index;
}

ts_error ts_tell_apart(const ts_finding *finding, const char **line) {
    ts_frame place;
    TS_TRY(ts_users_place(&finding->stands_at, &place));
    *line = ts_line_text(ts_same_line(&place, &finding->place) ? finding->stands_at.items : &place);
    return NULL;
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
