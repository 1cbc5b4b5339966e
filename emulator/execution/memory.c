// The checks of translated code's accesses that no span allows, and its atomics.
//
// Areas and the race detector know shared memory by its *canonical* address, which is in the
// scheduler's window, whichever core or tile of the cluster has the bytes.
#include "emulator/checks/async.h"
#include "emulator/checks/detector.h"
#include "emulator/checks/findings.h"
#include "emulator/checks/locals.h"
#include "emulator/checks/ordering.h"
#include "emulator/checks/spans.h"
#include "emulator/checks/windows.h"
#include "emulator/execution/catches.h"
#include "emulator/execution/tiles.h"

// NOLINTBEGIN(performance-no-int-to-ptr)

enum { ILLEGAL_ADDRESS = 700, WIDEST_ACCESS = 256 };

static uint8_t harmless[WIDEST_ACCESS] __attribute__((aligned(WIDEST_ACCESS)));

// What a bad access uses in place of its own bytes.
static void *stand_in(bool writes) {
    static uint8_t zeros[WIDEST_ACCESS] __attribute__((aligned(WIDEST_ACCESS)));
    return writes ? harmless : zeros;
}

typedef struct {
    uint8_t *bytes; // NULL after a fault.
    uint64_t canonical;
    const tsrt_known_area *known; // NULL for the thread's own stack.
    const ts_resident *peer;      // The other tile of the cluster that has it, if one does.
} place;

tsrt_site tsrt_site_of(const ts_ptx_thread *thread) {
    return tsrt_site_in(tsrt_locate_stack(thread));
}

static __attribute__((noinline)) const tsrt_known_area *
learn_area(ts_ptx_thread *thread, uint64_t address, size_t size, size_t alignment, bool writes) {
    ts_fiber *fiber = tsrt_locate_stack(thread);
    tsrt_area *area = tsrt_find_area(fiber, (const uint8_t *)address, size, alignment, writes);
    if (!area)
        return NULL;
    tsrt_spans *spans = tsrt_spans_of(fiber->tile);
    tsrt_known_area *known = &spans->known[spans->known_count++ % TSRT_KNOWN_AREAS];
    // Another device may be allowed only to read it.
    *known = (tsrt_known_area){(uint64_t)area->region.start, area->readable,
                               writes || tsrt_device_count() == 1 ? area->writable : 0, area};
    return known;
}

static inline const tsrt_known_area *find_area(ts_ptx_thread *thread, uint64_t address, size_t size,
                                               size_t alignment, bool writes) {
    const tsrt_spans *spans = tsrt_spans_of(thread->tile->owner);
    size_t count = spans->known_count < TSRT_KNOWN_AREAS ? spans->known_count : TSRT_KNOWN_AREAS;
    for (const tsrt_known_area *known = spans->known; known < spans->known + count; known++) {
        uint64_t offset = address - known->start,
                 limit = writes ? known->writable : known->readable;
        if (offset < limit && size <= limit - offset && !(address & (alignment - 1)))
            return known;
    }
    return learn_area(thread, address, size, alignment, writes);
}

static __attribute__((noinline)) place place_in_cluster(ts_ptx_thread *thread, uint64_t offset) {
    const tsrt_tile *tile = tsrt_tile_of(thread->tile);
    uint32_t rank = (offset >> TS_RANK_SHIFT) - 1;
    const ts_resident *peer = tsrt_peer(thread->tile->owner, rank);
    offset &= (1U << TS_RANK_SHIFT) - 1;
    if (!peer) {
        tsrt_raise(thread, ILLEGAL_ADDRESS,
                   "an access to the shared memory of rank %u, which its cluster %s", rank,
                   rank < ts_volume(thread->tile->cluster) ? "has lost, since that tile has exited"
                                                           : "does not have");
        return (place){0};
    }
    bool is_own = peer == thread->tile->owner;
    return (place){(is_own ? tile->ptx.shared : peer->shared) + offset,
                   (uint64_t)tile->canonical + offset, NULL, is_own ? NULL : peer};
}

static inline __attribute__((always_inline)) place place_of(ts_ptx_thread *thread,
                                                            uint64_t address) {
    const tsrt_tile *tile = tsrt_tile_of(thread->tile);
    uint64_t offset = address - (uint64_t)tile->ptx.shared;
    if (offset + TSRT_WINDOW_MARGIN >= tile->window_extent + TSRT_WINDOW_MARGIN)
        return (place){(uint8_t *)address, address};
    if ((int64_t)offset >> TS_RANK_SHIFT > 0)
        return place_in_cluster(thread, offset);
    return (place){(uint8_t *)address, (uint64_t)tile->canonical + offset};
}

static inline __attribute__((always_inline)) place
check_bounds(ts_ptx_thread *thread, uint64_t address, size_t size, size_t alignment, bool writes) {
    if (address - thread->stack_low < thread->stack_size && !(address & (alignment - 1)) &&
        tsrt_allows_local(tsrt_locate_stack(thread), (uint8_t *)address, size, writes))
        return (place){(uint8_t *)address, address};
    place found = place_of(thread, address);
    if (found.bytes || !address)
        found.known = find_area(thread, found.canonical, size, alignment, writes);
    return found.known ? found : (place){0};
}

static inline bool is_watched_constant(const tsrt_area *area) {
    const struct tsrt_variable *variable = area->region.variable;
    return tsrt_watches_constants && variable && variable->space == TSRT_CONSTANT_VARIABLE;
}

static inline bool may_race(const place *at) {
    return tsrt_detects_races() &&
           (at->known->area->writable || is_watched_constant(at->known->area)) &&
           !at->known->area->is_reserved;
}

// A plain access of a tile that the user has not chosen goes unseen, and so may what it writes.
static inline bool is_passed_over(const ts_ptx_thread *thread, const place *at, uint32_t how) {
    if (!tsrt_tile_of(thread->tile)->is_unchecked || how & (TS_ACCESS_VOLATILE | TS_ACCESS_ATOMIC))
        return false;
    tsrt_area *area = at->known->area;
    area->has_unseen_writes |= how & TS_ACCESS_WRITES && (!area->is_shared || at->peer);
    return true;
}

static inline bool is_detected(const place *at, uint32_t how) {
    return may_race(at) ||
           (how & TS_ACCESS_ATOMIC && tsrt_detects_races() && at->known->area->is_reserved);
}

static tsrt_access_kind kind_of(uint32_t how) {
    bool writes = how & TS_ACCESS_WRITES;
    if (how & TS_ACCESS_ATOMIC)
        return writes ? TSRT_EXCHANGE : TSRT_ATOMIC_READ;
    if (how & TS_ACCESS_VOLATILE)
        return writes ? TSRT_VOLATILE_WRITE : TSRT_VOLATILE_READ;
    return writes ? TSRT_WRITE : TSRT_READ;
}

// A vector may hold a struct, with its padding.
static tsrt_access describe(const place *at, size_t size, tsrt_access_kind kind, tsrt_site site) {
    return (tsrt_access){(uint8_t *)at->canonical,
                         size,
                         kind,
                         size > sizeof(double),
                         site.safepoint,
                         site.frame,
                         .peer = at->peer,
                         .bytes = at->bytes};
}

// Returns whether the detector watches the store.
static bool detect(ts_ptx_thread *thread, const place *at, uint32_t how, tsrt_access *access) {
    ts_fiber *fiber = tsrt_locate_stack(thread);
    if (how & TS_ACCESS_RELEASES)
        tsrt_detect_fence(fiber, how & TS_ACCESS_TILE_SCOPE);
    if (how & TS_ACCESS_DATA)
        access->kind = TSRT_VOLATILE_DATA;
    access->acquires = how & TS_ACCESS_ACQUIRES;
    access->is_for_tile = how & TS_ACCESS_TILE_SCOPE;
    access->ticket = tsrt_ticket;
    return tsrt_detect(fiber, at->known->area, access);
}

// What follows once a load or a store is known to be in bounds.
static __attribute__((noinline)) void observe(ts_ptx_thread *thread, const place *at, uint32_t how,
                                              tsrt_access *access) {
    tsrt_access_kind kind = access->kind;
    bool is_watched = is_detected(at, how) && detect(thread, at, how, access);
    if (kind == TSRT_VOLATILE_READ || kind == TSRT_ATOMIC_READ) {
        tsrt_poll_memory(thread, (tsrt_site){access->safepoint, access->frame},
                         kind == TSRT_VOLATILE_READ);
    } else if (kind == TSRT_VOLATILE_WRITE) {
        // It is progress only if it changes something. The lanes of a warp take these in step.
        if (!is_watched && !tsrt_tile_of(thread->tile)->is_light) {
            access->address = at->bytes;
            tsrt_watch_store(thread->owner, at->known->area, access, 0, NULL);
        }
        if (!is_watched)
            tsrt_yield();
    } else if (kind != TSRT_READ) {
        tsrt_note_progress(thread);
    }
}

void *tsrt_admit_at(void *address, uint32_t how, ts_span *span, ts_ptx_thread *thread,
                    tsrt_site site, const tsrt_known_area **racing) {
    size_t size = how & TS_ACCESS_SIZE;
    bool writes = how & TS_ACCESS_WRITES;
    place at = check_bounds(thread, (uint64_t)address, size, size, writes);
    if (!at.known)
        return at.bytes ?: stand_in(writes);
    if (tilescope_emulator.watched_count)
        tsrt_test_access(thread, at.canonical, at.bytes, size, how, true);
    else if (span && at.bytes == address && (!may_race(&at) || is_passed_over(thread, &at, how))) {
        uint64_t first = (uint64_t)address - (at.canonical - at.known->start);
        uint64_t limit = writes ? at.known->writable : at.known->readable;
        tsrt_fill_span(tsrt_spans_of(thread->tile->owner), span, first, limit - size + 1);
        if (writes)
            tsrt_note_progress(thread);
        return address;
    }
    tsrt_access access = describe(&at, size, kind_of(how), site);
    access.is_deferred = true;
    access.is_aggregate |= (how & TS_ACCESS_PADDED) != 0;
    access.is_padding = how & TS_ACCESS_UNUSED;
    if (how & TS_ACCESS_MOVES)
        access.move = 1ULL << (how >> TS_MOVE_SHIFT) % TS_MOVE_NUMBERS;
    observe(thread, &at, how, &access);
    // A line of a header is reported as whichever line has called it.
    *racing = may_race(&at) && !tsrt_is_in_library(site.safepoint) ? at.known : NULL;
    return at.bytes;
}

void *tsrt_admit_access(void *address, uint32_t how, ts_span *span, ts_ptx_thread *thread) {
    tsrt_tile *tile = tsrt_tile_of(thread->tile);
    // Old code for one warp has nothing but volatile accesses, which only end the turn here.
    if (tile->is_light &&
        (how & ~(TS_ACCESS_SIZE | TS_ACCESS_WRITES | TS_ACCESS_DATA)) == TS_ACCESS_VOLATILE) {
        size_t size = how & TS_ACCESS_SIZE;
        tile->core.must_park = true;
        return check_bounds(thread, (uint64_t)address, size, size, how & TS_ACCESS_WRITES).bytes
                   ?: harmless;
    }
    const tsrt_known_area *racing;
    return tsrt_admit_at(address, how, span, thread, TSRT_CALLING_SITE, &racing);
}

void *tsrt_access_memory(ts_ptx_thread *thread, uint64_t address, size_t size, uint32_t how) {
    bool writes = how & TS_ACCESS_WRITES;
    place at = check_bounds(thread, address, size, (how & TS_ACCESS_SIZE) ?: 1, writes);
    if (at.known && tilescope_emulator.watched_count)
        tsrt_test_access(thread, at.canonical, at.bytes, size, how, false);
    if (at.known && ((may_race(&at) && !is_passed_over(thread, &at, how)) ||
                     how & (TS_ACCESS_VOLATILE | TS_ACCESS_ATOMIC))) {
        tsrt_access access = describe(&at, size, kind_of(how), tsrt_site_of(thread));
        observe(thread, &at, how, &access);
    } else if (at.known && writes) {
        tsrt_note_progress(thread);
    }
    bool gives_zero =
        tsrt_keeps_going && !writes && size <= WIDEST_ACCESS && !tilescope_emulator.fault.fiber;
    return at.bytes ?: gives_zero ? stand_in(false) : NULL;
}

void *tsrt_access_unchecked_for_races(ts_ptx_thread *thread, uint64_t address, size_t size) {
    size_t alignment = size & -size;
    return check_bounds(thread, address, size, alignment < sizeof(uint64_t) ? alignment ?: 1 : 8,
                        true)
        .bytes;
}

typedef union {
    uint8_t bytes[16];
    uint64_t halves[2];
} value;

#define SWAP(type)                                                                                 \
    __atomic_compare_exchange((type *)at, (type *)old, (type *)new, false, __ATOMIC_SEQ_CST,       \
                              __ATOMIC_SEQ_CST)

// If it fails, `old` gets what is there.
static bool swap(void *at, value *old, value *new, size_t size) {
    bool has_swapped;
    switch (size) {
    case 1:
        return SWAP(uint8_t);
    case 2:
        return SWAP(uint16_t);
    case 4:
        return SWAP(uint32_t);
    case 8:
        return SWAP(uint64_t);
    default: // The compiler's own would need libatomic.
        __asm__ volatile("lock cmpxchg16b %1"
                         : "=@ccz"(has_swapped), "+m"(*(value *)at), "+a"(old->halves[0]),
                           "+d"(old->halves[1])
                         : "b"(new->halves[0]), "c"(new->halves[1])
                         : "memory");
        return has_swapped;
    }
}

// With a constant size, memcpy is one move.
static inline void copy(void *to, const void *from, size_t size) {
    if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, size);
}

static void announce_update(ts_ptx_thread *thread, const place *at, uint32_t how,
                            tsrt_update_kind kind, bool changes) {
    static const tsrt_access_kind kinds[] = {
        [TSRT_ADD] = TSRT_ATOMIC, [TSRT_SWAP_IF] = TSRT_SWAP, [TSRT_EXCHANGE_WITH] = TSRT_EXCHANGE};
    if (is_detected(at, how)) {
        tsrt_access access = describe(at, how & TS_ACCESS_SIZE, kinds[kind], tsrt_site_of(thread));
        if (!changes)
            access.kind = TSRT_ATOMIC_READ;
        else if (kind == TSRT_ADD && how & TS_ACCESS_TILE_SCOPE)
            access.kind = TSRT_TILE_ATOMIC;
        detect(thread, at, how, &access);
    }
    if (changes)
        tsrt_note_progress(thread);
    else if (!tsrt_tile_of(thread->tile)->is_light)
        tsrt_note_poll(thread, false);
}

void tsrt_update_atomically(ts_ptx_thread *thread, uint64_t address, uint32_t how,
                            tsrt_update_kind kind, tsrt_update *update, const void *context,
                            void *old) {
    size_t size = how & TS_ACCESS_SIZE;
    place at = check_bounds(thread, address, size, size, true);
    value before = {0}, after;
    if (at.known && tilescope_emulator.watched_count) {
        tsrt_test_access(thread, at.canonical, at.bytes, size, how & ~TS_ACCESS_WRITES, false);
        tsrt_test_access(thread, at.canonical, at.bytes, size, how | TS_ACCESS_WRITES, false);
    }
    if (at.bytes) {
        copy(&before, at.bytes, size);
        after = before;
        update(&after, context);
        if (at.known)
            announce_update(thread, &at, how, kind, memcmp(&before, &after, sizeof after) != 0);
        if (!at.known || at.known->area->is_shared) {
            copy(at.bytes, &after, size);
        } else {
            while (!swap(at.bytes, &before, &after, size)) {
                after = before;
                update(&after, context);
            }
        }
    }
    if (old)
        copy(old, &before, size);
}

void tsrt_fence(ts_ptx_thread *thread, uint32_t how) {
    bool is_for_tile = how & TS_ACCESS_TILE_SCOPE;
    if (!is_for_tile)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (tsrt_detects_races() && how & TS_ACCESS_ACQUIRES)
        tsrt_detect_acquisition(thread->owner, is_for_tile);
    if (tsrt_detects_races() && how & TS_ACCESS_RELEASES)
        tsrt_detect_fence(thread->owner, is_for_tile);
}

void tsrt_release_at(ts_ptx_thread *thread, uint64_t address) {
    place at = tsrt_detects_races() ? place_of(thread, address) : (place){0};
    if (!at.bytes)
        return;
    bool is_shared = at.canonical - (uint64_t)tsrt_shared_window() < TS_SHARED_WINDOW;
    const ts_resident *owner = at.peer ?: thread->tile->owner;
    tsrt_order_release(thread->owner, (const void *)at.canonical, is_shared ? owner : NULL);
}

void tsrt_note_signal(ts_ptx_thread *thread) {
    if (!tsrt_detects_races())
        return;
    tsrt_site site = tsrt_site_of(thread);
    tsrt_detect_signal(tsrt_locate_stack(thread), site.safepoint, site.frame);
}

bool tsrt_complete_copies_at(ts_ptx_thread *thread, uint64_t address) {
    place at = tsrt_detects_races() ? place_of(thread, address) : (place){0};
    if (at.bytes)
        tsrt_detect_completion(thread->owner, (const void *)at.canonical,
                               at.peer ?: thread->tile->owner);
    return at.bytes;
}

void tsrt_forward_releases(ts_ptx_thread *thread, uint64_t from, uint64_t to) {
    place at = tsrt_detects_races() ? place_of(thread, from) : (place){0};
    if (at.bytes)
        tsrt_order_forward((const void *)at.canonical, (const void *)(at.canonical + to - from),
                           at.peer ?: thread->tile->owner);
}

void tsrt_acquire_at(ts_ptx_thread *thread, uint64_t address) {
    if (tsrt_detects_races())
        tsrt_order_acquire(thread->owner, (const void *)place_of(thread, address).canonical);
}

// NOLINTEND(performance-no-int-to-ptr)
