#include "engine/untested.h"

#include "tilescope/session.h"

// Threads of one tile at one address.
typedef struct {
    ts_launch_id launch;
    uint64_t tile, pc;
    ts_mask threads;
} untested_hit;

typedef struct {
    ts_arena *memory;
    TS_LIST(untested_hit) hits;
    size_t tiles;
} untested_hits;

TS_DEFINE_PART(untested_hits, untested, &ts_this_session()->process)

void ts_keep_untested_hits(const ts_hits *hits) {
    untested_hits *own = untested();
    *own = (untested_hits){own->memory ?: ts_arena_child(&ts_this_session()->process.memory),
                           .tiles = hits->count};
    ts_arena_clear(own->memory);
    TS_EACH (hit, *hits) {
        untested_hit *latest = NULL;
        TS_EACH_THREAD (thread, &hit->threads) {
            uint64_t pc = ts_thread_pc(hit->tile, thread);
            if (!latest || latest->pc != pc) {
                latest = TS_PUSH(own->memory, own->hits);
                *latest = (untested_hit){hit->tile->launch->id, hit->tile->index, pc};
            }
            ts_mask_add(&latest->threads, thread);
        }
    }
}

size_t ts_count_untested_tiles(void) {
    return untested()->tiles;
}

TS_DEFINE_PART(bool, is_held, &ts_this_session()->process)

void ts_hold_stop(bool holds) {
    *is_held() = holds;
}

bool ts_holds_stop(void) {
    return *is_held();
}

ts_error ts_take_untested_hits(ts_hits *hits) {
    ts_tiles resident;
    *hits = (ts_hits){0};
    // After a failure they are not tried again, or the program could never go on.
    untested()->tiles = 0;
    TS_TRY(ts_target->tiles(&resident)); // Then each is found without a search of the GPU.
    ts_hit *latest = NULL;
    TS_EACH (each, untested()->hits) {
        const ts_tile *tile;
        TS_TRY(ts_target->find_tile(each->launch, each->tile, &tile));
        if (!tile)
            continue;
        if (!latest || latest->tile != tile) {
            latest = TS_PUSH(ts_scratch, *hits);
            latest->tile = tile;
        }
        ts_mask live = ts_mask_and(&each->threads, &tile->live);
        TS_EACH_THREAD (thread, &live)
            if (ts_thread_pc(tile, thread) == each->pc)
                ts_mask_add(&latest->threads, thread);
    }
    return NULL;
}
