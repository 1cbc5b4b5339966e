#include "targets/emulator/frozen.h"

#include "targets/emulator/code.h"
#include "tilescope/session.h"

typedef struct {
    const ts_frozen_set *set; // NULL while nothing is frozen.
} freezes;

TS_DEFINE_PART(freezes, this_freeze, &ts_this_session()->process)

const ts_frozen_set *emu_frozen_set(void) {
    return this_freeze()->set;
}

ts_mask emu_frozen_in(const ts_launch *launch, uint64_t tile) {
    const ts_frozen_set *frozen_set = this_freeze()->set;
    return frozen_set ? frozen_set->threads(launch, tile) : (ts_mask){0};
}

ts_error emu_freeze(const ts_frozen_set *frozen_set) {
    bool is_connected;
    this_freeze()->set = frozen_set;
    TS_TRY(emu_try_to_connect(&is_connected));
    return is_connected ? emu_hold_if_frozen() : NULL;
}

static ts_error read_is_frozen(const ts_fiber *thread, bool *answer) {
    ts_fiber fiber;
    ts_resident tile;
    ts_emulated_launch raw;
    *answer = false;
    if (!this_freeze()->set)
        return NULL;
    TS_TRY(emu_read(thread, &fiber, sizeof fiber));
    TS_TRY(emu_read(fiber.tile, &tile, sizeof tile));
    TS_TRY(emu_read(tile.launch, &raw, offsetof(ts_emulated_launch, shared)));
    ts_mask frozen =
        emu_frozen_in(&(ts_launch){{0, raw.number}, raw.grid, raw.block, 1}, tile.index);
    *answer = ts_mask_has(&frozen, fiber.thread);
    return NULL;
}

// 0 unless the current thread is frozen, and would run its own code before it met a safepoint.
static ts_error find_held_pc(uint64_t *pc) {
    bool is_frozen = false, is_before_call, is_at_call;
    ts_context context;
    *pc = 0;
    if (emu_state.current && emu_state.current != &emu_address->host)
        TS_TRY(read_is_frozen(emu_state.current, &is_frozen));
    if (!is_frozen)
        return NULL;
    TS_TRY(ts_process->get_registers(emu_state.thread_id, &context, &(int64_t){0}));
    TS_TRY(emu_is_safepoint(context.general[TS_RIP], &is_before_call));
    TS_TRY(emu_is_safepoint(context.general[TS_RIP] - TS_SAFEPOINT_NOP, &is_at_call));
    *pc = is_before_call || is_at_call ? 0 : context.general[TS_RIP];
    return NULL;
}

ts_error emu_hold_if_frozen(void) {
    uint64_t pc;
    TS_TRY(find_held_pc(&pc));
    if (pc == emu_state.held_pc)
        return NULL;
    if (pc)
        TS_TRY(ts_process->read(pc, &emu_state.held_byte, 1));
    TS_TRY(ts_process->hold_at(pc));
    TS_TRY(EMU_PUBLISH(held_byte));
    return EMU_SET(held_pc, pc);
}
