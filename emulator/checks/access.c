// Finds the area that an access belongs to, and the words for one that belongs to none.
#include "emulator/checks/detector.h"
#include "emulator/checks/protection.h"
#include "emulator/checks/windows.h"
#include "emulator/device/device.h"

#include <stdio.h>
#include <stdlib.h>

enum { ILLEGAL_ADDRESS = 700, MISALIGNED_ADDRESS = 716 };
enum { NULL_PAGES = 1 << 20, NEAR = 1 << 20 };

static bool holds(const void *start, size_t size, const uint8_t *address) {
    return start && (uintptr_t)address - (uintptr_t)start < size;
}

typedef struct {
    const uint8_t *address;
    const tsrt_area *area;
    size_t distance;
} nearest;

static void consider(tsrt_area *area, void *context) {
    nearest *best = context;
    const uint8_t *start = area->region.start, *end = start + area->region.size;
    size_t distance = 0;
    if (best->address < start)
        distance = start - best->address;
    else if (best->address >= end)
        distance = best->address - end;
    // Variables lie close together, so only a near miss says anything.
    if (area->region.variable && distance > area->region.size + 256)
        return;
    if (distance < best->distance)
        *best = (nearest){best->address, area, distance};
}

static void name_area(char *text, size_t room, const tsrt_area *area) {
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
    if (area->is_dynamic)
        snprintf(text, room, "the launch's %zu bytes of dynamic shared memory", area->region.size);
    else if (region->kind == TSRT_VARIABLE && !region->variable)
        snprintf(text, room, "the kernel's %zu bytes of parameters", region->size);
    else if (region->variable)
        snprintf(text, room, "the %zu-byte %s variable %s", region->size,
                 spaces[region->variable->space], region->variable->name);
    else
        snprintf(text, room, "the %s%zu-byte %s allocation at %p", area->is_freed ? "freed " : "",
                 region->size, kinds[region->kind], (void *)region->start);
}

static void locate(const ts_fiber *thread, char *text, size_t room, const uint8_t *address,
                   size_t size) {
    nearest best = {address, NULL, NEAR};
    uint32_t count;
    tsrt_area *own = tsrt_areas_of(thread->tile->launch, &count);
    // Dynamic shared memory comes first, and should lose a tie.
    while (count--)
        if (!own[count].is_reserved &&
            (own[count].is_shared || holds(own[count].region.start, own[count].readable, address)))
            consider(&own[count], &best);
    tsrt_each_area(consider, &best);
    const tsrt_area *area = best.area;
    // Past an allocation's margin lies the host's heap.
    if (area && !area->region.variable && best.distance > area->region.size + 256)
        area = NULL;
    if (area) {
        char name[96];
        name_area(name, sizeof name, area);
        ptrdiff_t offset = address - area->region.start;
        const char *edge = "";
        if (offset < 0)
            edge = ", before its start";
        else if (offset + size > area->region.size)
            edge = ", past its end";
        snprintf(text, room, "at offset %td of %s%s", offset, name, edge);
    } else if ((uintptr_t)address < NULL_PAGES) {
        snprintf(text, room, "through a null pointer");
    } else if (tsrt_is_on_stack(thread, (uintptr_t)address)) {
        snprintf(text, room, "in its local memory");
    } else if (holds(tsrt_shared_window() - TSRT_WINDOW_MARGIN, TSRT_CLUSTER_WINDOW, address)) {
        snprintf(text, room, "in shared memory, outside any variable");
    } else if (tsrt_is_in_a_stack(address)) {
        snprintf(text, room, "in another thread's local memory");
    } else {
        snprintf(text, room, "in no device allocation (a host pointer, or far out of bounds)");
    }
}

static void fault(ts_fiber *thread, int error, const char *action, const uint8_t *address,
                  size_t size) {
    char place[176], words[224];
    tsrt_await_earlier_tiles();
    locate(thread, place, sizeof place, address, size);
    snprintf(words, sizeof words, "%s %s", action, place);
    tsrt_fault_in(thread, error,
                  error == ILLEGAL_ADDRESS ? "an illegal address" : "a misaligned address", words,
                  (uintptr_t)address);
    tsrt_yield();
}

static int device_of(const ts_fiber *thread) {
    return tsrt_request_of(thread->tile->launch)->device;
}

static bool device_reaches(int device, const tsrt_region *region, bool writes) {
    const struct tsrt_grants *granted = &tsrt_grants[region->device];
    const uint32_t others[] = {[TSRT_FOR_ALL] = UINT32_MAX,
                               [TSRT_FOR_PEERS] = granted->peers,
                               [TSRT_AS_ITS_POOL] =
                                   writes ? granted->pool_writers : granted->pool_readers,
                               [TSRT_FOR_NONE] = 0};
    return (others[region->reach] | 1U << region->device) >> device & 1;
}

static void fault_on_other_device(ts_fiber *thread, const tsrt_area *area, const uint8_t *address,
                                  bool writes) {
    static const char *const REMEDIES[] = {[TSRT_FOR_PEERS] = "without cudaDeviceEnablePeerAccess",
                                           [TSRT_AS_ITS_POOL] = "without cudaMemPoolSetAccess",
                                           [TSRT_FOR_NONE] =
                                               "where alone the emulator supports variables"};
    char name[96], words[224];
    name_area(name, sizeof name, area);
    snprintf(words, sizeof words, "%s by device %d of %s on device %d, %s",
             writes ? "write" : "read", device_of(thread), name, area->region.device,
             REMEDIES[area->region.reach]);
    tsrt_fault_in(thread, ILLEGAL_ADDRESS, "an illegal address", words, (uintptr_t)address);
    tsrt_yield();
}

static tsrt_area *allow_or_fault(ts_fiber *thread, tsrt_area *area, const uint8_t *address,
                                 size_t size, size_t alignment, bool writes) {
    bool is_inside = area && tsrt_area_allows(area, address, size, writes);
    if (is_inside && (uintptr_t)address % alignment == 0)
        return area;
    is_inside |=
        !area && (uintptr_t)address % alignment && tsrt_is_on_stack(thread, (uintptr_t)address);
    char action[40];
    snprintf(action, sizeof action, "%s of %zu byte%s", writes ? "write" : "read", size,
             size == 1 ? "" : "s");
    fault(thread, is_inside ? MISALIGNED_ADDRESS : ILLEGAL_ADDRESS, action, address, size);
    return NULL;
}

tsrt_area *tsrt_find_area(ts_fiber *thread, const uint8_t *address, size_t size, size_t alignment,
                          bool writes) {
    uint32_t count;
    tsrt_area *own = tsrt_areas_of(thread->tile->launch, &count);
    while (count--)
        if (holds(own[count].region.start, own[count].readable, address))
            return allow_or_fault(thread, &own[count], address, size, alignment, writes);
    tsrt_area *area = tsrt_area_at(address);
    tsrt_open_area(area, NULL, SIZE_MAX);
    if (!area || area->is_freed || device_reaches(device_of(thread), &area->region, writes))
        return allow_or_fault(thread, area, address, size, alignment, writes);
    fault_on_other_device(thread, area, address, writes);
    return NULL;
}

void tsrt_free_on_device(ts_fiber *thread, void *pointer) {
    tsrt_finish_store(thread);
    const tsrt_region *region = tsrt_region_at(pointer);
    if (region && region->kind == TSRT_HEAP && region->start == pointer)
        tsrt_release(region);
    else if (pointer)
        fault(thread, ILLEGAL_ADDRESS, "bad free", pointer, 0);
}
