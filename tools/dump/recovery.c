// The table of sections comes last in the file, so a dump that is cut short loses that first. But
// the driver writes the sections without gaps, each table before what belongs to its rows:
//
//   global memory, devices, and for each device
//     contexts, and for each its modules and their cubins
//     grids, and for each its parameters and constant banks
//     SMs, and for each its tiles, and for each tile
//       shared memory, warps, and for each warp
//         uniform registers and predicates, convergence barriers, lanes, and for each lane
//           local memory, calls, registers, predicates
//   facts about the dump, and strings
//
// This walks them in that order. No table records its length, so it ends at the first row that
// makes no sense. Memory of unknown size ends where the rest makes sense again. The walk stops
// wherever neither holds.
#include "tools/dump/recovery.h"

#include "targets/cuda/driver/api.h"

#include <string.h>

enum {
    BUFFER_SIZE = 128 << 10,
    MOST_ROWS = 1024,
    MOST_MODULES = 1 << 16,
    MOST_PARAMETER_BYTES = 64 << 10,
    MOST_SHARED_BYTES = 1 << 20,
    MOST_LOCAL_BYTES = 1 << 20,
    UNSAVED_REGISTERS = 2,
};

typedef struct {
    uint32_t device, grid, sm, tile, warp, lane;
} row_sizes;

// Of drivers 580, 590, 575 and 570.
static const row_sizes DRIVERS[] = {{88, 136, 48, 56, 64, 56},
                                    {88, 136, 48, 56, 80, 56},
                                    {88, 136, 40, 56, 64, 56},
                                    {80, 136, 40, 56, 48, 48}};

// How much of each thread is in the dump.
typedef struct {
    uint32_t local_bytes, unsaved_registers;
} thread_shape;

typedef struct {
    const dump_file *file;
    uint8_t *buffer;
    uint64_t buffer_start, buffer_size;

    dump_sections *sections;
    row_sizes sizes;
    uint64_t at; // Where the next section begins.
    uint32_t count, tiles;

    dump_device_row device;
    TS_LIST(dump_context_row) contexts;
    TS_LIST(dump_grid_row) grids;
    thread_shape shape; // The latest warp's.
} walk;

// NULL beyond the end of the file. They last until the next call.
static const uint8_t *bytes_at(walk *job, uint64_t offset, size_t size) {
    if (!dump_holds(job->file, offset, size))
        return NULL;
    if (offset < job->buffer_start || offset + size > job->buffer_start + job->buffer_size) {
        job->buffer_start = offset;
        job->buffer_size = TS_MIN(job->file->size - offset, BUFFER_SIZE);
        if (!dump_read(job->file, offset, job->buffer, job->buffer_size)) {
            job->buffer_size = 0;
            return NULL;
        }
    }
    return job->buffer + (offset - job->buffer_start);
}

static bool peek(walk *job, uint64_t offset, void *into, size_t size) {
    const uint8_t *bytes = bytes_at(job, offset, size);
    return bytes && memcpy(into, bytes, size);
}

// Takes the next bytes as a section, and gives its number.
static uint32_t take(walk *job, dump_section_type type, uint32_t table, uint32_t row, uint64_t size,
                     uint32_t row_size) {
    Elf64_Shdr header = {.sh_type = SHT_LOUSER + type,
                         .sh_addr = type == DUMP_LOCAL ? TS_WINDOW - size : 0,
                         .sh_offset = job->at,
                         .sh_size = size,
                         .sh_link = table,
                         .sh_info = row,
                         .sh_entsize = row_size};
    job->at += size;
    job->count++;
    if ((size || row_size) && dump_holds(job->file, header.sh_offset, size))
        dump_add_section(job->sections, job->count, &header);
    return job->count;
}

static uint32_t take_table(walk *job, dump_section_type type, uint32_t table, uint32_t row,
                           uint64_t rows, uint32_t row_size) {
    return take(job, type, table, row, rows * row_size, row_size);
}

static uint64_t register_bytes(const dump_warp_row *warp, thread_shape shape) {
    return (warp->registers - shape.unsaved_registers) * sizeof(uint32_t);
}

// Predicates are 0 or 1, and the last is always true. With `is_guess`, R1 must point to the stack.
static bool fits_threads(walk *job, const dump_warp_row *warp, const dump_lane_row *lanes,
                         thread_shape shape, bool is_guess) {
    uint64_t at = job->at;
    for (int lane = 0; lane < __builtin_popcount(warp->valid); lane++) {
        uint32_t predicates[CUDA_PREDICATES], registers[2], all = 0;
        at += shape.local_bytes + lanes[lane].depth * sizeof(dump_call_row);
        if (is_guess && !lane &&
            (!peek(job, at, registers, sizeof registers) ||
             TS_WINDOW - registers[1] > MOST_LOCAL_BYTES))
            return false;
        at += register_bytes(warp, shape);
        if (!peek(job, at, predicates, sizeof predicates))
            return false;
        for (size_t index = 0; index < CUDA_PREDICATES; index++)
            all |= predicates[index];
        if (all != 1 || !predicates[CUDA_PREDICATES - 1])
            return false;
        at += sizeof predicates;
    }
    return true;
}

static bool find_shape(walk *job, const dump_warp_row *warp, const dump_lane_row *lanes) {
    if (job->shape.unsaved_registers && fits_threads(job, warp, lanes, job->shape, false))
        return true;
    uint64_t most = TS_MIN(MOST_LOCAL_BYTES, job->file->size - job->at);
    for (uint32_t bytes = 0; bytes <= most; bytes += sizeof(uint64_t))
        for (uint32_t unsaved = 0; unsaved <= UNSAVED_REGISTERS; unsaved += UNSAVED_REGISTERS) {
            job->shape = (thread_shape){bytes, unsaved};
            if (fits_threads(job, warp, lanes, job->shape, true))
                return true;
        }
    return false;
}

static bool take_warp(walk *job, const dump_grid_row *grid, const dump_warp_row *warp,
                      uint32_t table, uint32_t row) {
    const dump_device_row *device = &job->device;
    const uint64_t word = sizeof(uint32_t);
    // The count of uniform registers leaves out the one that is always zero.
    take(job, DUMP_UNIFORM_REGISTERS, table, row, word * ((device->uniform_registers + 1) & ~1U),
         0);
    take(job, DUMP_UNIFORM_PREDICATES, table, row, word * device->uniform_predicates, 0);
    job->at += job->sizes.device >= sizeof *device ? word * device->convergence_barriers : 0;
    dump_lane_row lanes[TS_LANES] = {0};
    uint64_t count = 0, start = job->at;
    TS_EACH_BIT (lane, warp->valid) {
        if (!peek(job, job->at, &lanes[count], sizeof *lanes) ||
            !dump_is_lane(&lanes[count++], lane, grid))
            return false;
        job->at += job->sizes.lane;
    }
    if (job->at > job->file->size || !find_shape(job, warp, lanes))
        return false;
    job->at = start;
    table = take_table(job, DUMP_LANES, table, row, count, job->sizes.lane);
    for (row = 0; row < count; row++) {
        take(job, DUMP_LOCAL, table, row, job->shape.local_bytes, 0);
        take_table(job, DUMP_CALLS, table, row, lanes[row].depth, sizeof(dump_call_row));
        take(job, DUMP_REGISTERS, table, row, register_bytes(warp, job->shape), 0);
        take(job, DUMP_PREDICATES, table, row, word * CUDA_PREDICATES, 0);
    }
    return true;
}

static bool is_warp(walk *job, uint64_t offset, dump_warp_row *row) {
    return peek(job, offset, row, sizeof *row) && row->slot < CUDA_SM_WARPS && row->valid &&
           !(row->active & ~row->valid) && (row->is_at_trap | row->has_error_pc) <= 1 &&
           row->registers > UNSAVED_REGISTERS && row->registers <= CUDA_REGISTERS &&
           row->shared_bytes <= MOST_SHARED_BYTES;
}

// A warp says how much shared memory lies before its table, if the dump holds any. Before that lie
// from `least` to `most` rows of tiles, and this tells how many.
static bool find_warps(walk *job, uint32_t least, uint32_t most, uint32_t *rows, uint32_t *shared) {
    uint64_t size = job->sizes.tile, end = most * size + MOST_SHARED_BYTES;
    for (uint64_t gap = least * size; gap <= end && job->at + gap < job->file->size;
         gap += sizeof(uint32_t)) {
        dump_warp_row warp;
        if (!is_warp(job, job->at + gap, &warp))
            continue;
        for (*rows = least; *rows <= most; ++*rows) {
            *shared = gap - *rows * size;
            if (!*shared || *shared == warp.shared_bytes)
                return true;
        }
    }
    return false;
}

static bool take_tile(walk *job, const dump_grid_row *grid, uint32_t table, uint32_t row) {
    dump_warp_row warps[TS_TILE_WARPS];
    uint32_t none, shared;
    if (!find_warps(job, 0, 0, &none, &shared))
        return false;
    take(job, DUMP_SHARED, table, row, shared, 0);
    uint64_t count = 0;
    while (count * TS_LANES < ts_volume(grid->block) &&
           is_warp(job, job->at + count * job->sizes.warp, &warps[count]) &&
           warps[count].shared_bytes == warps->shared_bytes)
        count++;
    // A table that the end of the file has shortened is followed by no lanes, and so is not used.
    table = take_table(job, DUMP_WARPS, table, row, count, job->sizes.warp);
    for (row = 0; row < count; row++)
        if (!take_warp(job, grid, &warps[row], table, row))
            return false;
    job->tiles++;
    return true;
}

// NULL unless a row of tiles lies there.
static const dump_grid_row *grid_of_tile(walk *job, uint64_t offset) {
    dump_tile_row tile;
    if (peek(job, offset, &tile, sizeof tile))
        TS_EACH (grid, job->grids)
            if (grid->id == tile.grid && dump_is_inside(tile.index, grid->grid))
                return grid;
    return NULL;
}

// An idle SM's table has no bytes, so nothing tells which SM a table is of.
static bool take_tiles(walk *job, uint32_t sms) {
    for (uint32_t sm = 0; sm < job->device.sms; sm++) {
        const dump_grid_row *grids[CUDA_SM_WARPS];
        uint32_t most = 0, count, shared;
        while (most < CUDA_SM_WARPS &&
               (grids[most] = grid_of_tile(job, job->at + (uint64_t)most * job->sizes.tile)))
            most++;
        if (!most || !find_warps(job, 1, most, &count, &shared))
            return true;
        uint32_t table = take_table(job, DUMP_TILES, sms, sm, count, job->sizes.tile);
        for (uint32_t row = 0; row < count; row++)
            if (!take_tile(job, grids[row], table, row))
                return false;
    }
    return true;
}

// 0 unless a cubin lies there. nvcc's end with their tables, and the driver's own begin with them.
static uint64_t cubin_size(walk *job, uint64_t offset) {
    Elf64_Ehdr header;
    if (!peek(job, offset, &header, sizeof header) || header.e_machine != EM_CUDA ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    uint64_t size = TS_MAX(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                           header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    Elf64_Shdr section;
    for (uint64_t index = 0, tables_end = size; index < header.e_shnum; index++)
        if (peek(job, offset + header.e_shoff + index * sizeof section, &section, sizeof section) &&
            section.sh_type != SHT_NOBITS && section.sh_offset >= tables_end)
            size = TS_MAX(size, section.sh_offset + section.sh_size);
    return size >= sizeof header && dump_holds(job->file, offset, size) ? size : 0;
}

// The copies that were not loaded have no addresses, so it does no harm to take them too.
static void take_cubins(walk *job) {
    uint64_t handle, offset = job->at;
    for (int modules = 0; modules < MOST_MODULES && !cubin_size(job, offset); modules++) {
        if (!peek(job, offset, &handle, sizeof handle) || !handle)
            return;
        offset += sizeof handle;
    }
    for (uint64_t size; (size = cubin_size(job, offset)); offset += size) {
        job->at = offset;
        take(job, DUMP_LOADED_CUBIN, 0, 0, size, 0);
    }
}

static bool is_context(walk *job, uint64_t offset, uint32_t device, dump_context_row *row) {
    return peek(job, offset, row, sizeof *row) && row->id && row->device == device &&
           row->shared_window && row->local_window &&
           !((row->shared_window | row->local_window) % TS_WINDOW);
}

static bool is_grid(walk *job, uint64_t offset, dump_grid_row *row) {
    if (peek(job, offset, row, sizeof *row) && dump_is_grid(row))
        TS_EACH (context, job->contexts)
            if (context->id == row->context)
                return true;
    return false;
}

static bool are_sms(walk *job, uint64_t offset) {
    for (uint32_t sm = 0, id; sm < job->device.sms; sm++, offset += job->sizes.sm)
        if (!peek(job, offset, &id, sizeof id) || id != sm)
            return false;
    return true;
}

static bool take_device(walk *job, uint32_t table, uint32_t number) {
    job->contexts.count = job->grids.count = 0;
    dump_context_row context;
    while (job->contexts.count < MOST_ROWS &&
           is_context(job, job->at + job->contexts.count * sizeof context, number, &context))
        *TS_PUSH(ts_scratch, job->contexts) = context;
    take_table(job, DUMP_CONTEXTS, table, number, job->contexts.count, sizeof context);
    for (size_t index = 0; index < job->contexts.count; index++)
        take_cubins(job);
    dump_grid_row grid;
    while (job->grids.count < MOST_ROWS &&
           is_grid(job, job->at + job->grids.count * job->sizes.grid, &grid))
        *TS_PUSH(ts_scratch, job->grids) = grid;
    take_table(job, DUMP_GRIDS, table, number, job->grids.count, job->sizes.grid);
    uint64_t end = TS_MIN(job->at + job->grids.count * MOST_PARAMETER_BYTES, job->file->size);
    while (job->at < end && !are_sms(job, job->at))
        job->at++;
    if (!are_sms(job, job->at))
        return !job->grids.count;
    return take_tiles(job,
                      take_table(job, DUMP_SMS, table, number, job->device.sms, job->sizes.sm));
}

static bool is_device(walk *job, uint64_t offset, dump_device_row *row) {
    return peek(job, offset, row, sizeof *row) && row->sms && row->sms <= MOST_ROWS && row->warps &&
           row->warps <= CUDA_SM_WARPS && row->lanes == TS_LANES &&
           row->predicates == CUDA_PREDICATES && row->instruction_size == 16 &&
           row->uniform_registers < CUDA_REGISTERS && row->uniform_predicates <= CUDA_PREDICATES;
}

// After a few facts about the dump, its strings begin with the first GPU's architecture.
static bool is_at_end(walk *job) {
    enum { MOST_FACT_BYTES = 128 };
    size_t size = TS_MIN(job->file->size - TS_MIN(job->at, job->file->size), MOST_FACT_BYTES);
    const uint8_t *bytes = bytes_at(job, job->at, size);
    return bytes && memmem(bytes, size, "\0sm_", 4);
}

static bool take_devices(walk *job) {
    uint64_t start = job->at, count = 0;
    while (is_device(job, start + count * job->sizes.device, &job->device))
        count++;
    uint32_t table = take_table(job, DUMP_DEVICES, 0, 0, count, job->sizes.device);
    for (uint64_t number = 0; number < count; number++)
        if (!is_device(job, start + number * job->sizes.device, &job->device) ||
            !take_device(job, table, number))
            return false;
    return is_at_end(job);
}

// Global memory can be of any size, so this looks through it for a device's count of lanes.
static bool find_devices(walk *job) {
    const uint32_t mark[] = {TS_LANES, CUDA_ZERO_REGISTER, CUDA_PREDICATES};
    uint64_t offset = sizeof(Elf64_Ehdr) + offsetof(dump_device_row, lanes);
    while (dump_holds(job->file, offset, sizeof mark)) {
        const uint8_t *bytes = bytes_at(job, offset, sizeof mark);
        if (!bytes)
            return false;
        size_t size = job->buffer_start + job->buffer_size - offset;
        const uint8_t *found = memmem(bytes, size, mark, sizeof mark);
        offset += found ? (size_t)(found - bytes) + 1 : size - sizeof mark + 1;
        job->at = offset - 1 - offsetof(dump_device_row, lanes);
        if (found && is_device(job, job->at, &job->device))
            return true;
    }
    return false;
}

bool dump_recover_sections(const dump_file *file, dump_sections *sections) {
    walk start = {file, ts_alloc(ts_scratch, BUFFER_SIZE, 1)};
    if (!find_devices(&start))
        return false;
    // The driver's version is at the end too, so its sizes are those that get furthest.
    walk best = {0};
    ts_arena *memory = sections->memory;
    for (const row_sizes *sizes = DRIVERS; sizes < DRIVERS + TS_COUNT(DRIVERS); sizes++) {
        dump_sections found = {ts_arena_child(memory), .lacks_sm_numbers = true};
        walk job = {file, start.buffer, .sections = &found, .sizes = *sizes, .at = start.at};
        bool is_whole = take_devices(&job);
        if (is_whole || job.tiles > best.tiles ||
            (job.tiles == best.tiles && job.count > best.count)) {
            *sections = found;
            best = job;
        }
        if (is_whole)
            return true;
    }
    return false;
}
