// The race detector's short way, for a plain access to whole cells that meets no hazard. It gives
// up at anything else, which checks/detector.c then judges.
//
// A quiet read cannot race, and gets its span once the tile has written all of the variable.
// No span may allow an access that can race. So a span with a count of 0 holds a hint instead: the
// area that its instruction touched last, and the number of its safepoint.
#include "emulator/checks/findings.h"
#include "emulator/checks/history.h"
#include "emulator/execution/tiles.h"

enum { CELL = 4, NUMBER_BITS = 18, AREA_ALIGNMENT = sizeof(tsrt_known_area) };

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef struct {
    tsrt_tile_history *tile;
    const tsrt_area *area;
    tsrt_record record;
} visit;

ALWAYS_INLINE bool is_concurrent(const visit *it, const tsrt_record *plane, size_t cell) {
    return plane && plane[cell].safepoint &&
           !tsrt_is_ordered(it->tile, it->record.thread, plane[cell], it->area->is_shared);
}

ALWAYS_INLINE bool read_cell(const visit *it, tsrt_page *page, size_t cell) {
    tsrt_record *last = page->planes[TSRT_READS], *far = page->planes[TSRT_FAR_READS];
    if (!last ||
        (!tsrt_is_surely_written(page, cell * CELL, CELL) && tsrt_begins_unwritten(it->area)))
        return false;
    if (is_concurrent(it, last, cell)) {
        if (!far)
            return false;
        if ((tsrt_distance(last[cell], it->record) >= tsrt_distance(far[cell], it->record) &&
             !tsrt_may_be_rival(it->tile, far[cell])) ||
            !is_concurrent(it, far, cell))
            far[cell] = last[cell];
    }
    last[cell] = it->record;
    return true;
}

ALWAYS_INLINE bool write_cell(const visit *it, tsrt_page *page, size_t cell) {
    if (!page->planes[TSRT_WRITES] || is_concurrent(it, page->planes[TSRT_READS], cell) ||
        is_concurrent(it, page->planes[TSRT_FAR_READS], cell) || tsrt_ignores(TS_SAME_VALUE))
        return false;
    if (page->written)
        page->written[cell / 2] |= 0xf << cell % 2 * CELL;
    else if (!page->is_written && tsrt_begins_unwritten(it->area))
        return false;
    page->planes[TSRT_WRITES][cell] = it->record;
    tsrt_progress++;
    return true;
}

// To visit a cell again does no harm, so it may give up half way.
ALWAYS_INLINE bool visit_cells(const visit *it, size_t offset, size_t size, bool writes) {
    tsrt_page *pages = it->area->shadow;
    if (it->area->is_shared) {
        offset += it->area->shared_offset;
        pages = offset / TSRT_PAGE_SIZE < it->tile->shared_pages ? it->tile->shared : NULL;
    }
    if (!pages || offset & (size - 1))
        return false;
    tsrt_page *page = &pages[offset / TSRT_PAGE_SIZE];
    if (page->halvings || page->planes[TSRT_STRONG])
        return false;
    for (size_t cell = offset % TSRT_PAGE_SIZE / CELL; size; size -= CELL, cell++)
        if (is_concurrent(it, page->planes[TSRT_WRITES], cell) ||
            !(writes ? write_cell(it, page, cell) : read_cell(it, page, cell)))
            return false;
    return true;
}

static bool is_all_written(const tsrt_tile_history *tile, const tsrt_area *area) {
    size_t end = area->shared_offset + area->readable;
    for (size_t offset = area->shared_offset, size; offset < end; offset += size) {
        size = 8 - offset % 8 < end - offset ? 8 - offset % 8 : end - offset;
        if (!tsrt_is_surely_written(&tile->shared[offset / TSRT_PAGE_SIZE], offset % TSRT_PAGE_SIZE,
                                    size))
            return false;
    }
    return true;
}

// Reads are quiet only as long as barriers do not diverge.
static bool may_skip(const ts_resident *resident, const tsrt_area *area) {
    return area->is_shared && !tilescope_hazards.count && !tsrt_ignores(TS_DIVERGENT_BARRIER) &&
           !tilescope_emulator.is_debugged && is_all_written(tsrt_history_of(resident), area);
}

static __attribute__((noinline)) void *admit_slowly(void *address, uint32_t how, ts_span *span,
                                                    ts_ptx_thread *thread, tsrt_site site) {
    const tsrt_known_area *known = NULL;
    void *admitted = tsrt_admit_at(address, how, span, thread, site, &known);
    tsrt_spans *spans = tsrt_spans_of(thread->tile->owner);
    tsrt_tile_of(thread->tile)->history = tsrt_history_of(thread->tile->owner);
    if (!span || !known || tilescope_emulator.watched_count)
        return admitted;
    spans->has_quiet_read |= (how & TS_ACCESS_QUIET) != 0;
    if (how & TS_ACCESS_QUIET && !span->first && may_skip(thread->tile->owner, known->area)) {
        tsrt_fill_span(spans, span, known->start, known->readable - (how & TS_ACCESS_SIZE) + 1);
    } else {
        uint64_t area = (uint64_t)known / AREA_ALIGNMENT;
        tsrt_fill_span(spans, span, area << NUMBER_BITS | tsrt_safepoint_number(site.safepoint), 0);
    }
    return admitted;
}

ALWAYS_INLINE tsrt_tile_history *history_of(const ts_ptx_thread *thread) {
    return tsrt_tile_of(thread->tile)->history;
}

ALWAYS_INLINE uint64_t hint_in(const ts_span *span) {
    return span && !span->count ? span->first : 0;
}

// Then a new trail differs from the thread's last only in its first call.
ALWAYS_INLINE bool stays_in_kernel(const ts_ptx_thread *thread, tsrt_site site) {
    return site.frame == thread->stack_low + thread->stack_size - TSRT_KERNEL_FRAME &&
           !history_of(thread)->threads[thread->linear].last_access.calls[1];
}

ALWAYS_INLINE bool admit_quickly(uint64_t address, size_t size, bool writes, uint64_t hint,
                                 ts_ptx_thread *thread) {
    const tsrt_known_area *known =
        (void *)((hint >> NUMBER_BITS) * AREA_ALIGNMENT); // NOLINT(*-int-to-ptr)
    uint64_t offset = address - known->start, limit = writes ? known->writable : known->readable;
    tsrt_tile_history *tile = history_of(thread);
    tsrt_thread_history *history = &tile->threads[thread->linear];
    if (offset >= limit || size > limit - offset || address & (size - 1) ||
        history->polled.address || !known->area->readable || known->area->is_reserved)
        return false;
    visit it = {tile,
                known->area,
                {tile->number, tile->now, thread->linear, writes ? TSRT_WRITE : TSRT_READ,
                 hint % (1 << NUMBER_BITS)}};
    if (!visit_cells(&it, offset, size, writes))
        return false;
    tsrt_tile_of(thread->tile)->writes += writes;
    return true;
}

// A trail that is not full has all the calls, and so stands for them.
ALWAYS_INLINE uint32_t number_with_callers(const ts_fiber *fiber, tsrt_site site,
                                           const tsrt_trail *trail) {
    static struct {
        uint64_t calls[TSRT_TRAIL_DEPTH];
        uint32_t number;
    } recent[1024];
    __typeof__(&recent[0]) known = &recent[(site.safepoint / 4 + trail->calls[0]) % 1024];
    if (trail->calls[TSRT_TRAIL_DEPTH - 1] ||
        memcmp(known->calls, trail->calls, sizeof known->calls) != 0) {
        memcpy(known->calls, trail->calls, sizeof known->calls);
        known->number = tsrt_safepoint_number(tsrt_with_callers(fiber, site.safepoint, site.frame));
    }
    return known->number;
}

static __attribute__((noinline, flatten)) void *
admit_any_size(void *address, uint32_t how, ts_span *span, ts_ptx_thread *thread, tsrt_site site) {
    uint64_t hint = hint_in(span);
    if (!hint || how % CELL ||
        (how & TS_ACCESS_MOVES && history_of(thread)->threads[thread->linear].unwritten_moves))
        return admit_slowly(address, how, span, thread, site);
    tsrt_trail *trail = &history_of(thread)->threads[thread->linear].last_access;
    if (stays_in_kernel(thread, site)) {
        trail->calls[0] = site.safepoint;
    } else {
        const ts_fiber *fiber = tsrt_locate_stack(thread);
        tsrt_trace(fiber, site.safepoint, site.frame, trail);
        hint = hint >> NUMBER_BITS << NUMBER_BITS | number_with_callers(fiber, site, trail);
    }
    trail->safepoint = site.safepoint;
    if (!admit_quickly((uint64_t)address, how & TS_ACCESS_SIZE, how & TS_ACCESS_WRITES, hint,
                       thread))
        return admit_slowly(address, how, span, thread, site);
    return address;
}

// Most accesses are to one cell, from the kernel itself, in a tile with no clocks. Their code then
// makes no call, and so keeps its values in registers.
__attribute__((hot, flatten)) void *tsrt_admit_and_detect(void *address, uint32_t how,
                                                          ts_span *span, ts_ptx_thread *thread) {
    uint64_t hint = hint_in(span), at = (uint64_t)address;
    bool writes = how == (CELL | TS_ACCESS_WRITES);
    if (!hint || !(writes || (how & ~TS_ACCESS_QUIET) == CELL) || history_of(thread)->has_clocks ||
        !stays_in_kernel(thread, TSRT_CALLING_SITE))
        return admit_any_size(address, how, span, thread, TSRT_CALLING_SITE);
    tsrt_trail *trail = &history_of(thread)->threads[thread->linear].last_access;
    if (!(writes ? admit_quickly(at, CELL, true, hint, thread)
                 : admit_quickly(at, CELL, false, hint, thread)))
        return admit_slowly(address, how, span, thread, TSRT_CALLING_SITE);
    trail->safepoint = trail->calls[0] = TSRT_CALLING_SITE.safepoint;
    return address;
}
