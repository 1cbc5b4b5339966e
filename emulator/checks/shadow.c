#include "emulator/checks/shadow.h"

#include "emulator/checks/detector.h"

#include <stdlib.h>
#include <string.h>

static size_t records;

void *tsrt_require(void *memory) {
    if (!memory)
        tsrt_die("The race detector has run out of memory. Try a smaller input.");
    return memory;
}

static size_t page_count(size_t bytes) {
    return bytes / TSRT_PAGE_SIZE + (bytes % TSRT_PAGE_SIZE != 0);
}

static size_t cell_count(const tsrt_page *page, size_t extent) {
    return (extent + 3) / 4 << page->halvings;
}

tsrt_page *tsrt_new_pages(size_t bytes) {
    return tsrt_require(calloc(bytes / TSRT_PAGE_SIZE + 1, sizeof(tsrt_page)));
}

tsrt_page *tsrt_pages_of(tsrt_area *area) {
    if (!area->shadow)
        area->shadow = tsrt_new_pages(area->region.size);
    return area->shadow;
}

void tsrt_free_pages(tsrt_page *pages, size_t bytes) {
    for (size_t index = 0; pages && index < page_count(bytes); index++) {
        tsrt_page *page = &pages[index];
        size_t cells = cell_count(page, tsrt_page_extent(bytes, index * TSRT_PAGE_SIZE));
        for (int plane = 0; plane < TSRT_PLANES; plane++) {
            records -= page->planes[plane] ? cells : 0;
            free(page->planes[plane]);
        }
        free(page->written);
    }
    free(pages);
}

tsrt_record *tsrt_add_plane(tsrt_page *page, size_t extent, int plane) {
    records += cell_count(page, extent);
    return page->planes[plane] =
               tsrt_require(calloc(cell_count(page, extent), sizeof(tsrt_record)));
}

void tsrt_halve_cells(tsrt_page *page, size_t extent) {
    size_t cells = cell_count(page, extent);
    page->halvings++;
    for (int plane = 0; plane < TSRT_PLANES; plane++) {
        tsrt_record *wide = page->planes[plane];
        if (!wide)
            continue;
        tsrt_record *narrow = tsrt_add_plane(page, extent, plane);
        for (size_t cell = 0; cell < 2 * cells; cell++)
            narrow[cell] = wide[cell / 2];
        records -= cells;
        free(wide);
    }
}

void tsrt_each_record(const tsrt_page *pages, size_t bytes, void (*visit)(tsrt_record record)) {
    for (size_t index = 0; pages && index < page_count(bytes); index++) {
        const tsrt_page *page = &pages[index];
        size_t cells = cell_count(page, tsrt_page_extent(bytes, index * TSRT_PAGE_SIZE));
        for (int plane = 0; plane < TSRT_PLANES; plane++)
            for (size_t cell = 0; page->planes[plane] && cell < cells; cell++)
                if (page->planes[plane][cell].safepoint)
                    visit(page->planes[plane][cell]);
    }
}

size_t tsrt_shadow_records(void) {
    return records;
}

void tsrt_mark_written(tsrt_page *page, size_t extent, size_t from, size_t to, bool is_written) {
    if (to - from == extent) {
        free(page->written);
        page->written = NULL;
        page->is_written = is_written;
    }
    if (!page->written) {
        if (page->is_written == is_written)
            return;
        page->written = tsrt_require(malloc(extent / 8 + 1));
        memset(page->written, page->is_written ? 0xff : 0, extent / 8 + 1);
    }
    while (from < to) {
        size_t bits = 8 - from % 8 < to - from ? 8 - from % 8 : to - from;
        uint8_t mask = ((1U << bits) - 1) << from % 8, *byte = &page->written[from / 8];
        *byte = is_written ? *byte | mask : *byte & ~mask;
        from += bits;
    }
}

void tsrt_detect_allocation(tsrt_area *area) {
    if (tsrt_begins_unwritten(area))
        memset(area->region.start, TSRT_POISON, area->region.size);
}

void tsrt_detect_release(tsrt_area *area) {
    tsrt_free_pages(area->shadow, area->region.size);
    area->shadow = NULL;
}
