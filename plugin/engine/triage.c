#include "engine/triage.h"

#include "engine/hazards.h"
#include "model/hazard_names.h"
#include "tilescope/races.h"
#include "tilescope/session.h"

// Whether a thread is stuck depends on all the others in its tile.
static ts_error take_whole_tiles(const ts_selector *selector, ts_grid_state *grid_state) {
    TS_TRY(ts_select(selector, &grid_state->selection));
    TS_EACH (pick, grid_state->selection.picks)
        if (!ts_mask_empty(&pick->threads))
            pick->threads = pick->tile->live;
    return ts_count_selected(true, grid_state);
}

static void note_ignored_hazards(ts_triage *triage, uint32_t ignored) {
    ts_text kinds = {0};
    TS_EACH_BIT (kind, ignored)
        ts_addf(&kinds, "%s%s", kinds.length ? ", " : "", ts_hazard_names[kind]);
    if (ignored)
        *TS_PUSH(ts_scratch, triage->notes) =
            ts_format("These kinds of hazard are ignored: %s.", kinds.data);
}

static ts_error find_hazards(ts_triage *triage) {
    ts_error error = ts_require_race_detector(false) ?: ts_sync_race_detector();
    if (ts_has_kind(error, TS_ERROR_UNSUPPORTED))
        return NULL;
    if (ts_has_kind(error, TS_ERROR_INTERRUPTED))
        return error;
    if (error) {
        ts_add_unmade_check(triage, ts_format("The hazards cannot be read. %s", error->message),
                            "tile races");
        return NULL;
    }
    triage->checked[TS_CHECK_HAZARDS] = true;
    ts_race_findings findings = ts_latest_race_findings();
    TS_EACH (hazard, findings)
        ts_add_finding(triage, ts_hazard_finding(hazard, hazard - findings.items + 1));
    ts_add_hazard_tally(triage, &findings.tally, findings.unlisted);
    note_ignored_hazards(triage, findings.ignored);
    return NULL;
}

static void check_selection(const ts_selection *selection, ts_triage *triage) {
    if (selection->undecided)
        ts_add_unmade_check(triage,
                            ts_format("The condition cannot be evaluated in %s, so tiles may have "
                                      "been left out.",
                                      ts_plural(selection->undecided, "thread")),
                            "tile triage");
    else if (!ts_count_selection(selection).live)
        ts_add_unmade_check(triage, "No live thread is chosen, so no tile was examined.",
                            "tile list");
}

static const char *summary_of(const ts_grid_state *grid_state, const ts_tiles *resident,
                              const ts_triage *triage) {
    size_t examined = 0;
    TS_EACH (pick, grid_state->selection.picks)
        examined += !ts_mask_empty(&pick->threads);
    bool races = triage->checked[TS_CHECK_HAZARDS];
    return ts_format("Checked the %s tiles, and found no fault, %sno stuck barrier, no polling "
                     "loop and no loop whose exit test cannot change. %sOne stop cannot show that "
                     "a kernel will end.",
                     examined < resident->count ? "chosen" : "resident", races ? "no hazard, " : "",
                     races ? "" : "Races were not looked for. ");
}

ts_error ts_diagnose(const ts_selector *selector, bool may_be_idle, ts_triage *triage) {
    *triage = (ts_triage){0};
    ts_grid_state *grid_state = TS_NEW(ts_scratch, ts_grid_state, 1);
    ts_tiles resident;
    TS_TRY(ts_target->tiles(&resident));
    // Faults and hazards can outlive their kernel.
    if (resident.count)
        TS_TRY(take_whole_tiles(selector, grid_state));
    grid_state->is_kernel_named = selector->has_kernel;
    TS_TRY(ts_find_faults(grid_state, triage));
    bool has_faulted = triage->findings.count && !ts_unmade_check(triage);
    TS_TRY(find_hazards(triage));
    if (!resident.count)
        return may_be_idle || triage->findings.count ? NULL : ts_resident_tiles(&resident);
    check_selection(&grid_state->selection, triage);
    // After a fault, the other warps only seem to hang.
    if (!has_faulted)
        TS_TRY(ts_find_hangs(grid_state, triage));
    if (!triage->findings.count)
        triage->summary = summary_of(grid_state, &resident, triage);
    return NULL;
}
