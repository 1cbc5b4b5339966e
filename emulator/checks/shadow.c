#include "emulator/checks/shadow.h"

#include "emulator/checks/detector.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// The planes of whole pages are cut from slabs, whose large pages spare them most page faults.
enum { SLAB_SIZE = 12 << 20, CELL_WIDTHS = 3 };

static size_t records;
static void *free_planes[CELL_WIDTHS]; // By halvings. Each begins with the address of the next.

void *tsrt_require(void *memory) {
    if (!memory)
        tsrt_die("The race detector has run out of memory. Try a smaller input.");
    return memory;
}

static size_t page_count(size_t bytes) {
    return bytes / TSRT_PAGE_SIZE + (bytes % TSRT_PAGE_SIZE != 0);
}

static size_t cell_count(size_t extent, uint32_t halvings) {
    return (extent + 3) / 4 << halvings;
}

static void *cut_from_slab(size_t size) {
    static uint8_t *slab;
    static size_t used = SLAB_SIZE;
    if (used + size > SLAB_SIZE) {
        slab = mmap(NULL, SLAB_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(tsrt_require(slab == MAP_FAILED ? NULL : slab), SLAB_SIZE, MADV_HUGEPAGE);
        used = 0;
    }
    used += size;
    return slab + used - size;
}

static tsrt_record *new_plane(size_t extent, uint32_t halvings) {
    size_t cells = cell_count(extent, halvings);
    records += cells;
    if (extent < TSRT_PAGE_SIZE)
        return tsrt_require(calloc(cells, sizeof(tsrt_record)));
    void **reused = free_planes[halvings];
    if (!reused)
        return cut_from_slab(cells * sizeof(tsrt_record));
    free_planes[halvings] = *reused;
    return memset(reused, 0, cells * sizeof(tsrt_record));
}

static void free_plane(void *plane, size_t extent, uint32_t halvings) {
    if (!plane)
        return;
    records -= cell_count(extent, halvings);
    if (extent < TSRT_PAGE_SIZE) {
        free(plane);
    } else {
        *(void **)plane = free_planes[halvings];
        free_planes[halvings] = plane;
    }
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
        size_t extent = tsrt_page_extent(bytes, index * TSRT_PAGE_SIZE);
        for (int plane = 0; plane < TSRT_PLANES; plane++)
            free_plane(page->planes[plane], extent, page->halvings);
        free(page->written);
    }
    free(pages);
}

tsrt_record *tsrt_add_plane(tsrt_page *page, size_t extent, int plane) {
    return page->planes[plane] = new_plane(extent, page->halvings);
}

void tsrt_halve_cells(tsrt_page *page, size_t extent) {
    size_t cells = cell_count(extent, page->halvings);
    page->halvings++;
    for (int plane = 0; plane < TSRT_PLANES; plane++) {
        tsrt_record *wide = page->planes[plane];
        if (!wide)
            continue;
        tsrt_record *narrow = tsrt_add_plane(page, extent, plane);
        for (size_t cell = 0; cell < 2 * cells; cell++)
            narrow[cell] = wide[cell / 2];
        free_plane(wide, extent, page->halvings - 1);
    }
}

void tsrt_each_record(const tsrt_page *pages, size_t bytes, void (*visit)(tsrt_record record)) {
    for (size_t index = 0; pages && index < page_count(bytes); index++) {
        const tsrt_page *page = &pages[index];
        size_t cells = cell_count(tsrt_page_extent(bytes, index * TSRT_PAGE_SIZE), page->halvings);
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
