#include "engine/triage.h"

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

const char *ts_tile_options(const ts_census *census, const ts_tile *tile) {
    const char *options = ts_format("--tile %lu", tile->index);
    if (census->kernels.count == 1)
        return options;
    return ts_format("--kernel %u %s", ts_kernel_of(census, tile->launch)->number, options);
}

// Whether a thread is stuck depends on all the others in its tile.
static ts_error take_whole_tiles(const ts_selector *selector, ts_census *census) {
    TS_TRY(ts_select(selector, &census->selection));
    TS_EACH (pick, census->selection.picks)
        if (!ts_mask_empty(&pick->threads))
            pick->threads = pick->tile->live;
    return ts_count_selected(true, census);
}

ts_error ts_diagnose(const ts_selector *selector, ts_triage *triage) {
    *triage = (ts_triage){0};
    ts_census *census = TS_NEW(ts_scratch, ts_census, 1);
    ts_error no_census = take_whole_tiles(selector, census);
    ts_tiles resident = {0};
    if (no_census && (ts_target->tiles(&resident) || resident.count))
        return no_census;
    // A fault can outlive its kernel. After one, the other warps only seem to hang.
    TS_TRY(ts_find_faults(census, triage));
    if (triage->findings.count)
        return NULL;
    TS_TRY(no_census);
    return ts_find_hangs(census, triage);
}
