#include "model/members.h"

#include <string.h>

void ts_members_add(ts_members *members, uint64_t tile, const ts_mask *threads) {
    struct ts_like_tiles *found = NULL;
    TS_EACH (like, *members)
        if (!memcmp(&like->threads, threads, sizeof *threads))
            found = like;
    if (!found) {
        found = TS_PUSH(ts_scratch, *members);
        found->threads = *threads;
    }
    *TS_PUSH(ts_scratch, found->tiles) = tile;
}

static bool follows_pattern(const ts_mask *threads, ts_dim3 block, uint32_t pattern) {
    ts_mask whole = ts_mask_first(ts_volume(block));
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)
        if (threads->warp[warp] != (whole.warp[warp] & pattern))
            return false;
    return true;
}

const char *ts_threads_text(const ts_mask *threads, ts_dim3 block) {
    if (ts_mask_count(threads) == 1)
        return ts_format("thread %s", ts_mask_text(threads));
    return follows_pattern(threads, block, UINT32_MAX)   ? "all threads"
           : follows_pattern(threads, block, 0xaaaaaaaa) ? "odd threads"
           : follows_pattern(threads, block, 0x55555555)
               ? "even threads"
               : ts_format("threads %s", ts_mask_text(threads));
}

const char *ts_tiles_text(const ts_indices *tiles) {
    return ts_format("tile%s %s", tiles->count == 1 ? "" : "s", ts_indices_text(tiles));
}

const char *ts_members_text(const ts_members *members, ts_dim3 block) {
    ts_text text = {0};
    TS_EACH (like, *members)
        ts_addf(&text, "%s%s of %s", text.length ? "; " : "",
                ts_threads_text(&like->threads, block), ts_tiles_text(&like->tiles));
    return ts_string(&text);
}
