#include "emulator/checks/spans.h"

#include "emulator/device/device.h"

#include <sys/mman.h>

tsrt_spans *tsrt_slot_spans;
uint64_t tsrt_span_epoch;

void tsrt_clear_spans(tsrt_spans *spans) {
    spans->epoch = __atomic_load_n(&tsrt_span_epoch, __ATOMIC_RELAXED);
    while (spans->filled_count)
        *spans->filled[--spans->filled_count] = (ts_span){0};
    spans->known_count = 0;
    spans->has_quiet_read = false;
}

void tsrt_reset_spans(const ts_resident *tile, uint32_t count) {
    enum { BYTES_FOR_EACH = sizeof(ts_span) + sizeof(ts_span *) };
    if (!tsrt_slot_spans)
        tsrt_slot_spans = tsrt_reserve(tilescope_emulator.slots * sizeof *tsrt_slot_spans);
    tsrt_spans *spans = tsrt_spans_of(tile);
    tsrt_clear_spans(spans);
    if (count <= spans->capacity)
        return;
    if (spans->table)
        munmap(spans->table, (size_t)spans->capacity * BYTES_FOR_EACH);
    spans->table = tsrt_reserve((size_t)count * BYTES_FOR_EACH);
    spans->filled = (ts_span **)(spans->table + count);
    spans->capacity = count;
}

void tsrt_expire_spans(void) {
    __atomic_add_fetch(&tsrt_span_epoch, 1, __ATOMIC_RELAXED);
    if (tsrt_on_device() && tsrt_thread()->tile->translated)
        tsrt_clear_spans(tsrt_spans_of(tsrt_thread()->tile));
}
