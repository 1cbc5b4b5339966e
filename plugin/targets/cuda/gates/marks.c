#include "targets/cuda/gates/marks.h"

#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"
#include "tilescope/session.h"

#include <stdlib.h>

typedef struct {
    ts_arena *memory;
    cuda_marked_warps excused, parked;
} all_marks;

TS_DEFINE_PART(all_marks, marks_part, &ts_this_session()->process)

static all_marks *marks(void) {
    all_marks *all = marks_part();
    all->memory = all->memory ?: ts_arena_child(&ts_this_session()->process.memory);
    return all;
}

// Lists only grow in an arena, so what is left moves to a fresh one.
static void keep(cuda_marked_warps excused, cuda_marked_warps parked) {
    all_marks *all = marks();
    excused.items = ts_copy(ts_scratch, excused.items, excused.count * sizeof *excused.items);
    parked.items = ts_copy(ts_scratch, parked.items, parked.count * sizeof *parked.items);
    ts_arena_clear(all->memory);
    *all = (all_marks){all->memory};
    TS_EACH (each, excused)
        *TS_PUSH(all->memory, all->excused) = *each;
    TS_EACH (each, parked)
        *TS_PUSH(all->memory, all->parked) = *each;
}

ts_error cuda_excuse_warp(const ts_tile *tile, uint32_t warp) {
    cuda_gate_place gate;
    TS_TRY(cuda_find_gate(cuda_warp_pc(tile, warp), &gate));
    if (cuda_is_line_gate(&gate))
        *TS_PUSH(marks()->memory, marks()->excused) =
            (cuda_marked_warp){tile->launch->id, tile->index, warp, gate.steering, gate.at.site};
    return NULL;
}

static ts_error is_in_its_gate(const cuda_marked_warp *mark, bool *answer) {
    const ts_tile *tile;
    cuda_gate_place gate = {0};
    TS_TRY(cuda_find_tile(mark->launch, mark->tile, &tile));
    if (tile && tile->warps[mark->warp])
        TS_TRY(cuda_gate_of_thread(tile, cuda_warp_leader(tile, mark->warp), &gate));
    *answer = cuda_is_line_gate(&gate) && gate.at.site == mark->site;
    return NULL;
}

ts_error cuda_drop_stale_excuses(uint32_t device) {
    if (!marks()->excused.count)
        return NULL;
    cuda_steerings loaded = cuda_list_steerings();
    TS_EACH (steering, loaded)
        if ((*steering)->instance.device == device)
            TS_TRY(cuda_read_marks(*steering));
    cuda_marked_warps valid = {0};
    TS_EACH (mark, marks()->excused) {
        bool is_valid = true;
        if (mark->launch.device == device)
            TS_TRY(is_in_its_gate(mark, &is_valid));
        if (is_valid)
            *TS_PUSH(ts_scratch, valid) = *mark;
    }
    keep(valid, marks()->parked);
    return NULL;
}

void cuda_set_parked(uint32_t device, cuda_marked_warps parked) {
    cuda_marked_warps all = {0};
    TS_EACH (mark, marks()->parked)
        if (mark->launch.device != device)
            *TS_PUSH(ts_scratch, all) = *mark;
    TS_EACH (mark, parked)
        *TS_PUSH(ts_scratch, all) = *mark;
    keep(marks()->excused, all);
}

static int by_tile(const void *a, const void *b) {
    const ts_gate_marked_tile *first = a, *second = b;
    return TS_ORDER(first->tile, second->tile) ?: TS_ORDER(first->grid, second->grid);
}

ts_error cuda_read_marks(cuda_steering *steering) {
    ts_gate_control *written = steering->written;
    if (!written->marked_count)
        return NULL;
    CUDA_TRY(cuda.read_global(steering->instance.control + offsetof(ts_gate_control, marked),
                              written->marked, written->marked_count * sizeof *written->marked),
             "read the gates");
    cuda_marked_warps unused = {0};
    TS_EACH (mark, marks()->excused) {
        const ts_gate_marked_tile *tile =
            bsearch(&(ts_gate_marked_tile){mark->launch.grid, mark->tile}, written->marked,
                    written->marked_count, sizeof *tile, by_tile);
        if (mark->steering != steering || !mark->is_written ||
            (tile && tile->excused >> mark->warp & 1))
            *TS_PUSH(ts_scratch, unused) = *mark;
    }
    keep(unused, marks()->parked);
    return NULL;
}

void cuda_widen_span(ts_gate_span *span, uint64_t first, uint64_t last) {
    if (span->size) {
        last = TS_MAX(last, span->low + (span->size - 1));
        first = TS_MIN(first, span->low);
    }
    *span = (ts_gate_span){first, TS_MIN(last, UINT64_MAX - 1) - first + 1};
}

// A GPU cannot hold more tiles than the table does.
static void merge_tiles(cuda_steering *steering, ts_gate_marked_tile *tiles, size_t count) {
    ts_gate_control *control = steering->control;
    qsort(tiles, count, sizeof *tiles, by_tile);
    for (size_t index = 0; index < count; index++) {
        if (index && !by_tile(&tiles[index - 1], &tiles[index])) {
            control->marked[control->marked_count - 1].parked |= tiles[index].parked;
            control->marked[control->marked_count - 1].excused |= tiles[index].excused;
        } else if (control->marked_count < TS_GATE_MARKED_TILES) {
            control->marked[control->marked_count++] = tiles[index];
            cuda_widen_span(&steering->switches.tiles, tiles[index].tile, tiles[index].tile);
        }
    }
}

void cuda_add_marks(cuda_steering *steering) {
    TS_LIST(ts_gate_marked_tile) tiles = {0};
    TS_EACH (mark, marks()->excused)
        if (mark->steering == steering) {
            // At a gate with no slot it would not be used, and would pass to the warp's next gate.
            mark->is_written = steering->control->sites[mark->site];
            if (mark->is_written)
                *TS_PUSH(ts_scratch, tiles) =
                    (ts_gate_marked_tile){mark->launch.grid, mark->tile, 0, 1U << mark->warp};
        }
    TS_EACH (mark, marks()->parked)
        if (mark->steering == steering) {
            steering->switches.armed |= TS_ARMED_LINES;
            steering->control->sites[mark->site] |= TS_SITE_PARKS;
            *TS_PUSH(ts_scratch, tiles) =
                (ts_gate_marked_tile){mark->launch.grid, mark->tile, 1U << mark->warp, 0};
        }
    if (tiles.count)
        merge_tiles(steering, tiles.items, tiles.count);
}
