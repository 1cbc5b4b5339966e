#include "targets/cuda/faults.h"

#include "base/text.h"
#include "targets/cuda/assertions.h"
#include "targets/cuda/culprits.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/sass.h"
#include "targets/cuda/snapshot.h"

enum {
    LANE_ILLEGAL_ADDRESS = 1,
    OUT_OF_RANGE = 5,
    MISALIGNED = 6,
    DEVICE_ILLEGAL_ADDRESS = 10,
    LANE_MISALIGNED = 11,
    ASSERT = 12,
    ILLEGAL_ADDRESS = 14,
    PAST_PEER = 17,
    NO_PEER = 18,
    MMU_FAULT = 30,
    WARP_NO_PEER = 34,
};

static const char *name_of(uint32_t exception) {
    static const char *const names[] = {
        [LANE_ILLEGAL_ADDRESS] = "an illegal address",
        [2] = "a stack overflow",
        [3] = "a hardware stack overflow",
        [4] = "an illegal instruction",
        [OUT_OF_RANGE] = "an address outside its shared or local memory",
        [MISALIGNED] = "a misaligned address",
        [7] = "an address in the wrong memory space",
        [8] = "an invalid program counter",
        [9] = "a hardware stack overflow",
        [DEVICE_ILLEGAL_ADDRESS] = "an illegal address",
        [LANE_MISALIGNED] = "a misaligned address",
        [ASSERT] = "a failed assertion",
        [13] = "a failed system call",
        [ILLEGAL_ADDRESS] = "an illegal address",
        [PAST_PEER] = "an address outside its cluster's shared memory",
        [NO_PEER] = "an access to a tile of its cluster that is not there",
        [19] = "an overwritten stack canary",
        [20] = "a forbidden access to tensor memory",
        [21] = "tensor memory that was not freed",
        [22] = "a call that needs a newer driver",
        [23] = "a misaligned program counter",
        [24] = "a program counter beyond the address space",
        [25] = "a misaligned register",
        [26] = "an illegal instruction",
        [27] = "an illegal operand of an instruction",
        [28] = "a register that the kernel does not have",
        [29] = "an invalid address in constant memory",
        [MMU_FAULT] = "an illegal address",
        [31] = "an arrival that its mbarrier did not expect",
        [32] = "an uncorrectable error in its cluster's shared memory",
        [33] = "a stack overflow",
        [WARP_NO_PEER] = "an access to a tile of its cluster that is not there",
        [35] = "a stack overflow",
        [36] = "a failed tensor copy (TMA)",
    };
    if (exception == UINT32_MAX)
        return "an exception that the driver does not name";
    const char *name = exception < TS_COUNT(names) ? names[exception] : NULL;
    return name ?: ts_format("CUDA exception %u", exception);
}

static cuda_flaw flaw_of(uint32_t exception) {
    switch (exception) {
    case LANE_ILLEGAL_ADDRESS:
    case DEVICE_ILLEGAL_ADDRESS:
    case ILLEGAL_ADDRESS:
    case MMU_FAULT:
        return CUDA_UNMAPPED;
    case MISALIGNED:
    case LANE_MISALIGNED:
        return CUDA_MISALIGNED;
    case PAST_PEER:
        return CUDA_PAST_PEER;
    case NO_PEER:
    case WARP_NO_PEER:
        return CUDA_NO_PEER;
    default:
        return CUDA_OTHER_FLAW;
    }
}

static ts_error examine(ts_fault *fault, uint32_t exception) {
    TS_TRY(cuda_find_assertion(fault, exception == ASSERT));
    fault->name = name_of(fault->assertion.place.line ? ASSERT : exception);
    if (fault->assertion.place.line)
        return NULL;
    TS_TRY(cuda_find_culprits(fault, flaw_of(exception)));
    if (ts_mask_count(&fault->threads) == 1) {
        fault->faulting_threads = fault->threads;
        fault->is_certain = true;
    }
    return NULL;
}

static ts_error add_warp_faults(const ts_tile *tile, ts_faults *faults) {
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++) {
        cuda_warp_state state;
        if (!tile->warps[warp])
            continue;
        CUDA_TRY(
            cuda.warp_state(tile->launch->id.device, tile->sm, tile->warps[warp]->slot, &state),
            "read a warp");
        ts_fault fault = {.tile = tile, .pc = state.has_error_pc ? state.error_pc : 0};
        uint32_t exception = 0;
        TS_EACH_BIT (lane, state.valid & tile->live.warp[warp])
            if (state.lanes[lane].exception) {
                exception = state.lanes[lane].exception;
                ts_mask_add(&fault.threads, warp * TS_LANES + lane);
            }
        if (!exception)
            continue;
        TS_TRY(examine(&fault, exception));
        *TS_PUSH(ts_scratch, *faults) = fault;
    }
    return NULL;
}

static ts_error add_sm_faults(uint32_t device, uint32_t sm, ts_faults *faults) {
    uint32_t exception = 0;
    uint64_t pc = 0;
    bool has_pc = false;
    // An older dump has no record for the SM, and only its warps can tell.
    if (!cuda.sm_exception(device, sm, &exception, &pc, &has_pc) && !exception)
        return NULL;
    ts_tiles tiles;
    size_t before = faults->count;
    TS_TRY(cuda_tiles(&tiles));
    TS_EACH (tile, tiles)
        if ((*tile)->launch->id.device == device && (*tile)->sm == sm)
            TS_TRY(add_warp_faults(*tile, faults));
    const cuda_function *function = has_pc ? cuda_function_at(pc) : NULL;
    if (exception && faults->count == before)
        *TS_PUSH(ts_scratch, *faults) =
            (ts_fault){name_of(exception), .pc = has_pc ? pc : 0,
                       .entry = function && function->is_kernel ? function->start : 0};
    return NULL;
}

ts_error cuda_faults(ts_faults *faults) {
    *faults = (ts_faults){0};
    uint32_t devices = 0, sms = 0;
    CUDA_TRY(cuda.device_count(&devices), "count the GPUs");
    for (uint32_t device = 0; device < devices; device++) {
        CUDA_TRY(cuda.sm_count(device, &sms), "count the SMs");
        for (uint32_t sm = 0; sm < sms; sm++)
            TS_TRY(add_sm_faults(device, sm, faults));
    }
    return NULL;
}
