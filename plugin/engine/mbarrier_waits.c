// An mbarrier's state says what it lacks: arrivals, or bytes. The code says which instructions
// supply those, and which of the tile's threads could still reach them.
//
// In a stuck pipeline every side waits for another, so the cause is chosen by how odd each lack is.
// Bytes that no thread owes, or arrivals that no thread can make, come first. Suppliers that are
// blocked in some other way pass the blame on. Then come arrivals that have begun and stopped, and
// last an mbarrier that has none at all. Where tiles supply each other, their cluster is compared.
#include "engine/mbarrier_waits.h"

#include "engine/mbarrier_names.h"
#include "engine/places.h"
#include "engine/reach.h"
#include "model/names.h"
#include "tilescope/session.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    OWED_ELSEWHERE, // By threads or tiles that are blocked for a reason of their own.
    UNTOUCHED,
    PART_ARRIVED,
    NO_SUPPLIER,
    WRONG_BYTES,
} oddity;

typedef struct {
    const ts_blocked_tile *blocked;
    const ts_blocked_group *largest;
    ts_mask waiters, suppliers;
    ts_site_list sites;
    bool is_remote;        // Other tiles of the cluster may supply it.
    bool knows_suppliers;  // The code ties some arrival to it.
    bool has_other_source; // Some arrival that the code ties to no mbarrier may be one for it.
    oddity oddity;
} lack;

typedef TS_LIST(lack) lacks;

typedef struct {
    ts_hang_search *search;
    ts_map sites;   // By the address of a wait, and of its function.
    ts_map names;   // By the addresses of a wait and of its mbarrier.
    lacks *by_tile; // As the search has them.
} mbarrier_search;

static const ts_mbarrier *state_of(const lack *each) {
    return &each->largest->mbarrier->state;
}

static ts_error sites_around(mbarrier_search *job, uint64_t pc, const ts_mbarrier_sites **sites) {
    void **own = ts_map_at(ts_scratch, &job->sites, &pc, sizeof pc);
    if (!*own) {
        uint64_t start, end;
        TS_TRY(ts_target->function_at(pc, &start, &end, &(uint32_t){0}));
        void **known = ts_map_at(ts_scratch, &job->sites, &start, sizeof start);
        if (!*known) {
            ts_mbarrier_sites found;
            TS_TRY(ts_target->mbarrier_sites(pc, &found));
            *known = ts_copy(ts_scratch, &found, sizeof found);
        }
        *own = *known;
    }
    *sites = *own;
    return NULL;
}

static ts_error name_once(mbarrier_search *job, const ts_blocked_group *group,
                          const ts_mbarrier_sites *sites) {
    uint64_t key[] = {group->spin.pc, group->mbarrier->state.address};
    const char ***known = (const char ***)ts_map_at(ts_scratch, &job->names, key, sizeof key);
    if (!*known) {
        TS_TRY(ts_name_mbarrier(group, sites, &group->mbarrier->name));
        *known = &group->mbarrier->name;
    }
    group->mbarrier->name = **known;
    return NULL;
}

static ts_error threads_that_reach(mbarrier_search *job, const ts_blocked_tile *blocked,
                                   uint64_t goal, ts_mask *threads) {
    TS_EACH (group, blocked->thread_groups) {
        bool can = false;
        if (group->frames.count)
            TS_TRY(ts_can_reach(&job->search->reachable, &group->frames, goal, &can));
        if (can)
            *threads = ts_mask_or(threads, &group->threads);
    }
    return NULL;
}

static ts_error find_suppliers(mbarrier_search *job, lack *each) {
    const ts_mbarrier_sites *all;
    TS_TRY(sites_around(job, each->largest->spin.pc, &all));
    TS_TRY(name_once(job, each->largest, all));
    each->sites = ts_sites_of_mbarrier(all, each->largest);
    TS_EACH (site, each->sites) {
        each->is_remote |= (*site)->is_remote;
        each->knows_suppliers |= (*site)->actions & TS_ARRIVES;
        if ((*site)->actions & TS_ARRIVES)
            TS_TRY(threads_that_reach(job, each->blocked, (*site)->pc, &each->suppliers));
    }
    each->has_other_source = !all->is_whole_kernel;
    TS_EACH (site, *all)
        each->has_other_source |= !site->reach && site->actions & TS_ARRIVES;
    each->is_remote &= each->blocked->tile->launch->cluster_tiles > 1;
    return NULL;
}

// With a multicast, a tile gets bytes from each peer that has announced its own for that phase.
static ts_error awaits_multicast(const lack *each, bool *answer) {
    const ts_tile *tile = each->blocked->tile, *peer;
    bool is_multicast = false;
    TS_EACH (site, each->sites)
        is_multicast |= (*site)->is_remote && (*site)->actions & TS_DELIVERS_BYTES;
    *answer = false;
    for (uint32_t rank = 0; is_multicast && rank < tile->launch->cluster_tiles; rank++) {
        ts_mbarrier state = {0};
        TS_TRY(ts_target->find_tile(tile->launch->id, ts_cluster_member(tile, rank), &peer));
        if (peer)
            TS_TRY(ts_target->read_mbarrier(peer, state_of(each)->address, &state));
        *answer |= state.has_state && state.phase == state_of(each)->phase &&
                   state.arrived < state.expected;
    }
    return NULL;
}

// Whether some supplier is blocked by what no wait for an mbarrier explains.
static ts_error is_owed_elsewhere(mbarrier_search *job, const lack *each, bool *answer) {
    ts_mask frozen = ts_mask_and(&each->suppliers, &each->blocked->frozen);
    *answer = !ts_mask_empty(&frozen);
    TS_EACH (group, each->blocked->groups) {
        ts_mask common = ts_mask_and(&group->threads, &each->suppliers);
        bool is_held_up = false;
        if (group->mbarrier || ts_mask_empty(&common))
            continue;
        if (group->wait)
            TS_TRY(ts_is_held_up(job->search, each->blocked, group, &is_held_up));
        *answer |= !is_held_up;
    }
    return NULL;
}

static ts_error judge(mbarrier_search *job, lack *each) {
    const ts_mbarrier *state = state_of(each);
    bool is_owed;
    if (state->has_state && state->arrived == state->expected) {
        TS_TRY(awaits_multicast(each, &is_owed));
        each->oddity = is_owed ? OWED_ELSEWHERE : WRONG_BYTES;
    } else if (each->knows_suppliers && !each->has_other_source && !each->is_remote &&
               ts_mask_empty(&each->suppliers)) {
        each->oddity = NO_SUPPLIER;
    } else {
        TS_TRY(is_owed_elsewhere(job, each, &is_owed));
        each->oddity = is_owed                              ? OWED_ELSEWHERE
                       : state->has_state && state->arrived ? PART_ARRIVED
                                                            : UNTOUCHED;
    }
    return NULL;
}

static ts_error find_lacks(mbarrier_search *job, const ts_blocked_tile *blocked, lacks *found) {
    TS_EACH (group, blocked->groups) {
        lack *own = NULL;
        if (!group->mbarrier)
            continue;
        TS_EACH (known, *found)
            own = known->largest->mbarrier == group->mbarrier ? known : own;
        if (!own)
            *(own = TS_PUSH(ts_scratch, *found)) = (lack){blocked, group};
        if (ts_mask_count(&group->threads) > ts_mask_count(&own->largest->threads))
            own->largest = group;
        own->waiters = ts_mask_or(&own->waiters, &group->threads);
    }
    TS_EACH (each, *found) {
        if (each->largest->mbarrier->is_located)
            TS_TRY(find_suppliers(job, each));
        TS_TRY(judge(job, each));
    }
    return NULL;
}

// Between mbarriers that have no arrival, the blame goes to the producer's: it has fewer waiters.
static bool is_odder(const lack *a, const lack *b) {
    if (a->oddity != b->oddity)
        return a->oddity > b->oddity;
    return a->oddity == UNTOUCHED && ts_mask_count(&a->waiters) < ts_mask_count(&b->waiters);
}

static bool is_cause(const mbarrier_search *job, const lack *each, const lacks *own) {
    bool is_coupled = false, answer = each->oddity != OWED_ELSEWHERE;
    if (each->oddity >= NO_SUPPLIER)
        return true;
    TS_EACH (other, *own) {
        answer &= !is_odder(other, each) && (other->oddity != OWED_ELSEWHERE || other->is_remote);
        is_coupled |= other->is_remote;
    }
    const ts_tile *tile = each->blocked->tile;
    for (uint32_t rank = 0; is_coupled && rank < tile->launch->cluster_tiles; rank++) {
        const ts_blocked_tile *peer = ts_blocked_peer(job->search, tile, rank);
        if (peer)
            TS_EACH (other, job->by_tile[peer - job->search->tiles.items])
                answer &= !is_odder(other, each);
    }
    return answer;
}

static ts_error lines_of(const lack *each, uint32_t action, ts_frames *lines) {
    TS_EACH (site, each->sites) {
        ts_frame place;
        if (!((*site)->actions & action))
            continue;
        TS_TRY(ts_users_place_of((*site)->pc, &place));
        bool is_new = true;
        TS_EACH (known, *lines)
            is_new &= !ts_same_line(known, &place);
        if (is_new)
            *TS_PUSH(ts_scratch, *lines) = place;
    }
    return NULL;
}

static const char *lines_text(const ts_frames *lines) {
    enum { MOST_TOLD = 4 };
    ts_text text = {0};
    for (size_t index = 0; index < TS_MIN(lines->count, MOST_TOLD); index++)
        ts_addf(&text, "%s%s",
                !index                     ? ""
                : index + 1 < lines->count ? ", "
                                           : " and ",
                ts_line_text(&lines->items[index]));
    if (lines->count > MOST_TOLD)
        ts_addf(&text, " and %s", ts_plural(lines->count - MOST_TOLD, "other line"));
    return ts_string(&text);
}

static void add_waiters(const lack *each, ts_text *text, ts_finding *finding) {
    const ts_blocked_group *first = each->largest;
    const ts_tile *tile = each->blocked->tile;
    const ts_mbarrier *state = state_of(each);
    ts_addf(text, "At %s, %s %s for %s", ts_line_text(&first->place), ts_who(tile, &first->threads),
            ts_verb(&first->threads, "wait", "waits"), ts_mbarrier_name(first->mbarrier));
    if (state->has_state && (state->arrived < state->expected || !state->pending_bytes))
        ts_addf(text, ", which has %u of %s", state->arrived,
                ts_plural(state->expected, "arrival"));
    if (state->has_state && state->pending_bytes)
        ts_addf(text, state->pending_bytes > 0 ? "%s lacks %s" : "%s has had %s too many",
                state->arrived < state->expected ? " and" : ", which",
                ts_plural(abs(state->pending_bytes), "transaction byte"));
    ts_add(text, first->mbarrier->is_located
                     ? "."
                     : ". At this point of the loop, no register says which.");
    TS_EACH (group, each->blocked->groups) {
        if (group->mbarrier != first->mbarrier)
            continue;
        *TS_PUSH(ts_scratch, finding->waiters) =
            (ts_waiters){ts_mask_count(&group->threads), group->frames};
        if (group == first)
            continue;
        ts_addf(text, " So %s %s at %s.", ts_verb(&group->threads, "do", "does"),
                ts_who(tile, &group->threads), ts_line_text(&group->place));
        if (!finding->stands_at.count)
            finding->stands_at = group->stands_at;
    }
}

static ts_error add_byte_sources(const lack *each, ts_text *text, ts_finding *finding) {
    ts_frames announced = {0}, copied = {0};
    TS_TRY(lines_of(each, TS_ANNOUNCES_BYTES, &announced));
    TS_TRY(lines_of(each, TS_DELIVERS_BYTES, &copied));
    TS_TRY(lines_of(each, TS_ANNOUNCES_BYTES | TS_DELIVERS_BYTES, &finding->supplied_at));
    if (each->oddity == OWED_ELSEWHERE) {
        ts_add(text, " Another tile of the cluster has probably not begun its multicast");
        ts_addf(text, "%s%s.", copied.count ? " at " : "", lines_text(&copied));
        return NULL;
    }
    ts_addf(text,
            " It has all its arrivals, so %s bytes were announced%s%s than were copied%s%s%s.",
            state_of(each)->pending_bytes > 0 ? "more" : "fewer", announced.count ? " at " : "",
            lines_text(&announced), copied.count ? " at " : "", lines_text(&copied),
            state_of(each)->pending_bytes > 0 ? ", unless a copy is still under way" : "");
    return NULL;
}

// The other group that holds all the suppliers, or NULL.
static const ts_blocked_group *group_of_suppliers(const lack *each) {
    TS_EACH (group, each->blocked->groups)
        if (!memcmp(&group->threads, &each->suppliers, sizeof each->suppliers) &&
            group->mbarrier != each->largest->mbarrier)
            return group;
    return NULL;
}

static ts_error add_arrival_sources(const lack *each, ts_text *text, ts_finding *finding) {
    TS_TRY(lines_of(each, TS_ARRIVES, &finding->supplied_at));
    if (!finding->supplied_at.count)
        return NULL;
    const ts_blocked_group *group = group_of_suppliers(each);
    const char *who = ts_who(each->blocked->tile, &each->suppliers);
    finding->suppliers = each->suppliers;
    ts_addf(text, " %s arrivals come from %s", each->has_other_source ? "Some of its" : "Its",
            lines_text(&finding->supplied_at));
    if (ts_mask_empty(&each->suppliers))
        ts_add(text, ", which no live thread of the tile can reach any more.");
    else if (group)
        ts_addf(text, ", which only %s can reach, and %s %s.", who,
                ts_verb(&group->threads, "they", "it"), ts_blockage_text(group));
    else
        ts_addf(text, ", which %s can still reach.", who);
    if (each->is_remote)
        ts_add(text, " Other tiles of the cluster may owe some too.");
    return NULL;
}

static const char *suspicion(const lack *each, const lacks *own) {
    const ts_mbarrier *state = state_of(each);
    bool is_circle = own->count > 1;
    if (each->oddity == NO_SUPPLIER)
        return " Probably a thread left too early, or the mbarrier expects too many.";
    if (each->oddity == PART_ARRIVED)
        return ts_format(" Probably %s, or the mbarrier expects too many.",
                         state->expected - state->arrived == 1 ? "one arrival was skipped"
                                                               : "some arrivals were skipped");
    if (each->oddity == UNTOUCHED && is_circle && state->has_state)
        return " No side can begin, as when a wait has the wrong parity or an arrival was skipped.";
    return each->oddity == UNTOUCHED ? " If nothing else will end that wait, this is the hang."
                                     : "";
}

static ts_error report_lack(mbarrier_search *job, const lack *each, const lacks *own) {
    const ts_mbarrier *state = state_of(each);
    ts_finding finding = ts_finding_at(job->search, each->blocked, "mbarrier-wait", each->largest);
    finding.threads = ts_mask_count(&each->waiters);
    finding.mbarrier = each->largest->mbarrier;
    ts_text text = {0};
    add_waiters(each, &text, &finding);
    bool has_arrivals = state->has_state && state->arrived == state->expected;
    TS_TRY((has_arrivals ? add_byte_sources : add_arrival_sources)(each, &text, &finding));
    if (each->blocked->works && each->oddity < NO_SUPPLIER) {
        finding.role = TS_MAY_BE_NORMAL;
        ts_add(&text, " Other warps of the tile are still at work, so this wait may be normal.");
    } else if (is_cause(job, each, own)) {
        const char *others = "";
        ts_mask told = group_of_suppliers(each) ? ts_mask_or(&each->waiters, &finding.suppliers)
                                                : each->waiters;
        if (!each->blocked->works)
            TS_TRY(ts_describe_others(each->blocked, &told, &others));
        finding.role = state->has_state || each->oddity == NO_SUPPLIER ? TS_CAUSE : TS_UNEXPLAINED;
        ts_addf(&text, "%s%s", suspicion(each, own), others);
    } else {
        finding.role = TS_EFFECT;
        ts_add(&text, " This wait is probably an effect, not the cause.");
    }
    finding.message = text.data;
    ts_add_finding(job->search->triage, finding);
    return NULL;
}

ts_error ts_report_mbarriers(ts_hang_search *search) {
    mbarrier_search job = {search, .by_tile = TS_NEW(ts_scratch, lacks, search->tiles.count)};
    for (size_t index = 0; index < search->tiles.count; index++)
        TS_TRY(find_lacks(&job, &search->tiles.items[index], &job.by_tile[index]));
    for (size_t index = 0; index < search->tiles.count; index++)
        TS_EACH (each, job.by_tile[index])
            TS_TRY(report_lack(&job, each, &job.by_tile[index]));
    return NULL;
}
