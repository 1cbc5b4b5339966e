// A launch leaves its accesses in the race detector's shadow. A copy, a memset or a call of cuBLAS
// would fill that with millions of equal records, so its rows only go into a short list of the
// area's. They are written into the shadow when a launch that may race with them touches the area,
// or when the list is full. With one stream, that seldom happens.
#include "emulator/checks/footprints.h"

#include <stdlib.h>

enum { MOST_FOOTPRINTS = 64 };

typedef struct tsrt_footprint {
    tsrt_extent extent;
    tsrt_record record;
} footprint;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t end_of(tsrt_extent extent) {
    return extent.offset + (extent.rows - 1) * extent.pitch + extent.width;
}

tsrt_footprints *tsrt_footprints_of(tsrt_area *area) {
    if (!area->footprints)
        area->footprints = tsrt_require(calloc(1, sizeof *area->footprints));
    return area->footprints;
}

void tsrt_free_footprints(tsrt_area *area) {
    if (!area->footprints)
        return;
    tsrt_empty_past(&area->footprints->visitors);
    free(area->footprints->items);
    free(area->footprints);
}

tsrt_record tsrt_record_of(const tsrt_operation *operation, bool writes) {
    return (tsrt_record){.tile = operation->first_tile,
                         .kind = writes ? TSRT_WRITE : TSRT_READ,
                         .safepoint = tsrt_safepoint_number(0)};
}

// The record's operation, unless the record is empty or that is in `known`.
static tsrt_operation *rival_in(tsrt_record record, const tsrt_past *known) {
    tsrt_operation *operation = record.safepoint ? tsrt_operation_at(record.tile) : NULL;
    return operation && !tsrt_includes(known, operation) ? operation : NULL;
}

static tsrt_record *plane_of(tsrt_page *page, size_t extent, int plane) {
    return page->planes[plane] ?: tsrt_add_plane(page, extent, plane);
}

// The cells may already have the records of later operations.
static void write_cells(const tsrt_operation *operation, tsrt_record record, tsrt_page *page,
                        size_t extent, size_t from, size_t to) {
    while ((from | (to < extent ? to : 0)) & ((1U << tsrt_cell_shift(page)) - 1))
        tsrt_halve_cells(page, extent);
    bool writes = record.kind == TSRT_WRITE;
    uint32_t shift = tsrt_cell_shift(page);
    tsrt_record *last = plane_of(page, extent, writes ? TSRT_WRITES : TSRT_READS);
    for (size_t cell = from >> shift; cell << shift < to; cell++) {
        const tsrt_operation *rival = tsrt_follows(operation, last[cell].tile)
                                          ? NULL
                                          : rival_in(last[cell], &operation->past);
        if (rival &&
            (writes ? rival->serial > operation->serial : tsrt_includes(&rival->before, operation)))
            continue;
        tsrt_record *far = rival && !writes ? plane_of(page, extent, TSRT_FAR_READS) : NULL;
        if (far && !rival_in(far[cell], &operation->past))
            far[cell] = last[cell];
        last[cell] = record;
    }
}

static void write_into_shadow(tsrt_area *area, const footprint *it) {
    const tsrt_operation *operation = tsrt_operation_at(it->record.tile);
    for (size_t row = 0; operation && row < it->extent.rows; row++) {
        size_t at = it->extent.offset + row * it->extent.pitch, end = at + it->extent.width;
        for (size_t start; at < end; at = start + TSRT_PAGE_SIZE) {
            start = at / TSRT_PAGE_SIZE * TSRT_PAGE_SIZE;
            write_cells(operation, it->record, &tsrt_pages_of(area)[at / TSRT_PAGE_SIZE],
                        tsrt_page_extent(area->region.size, at), at - start,
                        smaller(end - start, TSRT_PAGE_SIZE));
        }
    }
}

void tsrt_visit_area(tsrt_operation *operation, tsrt_area *area) {
    tsrt_footprints *all = tsrt_footprints_of(area);
    if (all->last_visitor == operation->serial)
        return;
    all->last_visitor = operation->serial;
    tsrt_add_to_past(&all->visitors, operation);
    if (!operation->kernel || !tsrt_has_rivals)
        return;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < all->count; index++) {
        if (tsrt_follows(operation, all->items[index].record.tile))
            all->items[kept++] = all->items[index];
        else
            write_into_shadow(area, &all->items[index]);
    }
    all->count = kept;
}

static bool contains(tsrt_extent outer, tsrt_extent inner) {
    if (outer.rows == 1)
        return outer.offset <= inner.offset && end_of(inner) <= end_of(outer);
    return outer.offset == inner.offset && outer.width == inner.width &&
           outer.pitch == inner.pitch && outer.rows == inner.rows;
}

// Then whatever races with the earlier one also races with the later.
static bool replaces(const tsrt_operation *operation, const footprint *later,
                     const footprint *earlier) {
    return later->record.kind == earlier->record.kind && contains(later->extent, earlier->extent) &&
           tsrt_follows(operation, earlier->record.tile);
}

void tsrt_add_footprint(const tsrt_operation *operation, tsrt_area *area, tsrt_extent extent,
                        bool writes) {
    footprint added = {extent, tsrt_record_of(operation, writes)};
    // A launch that has already visited the area looks only at the shadow.
    if (tsrt_running_operations() > 1) {
        write_into_shadow(area, &added);
        return;
    }
    tsrt_footprints *all = tsrt_footprints_of(area);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < all->count; index++) {
        const footprint *each = &all->items[index];
        if (!tsrt_operation_at(each->record.tile) || replaces(operation, &added, each))
            continue;
        if (kept == MOST_FOOTPRINTS - 1)
            write_into_shadow(area, each);
        else
            all->items[kept++] = *each;
    }
    if (kept == all->count)
        all->items = tsrt_require(reallocarray(all->items, kept + 1, sizeof *all->items));
    all->items[kept] = added;
    all->count = kept + 1;
}

// The first byte from `from` on that is in the extent, or SIZE_MAX.
static size_t first_byte(tsrt_extent extent, size_t from) {
    if (from >= end_of(extent))
        return SIZE_MAX;
    size_t first_end = extent.offset + extent.width;
    size_t row = from < first_end ? 0 : (from - first_end) / extent.pitch + 1;
    size_t start = extent.offset + row * extent.pitch;
    return start > from ? start : from;
}

static size_t first_common_byte(tsrt_extent a, tsrt_extent b) {
    size_t at = a.offset;
    for (size_t next; (next = first_byte(a, first_byte(b, at))) != at;)
        at = next;
    return at;
}

static void search_cells(tsrt_search *search, const tsrt_record *plane, uint32_t shift,
                         const uint8_t *page_start, size_t from, size_t to) {
    tsrt_record previous = {0};
    for (size_t cell = from >> shift; cell << shift < to; cell++) {
        tsrt_record record = plane[cell];
        if (record.tile == previous.tile && record.safepoint == previous.safepoint &&
            record.kind == previous.kind)
            continue;
        previous = record;
        tsrt_operation *rival = rival_in(record, search->known);
        if (rival)
            search->meet(search, rival, record,
                         page_start + (cell << shift > from ? cell << shift : from));
    }
}

static void search_shadow(tsrt_search *search, const tsrt_area *area, size_t at, size_t end) {
    for (size_t start; at < end; at = start + TSRT_PAGE_SIZE) {
        start = at / TSRT_PAGE_SIZE * TSRT_PAGE_SIZE;
        const tsrt_page *page = &area->shadow[at / TSRT_PAGE_SIZE];
        for (int plane = 0; plane < TSRT_PLANES; plane++)
            if (page->planes[plane] &&
                (search->wants_reads || (plane != TSRT_READS && plane != TSRT_FAR_READS)))
                search_cells(search, page->planes[plane], tsrt_cell_shift(page),
                             area->region.start + start, at - start,
                             smaller(end - start, TSRT_PAGE_SIZE));
    }
}

void tsrt_search_area(tsrt_search *search, const tsrt_area *area, tsrt_extent extent) {
    const tsrt_footprints *all = area->footprints;
    if (!all || !extent.width || tsrt_includes_past(search->known, &all->visitors))
        return;
    for (uint32_t index = all->count; index--;) {
        const footprint *each = &all->items[index];
        tsrt_operation *rival = rival_in(each->record, search->known);
        if (!rival || !(search->wants_reads || each->record.kind == TSRT_WRITE))
            continue;
        size_t offset = first_common_byte(extent, each->extent);
        if (offset != SIZE_MAX)
            search->meet(search, rival, each->record, area->region.start + offset);
    }
    for (size_t row = 0; area->shadow && row < extent.rows; row++) {
        size_t start = extent.offset + row * extent.pitch;
        search_shadow(search, area, start, start + extent.width);
    }
}

static void mark_tile(uint32_t tile) {
    tsrt_operation *operation = tsrt_operation_at(tile);
    if (operation)
        operation->is_in_use = true;
}

static void mark_record(tsrt_record record) {
    mark_tile(record.tile);
}

static void mark_area(tsrt_area *area, void *unused) {
    (void)unused;
    const tsrt_footprints *all = area->footprints;
    if (!all || area->is_freed)
        return;
    mark_tile(all->allocated_by);
    for (uint32_t index = 0; index < all->count; index++)
        mark_record(all->items[index].record);
    tsrt_each_record(area->shadow, area->region.size, mark_record);
}

static void mark_operations(void) {
    tsrt_each_area(mark_area, NULL);
}

void tsrt_finish_operation(tsrt_operation *operation, tsrt_past *past) {
    tsrt_end_operation(operation, past);
    tsrt_tidy_operations(mark_operations);
}
