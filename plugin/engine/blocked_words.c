// What the findings of hangs have in common.
#include "engine/blocked.h"
#include "engine/places.h"
#include "model/members.h"
#include "model/names.h"

const char *ts_who(const ts_tile *tile, const ts_mask *threads) {
    uint32_t count = ts_mask_count(threads);
    return count == 1 ? ts_threads_text(threads, tile->launch->block)
                      : ts_format("%u threads (%s)", count, ts_excerpt(ts_mask_text(threads)));
}

const char *ts_verb(const ts_mask *threads, const char *plural, const char *singular) {
    return ts_mask_count(threads) == 1 ? singular : plural;
}

const char *ts_barrier_name(const ts_wait *wait) {
    return wait->name       ? wait->name
           : wait->is_known ? ts_format("barrier %u", wait->id)
                            : "a barrier";
}

bool ts_same_barrier(const ts_wait *a, const ts_wait *b) {
    return a == b || (b && a->is_known && b->is_known && a->id == b->id);
}

const char *ts_mbarrier_name(const ts_awaited *mbarrier) {
    if (!mbarrier->is_located)
        return "an mbarrier";
    return mbarrier->name ? ts_format("the mbarrier `%s`", mbarrier->name)
                          : ts_format("the mbarrier at 0x%x", mbarrier->state.address);
}

const char *ts_blockage_text(const ts_blocked_group *group) {
    const char *waits = ts_verb(&group->threads, "wait", "waits"),
               *line = ts_line_text(&group->place);
    if (group->wait)
        return ts_format("%s at %s at %s", waits, ts_barrier_name(group->wait), line);
    if (group->mbarrier)
        return ts_format("%s for %s at %s", waits, ts_mbarrier_name(group->mbarrier), line);
    return ts_format("%s at %s", ts_verb(&group->threads, "spin", "spins"), line);
}

// Those that are blocked only because their warp or warpgroup is.
static ts_error describe_followers(const ts_blocked_tile *blocked, ts_mask rest, const char *whole,
                                   ts_text *text) {
    TS_LIST(ts_blocked_group) lines = {0};
    TS_EACH (group, blocked->thread_groups) {
        ts_blocked_group own = {ts_mask_and(&group->threads, &rest)}, *found = NULL;
        if (ts_mask_empty(&own.threads))
            continue;
        TS_TRY(ts_users_place(&group->frames, &own.place));
        TS_EACH (known, lines)
            found = ts_same_line(&known->place, &own.place) ? known : found;
        if (!found)
            *(found = TS_PUSH(ts_scratch, lines)) = own;
        found->threads = ts_mask_or(&found->threads, &own.threads);
    }
    TS_EACH (each, lines)
        ts_addf(text, "; %s %s at %s for the rest of the %s", ts_who(blocked->tile, &each->threads),
                ts_verb(&each->threads, "wait", "waits"), ts_line_text(&each->place), whole);
    return NULL;
}

ts_error ts_describe_others(const ts_blocked_tile *blocked, const ts_mask *described,
                            const char **answer) {
    const ts_tile *tile = blocked->tile;
    ts_text text = {0};
    ts_mask rest = tile->live, whole = ts_mask_first(ts_volume(tile->launch->block));
    TS_EACH (other, blocked->groups) {
        ts_mask untold = ts_mask_without(&other->threads, described);
        rest = ts_mask_without(&rest, &other->threads);
        if (!ts_mask_empty(&untold))
            ts_addf(&text, "; %s %s", ts_who(tile, &other->threads), ts_blockage_text(other));
    }
    ts_mask frozen = ts_mask_and(&rest, &blocked->frozen),
            exited = ts_mask_without(&whole, &tile->live);
    if (!ts_mask_empty(&frozen))
        ts_addf(&text, "; %s %s frozen", ts_who(tile, &frozen), ts_verb(&frozen, "are", "is"));
    rest = ts_mask_without(&rest, &frozen);
    TS_TRY(
        describe_followers(blocked, ts_mask_without(&rest, &blocked->in_warpgroup), "warp", &text));
    TS_TRY(describe_followers(blocked, ts_mask_and(&rest, &blocked->in_warpgroup), "warpgroup",
                              &text));
    if (!ts_mask_empty(&exited))
        ts_addf(&text, "; %s %s exited", ts_who(tile, &exited), ts_verb(&exited, "have", "has"));
    *answer = text.length ? ts_format(" Of the others, %s.", text.data + 2) : "";
    return NULL;
}

ts_finding ts_finding_at(const ts_hang_search *search, const ts_blocked_tile *blocked,
                         const char *kind, const ts_blocked_group *group) {
    return (ts_finding){kind,
                        .kernel = ts_kernel_of(search->grid_state, blocked->tile->launch),
                        .tile = blocked->tile,
                        .frames = group->frames,
                        .place = group->place,
                        .threads = ts_mask_count(&group->threads),
                        .next = ts_format("tile focus %s --thread %u",
                                          ts_tile_options(search->grid_state, blocked->tile),
                                          ts_mask_from(&group->threads, 0)),
                        .stands_at = group->stands_at};
}
