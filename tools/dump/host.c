#include "tools/dump/host.h"

#include "tilescope/session.h"

typedef struct {
    const dump_gpu *gpu;
    ts_slot focus;
    const dump_warp *focused; // NULL when there is no warp.
    ts_map numbers;           // By grid.
    uint32_t kernels;
} debugger_view;

TS_DEFINE_PART(debugger_view, view, &ts_this_session()->process)

// In the order of the hardware's slots.
static void visit_warps(void (*visit)(const dump_warp *warp, ts_slot slot)) {
    const dump_gpu *gpu = view()->gpu;
    TS_EACH (device, gpu->devices)
        TS_EACH (sm, device->sms)
            TS_EACH_BIT (slot, sm->valid)
                visit(sm->warps[slot],
                      (ts_slot){device - gpu->devices.items, sm - device->sms.items, slot});
}

static void focus_if_first(const dump_warp *warp, ts_slot slot, uint32_t lanes) {
    if (!lanes || view()->focused)
        return;
    slot.lane = __builtin_ctz(lanes);
    view()->focus = slot;
    view()->focused = warp;
}

static void focus_on_fault(const dump_warp *warp, ts_slot slot) {
    uint32_t lanes = 0;
    TS_EACH_BIT (lane, warp->row.valid & warp->row.active)
        lanes |= (uint32_t)(warp->lanes[lane].exception != 0) << lane;
    focus_if_first(warp, slot, lanes);
}

static void focus_on_trap(const dump_warp *warp, ts_slot slot) {
    focus_if_first(warp, slot, warp->row.is_at_trap ? warp->row.valid & warp->row.active : 0);
}

static void focus_on_any(const dump_warp *warp, ts_slot slot) {
    focus_if_first(warp, slot, warp->row.valid);
}

// A grid gets its number when it is first asked for.
static uint32_t number_of(const dump_warp *warp) {
    ts_arena *memory = &ts_this_session()->process.memory;
    uintptr_t grid = (uintptr_t)warp->tile->grid;
    uint32_t **number = (uint32_t **)ts_map_at(memory, &view()->numbers, &grid, sizeof grid);
    if (!*number)
        *number = ts_copy(memory, &(uint32_t){view()->kernels++}, sizeof **number);
    return **number;
}

static void give_number(const dump_warp *warp, ts_slot slot) {
    (void)slot;
    number_of(warp);
}

static ts_error kernel_number(ts_slot slot, uint32_t *number) {
    *number =
        number_of(view()->gpu->devices.items[slot.device].sms.items[slot.sm].warps[slot.warp]);
    return NULL;
}

static ts_error focused(ts_slot *slot, bool *answer) {
    *slot = view()->focus;
    *answer = view()->focused;
    return NULL;
}

static ts_error state(ts_host_state *answer) {
    *answer = (ts_host_state){.has_program = true, .is_dump = true, .has_devices = true};
    return NULL;
}

static ts_error do_nothing(void) {
    return NULL;
}

static const ts_host_ops HOST = {
    .state = state,
    .check_interrupt = do_nothing,
    .focused = focused,
    .kernel_number = kernel_number,
    .restore_focus = do_nothing,
};

void dump_use_as_host(const dump_gpu *gpu) {
    *view() = (debugger_view){gpu};
    visit_warps(focus_on_fault);
    visit_warps(focus_on_trap);
    visit_warps(focus_on_any);
    if (view()->focused)
        number_of(view()->focused);
    visit_warps(give_number);
    ts_host = &HOST;
}
