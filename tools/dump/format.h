// The layout of a GPU core dump. It is an ELF file whose sections are tables and raw memory. Each
// section belongs to one row of a table: sh_link gives that table, and sh_info the row.
// tests/debugger/test_driver_api.py compares these with NVIDIA's header.
#pragma once

#include "tilescope/coord.h"
#include "tilescope/type.h"

#include <elf.h>

// Section types, less SHT_LOUSER.
typedef enum {
    DUMP_MANAGED = 1,
    DUMP_GLOBAL,
    DUMP_LOCAL,
    DUMP_SHARED,
    DUMP_REGISTERS,
    DUMP_LOADED_CUBIN = 7,
    DUMP_CALLS,
    DUMP_DEVICES,
    DUMP_CONTEXTS,
    DUMP_SMS,
    DUMP_GRIDS,
    DUMP_TILES,
    DUMP_WARPS,
    DUMP_LANES,
    DUMP_PREDICATES = 17,
    DUMP_PARAMETERS,
    DUMP_UNIFORM_REGISTERS,
    DUMP_UNIFORM_PREDICATES,
} dump_section_type;

// The rows, as far as they are read. Later drivers append members, and what an earlier one lacks
// reads as 0.

typedef struct {
    uint64_t names[3];
    uint32_t id, bus[2];
    uint32_t sms, warps, lanes, registers, predicates;
    uint32_t version[2], instruction_size, status;
    uint32_t uniform_registers, uniform_predicates, convergence_barriers;
} dump_device_row;

typedef struct {
    uint64_t id, shared_window, local_window, global_window;
    uint32_t device, host_thread;
} dump_context_row;

typedef struct {
    uint64_t id, context, function, entry, module, parent, parameter_base;
    uint32_t type, origin, status, registers;
    ts_dim3 grid, block;
    uint32_t is_blocking, host_thread;
    ts_dim3 cluster;
} dump_grid_row;

typedef struct {
    uint32_t id, padding, exception, has_error_pc;
    uint64_t error_pc;
} dump_sm_row;

typedef struct {
    uint64_t grid;
    ts_dim3 index;
} dump_tile_row;

typedef struct {
    uint64_t error_pc;
    uint32_t slot, valid, active, is_at_trap, has_error_pc, padding;
    uint32_t registers, more_padding, shared_bytes;
} dump_warp_row;

typedef struct {
    uint64_t pc, offset_in_function;
    uint32_t lane;
    ts_dim3 thread;
    uint32_t exception, depth, system_depth;
} dump_lane_row;

typedef struct {
    uint64_t offset_in_function, address;
    uint32_t level, padding;
} dump_call_row;

static inline bool dump_is_inside(ts_dim3 at, ts_dim3 extent) {
    return at.x < extent.x && at.y < extent.y && at.z < extent.z;
}

// Whether CUDA could have made such a launch.
static inline bool dump_is_grid(const dump_grid_row *row) {
    const ts_dim3 grids = {1U << 31, 1 << 16, 1 << 16}, blocks = {1025, 1025, 65};
    return dump_is_inside(row->grid, grids) && dump_is_inside(row->block, blocks) &&
           dump_is_inside(row->cluster, blocks) && ts_volume(row->grid) && ts_volume(row->block) &&
           ts_volume(row->block) <= TS_TILE_THREADS;
}

// Whether that lane of some warp of the grid could have this row.
static inline bool dump_is_lane(const dump_lane_row *row, uint32_t lane,
                                const dump_grid_row *grid) {
    return row->lane == lane && row->pc && dump_is_inside(row->thread, grid->block) &&
           ts_linear(row->thread, grid->block) % TS_LANES == lane;
}
