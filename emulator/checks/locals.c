// Translated code allows most accesses to its stack by itself. The others are judged here.
#include "emulator/checks/locals.h"

#include "emulator/device/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

typedef struct {
    const ts_local_variable *variable; // NULL for none.
    const ts_frame_layout *layout;
    uint64_t start;
    bool is_unchecked; // It is from alloca, or a debugger has made a call.
} local;

static const ts_frame_layout *layout_of(uint64_t frame) {
    return *(const ts_frame_layout *const *)(frame - TS_LAYOUT_SLOT);
}

static local local_in(uint64_t frame, uint32_t number) {
    const ts_local_variable *variable = &layout_of(frame)->variables[number];
    return (local){variable, layout_of(frame),
                   ((frame + variable->base) & variable->mask) + variable->offset};
}

// The live variable that has the address in it, or else in its margins.
static local local_around(const ts_fiber *thread, uint64_t frame, uint64_t address) {
    local near = {0};
    for (uint64_t inner = thread->stack_end;; inner = frame, frame = *(const uint64_t *)frame) {
        const ts_frame_layout *layout = layout_of(frame);
        for (uint32_t number = 0; number < layout->count; number++) {
            local it = local_in(frame, number);
            uint64_t size = it.variable->size, margin = it.variable->margin;
            if (address - it.start < size)
                return it;
            if (address - it.start + margin < size + 2 * margin)
                near = it;
        }
        if (layout->fixed_size && address > inner && address < frame - layout->fixed_size)
            return (local){.is_unchecked = true};
        if (frame >= thread->kernel_frame)
            return near;
        if (!ts_is_safepoint_code(((const uint8_t *const *)frame)[1]))
            return near.variable ? near : (local){.is_unchecked = true};
    }
}

static uint32_t origin_at(tsrt_site site) {
    return tsrt_safepoint_record(site.safepoint)->origin;
}

static uint64_t pointer_at(const ts_fiber *thread, tsrt_site site) {
    uint32_t origin = origin_at(site), offset = origin >> TS_ORIGIN_SHIFT;
    uint64_t pointer = 0;
    if ((origin & TS_ORIGIN_KIND) == TS_FROM_ARGUMENT)
        memcpy(&pointer, (const uint8_t *)site.frame + offset, sizeof pointer);
    if ((origin & TS_ORIGIN_KIND) == TS_FROM_LAUNCH)
        memcpy(&pointer, thread->tile->translated->parameters + offset, sizeof pointer);
    return pointer;
}

const uint8_t *tsrt_original_pointer(const ts_fiber *thread) {
    return (const uint8_t *)pointer_at(thread, tsrt_site_in(thread));
}

// The variable that the access is meant for.
static local target_of(const ts_fiber *thread, uint64_t address) {
    tsrt_site site = tsrt_site_in(thread);
    if ((origin_at(site) & TS_ORIGIN_KIND) == TS_FROM_LOCAL)
        return local_in(site.frame, origin_at(site) >> TS_ORIGIN_SHIFT);
    uint64_t pointer = pointer_at(thread, site);
    local found = {0};
    if (tsrt_is_on_stack(thread, pointer))
        found = local_around(thread, site.frame, pointer);
    if (!found.variable && tsrt_is_on_stack(thread, address))
        found = local_around(thread, site.frame, address);
    return found;
}

bool tsrt_allows_local(const ts_fiber *thread, const uint8_t *address, size_t size, bool writes) {
    local it = target_of(thread, (uint64_t)address);
    if (!it.variable)
        return it.is_unchecked;
    const ts_translated_module *module = tsrt_request_of(thread->tile->launch)->module;
    uint64_t offset = (uint64_t)address - it.start, limit = it.variable->size;
    // An optimiser may widen an aligned read past the end.
    return offset < limit && (size <= limit - offset || (!writes && module->is_optimised));
}

// Only the first index is out of its range.
static void name_element(const ts_local_variable *variable, int64_t offset, char *text,
                         size_t room) {
    enum { RANK = sizeof variable->extents / sizeof *variable->extents };
    size_t length = snprintf(text, room, "%s", variable->name);
    int64_t stride = (int64_t)variable->size;
    for (size_t axis = 0; axis < RANK && variable->extents[axis] && length < room; axis++) {
        stride = stride / (int64_t)variable->extents[axis] ?: 1;
        int64_t index = offset / stride - (offset % stride < 0);
        length += snprintf(text + length, room - length, "[%" PRId64 "]", index);
        offset -= index * stride;
    }
}

bool tsrt_locate_local(const ts_fiber *thread, const uint8_t *address, size_t size, char *text,
                       size_t room) {
    local it = target_of(thread, (uint64_t)address);
    const ts_local_variable *variable = it.variable;
    if (!variable)
        return false;
    int64_t offset = (int64_t)((uint64_t)address - it.start);
    const char *edge = offset < 0                       ? ", before its start"
                       : offset + size > variable->size ? ", past its end"
                                                        : "";
    char function[64], element[96];
    tsrt_name_in_source(it.layout->function, true, function, sizeof function);
    if (!variable->name) {
        snprintf(text, room, "at offset %" PRId64 " of a %" PRIu64 "-byte local variable in %s%s",
                 offset, variable->size, function, edge);
    } else if (!*variable->extents) {
        snprintf(text, room,
                 "at offset %" PRId64 " of the %" PRIu64 "-byte local variable %s in %s%s", offset,
                 variable->size, variable->name, function, edge);
    } else {
        name_element(variable, offset, element, sizeof element);
        snprintf(text, room, "at %s of the %" PRIu64 "-byte local array %s in %s%s", element,
                 variable->size, variable->name, function, edge);
    }
    return true;
}

// NOLINTEND(performance-no-int-to-ptr)
