// The GPU names only a warp and an instruction. If no later instruction has overwritten that one's
// registers, each thread's address is worked out again and tested.
#include "targets/cuda/culprits.h"

#include "base/text.h"
#include "gates/control.h"
#include "targets/cuda/addresses.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/sass.h"
#include "targets/cuda/snapshot.h"
#include "targets/cuda/spaces.h"

enum { SMALLEST_PAGE = 4096 };

typedef struct {
    ts_fault *fault;
    cuda_flaw flaw;
    cuda_instruction instruction;
    cuda_access access;
    bool are_gates_idle;
    uint64_t tiles[TS_LANES]; // Whose shared memory each address is in.
} search;

static bool are_gates_idle(const cuda_function *function, ts_slot slot) {
    const cuda_variable_symbol *switches =
        function->module->gates ? cuda_variable_named(function->module, TS_GATE_SWITCHES) : NULL;
    uint32_t armed;
    return switches && switches->address &&
           !cuda_read_memory(slot, TS_GLOBAL, switches->address + offsetof(ts_gate_switches, armed),
                             &armed, sizeof armed) &&
           !armed;
}

static bool concerns_peer(cuda_flaw flaw) {
    return flaw == CUDA_PAST_PEER || flaw == CUDA_NO_PEER;
}

static bool decode_access(search *job, uint64_t pc) {
    job->instruction = cuda_instruction_at(pc);
    if (!cuda_arrives(&job->instruction))
        return cuda_access_of(&job->instruction, &job->access);
    job->instruction.is_shared = true;
    job->access = cuda_mbarrier_operand(&job->instruction);
    return true;
}

// Another tile refuses an access too late for the GPU to name the instruction. This gives the last
// one that could reach a tile, if no branch lies between it and the warp.
static uint64_t last_remote_access(search *job, uint64_t now) {
    enum { FURTHEST = 64 };
    const cuda_function *function = cuda_function_at(now);
    for (uint64_t pc = now, steps = 0; function && pc > function->start && steps < FURTHEST;
         steps++) {
        pc -= CUDA_INSTRUCTION_SIZE;
        const cuda_instruction *it = &job->instruction;
        if (decode_access(job, pc) &&
            (cuda_arrives(it) || !(it->is_global || it->is_local || it->is_shared)))
            return pc;
        if (it->target || it->kind == CUDA_INDIRECT || !cuda_goes_on(it))
            break;
    }
    return 0;
}

static const char *name_access(const search *job) {
    cuda_instruction_kind kind = job->instruction.kind;
    if (cuda_arrives(&job->instruction))
        return "arrival at an mbarrier";
    return ts_format("%u-byte %s", job->access.size,
                     kind == CUDA_STORE                   ? "store"
                     : cuda_only_reads(&job->instruction) ? "load"
                                                          : "atomic");
}

// An address of shared memory becomes a tile and an offset in it.
static void split_address(search *job, uint32_t thread) {
    const ts_tile *tile = job->fault->tile;
    uint64_t *address = &job->fault->addresses[thread % TS_LANES];
    uint32_t rank = (uint32_t)*address / TS_WINDOW;
    bool is_remote = concerns_peer(job->flaw) && rank < tile->launch->cluster_tiles;
    rank = is_remote ? rank : ts_cluster_rank(tile);
    job->tiles[thread % TS_LANES] = ts_cluster_member(tile, rank);
    *address = (uint32_t)(*address - (uint64_t)rank * TS_WINDOW);
}

static bool read_addresses(search *job) {
    ts_fault *fault = job->fault;
    uint64_t checked = 0;
    TS_EACH_THREAD (thread, &fault->threads) {
        uint64_t now = ts_thread_pc(fault->tile, thread),
                 *address = &fault->addresses[thread % TS_LANES];
        if ((now != checked &&
             !cuda_keeps_address(&job->access, fault->pc, now, job->are_gates_idle)) ||
            !cuda_read_address(fault->tile, thread, &job->access, address))
            return false;
        checked = now;
        if (fault->space == TS_SHARED)
            split_address(job, thread);
        else if (fault->space == TS_LOCAL)
            *address = (uint32_t)*address;
    }
    return true;
}

// Threads whose predicate was false made no access. False if that is no longer known.
static bool remove_idle_threads(const search *job, ts_mask *threads) {
    const ts_fault *fault = job->fault;
    uint32_t number = cuda_bits(job->instruction.low, 12, 3), value;
    bool is_negated = cuda_bits(job->instruction.low, 15, 1);
    ts_mask busy = {0};
    if (!job->instruction.is_conditional)
        return true;
    TS_EACH_THREAD (thread, threads) {
        if (!cuda_keeps_registers(cuda_function_at(fault->pc), fault->pc,
                                  ts_thread_pc(fault->tile, thread), CUDA_PREDICATE_CELLS + number,
                                  1, job->are_gates_idle) ||
            cuda_read_register(fault->tile, thread, (cuda_piece){CUDA_IN_PREDICATE, number},
                               &value))
            return false;
        if (value != is_negated)
            ts_mask_add(&busy, thread);
    }
    if (!ts_mask_empty(&busy))
        *threads = busy;
    return !ts_mask_empty(&busy);
}

static ts_error is_bad(const search *job, uint32_t thread, bool *answer) {
    const ts_fault *fault = job->fault;
    uint64_t address = fault->addresses[thread % TS_LANES];
    uint8_t bytes[CUDA_WIDEST_ACCESS];
    const ts_tile *peer;
    if (job->flaw == CUDA_MISALIGNED) {
        *answer = address % job->access.size;
    } else if (job->flaw == CUDA_NO_PEER) {
        TS_TRY(cuda_find_tile(fault->tile->launch->id, job->tiles[thread % TS_LANES], &peer));
        *answer = !peer || address >= TS_WINDOW;
    } else if (fault->shared_bytes) {
        *answer = address + job->access.size > fault->shared_bytes;
    } else {
        *answer = cuda_read_memory(ts_thread_slot(fault->tile, thread),
                                   fault->space == TS_GLOBAL ? TS_GENERIC : fault->space, address,
                                   bytes, job->access.size);
    }
    return NULL;
}

// Where no address can be tested, those far from most of the others are the likely ones.
static bool is_outlier(const ts_fault *fault, const ts_mask *threads, uint32_t thread) {
    const uint64_t far = 1 << 30, own = fault->addresses[thread % TS_LANES];
    uint32_t neighbours = 0;
    TS_EACH_THREAD (other, threads)
        neighbours += fault->addresses[other % TS_LANES] - own + far < 2 * far;
    return 2 * neighbours < ts_mask_count(threads);
}

static bool share_one_page(const ts_fault *fault, const ts_mask *threads) {
    uint64_t page = fault->addresses[ts_mask_from(threads, 0) % TS_LANES] / SMALLEST_PAGE;
    TS_EACH_THREAD (thread, threads)
        if (fault->addresses[thread % TS_LANES] / SMALLEST_PAGE != page)
            return false;
    return true;
}

static ts_error test_addresses(const search *job) {
    ts_fault *fault = job->fault;
    ts_mask threads = fault->threads, *bad = &fault->faulting_threads;
    bool knows_guard = remove_idle_threads(job, &threads);
    TS_EACH_THREAD (thread, &threads) {
        bool answer;
        TS_TRY(is_bad(job, thread, &answer));
        if (answer)
            ts_mask_add(bad, thread);
    }
    // If none can be read, the memory may just be missing from the dump. But the addresses of one
    // page are all good or all bad.
    bool is_sure = job->flaw == CUDA_MISALIGNED || job->flaw == CUDA_NO_PEER ||
                   fault->shared_bytes || ts_mask_count(bad) < ts_mask_count(&threads) ||
                   (job->flaw == CUDA_UNMAPPED && share_one_page(fault, &threads));
    if (!is_sure)
        TS_EACH_THREAD (thread, &threads)
            if (!is_outlier(fault, &threads, thread))
                ts_mask_remove(bad, thread);
    fault->is_certain = is_sure && !fault->is_pc_inferred && !ts_mask_empty(bad) &&
                        (knows_guard || ts_mask_count(bad) == 1);
    return NULL;
}

static uint32_t shared_bytes_of(ts_slot slot) {
    cuda_warp_resources resources;
    return cuda.warp_resources(CUDA_WARP_OF(slot), &resources) ? 0 : resources.shared_bytes;
}

// Only global memory can be unmapped: the GPU has another fault for the windows of the others.
static void settle_generic_space(ts_fault *fault, cuda_flaw flaw, uint32_t thread) {
    ts_slot slot = ts_thread_slot(fault->tile, thread);
    uint64_t address = fault->addresses[thread % TS_LANES];
    fault->space = flaw == CUDA_UNMAPPED ? TS_GLOBAL : cuda_space_behind(slot, address);
    if (fault->space != TS_SHARED)
        return;
    fault->window = address - address % TS_WINDOW;
    fault->shared_bytes = shared_bytes_of(slot);
}

ts_error cuda_find_culprits(ts_fault *fault, cuda_flaw flaw) {
    search job = {fault, flaw};
    uint32_t first = ts_mask_from(&fault->threads, 0);
    ts_slot slot = ts_thread_slot(fault->tile, first);
    if (!fault->pc && concerns_peer(flaw)) {
        fault->pc = last_remote_access(&job, ts_thread_pc(fault->tile, first));
        fault->is_pc_inferred = fault->pc;
    }
    if (!decode_access(&job, fault->pc))
        return NULL;
    job.are_gates_idle = are_gates_idle(cuda_function_at(fault->pc), slot);
    fault->space = job.instruction.is_shared || concerns_peer(flaw) ? TS_SHARED
                   : job.instruction.is_local                       ? TS_LOCAL
                   : job.instruction.is_global                      ? TS_GLOBAL
                                                                    : TS_GENERIC;
    // A copy has two addresses, and only its source is decoded.
    if ((cuda_is_async_copy(&job.instruction) && flaw != CUDA_UNMAPPED) || !read_addresses(&job)) {
        fault->space = cuda_is_async_copy(&job.instruction) ? TS_GENERIC : fault->space;
        return NULL;
    }
    fault->access = name_access(&job);
    if (fault->space == TS_SHARED)
        fault->shared_bytes = shared_bytes_of(slot);
    TS_TRY(test_addresses(&job));
    if (!ts_mask_empty(&fault->faulting_threads))
        first = ts_mask_from(&fault->faulting_threads, 0);
    fault->peer = job.tiles[first % TS_LANES];
    fault->is_in_peer = fault->space == TS_SHARED && fault->peer != fault->tile->index;
    if (fault->space == TS_GENERIC)
        settle_generic_space(fault, flaw, first);
    return NULL;
}
