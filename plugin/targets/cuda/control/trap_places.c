#include "targets/cuda/control/trap_places.h"

#include "targets/cuda/sass.h"

enum { FURTHEST = 1024 };

// The first and the last of the instructions that jump to one, or 0.
typedef struct {
    uint64_t first, last;
} sources;

typedef struct {
    const cuda_function *function;
    sources *by_instruction;
    bool has_jump_table;
} jumps;

static sources *sources_of(const jumps *all, uint64_t pc) {
    return &all->by_instruction[(pc - all->function->start) / CUDA_INSTRUCTION_SIZE];
}

static jumps *find_jumps(ts_arena *memory, const cuda_function *function) {
    size_t count = (function->end - function->start) / CUDA_INSTRUCTION_SIZE + 1;
    jumps *all = ts_copy(memory, &(jumps){function, TS_NEW(memory, sources, count)}, sizeof *all);
    CUDA_EACH_ADDRESS (pc, function->start, function->end) {
        cuda_instruction instruction = cuda_decode(function, pc);
        all->has_jump_table |= cuda_jumps_anywhere(&instruction);
        if (instruction.kind != CUDA_BRANCH || instruction.target < function->start ||
            instruction.target >= function->end)
            continue;
        sources *its = sources_of(all, instruction.target);
        *its = (sources){its->first ?: pc, pc};
    }
    return all;
}

static bool is_safe(const jumps *all, uint64_t pc) {
    cuda_instruction own = cuda_decode(all->function, pc);
    sources next = *sources_of(all, pc + CUDA_INSTRUCTION_SIZE);
    if (own.kind == CUDA_CALL || own.kind == CUDA_INDIRECT ||
        (all->has_jump_table && !cuda_goes_on(&own)))
        return false;
    return !next.first || (next.first == pc && next.last == pc);
}

// Whether a warp always gets past it by itself, and not beyond `goal`.
static bool leads_on(const cuda_function *function, uint64_t pc, uint64_t goal) {
    cuda_instruction own = cuda_decode(function, pc);
    bool is_gate = cuda_decode_own(function, pc).is_gate;
    switch (own.kind) {
    case CUDA_BRANCH:
        return own.target <= goal && (own.target > pc || is_gate);
    case CUDA_CALL:
        return is_gate;
    case CUDA_INDIRECT:
    case CUDA_EXIT:
    case CUDA_BARRIER:
    case CUDA_CLUSTER_WAIT:
    case CUDA_WARP_SYNC:
        return false;
    default:
        return !cuda_names_tile_barrier(&own);
    }
}

uint64_t cuda_safe_trap_place(ts_arena *memory, ts_map *known, uint64_t address) {
    const cuda_function *function = cuda_function_at(address);
    if (!function)
        return address;
    jumps **all = (jumps **)ts_map_at(memory, known, &function->start, sizeof function->start);
    *all = *all ?: find_jumps(memory, function);
    // The place must not be after any jump into the way, or any target of a jump in it.
    uint64_t latest = address;
    for (uint64_t pc = address, steps = 0; steps < FURTHEST; steps++) {
        if (pc <= latest && is_safe(*all, pc))
            return pc;
        sources entering = *sources_of(*all, pc);
        if (pc == function->start || entering.last >= address)
            break;
        latest = TS_MIN(latest, entering.first ?: latest);
        pc -= CUDA_INSTRUCTION_SIZE;
        if (!leads_on(function, pc, address))
            break;
        cuda_instruction own = cuda_decode(function, pc);
        if (own.kind == CUDA_BRANCH)
            latest = TS_MIN(latest, own.target);
    }
    return address;
}
