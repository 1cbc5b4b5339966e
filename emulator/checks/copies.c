// Tells the race detector which bytes the host has initialised by a copy or a memset.
#include "emulator/checks/detector.h"
#include "emulator/checks/shadow.h"

void tsrt_note_copy(void *to, const void *from, size_t size) {
    tsrt_area *target = tsrt_detects_races() ? tsrt_area_at(to) : NULL;
    if (!target || target->is_shared || !tsrt_begins_unwritten(target) ||
        !tsrt_area_allows(target, to, size, true))
        return;
    tsrt_area *source = from ? tsrt_area_at(from) : NULL;
    if (source && !(tsrt_begins_unwritten(source) && tsrt_area_allows(source, from, size, false)))
        source = NULL;
    size_t to_offset = (uint8_t *)to - target->region.start;
    size_t from_offset = source ? (const uint8_t *)from - source->region.start : 0;
    while (size) {
        size_t within = to_offset % TSRT_PAGE_SIZE, run = TSRT_PAGE_SIZE - within;
        bool is_written = true;
        run = run < size ? run : size;
        if (source) {
            const tsrt_page *page = &tsrt_pages_of(source)[from_offset / TSRT_PAGE_SIZE];
            size_t first = from_offset % TSRT_PAGE_SIZE, end = first + 1;
            is_written = tsrt_is_written(page, first);
            while (end < TSRT_PAGE_SIZE && end - first < run &&
                   tsrt_is_written(page, end) == is_written)
                end++;
            run = end - first;
        }
        tsrt_mark_written(&tsrt_pages_of(target)[to_offset / TSRT_PAGE_SIZE],
                          tsrt_page_extent(target->region.size, to_offset), within, within + run,
                          is_written);
        to_offset += run;
        from_offset += run;
        size -= run;
    }
}
