#include "emulator/execution/tiles.h"

#include "emulator/checks/absent_lanes.h"
#include "emulator/checks/choice.h"
#include "emulator/checks/detector.h"
#include "emulator/checks/windows.h"

enum { PAGE = 4096, CACHE_LINE = 64, FOR_RECURSION = 512 << 10 };
// A debugger can call functions that the kernel does not.
enum { SLACK = 128, SLACK_FOR_DEBUGGER = 16 << 10 };

_Static_assert(offsetof(ts_instruction, cell_counts) == TS_CELL_COUNTS_OFFSET &&
                   offsetof(ts_instruction, cells) == TS_CELLS_OFFSET,
               "emulator.h needs new numbers");

static uint64_t round_up(uint64_t size, uint64_t unit) {
    return (size + unit - 1) / unit * unit;
}

static void lay_out_stacks(tsrt_tile *tile, const ts_resident *resident) {
    const struct tsrt_launch *request = tsrt_request_of(resident->launch);
    const ts_translated_kernel *kernel = request->translated;
    const ts_translated_module *module = request->module;
    uint64_t needed = round_up(kernel->stack_bytes + SLACK, CACHE_LINE);
    tile->usable_stack = needed + (module->has_lines ? SLACK_FOR_DEBUGGER : 0);
    if (!kernel->stack_bytes)
        tile->usable_stack = FOR_RECURSION + round_up(kernel->local_bytes, PAGE);
    // An odd number of lines more than whole pages spreads the frames over all sets of the cache.
    tile->stack_stride =
        round_up(tile->usable_stack + TSRT_STACK_RESERVE, PAGE) + (needed % PAGE | CACHE_LINE);
    tile->first_stack =
        tsrt_stacks_of(resident, resident->size * tile->stack_stride + PAGE) + TSRT_STACK_RESERVE;
}

// What all the launch's tiles in this slot have in common.
static void begin_launch(tsrt_tile *tile, ts_resident *resident) {
    const ts_emulated_launch *launch = resident->launch;
    const struct tsrt_launch *request = tsrt_request_of(launch);
    const ts_translated_kernel *kernel = request->translated;
    tile->ptx = (ts_ptx_tile){.dynamic_offset = kernel->dynamic_offset,
                              .size = launch->block,
                              .grid = launch->grid,
                              .parameters = request->closure,
                              .admits_constants = tsrt_watches_constants && !request->device,
                              .cluster = tsrt_cluster_shape(launch),
                              .dynamic_size = request->dynamic_shared,
                              .launch = launch->number,
                              .owner = resident};
    if (((const ts_translated_module *)request->module)->follows_shuffles && tsrt_detects_races())
        tile->ptx.follow = tsrt_follow;
    tile->entry = kernel->entry;
    tile->canonical = tsrt_shared_window();
    lay_out_stacks(tile, resident);
    tsrt_reset_spans(resident, ((const ts_translated_module *)request->module)->span_count);
    ts_dim3 index = {0};
    for (uint32_t thread = 0; thread < resident->size; thread++) {
        tile->threads[thread].ptx = (ts_ptx_thread){.index = index,
                                                    .lane = thread % TS_LANES,
                                                    .stack_size = tile->usable_stack,
                                                    .tile = &tile->ptx,
                                                    .linear = thread,
                                                    .owner = &resident->fibers[thread]};
        index.x = index.x + 1 == launch->block.x ? 0 : index.x + 1;
        index.y += !index.x;
        if (index.y == launch->block.y)
            index = (ts_dim3){0, 0, index.z + 1};
    }
}

void tsrt_set_hooks(tsrt_tile *tile, const ts_ptx_hooks *hooks) {
    tile->ptx.hooks = *hooks;
    tile->ptx.hooks.admit = tsrt_detects_races() ? tsrt_admit_and_detect : tsrt_admit_access;
    tile->is_light = hooks != &tsrt_scheduled_hooks;
}

tsrt_tile *tsrt_begin_translated_tile(ts_resident *resident, uint8_t *window,
                                      const ts_ptx_hooks *hooks) {
    // The host's own thread always comes first.
    static tsrt_tile *tiles;
    if (!tiles)
        tiles = tsrt_reserve(tilescope_emulator.slots * sizeof *tiles);
    tsrt_tile *tile = &tiles[resident->slot];
    bool was_unchecked = tile->is_unchecked;
    tile->is_unchecked = !tsrt_checks_tile(resident);
    if (tile->ptx.launch != resident->launch->number)
        begin_launch(tile, resident);
    else if (tile->ptx.shared != window || tile->is_unchecked != was_unchecked)
        tsrt_clear_spans(tsrt_spans_of(resident));
    tsrt_reconsider_quiet_reads(resident);
    tsrt_set_hooks(tile, hooks);
    tile->ptx.index = ts_coordinates(resident->index, tile->ptx.grid);
    tile->ptx.shared = window;
    tile->window_extent =
        window == tile->canonical ? TSRT_CLUSTER_WINDOW : TS_SHARED_WINDOW + TSRT_WINDOW_MARGIN;
    resident->translated = &tile->ptx;
    return tile;
}

void tsrt_set_fixed_registers(ts_fiber *fiber) {
    tsrt_tile *tile = tsrt_tile_of(fiber->tile->translated);
    uint64_t *registers = &fiber->context.general[TS_R12];
    registers[0] = (uint64_t)tile->ptx.shared;
    registers[1] = (uint64_t)tsrt_spans_of(fiber->tile)->table;
    registers[2] = (uint64_t)&tile->threads[fiber->thread].ptx;
    registers[3] = (uint64_t)&tile->ptx;
}

void tsrt_begin_translated_thread(ts_fiber *fiber) {
    tsrt_tile *tile = tsrt_tile_of(fiber->tile->translated);
    ts_emulated_launch *launch = fiber->tile->launch;
    ts_ptx_thread *thread = &tile->threads[fiber->thread].ptx;
    thread->stack_low = tile->first_stack + fiber->thread * tile->stack_stride;
    tsrt_locate_stack(thread);
    tsrt_set_fixed_registers(fiber);
    fiber->context.general[TS_RSP] = fiber->stack_top - 16;
    fiber->context.general[TS_RAX] = (uint64_t)tile->entry;
    if (((const ts_translated_module *)tsrt_request_of(launch)->module)->has_lines)
        fiber->kernel_frame = 0; // It is still to come to its first line.
    else
        launch->first_safepoint = (uint64_t)tile->entry;
}
