// What a wild address lands in is chance. So it is told by the memory that it was meant for, if the
// code or the distance shows which that is, and only otherwise by the nearest.
#include "emulator/checks/explanations.h"

#include "emulator/checks/locals.h"
#include "emulator/checks/stacks.h"
#include "emulator/checks/windows.h"
#include "emulator/device/device.h"

#include <stdio.h>
#include <string.h>

enum { NULL_PAGES = 1 << 20, NEAR = 1 << 20, LARGEST_ELEMENT = 16, BELOW_ZERO = 1 << 16 };

#define APPEND(text, room, ...) snprintf((text) + strlen(text), (room)-strlen(text), __VA_ARGS__)

void tsrt_name_area(const tsrt_area *area, char name[TSRT_AREA_TEXT],
                    char history[TSRT_AREA_TEXT]) {
    static const char *const spaces[] = {[TSRT_GLOBAL_VARIABLE] = "__device__",
                                         [TSRT_CONSTANT_VARIABLE] = "__constant__",
                                         [TSRT_MANAGED_VARIABLE] = "__managed__",
                                         [TSRT_SHARED_VARIABLE] = "__shared__"};
    static const char *const kinds[] = {[TSRT_DEVICE] = "device",
                                        [TSRT_MANAGED] = "managed",
                                        [TSRT_PINNED] = "pinned",
                                        [TSRT_REGISTERED] = "registered",
                                        [TSRT_HEAP] = "device heap"};
    const tsrt_region *region = &area->region;
    size_t room = TSRT_AREA_TEXT;
    if (area->is_dynamic)
        snprintf(name, room, "the launch's %zu bytes of dynamic shared memory", region->size);
    else if (region->kind == TSRT_VARIABLE && !region->variable)
        snprintf(name, room, "the kernel's %zu bytes of parameters", region->size);
    else if (region->variable)
        snprintf(name, room, "the %zu-byte %s variable %s", region->size,
                 spaces[region->variable->space], region->variable->name);
    else
        snprintf(name, room, "the %s%zu-byte %s allocation at %p", area->is_freed ? "freed " : "",
                 region->size, kinds[region->kind], (void *)region->start);
    *history = '\0';
    const char *made = area->made_at ? tsrt_host_place(area->made_at) : NULL;
    if (made)
        APPEND(history, room, " (allocated at %.80s", made);
    const char *freed = area->is_freed && area->freed_at ? tsrt_host_place(area->freed_at) : NULL;
    if (freed)
        APPEND(history, room, "%sfreed at %.80s", made ? ", " : " (", freed);
    if (*history)
        APPEND(history, room, ")");
}

static size_t distance_from(const tsrt_area *area, const uint8_t *address) {
    const uint8_t *start = area->region.start, *end = start + area->region.size;
    return address < start ? start - address : address >= end ? address - end : 0;
}

static bool is_near(const tsrt_area *area, const uint8_t *address) {
    size_t distance = distance_from(area, address);
    return distance < NEAR && distance <= area->region.size + 256;
}

static void add_distance(const tsrt_area *area, const uint8_t *address, char *text, size_t room) {
    char name[TSRT_AREA_TEXT], history[TSRT_AREA_TEXT];
    tsrt_name_area(area, name, history);
    APPEND(text, room, "%zu bytes %s of %s%s", distance_from(area, address),
           address < area->region.start ? "before the start" : "past the end", name, history);
}

void tsrt_explain_in_area(const tsrt_area *area, const uint8_t *address, size_t size, char *text,
                          size_t room) {
    char name[TSRT_AREA_TEXT], history[TSRT_AREA_TEXT];
    tsrt_name_area(area, name, history);
    ptrdiff_t offset = address - area->region.start;
    const char *edge = "";
    if (offset < 0)
        edge = ", before its start";
    else if (size > area->region.size || (size_t)offset > area->region.size - size)
        edge = ", past its end";
    snprintf(text, room, "at offset %td of %s%s%s", offset, name, edge, history);
}

// How an index of 32 bits could have led from the area to the address, or NULL.
static const char *wrapping_of(const tsrt_area *area, const uint8_t *address) {
    int64_t offset = address - area->region.start, size = (int64_t)area->region.size;
    for (int64_t range = 1LL << 32; range <= (int64_t)LARGEST_ELEMENT << 32; range *= 2) {
        if (offset < 0 && offset >= -range / 2 && offset + range < size)
            return "a 32-bit index that has overflowed";
        if (offset >= size && offset < range && offset >= range - BELOW_ZERO)
            return "an unsigned 32-bit index that has gone below 0";
    }
    return NULL;
}

typedef struct {
    const uint8_t *address;
    const tsrt_area *near, *wrapped, *nearest;
} neighbours;

static const tsrt_area *nearer(const tsrt_area *known, const tsrt_area *other,
                               const uint8_t *address) {
    return known && distance_from(known, address) <= distance_from(other, address) ? known : other;
}

static void consider(tsrt_area *area, void *context) {
    neighbours *best = context;
    if (is_near(area, best->address))
        best->near = nearer(best->near, area, best->address);
    // Variables lie close together, so only a near miss says anything.
    if (area->region.kind == TSRT_VARIABLE || area->is_freed)
        return;
    best->nearest = nearer(best->nearest, area, best->address);
    if (wrapping_of(area, best->address))
        best->wrapped = nearer(best->wrapped, area, best->address);
}

static neighbours neighbours_of(const ts_fiber *thread, const uint8_t *address) {
    neighbours best = {address};
    uint32_t count;
    tsrt_area *own = tsrt_areas_of(thread->tile->launch, &count);
    // Dynamic shared memory comes first, and should lose a tie.
    while (count--)
        if (!own[count].is_reserved &&
            (own[count].is_shared ||
             (size_t)(address - own[count].region.start) < own[count].readable))
            consider(&own[count], &best);
    tsrt_each_area(consider, &best);
    return best;
}

static bool is_in_shared_window(const uint8_t *address) {
    return (uintptr_t)address - (uintptr_t)(tsrt_shared_window() - TSRT_WINDOW_MARGIN) <
           TSRT_CLUSTER_WINDOW;
}

static void explain_stray(const ts_fiber *thread, neighbours around, char *text, size_t room) {
    const uint8_t *address = around.address;
    if ((uintptr_t)address < NULL_PAGES) {
        snprintf(text, room, "through a null pointer");
    } else if (tsrt_is_on_stack(thread, (uintptr_t)address)) {
        snprintf(text, room,
                 "in its local memory, but in no variable of a function that is running");
    } else if (is_in_shared_window(address)) {
        snprintf(text, room, "in shared memory, outside any variable");
    } else {
        snprintf(text, room, "in no device allocation (%s, or far out of bounds)",
                 tsrt_is_in_a_stack(address) ? "a pointer to another thread's local memory"
                                             : "a host pointer");
        if (around.nearest) {
            APPEND(text, room, ", and ");
            add_distance(around.nearest, address, text, room);
        }
    }
}

void tsrt_explain_access(const ts_fiber *thread, const uint8_t *address, size_t size, char *text,
                         size_t room) {
    const uint8_t *pointer = tsrt_original_pointer(thread);
    const tsrt_area *meant = pointer ? tsrt_area_at(pointer) ?: tsrt_area_at(pointer - 1) : NULL;
    neighbours around = neighbours_of(thread, address);
    // An instruction that copies has a second address, which is a shared one.
    if (around.near && around.near->is_shared)
        meant = NULL;
    if (!meant && tsrt_locate_local(thread, address, size, text, room))
        return;
    meant = meant ?: around.near ?: around.wrapped;
    if (!meant) {
        explain_stray(thread, around, text, room);
    } else if (is_near(meant, address)) {
        tsrt_explain_in_area(meant, address, size, text, room);
    } else {
        const char *wrapping = wrapping_of(meant, address);
        snprintf(text, room, "that lies ");
        add_distance(meant, address, text, room);
        if (wrapping)
            APPEND(text, room, ", which fits %s", wrapping);
    }
}
