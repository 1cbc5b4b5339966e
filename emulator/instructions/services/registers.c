// The special registers that translated code does not read by itself, and the device's time.
#include "emulator/api/launches.h"
#include "emulator/instructions/services/services.h"
#include "emulator/loading/modules.h"

enum { CYCLES_PER_READING = 4096, SCRATCH_OFFSET = 512 };

// Time passes only when it is read or slept through, so every run reads the same. A cycle is 1 ns.
static _Atomic uint64_t cycles;

void tsrt_sleep(ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread) {
    cycles += TSRT_GET(uint32_t, 0);
    tsrt_note_poll(thread, false);
}

static uint64_t read_clock(ts_ptx_thread *thread) {
    tsrt_await_earlier_tiles();
    tsrt_note_poll(thread, true);
    cycles += CYCLES_PER_READING;
    return cycles;
}

static uint32_t along(ts_dim3 sizes, int axis) {
    return axis == 0 ? sizes.x : axis == 1 ? sizes.y : sizes.z;
}

static const tsrt_launch_record *record_of(const ts_ptx_tile *tile) {
    return tsrt_record_before(tile->parameters);
}

// Cooperative groups find it in two registers, and take 0 for a launch that is not cooperative.
static uint64_t grid_workspace(const ts_ptx_tile *tile) {
    return record_of(tile)->is_cooperative ? (uint64_t)record_of(tile)->grid_workspace : 0;
}

static uint64_t multiprocessor_of(const ts_ptx_tile *tile) {
    uint64_t row = tile->index.y + (uint64_t)tile->grid.y * tile->index.z;
    return (tile->index.x + tile->grid.x * row) % tsrt_multiprocessors();
}

static uint32_t total_shared(const ts_ptx_tile *tile) {
    return record_of(tile)->kernel->translated->shared_bytes + tile->dynamic_size;
}

#define REGISTERS(EACH)                                                                            \
    EACH(clock, (uint32_t)read_clock(thread))                                                      \
    EACH(clock_hi, cycles >> 32)                                                                   \
    EACH(clock64, read_clock(thread))                                                              \
    EACH(globaltimer, read_clock(thread))                                                          \
    EACH(globaltimer_lo, (uint32_t)read_clock(thread))                                             \
    EACH(globaltimer_hi, cycles >> 32)                                                             \
    EACH(laneid, thread->lane)                                                                     \
    EACH(lanemask_eq, 1U << thread->lane)                                                          \
    EACH(lanemask_lt, (1U << thread->lane) - 1)                                                    \
    EACH(lanemask_le, (2U << thread->lane) - 1)                                                    \
    EACH(lanemask_gt, ~1U << thread->lane)                                                         \
    EACH(lanemask_ge, ~0U << thread->lane)                                                         \
    EACH(warpid, thread->linear / TS_LANES)                                                        \
    EACH(nwarpid, TSRT_SM_THREADS / TS_LANES)                                                      \
    EACH(smid, multiprocessor_of(tile))                                                            \
    EACH(nsmid, tsrt_multiprocessors())                                                            \
    EACH(gridid, tile->launch)                                                                     \
    EACH(dynamic_smem_size, tile->dynamic_size)                                                    \
    EACH(total_smem_size, total_shared(tile))                                                      \
    EACH(aggr_smem_size, total_shared(tile) + TS_FIRST_SHARED)                                     \
    EACH(reserved_smem_offset_1, SCRATCH_OFFSET)                                                   \
    EACH(envreg1, grid_workspace(tile) >> 32)                                                      \
    EACH(envreg2, (uint32_t)grid_workspace(tile))                                                  \
    EACH(is_explicit_cluster, record_of(tile)->has_cluster)                                        \
    EACH(clusterid, along(tile->index, axis) / along(tile->cluster, axis))                         \
    EACH(nclusterid, along(tile->grid, axis) / along(tile->cluster, axis))                         \
    EACH(cluster_ctaid, along(tile->index, axis) % along(tile->cluster, axis))                     \
    EACH(cluster_nctaid, along(tile->cluster, axis))                                               \
    EACH(cluster_ctarank, tsrt_cluster_rank(tile))                                                 \
    EACH(cluster_nctarank, ts_volume(tile->cluster))

#define DEFINE(name, value)                                                                        \
    static void read_register_##name(ts_instruction *instruction, uint8_t *frame,                  \
                                     ts_ptx_thread *thread) {                                      \
        __attribute__((unused)) const ts_ptx_tile *tile = thread->tile;                            \
        __attribute__((unused)) int axis = (int)instruction->details[0];                           \
        TSRT_PUT(0, value);                                                                        \
    }
REGISTERS(DEFINE)

ts_instruction_function *tsrt_decode_special_register(const tsrt_opcode *opcode,
                                                      const ts_instruction *instruction,
                                                      void *details) {
#define LIST(name, value) {#name, 1, read_register_##name},
    static const tsrt_service registers[] = {REGISTERS(LIST){0}};
    int axis = tsrt_which(opcode, "x y z");
    *(uint64_t *)details = axis > 0 ? axis : 0;
    if (instruction->cell_count != 1 || opcode->count != 1U + (axis >= 0))
        return NULL;
    const tsrt_service *each = registers;
    while (each->name && strcmp(each->name, opcode->modifiers[0]) != 0)
        each++;
    return each->run;
}
