// The GPUs as a dump shows them. A tile is here whole or not at all, because a warp that is missing
// would pass for one that has exited.
#pragma once

#include "targets/cuda/driver/api.h"
#include "tools/dump/sections.h"

typedef struct {
    dump_grid_row row;
    dump_context_row context;
    dump_section parameters;
} dump_grid;

typedef struct {
    const dump_grid *grid;
    ts_dim3 index;
    dump_section shared;
} dump_tile;

typedef struct {
    uint64_t pc;
    const dump_thread_parts *parts;
    uint32_t exception, depth, system_depth;
} dump_lane;

typedef struct {
    const dump_tile *tile;
    dump_warp_row row;
    uint32_t first_thread; // That of lane 0.
    dump_section uniform_registers, uniform_predicates;
    dump_lane lanes[TS_LANES];
} dump_warp;

typedef struct {
    bool knows_fault; // Without it, only the warps can tell.
    dump_sm_row row;
    uint64_t valid;
    const dump_warp *warps[CUDA_SM_WARPS];
} dump_sm;

typedef struct {
    TS_LIST(dump_sm) sms;
    TS_LIST(const dump_grid *) grids;
} dump_device;

typedef struct {
    dump_file file;
    TS_LIST(dump_device) devices;
    dump_section_list global; // By address.
    dump_section_list cubins;
    uint64_t tiles;
    bool has_lost_tiles; // The dump lists some that cannot be read.
} dump_gpu;

// It lasts as long as the sections' memory.
dump_gpu dump_read_gpu(const dump_file *file, dump_sections *sections);
// NULL when there is none.
const dump_grid *dump_find_grid(const dump_device *device, uint64_t id);
