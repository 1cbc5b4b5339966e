#include "targets/cuda/reads.h"

#include "modules/modules.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"
#include "tilescope/session.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_SPAN = 256 * 1024, NULL_PAGE = 4096 };

typedef struct {
    void *bytes;
    size_t size;
} buffer;

// One call costs the same for one register as for all, so a thread's are read together, and kept
// until another tile's are wanted.
typedef struct {
    const ts_tile *tile;
    ts_mask is_read;
    ts_mask has_predicates;
    uint8_t predicates[TS_TILE_THREADS];
    uint32_t counts[TS_TILE_WARPS]; // Warps can trade registers, so each has its own count.
    // Only as large as needed, because a fresh page costs more than reading a warp from a dump.
    buffer of_warp[TS_TILE_WARPS];
} register_cache;

TS_DEFINE_PART(register_cache, cached_registers, &ts_this_stop()->owner)
TS_DEFINE_PART(buffer, span_buffer, &ts_this_stop()->owner)

// Growing loses what the buffer held.
static void *with_room(buffer *reused, size_t size) {
    if (size > reused->size) {
        size_t larger = TS_MAX(size, 2 * reused->size);
        *reused = (buffer){ts_alloc(&ts_this_stop()->owner.memory, 1, larger), larger};
    }
    return reused->bytes;
}

static const char *register_failure(cuda_result result) {
    if (result == CUDA_NOT_IN_DUMP)
        return "not in the dump";
    return result ? "cannot be read" : NULL;
}

static register_cache *registers_of(const ts_tile *tile) {
    register_cache *registers = cached_registers();
    if (registers->tile != tile) {
        registers->tile = tile;
        registers->is_read = registers->has_predicates = (ts_mask){0};
        memset(registers->counts, 0, sizeof registers->counts);
    }
    return registers;
}

ts_error cuda_register_count(const ts_tile *tile, uint32_t *count) {
    cuda_warp_resources resources;
    ts_slot slot = ts_thread_slot(tile, ts_mask_from(&tile->live, 0));
    *count = 0;
    cuda_result result = cuda.warp_resources(CUDA_WARP_OF(slot), &resources);
    if (result == CUDA_NOT_IN_DUMP)
        return NULL;
    CUDA_TRY(result, "count the registers");
    *count = TS_MIN(resources.registers, CUDA_ZERO_REGISTER);
    return NULL;
}

static const char *read_general(const ts_tile *tile, uint32_t thread, uint32_t number,
                                uint32_t *value) {
    *value = 0;
    if (number == CUDA_ZERO_REGISTER)
        return NULL;
    register_cache *registers = registers_of(tile);
    uint32_t *count = &registers->counts[thread / TS_LANES];
    buffer *of_warp = &registers->of_warp[thread / TS_LANES];
    size_t lane = thread % TS_LANES;
    if (!ts_mask_has(&registers->is_read, thread)) {
        ts_slot slot = ts_thread_slot(tile, thread);
        cuda_warp_resources resources = {0};
        cuda_result result = *count ? CUDA_OK : cuda.warp_resources(CUDA_WARP_OF(slot), &resources);
        if (result)
            return register_failure(result);
        *count = *count ?: TS_MIN(resources.registers, CUDA_ZERO_REGISTER);
        uint32_t *values = with_room(of_warp, sizeof *values * TS_LANES * TS_MAX(*count, 1));
        result = cuda.read_registers(CUDA_LANE_OF(slot), 0, *count, values + lane * *count);
        if (result)
            return register_failure(result);
        ts_mask_add(&registers->is_read, thread);
    }
    if (number >= *count)
        return *count ? "not allocated" : ts_ask_host;
    *value = ((uint32_t *)of_warp->bytes)[lane * *count + number];
    return NULL;
}

static const char *read_predicate(const ts_tile *tile, uint32_t thread, cuda_piece piece,
                                  uint32_t *value) {
    ts_slot slot = ts_thread_slot(tile, thread);
    uint32_t all[CUDA_PREDICATES] = {0}, index = piece.index % CUDA_PREDICATES;
    cuda_result result = CUDA_OK;
    if (piece.storage == CUDA_IN_UNIFORM_PREDICATE) {
        result = cuda.read_uniform_predicates(CUDA_WARP_OF(slot), CUDA_PREDICATES, all);
        *value = all[index];
        return register_failure(result);
    }
    register_cache *registers = registers_of(tile);
    if (!ts_mask_has(&registers->has_predicates, thread) &&
        !(result = cuda.read_predicates(CUDA_LANE_OF(slot), CUDA_PREDICATES, all))) {
        registers->predicates[thread] = 0;
        for (uint32_t each = 0; each < CUDA_PREDICATES; each++)
            registers->predicates[thread] |= (all[each] & 1) << each;
        ts_mask_add(&registers->has_predicates, thread);
    }
    *value = registers->predicates[thread] >> index & 1;
    return register_failure(result);
}

const char *cuda_read_register(const ts_tile *tile, uint32_t thread, cuda_piece piece,
                               uint32_t *value) {
    const char *missing;
    switch (piece.storage) {
    case CUDA_IN_REGISTER:
        return read_general(tile, thread, piece.index, value);
    case CUDA_IN_UNIFORM_REGISTER:
        if (piece.index == CUDA_ZERO_REGISTER)
            return read_general(tile, thread, piece.index, value);
        return register_failure(cuda.read_uniform_registers(
            CUDA_WARP_OF(ts_thread_slot(tile, thread)), piece.index, 1, value));
    case CUDA_IN_HALF_REGISTER:
    case CUDA_IN_UNIFORM_HALF_REGISTER:
        missing = cuda_read_register(tile, thread, (cuda_piece){piece.storage + 1, piece.index / 2},
                                     value);
        *value = (uint16_t)(*value >> 16 * (piece.index % 2));
        return missing;
    case CUDA_IN_PREDICATE:
    case CUDA_IN_UNIFORM_PREDICATE:
        return read_predicate(tile, thread, piece, value);
    default:
        return ts_ask_host;
    }
}

// cuda-gdb's reader of dumps crashes on such a range.
static bool wraps(uint64_t address, uint32_t size) {
    return address > UINT64_MAX - size;
}

static cuda_result read_global_safely(CUDA_BYTES) {
    return wraps(address, size) ? CUDA_BAD_ACCESS : cuda.read_global(address, into, size);
}

static cuda_result read_generic_safely(CUDA_LANE, CUDA_BYTES) {
    return wraps(address, size) ? CUDA_BAD_ACCESS
                                : cuda.read_generic(device, sm, warp, lane, address, into, size);
}

void cuda_guard_dump_reads(void) {
    cuda_wrap(&(cuda_api){.read_global = read_global_safely, .read_generic = read_generic_safely});
}

static cuda_result read_space(ts_slot slot, ts_space space, uint64_t address, void *into,
                              uint32_t size) {
    if (wraps(address, size))
        return CUDA_BAD_ACCESS;
    switch (space) {
    case TS_GLOBAL:
        return cuda.read_global(address, into, size);
    case TS_SHARED:
        return cuda.read_shared(CUDA_WARP_OF(slot), address, into, size);
    case TS_PARAMETER:
        return cuda.read_parameter(CUDA_WARP_OF(slot), address, into, size);
    case TS_LOCAL: // From 13.1 on, cuda-gdb tags the high bits of a local address.
        return cuda.read_local(CUDA_LANE_OF(slot), (uint32_t)address, into, size);
    default:
        return cuda.read_generic(CUDA_LANE_OF(slot), address, into, size);
    }
}

const char *cuda_read_memory(ts_slot slot, ts_space space, uint64_t address, void *into,
                             uint32_t size) {
    cuda_result result = read_space(slot, space, address, into, size);
    if (result == CUDA_NOT_DEVICE_MEMORY && address >= NULL_PAGE)
        return ts_ask_host; // It may be the host's pinned memory.
    if (result == CUDA_NOT_IN_DUMP)
        return "not in the dump";
    return result ? "cannot access memory" : NULL;
}

ts_error cuda_read(ts_slot slot, ts_space space, uint64_t address, void *into, uint32_t size) {
    const char *reason = cuda_read_memory(slot, space, address, into, size);
    if (reason == ts_ask_host)
        return ts_fail(TS_ERROR_UNSUPPORTED, "That is not the GPU's own memory.");
    return reason ? ts_fail(TS_ERROR_UNREADABLE, "%s", reason) : NULL;
}

typedef struct {
    uint64_t address;
    uint32_t thread;
} request;

typedef struct {
    const ts_tile *tile;
    ts_space space;
    ts_column *addresses;
    uint64_t size;
    uint8_t *into;
} gathering;

static void read_singly(const gathering *job, const request *requests, size_t count) {
    for (const request *one = requests; one < requests + count; one++)
        job->addresses->missing[one->thread] =
            cuda_read_memory(ts_thread_slot(job->tile, one->thread), job->space, one->address,
                             job->into + one->thread * job->size, job->size);
}

// Reads ascending addresses in one call if it can, else in halves.
static void read_together(const gathering *job, const request *requests, size_t count) {
    // A generic address is the same memory in every thread only when it is global.
    ts_space common = job->space == TS_GENERIC ? TS_GLOBAL : job->space;
    ts_slot slot = ts_thread_slot(job->tile, requests->thread);
    uint64_t low = requests->address, high = requests[count - 1].address;
    bool fits = job->size <= LARGEST_SPAN && high - low <= LARGEST_SPAN - job->size;
    uint8_t *span = fits ? with_room(span_buffer(), high - low + job->size) : NULL;
    if (fits && !read_space(slot, common, low, span, high - low + job->size)) {
        for (const request *one = requests; one < requests + count; one++)
            memcpy(job->into + one->thread * job->size, span + (one->address - low), job->size);
    } else if (low == high || (fits && read_space(slot, common, low, span, 1) &&
                               read_space(slot, common, high, span, 1))) {
        read_singly(job, requests, count);
    } else {
        read_together(job, requests, count / 2);
        read_together(job, requests + count / 2, count - count / 2);
    }
}

static int by_address(const void *a, const void *b) {
    return TS_ORDER(((const request *)a)->address, ((const request *)b)->address);
}

ts_error cuda_gather(const ts_tile *tile, const ts_mask *threads, ts_space space,
                     ts_column *addresses, uint64_t size, uint8_t *into) {
    request requests[TS_TILE_THREADS] = {0};
    size_t count = 0;
    bool ascending = true;
    TS_EACH_THREAD (thread, threads) {
        if (addresses->missing[thread])
            continue;
        ascending &= !count || requests[count - 1].address <= addresses->bits[thread];
        requests[count++] = (request){addresses->bits[thread], thread};
    }
    if (!count || !size)
        return NULL;
    if (!ascending)
        qsort(requests, count, sizeof *requests, by_address);
    gathering job = {tile, space, addresses, size, into};
    (space == TS_LOCAL ? read_singly : read_together)(&job, requests, count);
    return NULL;
}

ts_error cuda_call_stack(const ts_tile *tile, uint32_t thread, ts_call_stack *stack) {
    stack->pc[0] = ts_thread_pc(tile, thread);
    stack->count = 1;
    const cuda_function *function = cuda_function_at(stack->pc[0]);
    if (function && function->is_kernel)
        return NULL;
    uint32_t depth = 0, system_depth = 0;
    CUDA_TRY(cuda.return_addresses(CUDA_LANE_OF(ts_thread_slot(tile, thread)), stack->pc + 1,
                                   TS_MAX_CALL_DEPTH - 1, &depth, &system_depth),
             "read a call stack");
    stack->count += TS_MIN(depth, TS_MAX_CALL_DEPTH - 1);
    return NULL;
}
