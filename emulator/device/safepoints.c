// Where a thread stands in the source.
#include "emulator/device/device.h"

#include <string.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

const ts_safepoint_record *tsrt_safepoint_record(uint64_t safepoint) {
    int32_t distance;
    memcpy(&distance, (const void *)(safepoint + TS_SAFEPOINT_NOP - sizeof distance),
           sizeof distance);
    return (const ts_safepoint_record *)(safepoint + TS_SAFEPOINT_NOP + distance);
}

uint32_t tsrt_safepoint_kinds(const ts_fiber *fiber) {
    return fiber->is_between_safepoints ? 0 : tsrt_safepoint_record(tsrt_pc(fiber))->kinds;
}

const char *tsrt_place(uint64_t safepoint, uint32_t *line) {
    const ts_safepoint_record *record = safepoint ? tsrt_safepoint_record(safepoint) : NULL;
    *line = record ? record->line : 0;
    // nvcc records whole paths.
    return *line ? basename((const char *)record + record->file) : "??";
}

static bool is_inside_kernel(const ts_fiber *fiber, uint64_t frame) {
    return frame < fiber->kernel_frame && frame >= fiber->stack_end;
}

tsrt_site tsrt_site_in(const ts_fiber *thread) {
    for (const uint64_t *frame = __builtin_frame_address(0);
         tsrt_is_on_stack(thread, (uint64_t)frame); frame = (const uint64_t *)frame[0])
        if (ts_is_safepoint_code((const uint8_t *)frame[1]))
            return (tsrt_site){frame[1], frame[0]};
    return (tsrt_site){tsrt_pc(thread), thread->context.general[TS_RBP]};
}

bool tsrt_is_in_library(uint64_t safepoint) {
    return safepoint && tsrt_safepoint_record(safepoint)->kinds & TS_SAFEPOINT_LIBRARY;
}

uint64_t tsrt_users_safepoint(const ts_fiber *thread, uint64_t safepoint, uint64_t frame) {
    uint64_t outer = safepoint;
    while (tsrt_is_in_library(outer)) {
        const uint64_t *saved = (const uint64_t *)frame;
        if (!is_inside_kernel(thread, frame) || !ts_is_safepoint_code((const uint8_t *)saved[1]))
            return safepoint;
        frame = saved[0];
        outer = saved[1];
    }
    return outer;
}

ts_position tsrt_position(const ts_fiber *fiber, uint64_t room[TSRT_MOST_FRAMES]) {
    uint32_t count = 0;
    room[count++] = tsrt_pc(fiber);
    for (const uint64_t *frame = (const uint64_t *)fiber->context.general[TS_RBP];
         count < TSRT_MOST_FRAMES && is_inside_kernel(fiber, (uint64_t)frame);
         frame = (const uint64_t *)frame[0])
        room[count++] = frame[1];
    return (ts_position){count, room};
}

// NOLINTEND(performance-no-int-to-ptr)
