#include "engine/cluster_waits.h"

#include "model/members.h"
#include "model/names.h"
#include "tilescope/session.h"

// A thread that has exited counts as having arrived.
static ts_error is_missing(const ts_tile *tile, bool *answer) {
    ts_waits waits;
    ts_mask rest = tile->live;
    TS_TRY(ts_target->waits(ts_scratch, tile, &waits));
    TS_EACH (wait, waits)
        if (wait->spans_tiles)
            rest = ts_mask_without(&rest, &wait->threads);
    *answer = !ts_mask_empty(&rest);
    return NULL;
}

ts_error ts_report_cluster_wait(const ts_hang_search *search, const ts_blocked_tile *blocked,
                                bool *is_explained) {
    const ts_tile *tile = blocked->tile, *blamed = NULL;
    const ts_blocked_group *first = blocked->groups.items;
    ts_finding finding = ts_finding_at(search, blocked, "cluster-wait", first);
    for (uint32_t rank = 0; rank < tile->launch->cluster_tiles; rank++) {
        const ts_tile *peer;
        bool is_late = false;
        TS_TRY(ts_target->find_tile(tile->launch->id, ts_cluster_member(tile, rank), &peer));
        if (peer && peer != tile)
            TS_TRY(is_missing(peer, &is_late));
        if (!is_late)
            continue;
        *TS_PUSH(ts_scratch, finding.waits_for) = peer->index;
        const ts_blocked_tile *examined = ts_blocked_peer(search, tile, rank);
        bool is_stuck = examined && !examined->works;
        if (!finding.is_certain && (is_stuck || !examined))
            blamed = peer;
        finding.is_certain |= is_stuck;
    }
    *is_explained = blamed;
    if (!blamed)
        return NULL;
    ts_text elsewhere = {0};
    TS_EACH (group, blocked->groups) {
        *TS_PUSH(ts_scratch, finding.waiters) =
            (ts_waiters){ts_mask_count(&group->threads), group->frames};
        if (group != first)
            ts_addf(&elsewhere, " So %s %s at %s.", ts_verb(&group->threads, "do", "does"),
                    ts_who(tile, &group->threads), ts_line_text(&group->place));
    }
    const char *start =
        ts_format("At %s, %s %s at the cluster barrier", ts_line_text(&first->place),
                  ts_who(tile, &first->threads), ts_verb(&first->threads, "wait", "waits"));
    finding.role = TS_EFFECT_IN_PEER;
    finding.threads = ts_mask_count(&blocked->waiting);
    // The numbers of the tiles differ from cluster to cluster.
    finding.key = ts_format("%s%s %d", start, ts_string(&elsewhere), finding.is_certain);
    finding.message =
        ts_format("%s.%s Tile %lu waits there for %s, %s.", start, ts_string(&elsewhere),
                  tile->index, ts_tiles_text(&finding.waits_for),
                  finding.waits_for.count == 1
                      ? ts_format("which %s", finding.is_certain ? "is stuck" : "was not examined")
                      : ts_format("and tile %lu %s", blamed->index,
                                  finding.is_certain ? "is stuck" : "was not examined"));
    finding.next = ts_format("tile %s %s", finding.is_certain ? "stacks" : "triage",
                             ts_tile_options(search->grid_state, blamed));
    ts_add_finding(search->triage, finding);
    return NULL;
}
