// The list of findings that the checks of a triage add to.
#include "engine/places.h"
#include "engine/triage.h"
#include "model/names.h"

#include <string.h>

void ts_add_finding(ts_triage *triage, ts_finding finding) {
    ts_finding *found = NULL;
    TS_EACH (known, triage->findings)
        if (known->kernel == finding.kernel &&
            ts_equal(known->key ?: known->message, finding.key ?: finding.message))
            found = known;
    if (!found)
        *(found = TS_PUSH(ts_scratch, triage->findings)) = finding;
    if (!found->stands_at.count)
        found->stands_at = finding.stands_at;
    found->role = TS_MIN(found->role, finding.role);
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

ts_error ts_finish_hangs(ts_triage *triage, size_t first) {
    ts_findings sorted = {0};
    for (ts_role role = TS_CAUSE; role <= TS_MAY_BE_NORMAL; role++)
        for (size_t index = first; index < triage->findings.count; index++)
            if (triage->findings.items[index].role == role)
                *TS_PUSH(ts_scratch, sorted) = triage->findings.items[index];
    TS_EACH (finding, sorted) {
        const char *line;
        if (finding->stands_at.count) {
            TS_TRY(ts_tell_apart(finding, &line));
            finding->message =
                ts_format("%s The stop caught threads elsewhere in the loop, so `tile stacks` "
                          "shows them at %s.",
                          finding->message, line);
        }
        triage->findings.items[first++] = *finding;
    }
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
    if (grid_state->kernels.count == 1 && !grid_state->is_kernel_named)
        return options;
    return ts_format("--kernel %u %s", ts_kernel_of(grid_state, tile->launch)->number, options);
}
