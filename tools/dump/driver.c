#include "tools/dump/driver.h"

#include "targets/cuda/driver/linkage.h"
#include "tilescope/session.h"

#include <string.h>

TS_DEFINE_PART(dump_gpu, dump, &ts_this_session()->process)

static const dump_sm *sm_at(CUDA_SM) {
    const dump_gpu *gpu = dump();
    return device < gpu->devices.count && sm < gpu->devices.items[device].sms.count
               ? &gpu->devices.items[device].sms.items[sm]
               : NULL;
}

static const dump_warp *warp_at(CUDA_WARP) {
    const dump_sm *found = sm_at(device, sm);
    return found && warp < CUDA_SM_WARPS ? found->warps[warp] : NULL;
}

static const dump_lane *lane_at(CUDA_LANE) {
    const dump_warp *found = warp_at(device, sm, warp);
    return found && lane < TS_LANES && found->row.valid >> lane & 1 ? &found->lanes[lane] : NULL;
}

// Declares `found`, and fails if the dump has no such thing.
#define FIND(search)                                                                               \
    __auto_type found = (search);                                                                  \
    if (!found)                                                                                    \
    return CUDA_NOT_IN_DUMP

static cuda_result device_count(uint32_t *count) {
    *count = dump()->devices.count;
    return CUDA_OK;
}

static cuda_result sm_count(uint32_t device, uint32_t *count) {
    FIND(device < dump()->devices.count ? &dump()->devices.items[device] : NULL);
    *count = found->sms.count;
    return CUDA_OK;
}

static cuda_result grid_info(uint32_t device, uint64_t grid, cuda_grid_info *info) {
    FIND(device < dump()->devices.count ? dump_find_grid(&dump()->devices.items[device], grid)
                                        : NULL);
    const dump_grid_row *row = &found->row;
    *info = (cuda_grid_info){device,       grid,        found->context.host_thread,
                             row->context, row->module, row->function,
                             row->entry,   row->grid,   row->block,
                             row->type,    row->parent, row->origin,
                             row->cluster};
    return CUDA_OK;
}

static cuda_result valid_warps(CUDA_SM, uint64_t *warps) {
    FIND(sm_at(device, sm));
    *warps = found->valid;
    return CUDA_OK;
}

static cuda_result broken_warps(CUDA_SM, uint64_t *warps) {
    FIND(sm_at(device, sm));
    *warps = 0;
    TS_EACH_BIT (slot, found->valid)
        *warps |= (uint64_t)(found->warps[slot]->row.is_at_trap != 0) << slot;
    return CUDA_OK;
}

static cuda_result sm_exception(CUDA_SM, uint32_t *exception, uint64_t *pc, bool *has_pc) {
    FIND(sm_at(device, sm));
    if (!found->knows_fault)
        return CUDA_NOT_IN_DUMP;
    *exception = found->row.exception;
    *pc = found->row.error_pc;
    *has_pc = found->row.has_error_pc;
    return CUDA_OK;
}

static cuda_result valid_lanes(CUDA_WARP, uint32_t *lanes) {
    FIND(warp_at(device, sm, warp));
    *lanes = found->row.valid;
    return CUDA_OK;
}

static cuda_result active_lanes(CUDA_WARP, uint32_t *lanes) {
    FIND(warp_at(device, sm, warp));
    *lanes = found->row.active;
    return CUDA_OK;
}

static cuda_result grid_id(CUDA_WARP, uint64_t *grid) {
    FIND(warp_at(device, sm, warp));
    *grid = found->tile->grid->row.id;
    return CUDA_OK;
}

static cuda_result block_index(CUDA_WARP, ts_dim3 *index) {
    FIND(warp_at(device, sm, warp));
    *index = found->tile->index;
    return CUDA_OK;
}

static cuda_result thread_index(CUDA_LANE, ts_dim3 *index) {
    FIND(warp_at(device, sm, warp));
    *index = ts_coordinates(found->first_thread + lane, found->tile->grid->row.block);
    return CUDA_OK;
}

static cuda_result warp_resources(CUDA_WARP, cuda_warp_resources *resources) {
    FIND(warp_at(device, sm, warp));
    *resources = (cuda_warp_resources){found->row.shared_bytes, found->row.registers};
    return CUDA_OK;
}

static cuda_result warp_state(CUDA_WARP, cuda_warp_state *state) {
    FIND(warp_at(device, sm, warp));
    const dump_grid_row *grid = &found->tile->grid->row;
    *state = (cuda_warp_state){grid->id,         found->row.error_pc, found->tile->index,
                               found->row.valid, found->row.active,   found->row.has_error_pc};
    TS_EACH_BIT (lane, found->row.valid) {
        state->lanes[lane].pc = found->lanes[lane].pc;
        state->lanes[lane].thread = ts_coordinates(found->first_thread + lane, grid->block);
        state->lanes[lane].exception = found->lanes[lane].exception;
    }
    return CUDA_OK;
}

static cuda_result read_pc(CUDA_LANE, uint64_t *pc) {
    FIND(lane_at(device, sm, warp, lane));
    *pc = found->pc;
    return CUDA_OK;
}

static cuda_result read_section(dump_section section, CUDA_BYTES) {
    uint64_t offset = address - section.address;
    if (!section.offset)
        return CUDA_NOT_IN_DUMP;
    if (address < section.address || offset > section.size || size > section.size - offset)
        return CUDA_BAD_ACCESS;
    return dump_read(&dump()->file, section.offset + offset, into, size) ? CUDA_OK
                                                                         : CUDA_NOT_IN_DUMP;
}

static dump_section section_of(dump_extent extent) {
    return (dump_section){extent.offset, extent.size};
}

// The driver leaves out the last of a thread's registers, which the hardware keeps for itself.
static cuda_result read_words(dump_section section, uint32_t first, CUDA_WORDS) {
    uint64_t start = TS_MIN(first * sizeof *into, section.size);
    memset(into, 0, count * sizeof *into);
    return read_section(section, start, into, TS_MIN(count * sizeof *into, section.size - start));
}

static cuda_result read_registers(CUDA_LANE, uint32_t first, CUDA_WORDS) {
    FIND(lane_at(device, sm, warp, lane));
    return read_words(section_of(found->parts->registers), first, count, into);
}

static cuda_result read_predicates(CUDA_LANE, CUDA_WORDS) {
    FIND(lane_at(device, sm, warp, lane));
    return read_words(section_of(found->parts->predicates), 0, count, into);
}

static cuda_result read_uniform_registers(CUDA_WARP, uint32_t first, CUDA_WORDS) {
    FIND(warp_at(device, sm, warp));
    return read_words(found->uniform_registers, first, count, into);
}

static cuda_result read_uniform_predicates(CUDA_WARP, CUDA_WORDS) {
    FIND(warp_at(device, sm, warp));
    return read_words(found->uniform_predicates, 0, count, into);
}

static cuda_result return_addresses(CUDA_LANE, uint64_t *into, uint32_t room, uint32_t *depth,
                                    uint32_t *system_depth) {
    FIND(lane_at(device, sm, warp, lane));
    dump_extent calls = found->parts->calls;
    uint8_t rows[TS_MAX_CALL_DEPTH * sizeof(dump_call_row)];
    uint32_t size = TS_MIN(calls.size, sizeof rows);
    *system_depth = found->system_depth;
    *depth = 0;
    if (!found->depth || calls.row_size < sizeof(dump_call_row))
        return CUDA_OK;
    *depth = TS_MIN(found->depth, size / calls.row_size);
    cuda_result result = read_section(section_of(calls), 0, rows, size);
    for (size_t level = 0; !result && level < TS_MIN(*depth, room); level++)
        memcpy(&into[level], rows + level * calls.row_size + offsetof(dump_call_row, address),
               sizeof *into);
    return result;
}

static cuda_result read_global(CUDA_BYTES) {
    dump_section_list all = dump()->global;
    size_t count = TS_COUNT_LEADING(each, all, each->address <= address);
    const dump_section *below = count ? &all.items[count - 1] : NULL;
    FIND(below && address - below->address < below->size ? below : NULL);
    return read_section(*found, address, into, size);
}

static cuda_result read_shared(CUDA_WARP, CUDA_BYTES) {
    FIND(warp_at(device, sm, warp));
    return read_section(found->tile->shared, address, into, size);
}

static cuda_result read_parameter(CUDA_WARP, CUDA_BYTES) {
    FIND(warp_at(device, sm, warp));
    dump_section parameters = found->tile->grid->parameters;
    parameters.address = found->tile->grid->row.parameter_base;
    return read_section(parameters, address, into, size);
}

static cuda_result read_local(CUDA_LANE, CUDA_BYTES) {
    FIND(lane_at(device, sm, warp, lane));
    dump_extent local = found->parts->local;
    return read_section((dump_section){local.offset, local.size, local.address}, address, into,
                        size);
}

static cuda_result read_generic(CUDA_LANE, CUDA_BYTES) {
    FIND(warp_at(device, sm, warp));
    const dump_context_row *context = &found->tile->grid->context;
    if (context->shared_window && address - context->shared_window < TS_WINDOW)
        return read_shared(device, sm, warp, address - context->shared_window, into, size);
    if (context->local_window && address - context->local_window < TS_WINDOW)
        return read_local(device, sm, warp, lane, address - context->local_window, into, size);
    return read_global(address, into, size);
}

// What moves or changes a GPU is left out.
static const cuda_api DRIVER = {
    .device_count = device_count,
    .sm_count = sm_count,
    .grid_info = grid_info,
    .valid_warps = valid_warps,
    .broken_warps = broken_warps,
    .sm_exception = sm_exception,
    .valid_lanes = valid_lanes,
    .active_lanes = active_lanes,
    .grid_id = grid_id,
    .block_index = block_index,
    .thread_index = thread_index,
    .warp_resources = warp_resources,
    .warp_state = warp_state,
    .read_pc = read_pc,
    .read_registers = read_registers,
    .read_predicates = read_predicates,
    .read_uniform_registers = read_uniform_registers,
    .read_uniform_predicates = read_uniform_predicates,
    .return_addresses = return_addresses,
    .read_global = read_global,
    .read_shared = read_shared,
    .read_parameter = read_parameter,
    .read_local = read_local,
    .read_generic = read_generic,
};

void dump_use_as_driver(const dump_gpu *gpu) {
    *dump() = *gpu;
    cuda_use_driver(&DRIVER);
}
