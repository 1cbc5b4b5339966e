// The debugger's breakpoints in device code. A tile's threads gather at one, and then just one of
// them runs into it.
#include "emulator/device/device.h"

static ts_emulator *const device = &tilescope_emulator;

const ts_armed_safepoint *tsrt_armed_at(uint64_t safepoint) {
    for (uint32_t index = 0; index < device->armed_count; index++)
        if (device->armed[index].address == safepoint)
            return &device->armed[index];
    return NULL;
}

static const ts_armed_safepoint *breakpoint_for(const ts_fiber *fiber) {
    const ts_armed_safepoint *armed =
        fiber->is_between_safepoints ? NULL : tsrt_armed_at(tsrt_pc(fiber));
    return armed && (fiber->tile->is_wanted || !armed->is_selective) ? armed : NULL;
}

uint32_t tsrt_hitting_lanes(const ts_resident *tile, uint32_t warp, uint32_t lanes) {
    const ts_armed_safepoint *armed = breakpoint_for(tsrt_lane(tile, warp, __builtin_ctz(lanes)));
    uint32_t hitting = 0;
    TS_EACH_BIT (lane, armed ? lanes : 0) {
        ts_encounter encounter = tsrt_lane(tile, warp, lane)->encounter;
        // A step that ends on a breakpoint has stopped there already, but has printed no trace.
        if (encounter == TS_UNSEEN || (encounter == TS_STEPPED_ONTO && armed->is_trace))
            hitting |= 1U << lane;
    }
    return hitting;
}

void tsrt_record_hit(ts_resident *tile, const ts_mask *threads) {
    device->hit_tile = tile;
    device->hit_threads = *threads;
    TS_EACH_THREAD (thread, &device->hit_threads) {
        tile->fibers[thread].encounter = TS_HIT;
        ts_mask_remove(&tile->gathered, thread);
    }
}

ts_fiber *tsrt_deliver(ts_resident *tile, const ts_fiber *last_focus) {
    TS_EACH_THREAD (thread, &tile->gathered) {
        ts_fiber *first = &tile->fibers[thread];
        const ts_armed_safepoint *armed = breakpoint_for(first);
        // The user may have deleted the breakpoint since, or frozen or stepped the thread.
        if (!armed || first->encounter == TS_HIT ||
            !(tsrt_runnable(tile, thread / TS_LANES) >> thread % TS_LANES & 1)) {
            ts_mask_remove(&tile->gathered, thread);
            continue;
        }
        ts_mask together = {0};
        ts_mask_add(&together, thread);
        if (!armed->needs_each_thread)
            TS_EACH_THREAD (other, &tile->gathered)
                if (tsrt_pc(&tile->fibers[other]) == armed->address &&
                    !ts_mask_has(&tile->frozen, other))
                    ts_mask_add(&together, other);
        tsrt_record_hit(tile, &together);
        bool keeps_focus =
            last_focus && last_focus->tile == tile && ts_mask_has(&together, last_focus->thread);
        return keeps_focus ? &tile->fibers[last_focus->thread] : first;
    }
    return NULL;
}

static bool has_debuggers_own_breakpoint(uint64_t address) {
    return *(const uint8_t *)address == 0xcc && !tsrt_armed_at(address); // NOLINT(*-int-to-ptr)
}

// To step over a call or to finish one, a debugger breaks at its return address.
bool tsrt_is_being_stepped(const ts_fiber *fiber, int why) {
    uint64_t room[TSRT_MOST_FRAMES];
    ts_position position = tsrt_position(fiber, room);
    room[0] += why == TSRT_IN_SAFEPOINT ? TS_SAFEPOINT_SIZE : 0;
    // A thread that is held inside a statement stands at no return address.
    for (uint32_t depth = why == TSRT_FROM_ELSEWHERE; depth < position.count; depth++)
        if (has_debuggers_own_breakpoint(room[depth]))
            return true;
    return has_debuggers_own_breakpoint(tsrt_kernel_caller);
}

// A safepoint follows each of the program's own calls.
bool tsrt_is_called_by_debugger(const ts_fiber *fiber) {
    uint64_t room[TSRT_MOST_FRAMES];
    ts_position position = tsrt_position(fiber, room);
    for (uint32_t depth = 1; depth < position.count; depth++)
        if (!ts_is_safepoint_code((const uint8_t *)room[depth])) // NOLINT(*-int-to-ptr)
            return true;
    return false;
}
