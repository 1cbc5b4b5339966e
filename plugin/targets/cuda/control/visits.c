#include "targets/cuda/control/visits.h"

#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

#include <xxhash.h>

enum { UNIFORM_REGISTERS = 63 };

cuda_visit *cuda_visit_of(cuda_visits *visits, const ts_tile *tile, uint32_t warp) {
    uint64_t key[] = {tile->launch->id.grid, tile->index, warp, cuda_warp_pc(tile, warp)};
    cuda_visit **visit = (cuda_visit **)ts_map_at(ts_scratch, &visits->places, key, sizeof key);
    *visit = *visit ?: TS_NEW(ts_scratch, cuda_visit, 1);
    return *visit;
}

ts_error cuda_record_visit(cuda_visits *visits, const ts_tile *tile, uint32_t warp,
                           bool with_uniform_registers, cuda_recurrence *seen) {
    ts_slot slot = ts_thread_slot(tile, cuda_warp_leader(tile, warp));
    struct {
        uint32_t lanes, general[CUDA_REGISTERS], uniform[UNIFORM_REGISTERS];
    } now = {.lanes = tile->active.warp[warp]};
    cuda_warp_resources resources;
    CUDA_TRY(cuda.warp_resources(CUDA_WARP_OF(slot), &resources), "read a warp");
    uint32_t count = TS_MIN(resources.registers, CUDA_ZERO_REGISTER);
    CUDA_TRY(cuda.read_registers(CUDA_LANE_OF(slot), 0, count, now.general), "read registers");
    if (with_uniform_registers)
        CUDA_TRY(cuda.read_uniform_registers(CUDA_WARP_OF(slot), 0, UNIFORM_REGISTERS, now.uniform),
                 "read uniform registers");
    cuda_visit *visit = cuda_visit_of(visits, tile, warp);
    uint64_t fingerprint = XXH3_64bits(&now, sizeof now);
    if (visit->is_recorded)
        *seen = fingerprint == visit->fingerprint ? CUDA_SAME_AS_BEFORE : CUDA_CHANGED;
    else
        *seen = CUDA_FIRST_VISIT;
    visit->is_recorded = true;
    visit->fingerprint = fingerprint;
    return NULL;
}

bool cuda_is_new_state(cuda_visits *visits, const ts_tile *tile, uint32_t warp) {
    cuda_visit *visit = cuda_visit_of(visits, tile, warp);
    uint64_t key[] = {(uintptr_t)visit, visit->fingerprint};
    void **known = ts_map_at(ts_scratch, &visits->states, key, sizeof key);
    bool is_new = !*known;
    *known = visit;
    return is_new;
}
