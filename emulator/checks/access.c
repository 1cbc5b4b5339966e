// Finds the area that an access belongs to, or else faults.
#include "emulator/checks/detector.h"
#include "emulator/checks/explanations.h"
#include "emulator/checks/findings.h"
#include "emulator/checks/locals.h"
#include "emulator/checks/protection.h"
#include "emulator/checks/symbols.h"
#include "emulator/checks/windows.h"
#include "emulator/device/device.h"

#include <stdio.h>
#include <stdlib.h>

enum { ILLEGAL_ADDRESS = 700, MISALIGNED_ADDRESS = 716 };

static bool holds(const void *start, size_t size, const uint8_t *address) {
    return start && (uintptr_t)address - (uintptr_t)start < size;
}

static void fault(ts_fiber *thread, int error, const char *action, const uint8_t *address,
                  size_t size) {
    char words[sizeof tilescope_emulator.fault.access];
    tsrt_await_earlier_tiles();
    size_t length = snprintf(words, sizeof words, "%s ", action);
    tsrt_explain_access(thread, address, size, words + length, sizeof words - length);
    tsrt_fault_in(thread, error,
                  error == ILLEGAL_ADDRESS ? "an illegal address" : "a misaligned address", words,
                  (uintptr_t)address);
    tsrt_yield();
}

// Explaining is slow, so it is done once for each place.
static void go_past_read(ts_fiber *thread, const char *action, const uint8_t *address,
                         size_t size) {
    static tsrt_table explained;
    tsrt_site site = tsrt_site_in(thread);
    uint64_t place = tsrt_with_callers(thread, site.safepoint, site.frame);
    uint32_t *launch_stack = tsrt_table_at(&explained, tsrt_hash(0, place));
    uint32_t mark = tsrt_request_of(thread->tile->launch)->host_stack + 1;
    char words[sizeof tilescope_emulator.fault.access];
    size_t length = snprintf(words, sizeof words, "it is a %s ", action);
    if (*launch_stack != mark || tilescope_emulator.is_debugged)
        tsrt_explain_access(thread, address, size, words + length, sizeof words - length);
    *launch_stack = mark;
    tsrt_finding finding = {
        TS_BAD_ACCESS,
        thread->tile->launch,
        .second = {TS_ACCESS_READ, thread->tile->index, thread->thread, place,
                   .action = "makes a bad read"},
        .address = address,
        .remedy = "Check the index and the pointer. The read gave zero, where a GPU may fault.",
        .detail = words};
    tsrt_begin_event();
    if (tsrt_report(&finding))
        tsrt_stop_for_race(thread);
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
    char name[TSRT_AREA_TEXT], history[TSRT_AREA_TEXT];
    char words[sizeof tilescope_emulator.fault.access];
    tsrt_await_earlier_tiles();
    tsrt_name_area(area, name, history);
    snprintf(words, sizeof words, "%s by device %d of %s on device %d, %s%s",
             writes ? "write" : "read", device_of(thread), name, area->region.device,
             REMEDIES[area->region.reach], history);
    tsrt_fault_in(thread, ILLEGAL_ADDRESS, "an illegal address", words, (uintptr_t)address);
    tsrt_yield();
}

static tsrt_area *allow_or_fault(ts_fiber *thread, tsrt_area *area, const uint8_t *address,
                                 size_t size, size_t alignment, bool writes) {
    bool is_inside = area && tsrt_area_allows(area, address, size, writes);
    if (is_inside && (uintptr_t)address % alignment == 0)
        return area;
    is_inside |= !area && tsrt_is_on_stack(thread, (uintptr_t)address) &&
                 tsrt_allows_local(thread, address, size, writes);
    char action[96];
    size_t length = snprintf(action, sizeof action, "%s of %zu byte%s", writes ? "write" : "read",
                             size, size == 1 ? "" : "s");
    if (is_inside)
        snprintf(action + length, sizeof action - length,
                 ", which needs an address that is a multiple of %zu,", alignment);
    if (tsrt_keeps_going && !writes)
        go_past_read(thread, action, address, size);
    else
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
