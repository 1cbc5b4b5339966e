#include "emulator/checks/unawaited.h"

#include "emulator/checks/detector.h"
#include "emulator/checks/history.h"
#include "emulator/checks/rivals.h"

struct tsrt_host_hooks tsrt_host_hooks;

typedef struct {
    tsrt_search search;
    unsigned accesses;
    const tsrt_operation *operation;
    tsrt_record record;
    const uint8_t *address;
} answer;

static void take(tsrt_search *search, tsrt_operation *operation, tsrt_record record,
                 const uint8_t *address) {
    answer *it = (answer *)search;
    bool writes = record.kind >= TSRT_WRITE;
    if (!it->operation ||
        (writes && (it->record.kind < TSRT_WRITE ||
                    (address == it->address && operation->serial > it->operation->serial))))
        *it = (answer){it->search, it->accesses, operation, record, address};
    it->accesses |= writes ? TSRT_UNAWAITED_WRITE : TSRT_UNAWAITED_READ;
}

static answer ask(const tsrt_area *area, const uint8_t *start, size_t size, bool wants_reads) {
    answer it = {{&tsrt_hosts_past, wants_reads, take}};
    const uint8_t *first = area->region.start, *end = first + area->region.size;
    first = start > first ? start : first;
    end = start + size < end ? start + size : end;
    if (first < end)
        tsrt_search_area(&it.search, area,
                         (tsrt_extent){first - area->region.start, end - first, 0, 1});
    return it;
}

unsigned tsrt_unawaited_accesses(tsrt_area *area, const uint8_t *start, size_t size) {
    return ask(area, start, size, true).accesses;
}

bool tsrt_may_be_unawaited(const tsrt_area *area) {
    return area->footprints && !tsrt_includes_past(&tsrt_hosts_past, &area->footprints->visitors);
}

bool tsrt_find_unawaited(tsrt_area *area, const uint8_t *start, size_t size, bool host_writes,
                         tsrt_unawaited *found) {
    static char stream[TSRT_STREAM_NAME_SIZE];
    answer it = ask(area, start, size, host_writes);
    if (!it.operation)
        return false;
    bool is_strong = it.record.kind != TSRT_READ && it.record.kind != TSRT_WRITE;
    // A sum that has neither a fence nor the system's scope is a result, like any other.
    bool is_result = (it.record.kind == TSRT_ATOMIC || it.record.kind == TSRT_TILE_ATOMIC) &&
                     !it.operation->has_fenced && !it.operation->has_system_atomics;
    *found = (tsrt_unawaited){tsrt_side_of(it.operation, it.record, stream), it.address, is_strong,
                              is_strong && !is_result, it.record.tile};
    return true;
}

void tsrt_note_system_atomic(const ts_resident *tile) {
    const tsrt_tile_history *history = tsrt_detects_races() ? tsrt_history_of(tile) : NULL;
    if (history && history->launch)
        history->launch->operation->has_system_atomics = true;
}

void tsrt_host_learns(const tsrt_past *past) {
    if (tsrt_includes_past(&tsrt_hosts_past, past))
        return;
    tsrt_join_past(&tsrt_hosts_past, past);
    if (tsrt_host_hooks.after_wait)
        tsrt_host_hooks.after_wait();
}

void tsrt_host_follows(uint32_t operation) {
    const tsrt_operation *signaller = tsrt_operation_at(operation);
    if (signaller)
        tsrt_host_learns(&signaller->past);
}
