#include "emulator/checks/descriptions.h"

#include "emulator/checks/symbols.h"
#include "emulator/device/device.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 400 };

// Paths may have control characters, which must not reach a terminal. A string for which there is
// no room becomes the empty one.
ts_hazard_string tsrt_add_string(ts_hazard *hazard, const char *string) {
    size_t size = strlen(string ?: "") + 1, at = hazard->strings_used ?: 1;
    if (size == 1)
        return 0;
    const char *known = memmem(hazard->strings, at, string, size);
    if (known)
        return known - hazard->strings;
    if (size > sizeof hazard->strings - at)
        return 0;
    for (size_t index = 0; string[index]; index++)
        hazard->strings[at + index] = (uint8_t)string[index] < ' ' ? (char)'?' : string[index];
    hazard->strings_used = at + size;
    return at;
}

static ts_hazard_string add_name(ts_hazard *hazard, const char *symbol) {
    char name[LONGEST_NAME];
    tsrt_function_name(symbol ?: "", name, sizeof name);
    return tsrt_add_string(hazard, name);
}

// Of a stack that is too deep, the outermost frame is kept too.
static void add_frames(ts_hazard *hazard, const tsrt_frames *frames, ts_hazard_stack *stack) {
    for (; stack->count < frames->count && stack->count < TS_HAZARD_FRAMES; stack->count++) {
        const tsrt_frame *frame =
            &frames->items[stack->count + 1 < TS_HAZARD_FRAMES ? stack->count : frames->count - 1];
        ts_hazard_string path = tsrt_add_string(hazard, frame->path);
        stack->items[stack->count] =
            (ts_hazard_frame){add_name(hazard, frame->symbol), path, frame->line};
    }
}

static void add_host_stack(ts_hazard *hazard, uint32_t number, ts_hazard_stack *stack) {
    add_frames(hazard, tsrt_host_frames(number), stack);
}

tsrt_reported_access tsrt_completed(const tsrt_finding *finding, tsrt_reported_access access) {
    if (access.kind == TS_ACCESS_NONE || access.actor != TS_BY_THREAD || access.name ||
        !finding->launch)
        return access;
    const struct tsrt_launch *request = tsrt_request_of(finding->launch);
    access.name = ((const ts_translated_kernel *)request->translated)->name;
    access.grid = finding->launch->grid;
    access.block = finding->launch->block;
    access.host_stack = request->host_stack;
    return access;
}

static void describe_side(ts_hazard *hazard, tsrt_reported_access access, ts_hazard_side *side) {
    *side = (ts_hazard_side){access.kind, access.actor, .grid = access.grid, .block = access.block};
    if (access.kind == TS_ACCESS_NONE)
        return;
    side->name = add_name(hazard, access.name);
    side->stream = tsrt_add_string(hazard, access.stream);
    side->action = tsrt_add_string(hazard, access.action);
    if (access.actor == TS_BY_THREAD && access.grid.x && access.block.x) {
        side->tile = ts_coordinates(access.tile, access.grid);
        side->thread = ts_coordinates(access.thread, access.block);
    }
    tsrt_frames frames;
    tsrt_device_frames(access.safepoint, &frames);
    add_frames(hazard, &frames, &side->device);
    add_host_stack(hazard, access.host_stack, &side->host);
}

static void name_element(const struct tsrt_variable *variable, size_t offset, char *text,
                         size_t room) {
    enum { RANK = sizeof variable->extents / sizeof *variable->extents };
    size_t stride = variable->element_size ? variable->element_size : 1, rank = 0;
    // The outermost extent of a dynamic array is 0.
    while (rank < RANK && (variable->extents[rank] || (!rank && !variable->size)))
        rank++;
    for (size_t axis = 1; axis < rank; axis++)
        stride *= variable->extents[axis];
    size_t length = snprintf(text, room, "%s", variable->name);
    for (size_t axis = 0; axis < rank && length < room; axis++) {
        length += snprintf(text + length, room - length, "[%zu]", offset / stride);
        offset %= stride;
        stride /= axis + 1 < rank ? variable->extents[axis + 1] : 1;
    }
    if (offset && length < room)
        snprintf(text + length, room - length, " (byte %zu)", offset);
}

// All such arrays are one memory, and the code does not say which name it used.
static void name_dynamic_element(size_t offset, ts_hazard *hazard) {
    char *text = hazard->variable;
    hazard->wants_name = tsrt_dynamic_arrays[1];
    if (tsrt_dynamic_arrays[TSRT_DYNAMIC_ARRAYS - 1])
        return;
    for (size_t index = 0; tsrt_dynamic_arrays[index]; index++) {
        char name[sizeof hazard->variable];
        name_element(tsrt_dynamic_arrays[index], offset, name, sizeof name);
        size_t length = strlen(text);
        snprintf(text + length, sizeof name - length, "%s%s", index ? " or " : "", name);
    }
}

static ts_hazard_space space_of(const tsrt_area *area) {
    const tsrt_region *region = &area->region;
    if (area->is_shared)
        return TS_SHARED_SPACE;
    if (region->kind == TSRT_MANAGED ||
        (region->variable && region->variable->space == TSRT_MANAGED_VARIABLE))
        return TS_MANAGED_SPACE;
    return region->kind == TSRT_PINNED || region->kind == TSRT_REGISTERED ? TS_PINNED_SPACE
                                                                          : TS_GLOBAL_SPACE;
}

static void describe_memory(const tsrt_finding *finding, ts_hazard *hazard) {
    const tsrt_area *area = finding->area;
    hazard->address = (uintptr_t)finding->address;
    if (!area) {
        bool is_pageable = finding->kind == TS_STREAM_RACE || finding->kind == TS_HOST_RACE;
        hazard->space = is_pageable && finding->address ? TS_HOST_SPACE : TS_NO_SPACE;
        return;
    }
    hazard->space = space_of(area);
    hazard->start = (uintptr_t)area->region.start;
    hazard->size = area->readable ?: area->region.size;
    size_t offset = hazard->address - hazard->start;
    if (area->is_dynamic && tsrt_dynamic_arrays[0])
        name_dynamic_element(offset, hazard);
    else if (area->region.variable)
        name_element(area->region.variable, offset, hazard->variable, sizeof hazard->variable);
    hazard->wants_name |= !area->region.variable || !area->region.variable->element_size;
    add_host_stack(hazard, area->made_at, &hazard->allocation);
}

static const char *remedy_for_race(const tsrt_finding *finding, const ts_hazard *hazard) {
    const tsrt_reported_access *first = &finding->first, *second = &finding->second;
    const ts_hazard_frame *one = hazard->first.device.items, *other = hazard->second.device.items;
    bool is_one_line = one->line && one->line == other->line && one->path == other->path;
    if (is_one_line && finding->kind == TS_WRITE_AFTER_WRITE)
        return "Give each thread its own element, let only one write, or use an atomic.";
    if (first->tile != second->tile && is_one_line)
        return "Use an atomic such as atomicAdd, or write to other memory than the line reads.";
    if (first->tile != second->tile)
        return "Tiles run in no order. Use two kernels, or __threadfence() and an atomic flag.";
    if (is_one_line)
        return "Use an atomic such as atomicAdd, or put __syncthreads() between the read and the "
               "write.";
    if (first->thread / TS_LANES == second->thread / TS_LANES)
        return "Put __syncthreads() between them, or __syncwarp() if only one warp shares it.";
    return "Put __syncthreads() between them.";
}

static const char *usual_remedy(const tsrt_finding *finding, const ts_hazard *hazard) {
    switch (finding->kind) {
    case TS_READ_AFTER_WRITE:
    case TS_WRITE_AFTER_READ:
    case TS_WRITE_AFTER_WRITE:
        return remedy_for_race(finding, hazard);
    case TS_MIXED_ATOMIC:
        return finding->first.tile == finding->second.tile
                   ? "Put __syncthreads() between them, or make both accesses atomic."
                   : "Make both accesses atomic, or move the plain one to another kernel.";
    case TS_UNINITIALISED_READ:
        return hazard->space == TS_SHARED_SPACE
                   ? "Write it first, and then call __syncthreads()."
                   : "Write it first, in a kernel or with cudaMemset or cudaMemcpy.";
    case TS_DIVERGENT_BARRIER:
        return "Move __syncthreads() out of the branch, so that all threads reach the same call.";
    default:
        return NULL;
    }
}

void tsrt_describe(const tsrt_finding *finding, ts_hazard *hazard) {
    const tsrt_reported_access *first = &finding->first, *second = &finding->second;
    *hazard = (ts_hazard){finding->kind};
    hazard->is_one_launch = finding->launch && !first->name && !second->name &&
                            first->actor == TS_BY_THREAD && second->actor == TS_BY_THREAD;
    bool is_unwritten = finding->kind == TS_UNINITIALISED_READ;
    hazard->detail = tsrt_add_string(hazard, finding->detail
                                                 ?: is_unwritten ? "nothing has written it yet"
                                                                 : NULL);
    hazard->remedy = tsrt_add_string(hazard, finding->remedy);
    describe_side(hazard, tsrt_completed(finding, *second), &hazard->second);
    describe_side(hazard, tsrt_completed(finding, *first), &hazard->first);
    describe_memory(finding, hazard);
    hazard->remedy = hazard->remedy ?: tsrt_add_string(hazard, usual_remedy(finding, hazard));
}
