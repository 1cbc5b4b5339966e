#include "targets/cuda/faults.h"

#include "base/text.h"
#include "gates/control.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/sass.h"
#include "targets/cuda/snapshot.h"

enum { OUT_OF_RANGE = 5, MISALIGNED = 6, LANE_MISALIGNED = 11, ILLEGAL_ADDRESS = 14 };

static const char *name_of(uint32_t exception) {
    static const char *const names[] = {
        [1] = "an illegal address",
        [2] = "a stack overflow",
        [3] = "a hardware stack overflow",
        [4] = "an illegal instruction",
        [OUT_OF_RANGE] = "an address outside its shared or local memory",
        [MISALIGNED] = "a misaligned address",
        [7] = "an address in the wrong memory space",
        [8] = "an invalid program counter",
        [9] = "a hardware stack overflow",
        [10] = "an illegal address",
        [LANE_MISALIGNED] = "a misaligned address",
        [12] = "a failed assertion",
        [13] = "a failed system call",
        [ILLEGAL_ADDRESS] = "an illegal address",
        [17] = "an address outside its cluster's shared memory",
        [18] = "an access to a tile of its cluster that is not there",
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
        [30] = "an illegal address",
        [31] = "an arrival that its mbarrier did not expect",
        [32] = "an uncorrectable error in its cluster's shared memory",
        [33] = "a stack overflow",
        [34] = "an access to a tile of its cluster that is not there",
        [35] = "a stack overflow",
        [36] = "a failed tensor copy (TMA)",
    };
    if (exception == UINT32_MAX)
        return "an exception that the driver does not name";
    const char *name = exception < TS_COUNT(names) ? names[exception] : NULL;
    return name ?: ts_format("CUDA exception %u", exception);
}

static bool are_gates_idle(const cuda_function *function, ts_slot slot) {
    const cuda_variable_symbol *switches =
        function->module->gates ? cuda_variable_named(function->module, TS_GATE_SWITCHES) : NULL;
    uint32_t armed;
    return switches && switches->address &&
           !cuda_read_memory(slot, TS_GLOBAL, switches->address + offsetof(ts_gate_switches, armed),
                             &armed, sizeof armed) &&
           !armed;
}

static bool read_address(const ts_tile *tile, uint32_t thread, uint64_t pc,
                         const cuda_access *access, uint64_t *address) {
    uint32_t halves[2] = {0};
    const cuda_function *function = cuda_function_at(pc);
    if (!cuda_keeps_registers(function, pc, ts_thread_pc(tile, thread), access->base,
                              access->register_count,
                              are_gates_idle(function, ts_thread_slot(tile, thread))))
        return false;
    for (uint32_t half = 0; half < access->register_count; half++)
        if (cuda_read_register(tile, thread, (cuda_piece){CUDA_IN_REGISTER, access->base + half},
                               &halves[half]))
            return false;
    *address = ((uint64_t)halves[1] << 32 | (uint32_t)(halves[0] * access->scale)) + access->offset;
    return true;
}

// Where no address can be tested, those far from most of the others are the likely ones.
static bool is_outlier(const ts_fault *fault, uint32_t thread) {
    const uint64_t far = 1 << 30, own = fault->addresses[thread % TS_LANES];
    uint32_t neighbours = 0;
    TS_EACH_THREAD (other, &fault->threads)
        neighbours += fault->addresses[other % TS_LANES] - own + far < 2 * far;
    return 2 * neighbours < ts_mask_count(&fault->threads);
}

static void find_faulting_threads(ts_fault *fault, uint32_t exception, ts_space space,
                                  uint32_t size) {
    bool is_misaligned = exception == MISALIGNED || exception == LANE_MISALIGNED;
    TS_EACH_THREAD (thread, &fault->threads) {
        uint64_t address = fault->addresses[thread % TS_LANES];
        uint8_t bytes[CUDA_WIDEST_ACCESS];
        if (is_misaligned ? address % size != 0
                          : cuda_read_memory(ts_thread_slot(fault->tile, thread), space, address,
                                             bytes, size) != NULL)
            ts_mask_add(&fault->faulting_threads, thread);
    }
    // If none can be read, the memory may just be missing from the dump.
    fault->is_certain =
        is_misaligned || ts_mask_count(&fault->faulting_threads) < ts_mask_count(&fault->threads);
    if (!fault->is_certain)
        TS_EACH_THREAD (thread, &fault->threads)
            if (!is_outlier(fault, thread))
                ts_mask_remove(&fault->faulting_threads, thread);
}

static void examine_access(ts_fault *fault, uint32_t exception) {
    cuda_instruction instruction = cuda_instruction_at(fault->pc);
    cuda_access access;
    if (!cuda_access_of(&instruction, &access))
        return;
    TS_EACH_THREAD (thread, &fault->threads)
        if (!read_address(fault->tile, thread, fault->pc, &access,
                          &fault->addresses[thread % TS_LANES]))
            return;
    fault->space = instruction.is_shared   ? TS_SHARED
                   : instruction.is_local  ? TS_LOCAL
                   : instruction.is_global ? TS_GLOBAL
                                           : TS_GENERIC;
    // The high bits are the tile's rank in its cluster.
    TS_EACH_THREAD (thread, &fault->threads)
        if (instruction.is_shared)
            fault->addresses[thread % TS_LANES] %= 1 << 24;
    fault->access =
        ts_format("%u-byte %s", access.size, instruction.kind == CUDA_LOAD ? "load" : "store");
    find_faulting_threads(fault, exception, instruction.is_global ? TS_GENERIC : fault->space,
                          access.size);
    // Threads whose predicate was false made no access.
    fault->is_certain &= !instruction.is_conditional;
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
        fault.name = name_of(exception);
        examine_access(&fault, exception);
        if (ts_mask_count(&fault.threads) == 1) {
            fault.faulting_threads = fault.threads;
            fault.is_certain = true;
        }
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
