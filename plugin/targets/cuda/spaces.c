#include "targets/cuda/spaces.h"

#include "base/memory.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/reads.h"

#include <string.h>

enum { SHARED_GRANULE = 256 };

// How the driver begins constant bank 0 from sm_75 to sm_90.
typedef struct {
    ts_dim3 block, grid;
    uint64_t shared_window, local_window;
    uint32_t stack, dynamic_shared_bytes;
} launch_constants;

static bool can_read(ts_slot slot, ts_space space, uint64_t address) {
    uint8_t byte;
    return !cuda_read_memory(slot, space, address, &byte, 1);
}

// The API does not say where the windows are. But shared memory fills its window from the start,
// and the stack fills its own from the end.
ts_space cuda_space_behind(ts_slot slot, uint64_t generic) {
    uint64_t offset = generic % TS_WINDOW, window = generic - offset;
    if (can_read(slot, TS_GLOBAL, generic))
        return TS_GLOBAL;
    if (window && can_read(slot, TS_GENERIC, window) && !can_read(slot, TS_GLOBAL, window))
        return TS_SHARED;
    bool is_local =
        window && can_read(slot, TS_GENERIC, generic) && can_read(slot, TS_LOCAL, offset);
    return is_local ? TS_LOCAL : TS_GENERIC;
}

// The third number of the launch, which the warp's resources give only rounded up. It is UINT64_MAX
// when unknown.
static ts_error dynamic_shared_bytes(const ts_tile *tile, ts_slot slot, uint64_t *bytes) {
    ts_value bank;
    launch_constants found;
    *bytes = UINT64_MAX;
    ts_error error =
        ts_symbols->evaluate((ts_viewpoint){slot, 0}, "(long)$_cuda_const_bank(0, 0)", &bank);
    // An older cuda-gdb lacks the function, and an older dump lacks the bank.
    if (error)
        return ts_has_kind(error, TS_ERROR_INTERRUPTED) ? error : NULL;
    if (!cuda_read_memory(slot, TS_GLOBAL, bank.bits, &found, sizeof found) &&
        !memcmp(&found.block, &tile->launch->block, sizeof found.block) &&
        !memcmp(&found.grid, &tile->launch->grid, sizeof found.grid))
        *bytes = found.dynamic_shared_bytes;
    return NULL;
}

ts_error cuda_survey_memory(const ts_tile *tile, uint32_t thread, ts_space space, uint64_t address,
                            bool is_extern, ts_survey *survey) {
    ts_slot slot = ts_thread_slot(tile, thread);
    *survey =
        (ts_survey){space == TS_GENERIC ? cuda_space_behind(slot, address) : space, UINT64_MAX};
    cuda_warp_resources resources;
    if (survey->space != TS_SHARED || cuda.warp_resources(CUDA_WARP_OF(slot), &resources) ||
        !resources.registers)
        return NULL;
    uint64_t offset = space == TS_GENERIC ? address % TS_WINDOW : address, launched = UINT64_MAX;
    survey->room = resources.shared_bytes - TS_MIN(offset, resources.shared_bytes);
    if (is_extern)
        TS_TRY(dynamic_shared_bytes(tile, slot, &launched));
    survey->is_exact = launched <= survey->room && survey->room - launched < SHARED_GRANULE;
    if (survey->is_exact)
        survey->room = launched;
    return NULL;
}
