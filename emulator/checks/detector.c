// The race detector reports two accesses to the same bytes if one of them writes and nothing orders
// them. It judges by the order that the program has asked for, and not by the emulator's schedule.
//
// Each access becomes a record of its tile, thread, kind and safepoint, and of the tile's time. A
// cell of shadow memory keeps up to five records (shadow.h): the last plain write, two reads, and
// two atomic or volatile writes. A new access takes these steps in each of its cells:
//
//   1. tsrt_is_ordered (history.h) tells whether each record happened before it. For a barrier of a
//      whole tile or warp, that takes one comparison of times. Only fences, flags and barriers of
//      some threads need vector clocks (ordering.c and flags.c).
//   2. hazard_between decides from the two kinds whether an unordered pair is a hazard. findings.c
//      keeps one finding for each pair of lines.
//   3. The access replaces the last record of its kind. If that one is unordered with it and came
//      from far away, it is kept as the second, because fewer barriers will order it.
//
// The accesses of asynchronous copies and wgmma have a ticket in place of the time (async.c).
//
// A bit for each byte also says whether it has been written, which finds uninitialised reads. A
// mere copy within shared memory carries that bit along, and is no such read.
#include "emulator/checks/detector.h"

#include "emulator/checks/findings.h"
#include "emulator/checks/history.h"
#include "emulator/checks/rivals.h"
#include "emulator/checks/unwritten.h"

#include <string.h>

enum { SAFEPOINTS = 1 << 18 };

// One access, as it goes through the cells.
typedef struct {
    const tsrt_access *access;
    tsrt_area *area;
    tsrt_tile_history *tile, *owner; // They differ for a peer's shared memory.
    tsrt_record record;
    bool is_silent; // It is a write that may change nothing, so it only counts as initialising.
    bool stops;
} visit;

static uint64_t safepoints[SAFEPOINTS];

uint32_t tsrt_safepoint_number(uint64_t safepoint) {
    static uint32_t count;
    safepoint = safepoint ? safepoint : UINT64_MAX;
    for (uint32_t index = safepoint / 8 % SAFEPOINTS;; index = (index + 1) % SAFEPOINTS) {
        if (index && safepoints[index] == safepoint)
            return index;
        if (index && !safepoints[index]) {
            if (++count > SAFEPOINTS / 4 * 3)
                tsrt_die("The race detector can tell apart only %d accesses in the code.",
                         count - 1);
            safepoints[index] = safepoint;
            return index;
        }
    }
}

uint64_t tsrt_numbered_safepoint(uint32_t number) {
    return safepoints[number] == UINT64_MAX ? 0 : safepoints[number];
}

static bool is_plain(tsrt_access_kind kind) {
    return kind == TSRT_READ || kind == TSRT_WRITE;
}

static bool is_atomic(tsrt_access_kind kind) {
    return kind == TSRT_ATOMIC_READ || kind >= TSRT_ATOMIC;
}

static bool is_only_volatile(tsrt_access_kind kind) {
    return kind == TSRT_VOLATILE_READ || kind == TSRT_VOLATILE_DATA || kind == TSRT_VOLATILE_WRITE;
}

// Of two accesses in no order, at least one of which writes. TS_HAZARD_KINDS if they are harmless.
static ts_hazard_kind hazard_between(tsrt_record first, tsrt_record second, bool is_shared) {
    tsrt_access_kind a = first.kind, b = second.kind;
    ts_hazard_kind race = TS_WRITE_AFTER_WRITE;
    if (a < TSRT_WRITE)
        race = TS_WRITE_AFTER_READ;
    else if (b < TSRT_WRITE)
        race = TS_READ_AFTER_WRITE;
    if (tsrt_is_async(first) || tsrt_is_async(second))
        return is_atomic(a) && is_atomic(b) ? TS_HAZARD_KINDS : TS_ASYNC_COPY;
    if (is_plain(a) || is_plain(b)) {
        // The usual loop around atomicCAS begins with a plain read, which is only a guess.
        if ((a == TSRT_READ && b == TSRT_SWAP) || (a == TSRT_SWAP && b == TSRT_READ))
            return TS_HAZARD_KINDS;
        return is_atomic(a) || is_atomic(b) ? TS_MIXED_ATOMIC : race;
    }
    if (a == TSRT_VOLATILE_DATA || b == TSRT_VOLATILE_DATA)
        return is_atomic(a) || is_atomic(b) ? TS_HAZARD_KINDS : race;
    // In global memory a volatile is a signal. In shared memory it is mostly a missing __syncwarp.
    if (is_only_volatile(a) && is_only_volatile(b))
        return is_shared || race == TS_WRITE_AFTER_WRITE ? race : TS_HAZARD_KINDS;
    bool is_out_of_scope =
        first.tile != second.tile && (a == TSRT_TILE_ATOMIC || b == TSRT_TILE_ATOMIC);
    return is_out_of_scope ? race : TS_HAZARD_KINDS;
}

static tsrt_reported_access reported_access(const visit *it, tsrt_record record) {
    ts_access_kind kind = record.kind < TSRT_WRITE ? TS_ACCESS_READ : TS_ACCESS_WRITE;
    if (is_atomic(record.kind))
        kind = TS_ACCESS_UPDATE;
    return (tsrt_reported_access){kind, record.tile - it->tile->launch->first_tile, record.thread,
                                  tsrt_numbered_safepoint(record.safepoint),
                                  .action = tsrt_async_action(record)};
}

static void report(visit *it, ts_hazard_kind kind, tsrt_reported_access first,
                   const uint8_t *address, const char *remedy) {
    if (!tsrt_ignores(kind))
        it->stops |= tsrt_report(&(tsrt_finding){kind, it->tile->resident->launch, first,
                                                 reported_access(it, it->record), it->area, address,
                                                 remedy});
}

static inline bool is_concurrent(const visit *it, tsrt_record earlier) {
    return earlier.safepoint &&
           !tsrt_is_ordered(it->tile, it->record.thread, earlier, it->area->is_shared);
}

// A copy that nobody waits for also meets the next copy to its place.
static bool repeats_missing_wait(const visit *it, tsrt_record earlier) {
    static bool meets_threads[SAFEPOINTS];
    if (tsrt_is_async(earlier) && tsrt_is_async(it->record))
        return earlier.kind >= TSRT_WRITE && it->record.kind >= TSRT_WRITE &&
               meets_threads[earlier.safepoint];
    meets_threads[(tsrt_is_async(earlier) ? earlier : it->record).safepoint] = true;
    return false;
}

// To have seen a strong write is to come after it, and two strong accesses need only the release.
static bool needs_no_acquire(const visit *it, tsrt_record earlier) {
    return it->tile->has_clocks && !tsrt_may_be_rival(it->tile, earlier) &&
           (earlier.kind > TSRT_WRITE || !(is_plain(earlier.kind) || is_plain(it->record.kind))) &&
           !(is_atomic(earlier.kind) && is_atomic(it->record.kind)) &&
           tsrt_has_seen(it->tile, it->record.thread, earlier);
}

// Selection in place lets a tile overwrite what earlier ones have read as soon as it has their
// status, with no fence. That is the library's own promise, and nothing that a user can mend.
static bool is_ordered_by_look_back(const visit *it, tsrt_record earlier) {
    return it->tile->launch->looks_back && earlier.tile != it->record.tile &&
           (earlier.kind == TSRT_READ || it->record.kind == TSRT_READ);
}

static __attribute__((noinline)) void judge(visit *it, tsrt_record earlier,
                                            const uint8_t *address) {
    if (tsrt_may_be_rival(it->tile, earlier)) {
        it->stops |= tsrt_meet_rival(it->tile->resident, it->tile->launch->operation, it->area,
                                     earlier, it->record, address);
        return;
    }
    ts_hazard_kind kind = hazard_between(earlier, it->record, it->area->is_shared);
    if (kind == TS_HAZARD_KINDS || is_ordered_by_look_back(it, earlier) ||
        (kind == TS_ASYNC_COPY &&
         (tsrt_is_awaited_by_warpgroup(earlier, it->record) || repeats_missing_wait(it, earlier))))
        return;
    report(it, kind, reported_access(it, earlier), address,
           kind == TS_ASYNC_COPY
               ? tsrt_async_remedy(earlier)
               : tsrt_ordering_remedy(it->tile, earlier, it->record, it->area->is_shared));
}

static inline bool is_grid_atomic(tsrt_access_kind kind) {
    return is_atomic(kind) && kind != TSRT_TILE_ATOMIC;
}

// Returns whether the plane has an access that may be in no order with this one.
static inline __attribute__((always_inline)) bool compare(visit *it, const tsrt_record *plane,
                                                          size_t cell, const uint8_t *address) {
    // Two atomics matter only as a signal between launches.
    if (plane && is_grid_atomic(it->record.kind) && is_grid_atomic(plane[cell].kind) &&
        !tsrt_has_rivals)
        return true;
    if (!plane || !is_concurrent(it, plane[cell]) || needs_no_acquire(it, plane[cell]))
        return false;
    judge(it, plane[cell], address);
    return true;
}

static inline tsrt_record *record_in(tsrt_page *page, size_t extent, int plane, size_t cell) {
    return (page->planes[plane] ? page->planes[plane] : tsrt_add_plane(page, extent, plane)) + cell;
}

static inline void remember(visit *it, tsrt_page *page, size_t extent, int plane, size_t cell) {
    tsrt_record *last = record_in(page, extent, plane, cell);
    if (plane != TSRT_WRITES && is_concurrent(it, *last)) {
        tsrt_record *far = record_in(page, extent, plane + 1, cell);
        if ((tsrt_distance(*last, it->record) >= tsrt_distance(*far, it->record) &&
             !tsrt_may_be_rival(it->tile, *far)) ||
            !is_concurrent(it, *far))
            *far = *last;
    }
    *last = it->record;
}

// Then it is a flag or a status word, which may be read again for its value.
static bool is_polled(const visit *it, const tsrt_record *reads, size_t cell) {
    return reads &&
           (reads[cell].kind == TSRT_VOLATILE_READ || reads[cell].kind == TSRT_ATOMIC_READ) &&
           reads[cell].tile - it->tile->launch->first_tile < it->tile->launch->tiles;
}

static inline void visit_cell(visit *it, tsrt_page *page, size_t extent, size_t cell,
                              const uint8_t *address) {
    if (it->record.kind == TSRT_VOLATILE_DATA && is_polled(it, page->planes[TSRT_READS], cell))
        it->record.kind = TSRT_VOLATILE_READ;
    tsrt_access_kind kind = it->record.kind;
    compare(it, page->planes[TSRT_WRITES], cell, address);
    // Atomics on one place are in order, so whoever came last may reset it.
    const tsrt_record *strong = page->planes[TSRT_STRONG];
    if (strong &&
        (compare(it, strong, cell, address) || kind != TSRT_WRITE || !is_atomic(strong[cell].kind)))
        compare(it, page->planes[TSRT_FAR_STRONG], cell, address);
    if (kind >= TSRT_WRITE) {
        compare(it, page->planes[TSRT_READS], cell, address);
        compare(it, page->planes[TSRT_FAR_READS], cell, address);
    }
    int plane = kind == TSRT_WRITE ? TSRT_WRITES : TSRT_STRONG;
    if (kind < TSRT_WRITE)
        plane = TSRT_READS;
    remember(it, page, extent, plane, cell);
}

// A struct may have padding or unused members, so it counts only if none of it was written.
static void check_written(visit *it, const tsrt_page *page, size_t extent, size_t from, size_t size,
                          const uint8_t *address) {
    const uint8_t *first = NULL, *bytes = it->access->bytes + (address - it->access->address);
    if (it->access->is_padding || (it->access->is_aggregate && size < it->access->size))
        return;
    size_t unwritten = 0;
    for (size_t byte = 0; byte < size; byte++) {
        bool is_written = tsrt_is_written(page, from + byte);
        unwritten += !is_written;
        if (is_written ? it->access->is_aggregate : bytes[byte] != TSRT_POISON)
            return;
        if (!is_written && !first)
            first = address + byte;
    }
    if (it->access->move && it->area->is_shared && unwritten == it->access->size) {
        it->tile->threads[it->record.thread].unwritten_moves |= it->access->move;
        return;
    }
    if (!first || tsrt_ignores(TS_UNINITIALISED_READ))
        return;
    tsrt_finding finding = {TS_UNINITIALISED_READ, it->tile->resident->launch,
                            .second = reported_access(it, it->record), it->area, first};
    if (!tsrt_hold_unwritten_read(it->tile, page, extent, &finding))
        it->stops |= tsrt_report(&finding);
}

static inline void visit_page(visit *it, tsrt_page *page, size_t extent, size_t from, size_t size,
                              const uint8_t *address) {
    tsrt_access_kind kind = it->record.kind;
    if (!tsrt_is_surely_written(page, from, size) && tsrt_begins_unwritten(it->area)) {
        if (kind < TSRT_WRITE || (kind >= TSRT_ATOMIC && kind != TSRT_EXCHANGE))
            check_written(it, page, extent, from, size, address);
        if (kind >= TSRT_WRITE)
            tsrt_mark_written(page, extent, from, from + size, true);
    }
    if (it->access->moves_unwritten)
        tsrt_mark_written(page, extent, from, from + size, false);
    if (it->is_silent)
        return;
    while ((from | size) & ((1U << tsrt_cell_shift(page)) - 1))
        tsrt_halve_cells(page, extent);
    uint32_t shift = tsrt_cell_shift(page);
    for (size_t done = 0; done < size; done += 1U << shift)
        visit_cell(it, page, extent, (from + done) >> shift, address + done);
}

static void visit_pages(visit *it) {
    const uint8_t *address = it->access->address;
    size_t offset = address - it->area->region.start, bytes = it->area->region.size;
    tsrt_page *pages = it->area->shadow;
    if (it->area->is_shared) {
        offset += it->area->shared_offset;
        pages = it->owner->shared;
        bytes = TSRT_SHARED_SIZE;
        uint32_t last_page = (offset + it->access->size - 1) / TSRT_PAGE_SIZE;
        if (it->owner->shared_pages <= last_page)
            it->owner->shared_pages = last_page + 1;
    } else if (!pages) {
        pages = tsrt_pages_of(it->area);
    }
    tsrt_begin_event();
    if (!it->area->is_shared)
        it->stops |= tsrt_meet_area(it->tile->resident, it->tile->launch->operation, it->area,
                                    it->record, address);
    for (size_t left = it->access->size, size; left; left -= size) {
        size_t from = offset % TSRT_PAGE_SIZE;
        size = left < TSRT_PAGE_SIZE - from ? left : TSRT_PAGE_SIZE - from;
        visit_page(it, &pages[offset / TSRT_PAGE_SIZE], tsrt_page_extent(bytes, offset), from, size,
                   address);
        offset += size;
        address += size;
    }
}

static void examine(ts_fiber *thread, tsrt_area *area, const tsrt_access *access,
                    uint64_t safepoint, bool is_silent) {
    tsrt_tile_history *tile = tsrt_history_of(thread->tile);
    visit it = {access,
                area,
                tile,
                access->peer ? tsrt_history_of(access->peer) : tile,
                {tile->number, access->ticket ?: tile->now, thread->thread, access->kind,
                 tsrt_safepoint_number(safepoint)},
                is_silent};
    visit_pages(&it);
    if (it.stops)
        tsrt_stop_for_race(thread);
}

static void examine_change(ts_fiber *thread, tsrt_area *area, const tsrt_access *access,
                           uint64_t safepoint) {
    examine(thread, area, access, safepoint, false);
}

static tsrt_flag flag_of(const tsrt_tile_history *tile, const tsrt_area *area,
                         const tsrt_access *access) {
    const tsrt_tile_history *owner = access->peer ? tsrt_history_of(access->peer) : tile;
    uint8_t scopes = 1 << TSRT_FOR_TILE | !access->is_for_tile << TSRT_FOR_GRID;
    return (tsrt_flag){access->address, area->is_shared ? owner->number : 0,
                       access->acquires ? scopes : 0};
}

static bool stores_library_status(const ts_fiber *thread, const tsrt_access *access) {
    if (access->kind != TSRT_EXCHANGE || !access->is_deferred)
        return false;
    const ts_translated_kernel *kernel = tsrt_request_of(thread->tile->launch)->translated;
    if (strncmp(kernel->name, "_ZN3cub", strlen("_ZN3cub")) != 0 &&
        strncmp(kernel->name, "_ZN6thrust", strlen("_ZN6thrust")) != 0)
        return false;
    uint32_t line;
    uint64_t safepoint = tsrt_users_safepoint(thread, access->safepoint, access->frame);
    tsrt_place(safepoint, &line);
    return !line || tsrt_is_in_library(safepoint);
}

bool tsrt_detect(ts_fiber *thread, tsrt_area *area, tsrt_access *access) {
    tsrt_tile_history *tile = tsrt_history_of(thread->tile);
    tsrt_thread_history *history = &tile->threads[thread->thread];
    if (access->kind != TSRT_READ)
        tsrt_finish_store(thread);
    tsrt_finish_poll(tile, thread->thread);
    if (is_atomic(access->kind) && !access->ticket)
        tsrt_read_flag(tile, thread->thread, flag_of(tile, area, access));
    access->moves_unwritten = access->kind == TSRT_WRITE && history->unwritten_moves & access->move;
    history->unwritten_moves &= ~access->move;
    tile->launch->looks_back |= stores_library_status(thread, access);
    bool has_fenced = history->fenced[TSRT_FOR_TILE] && !access->ticket;
    if (access->kind == TSRT_VOLATILE_WRITE && has_fenced)
        access->kind = TSRT_FLAG_WRITE;

    tsrt_trace(thread, access->safepoint, access->frame, &history->last_access);
    uint64_t safepoint = tsrt_with_callers(thread, access->safepoint, access->frame);
    history->last_access.safepoint = safepoint;
    bool waits = (access->kind == TSRT_WRITE || access->kind == TSRT_VOLATILE_WRITE) &&
                 tsrt_ignores(TS_SAME_VALUE) && safepoint && !access->peer &&
                 access->size <= TSRT_MOST_WATCHED_BYTES;
    // Cooperative groups keep their barriers in the reserved part, which only serves as flags.
    if (!area->is_reserved)
        examine(thread, area, access, safepoint, waits);
    if (access->kind == TSRT_VOLATILE_READ || access->kind == TSRT_ATOMIC_READ)
        history->polled_at = tile->now + 1;
    if (waits) {
        tsrt_watch_store(thread, area, access, safepoint, examine_change);
    } else if (access->kind == TSRT_VOLATILE_READ ||
               (access->kind == TSRT_ATOMIC_READ && access->is_deferred)) {
        history->polled = flag_of(tile, area, access);
        tile->has_polled = true;
    } else if (access->kind > TSRT_WRITE && has_fenced) {
        tsrt_publish(tile, thread->thread, flag_of(tile, area, access));
        if (area->is_shared && !area->is_reserved)
            tsrt_detect_signal(thread, access->safepoint, access->frame);
    }
    return waits;
}
