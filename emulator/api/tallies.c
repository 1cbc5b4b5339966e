#include "emulator/api/tallies.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096 };

static void finish(void *object) {
    tsrt_tally *tally = object;
    tsrt_end_sharing(&tally->share, tally->counts, tally->has_joined);
    if (!tally->has_joined)
        free(tally->counts);
}

static tsrt_tally *keep(tsrt_tally tally) {
    static const tsrt_kind TALLY = {finish};
    return memcpy(tsrt_create(&TALLY, sizeof tally), &tally, sizeof tally);
}

tsrt_tally *tsrt_new_tally(void) {
    tsrt_tally tally = {aligned_alloc(PAGE, PAGE)};
    if (tally.counts && tsrt_begin_sharing(&tally.share, memset(tally.counts, 0, PAGE), PAGE))
        return keep(tally);
    free(tally.counts);
    return NULL;
}

tsrt_tally *tsrt_join_tally(const tsrt_share *share) {
    tsrt_tally tally = {tsrt_join_sharing(share), *share, true};
    return tally.counts ? keep(tally) : NULL;
}

void tsrt_reach_tally(tsrt_tally *tally, uint64_t record) {
    uint64_t reached = tally->counts->reached;
    while (reached < record &&
           !atomic_compare_exchange_weak(&tally->counts->reached, &reached, record))
        continue;
}
