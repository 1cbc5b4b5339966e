// What the race detector remembers about each byte of device memory.
#pragma once

#include "emulator/checks/access.h"

// One access.
typedef struct {
    uint32_t tile; // Numbered on from launch to launch.
    uint32_t time; // On that tile's clock, or the ticket of an asynchronous operation.
    uint32_t thread : 10, kind : 4;
    uint32_t safepoint : 18; // 0 marks an empty record.
} tsrt_record;

uint32_t tsrt_safepoint_number(uint64_t safepoint);
uint64_t tsrt_numbered_safepoint(uint32_t number);

// It makes a ticket later than any time.
#define TSRT_TICKET_MARK (1U << 31)

static inline bool tsrt_is_async(tsrt_record record) {
    return record.time & TSRT_TICKET_MARK;
}

// The fewer kinds of barrier order `a` before `b`, the farther apart they are.
static inline int tsrt_distance(tsrt_record a, tsrt_record b) {
    if (a.tile != b.tile)
        return 3;
    return tsrt_is_async(a) ? 2 : a.thread / TS_LANES != b.thread / TS_LANES;
}

// A cell keeps its last plain write. Reads need no order among themselves, and neither do atomic
// and volatile ("strong") writes, so of each it keeps the last and the one farthest from that.
enum { TSRT_WRITES, TSRT_READS, TSRT_FAR_READS, TSRT_STRONG, TSRT_FAR_STRONG, TSRT_PLANES };
enum { TSRT_PAGE_SIZE = 4096 };

// A cell is four bytes wide, until an access to the page needs narrower ones.
typedef struct tsrt_page {
    tsrt_record *planes[TSRT_PLANES]; // Each is NULL until it is needed.
    uint8_t *written; // A bit for each byte. NULL when all are as `is_written` says.
    bool is_written;
    uint8_t halvings;
} tsrt_page;

static inline uint32_t tsrt_cell_shift(const tsrt_page *page) {
    return 2 - page->halvings;
}

// Exits if the allocation failed.
void *tsrt_require(void *memory) __attribute__((returns_nonnull));

// The pages of a region in global memory, and those of a place for a resident tile.
tsrt_page *tsrt_pages_of(tsrt_area *area);
tsrt_page *tsrt_new_pages(size_t bytes);
void tsrt_free_pages(tsrt_page *pages, size_t bytes);

// `extent` is how many bytes the page stands for: fewer at the end of a region.
tsrt_record *tsrt_add_plane(tsrt_page *page, size_t extent, int plane);
void tsrt_halve_cells(tsrt_page *page, size_t extent);
void tsrt_each_record(const tsrt_page *pages, size_t bytes, void (*visit)(tsrt_record record));
// How many records there is room for in all pages.
size_t tsrt_shadow_records(void);

// These take offsets within the page.
void tsrt_mark_written(tsrt_page *page, size_t extent, size_t from, size_t to, bool is_written);
static inline bool tsrt_is_written(const tsrt_page *page, size_t offset) {
    return page->written ? page->written[offset / 8] >> offset % 8 & 1 : page->is_written;
}

static inline bool tsrt_is_surely_written(const tsrt_page *page, size_t from, size_t size) {
    if (!page->written)
        return page->is_written;
    return from % 8 + size <= 8 && !(~page->written[from / 8] >> from % 8 & ((1U << size) - 1));
}

static inline size_t tsrt_page_extent(size_t bytes, size_t offset) {
    size_t rest = bytes - offset / TSRT_PAGE_SIZE * TSRT_PAGE_SIZE;
    return rest < TSRT_PAGE_SIZE ? rest : TSRT_PAGE_SIZE;
}

// The host writes managed and pinned memory unseen, and variables begin with a value.
static inline bool tsrt_begins_unwritten(const tsrt_area *area) {
    if (area->has_unseen_writes || area->share.size) // What other processes write goes unseen.
        return false;
    return area->is_shared || area->region.kind == TSRT_DEVICE || area->region.kind == TSRT_HEAP;
}

// The detector does not see every write, such as that of an mbarrier's word. A byte that no longer
// holds this has been written anyway.
enum { TSRT_POISON = 0xa5 };
