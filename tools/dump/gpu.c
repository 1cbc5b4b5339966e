#include "tools/dump/gpu.h"

#include <stdlib.h>
#include <string.h>

// Far above any machine's. A table with more rows is damaged.
enum { MOST_DEVICES = 64, MOST_CONTEXTS = 1024, MOST_GRIDS = 4096, MOST_SMS = 1024 };

typedef struct {
    dump_gpu gpu;
    dump_sections *sections;
    ts_arena *memory;
    ts_map seen_tiles;
    uint8_t *buffer;
} reader;

enum { BUFFER_SIZE = 1 << 20 };

// Gives the number of rows, each cut or padded to `size`, or -1 if the table cannot be read.
static int read_rows(reader *job, dump_section table, void *rows, size_t size, size_t most) {
    size_t count = table.row_size ? table.size / table.row_size : 0;
    if (!table.number || count * table.row_size != table.size || count > most ||
        table.size > BUFFER_SIZE ||
        !dump_read(&job->gpu.file, table.offset, job->buffer, table.size))
        return -1;
    memset(rows, 0, count * size);
    for (size_t index = 0; index < count; index++)
        memcpy((uint8_t *)rows + index * size, job->buffer + index * table.row_size,
               TS_MIN(size, table.row_size));
    return (int)count;
}

const dump_grid *dump_find_grid(const dump_device *device, uint64_t id) {
    TS_EACH (grid, device->grids)
        if ((*grid)->row.id == id)
            return *grid;
    return NULL;
}

static bool read_lanes(reader *job, dump_section table, dump_warp *warp) {
    dump_lane_row rows[TS_LANES];
    const dump_grid_row *grid = &warp->tile->grid->row;
    int count = read_rows(job, table, rows, sizeof *rows, TS_LANES);
    const dump_thread_parts *parts = dump_threads_of(job->sections, table.number);
    uint32_t found = 0;
    for (int index = 0; index < count; index++) {
        const dump_lane_row *row = &rows[index];
        if (row->lane >= TS_LANES || !(warp->row.valid >> row->lane & 1))
            continue;
        uint32_t first = ts_linear(row->thread, grid->block) - row->lane;
        if (!dump_is_lane(row, row->lane, grid) || (found && first != warp->first_thread) ||
            (row->depth && !parts[index].calls.offset))
            return false;
        warp->first_thread = first;
        warp->lanes[row->lane] =
            (dump_lane){row->pc, &parts[index], row->exception, row->depth, row->system_depth};
        found |= 1U << row->lane;
    }
    return found == warp->row.valid;
}

// Adds them to the SM only if all can be read.
static bool read_warps(reader *job, dump_section table, const dump_tile *tile, dump_sm *sm) {
    dump_warp_row rows[TS_TILE_WARPS];
    dump_sm with_tile = *sm;
    uint32_t positions = 0;
    int count = read_rows(job, table, rows, sizeof *rows, TS_COUNT(rows));
    for (int index = 0; index < count; index++) {
        const dump_warp_row *row = &rows[index];
        dump_section lanes = dump_child(job->sections, table.number, index, DUMP_LANES);
        if (!row->valid && !lanes.size)
            continue;
        dump_warp *warp = TS_NEW(job->memory, dump_warp, 1);
        warp->tile = tile;
        warp->row = *row;
        warp->uniform_registers =
            dump_child(job->sections, table.number, index, DUMP_UNIFORM_REGISTERS);
        warp->uniform_predicates =
            dump_child(job->sections, table.number, index, DUMP_UNIFORM_PREDICATES);
        if (!row->valid || row->slot >= CUDA_SM_WARPS || with_tile.warps[row->slot] ||
            !read_lanes(job, lanes, warp) || positions >> warp->first_thread / TS_LANES & 1)
            return false;
        positions |= 1U << warp->first_thread / TS_LANES;
        with_tile.warps[row->slot] = warp;
        with_tile.valid |= 1ULL << row->slot;
    }
    *sm = with_tile;
    return count >= 0;
}

static void read_tiles(reader *job, dump_section table, const dump_device *device, dump_sm *sm) {
    dump_tile_row rows[CUDA_SM_WARPS];
    int count = read_rows(job, table, rows, sizeof *rows, TS_COUNT(rows));
    job->gpu.has_lost_tiles |= table.number && count < 0;
    for (int index = 0; index < count; index++) {
        dump_tile tile = {dump_find_grid(device, rows[index].grid), rows[index].index,
                          dump_child(job->sections, table.number, index, DUMP_SHARED)};
        uint64_t key[] = {(uintptr_t)tile.grid, tile.index.x, tile.index.y, tile.index.z};
        void **seen = ts_map_at(job->memory, &job->seen_tiles, key, sizeof key);
        bool is_read = tile.grid && dump_is_inside(tile.index, tile.grid->row.grid) && !*seen &&
                       read_warps(job, dump_child(job->sections, table.number, index, DUMP_WARPS),
                                  *seen = ts_copy(job->memory, &tile, sizeof tile), sm);
        job->gpu.tiles += is_read;
        job->gpu.has_lost_tiles |= !is_read;
    }
}

static void read_grids(reader *job, uint32_t devices, uint32_t number, dump_device *device) {
    ts_arena *memory = ts_arena_child(ts_scratch);
    dump_context_row *contexts = TS_NEW(memory, dump_context_row, MOST_CONTEXTS);
    dump_grid_row *rows = TS_NEW(memory, dump_grid_row, MOST_GRIDS);
    dump_section table = dump_child(job->sections, devices, number, DUMP_GRIDS);
    int context_count = read_rows(job, dump_child(job->sections, devices, number, DUMP_CONTEXTS),
                                  contexts, sizeof *contexts, MOST_CONTEXTS);
    int count = read_rows(job, table, rows, sizeof *rows, MOST_GRIDS);
    for (int index = 0; index < count; index++) {
        dump_grid grid = {rows[index], .parameters = dump_child(job->sections, table.number, index,
                                                                DUMP_PARAMETERS)};
        for (int context = 0; context < context_count; context++)
            if (contexts[context].id == grid.row.context)
                grid.context = contexts[context];
        if (dump_is_grid(&grid.row))
            *TS_PUSH(job->memory, device->grids) = ts_copy(job->memory, &grid, sizeof grid);
    }
    ts_arena_clear(memory);
}

static uint32_t first_exception(const dump_sm *sm) {
    TS_EACH_BIT (slot, sm->valid) {
        const dump_warp *warp = sm->warps[slot];
        TS_EACH_BIT (lane, warp->row.valid)
            if (warp->lanes[lane].exception)
                return warp->lanes[lane].exception;
    }
    return 0;
}

// The records and the tiles are in the same order, so each record goes to the first SM with such a
// fault. One whose warp has exited, or is lost, goes to an SM that has none.
static void place_faults(const dump_sm_row *rows, dump_device *device) {
    TS_EACH (sm, device->sms) {
        sm->row = (dump_sm_row){.exception = first_exception(sm)};
        sm->knows_fault = false;
    }
    for (const dump_sm_row *row = rows; row < rows + device->sms.count; row++) {
        dump_sm *same = NULL, *spare = NULL;
        TS_EACH (sm, device->sms) {
            same = !same && !sm->knows_fault && sm->row.exception == row->exception ? sm : same;
            spare = !spare && !sm->row.exception ? sm : spare;
        }
        dump_sm *chosen = same ?: spare;
        if (row->exception && chosen) {
            chosen->row = *row;
            chosen->knows_fault = true;
        }
    }
}

static void read_sms(reader *job, dump_section table, dump_device *device) {
    dump_sm_row rows[MOST_SMS] = {0};
    int count = read_rows(job, table, rows, sizeof *rows, MOST_SMS);
    job->gpu.has_lost_tiles |= count < 0 && (table.number || device->grids.count);
    for (int index = 0; index < count; index++) {
        dump_sm *sm = TS_PUSH(job->memory, device->sms);
        sm->row = rows[index];
        sm->knows_fault = table.row_size >= sizeof *rows && (!index || sm->row.id);
        read_tiles(job, dump_child(job->sections, table.number, index, DUMP_TILES), device, sm);
    }
    if (job->sections->lacks_sm_numbers)
        place_faults(rows, device);
}

static int by_address(const void *a, const void *b) {
    return TS_ORDER(((const dump_section *)a)->address, ((const dump_section *)b)->address);
}

dump_gpu dump_read_gpu(const dump_file *file, dump_sections *sections) {
    reader job = {{*file, .global = sections->global, .cubins = sections->cubins},
                  sections,
                  sections->memory,
                  .buffer = ts_alloc(ts_scratch, BUFFER_SIZE, 1)};
    TS_SORT(job.gpu.global, by_address);
    dump_device_row rows[MOST_DEVICES];
    dump_section devices = dump_child(sections, 0, 0, DUMP_DEVICES);
    int count = read_rows(&job, devices, rows, sizeof *rows, MOST_DEVICES);
    job.gpu.has_lost_tiles = count <= 0;
    for (int number = 0; number < count; number++) {
        dump_device *device = TS_PUSH(job.memory, job.gpu.devices);
        read_grids(&job, devices.number, number, device);
        read_sms(&job, dump_child(sections, devices.number, number, DUMP_SMS), device);
    }
    return job.gpu;
}
