// A guard closes all that an operation may have touched, which takes one system call. Only when
// the host faults does host_races.c look at a page, and open it if it need not be closed.
#include "emulator/checks/guards.h"

#include "emulator/checks/record.h"
#include "emulator/checks/unawaited.h"
#include "emulator/device/handlers.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

// Each closed area takes two of the 65,530 mappings that a process may have.
enum { MOST_CLOSED = 16384, MOST_HOLDS = 1024, ACCESS = PROT_READ | PROT_WRITE };

typedef struct tsrt_guard {
    tsrt_area *area;
    tsrt_range pages;   // Those that hold nothing else.
    tsrt_range touched; // Those to close when the call returns. If any, it is in the list `due`.
    bool is_in_use;     // The runtime has the touched pages open.
    bool is_closed;     // Some pages may be, and it is in the list `closed`.
    bool was_closed;
    LIST_ENTRY(tsrt_guard) among_closed, among_due;
} guard;

static LIST_HEAD(, tsrt_guard) closed, due;
static _Atomic uint32_t closed_count;
static uint32_t holds_used;
_Atomic uint64_t tsrt_guard_openings;
static bool host_has_waited;
static tsrt_range holds[MOST_HOLDS];

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static __thread int depth;

static void take_lock(void) {
    depth++;
    pthread_mutex_lock(&lock);
}

static void drop_lock(void) {
    pthread_mutex_unlock(&lock);
    depth--;
}

static void renew_lock(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    depth = 0;
}

static bool is_empty(tsrt_range range) {
    return range.first >= range.end;
}

static tsrt_range common(tsrt_range a, tsrt_range b) {
    return (tsrt_range){a.first > b.first ? a.first : b.first, a.end < b.end ? a.end : b.end};
}

static bool protect(tsrt_range pages, int access) {
    return is_empty(pages) || !mprotect((void *)pages.first, pages.end - pages.first, access);
}

static void close_unless_held(tsrt_range pages) {
    for (uint32_t index = 0; index < holds_used; index++) {
        tsrt_range held = common(pages, holds[index]);
        if (is_empty(held))
            continue;
        close_unless_held((tsrt_range){pages.first, held.first});
        pages.first = held.end;
    }
    protect(pages, PROT_NONE);
}

// glibc's malloc gives a large block a mapping of its own, and says so in the two words before it.
static bool has_own_mapping(const tsrt_region *region) {
    enum { HEADER = 16, IS_MAPPED = 2 };
    const size_t *header = (const size_t *)(region->start - HEADER);
    return (uintptr_t)header % TSRT_HOST_PAGE == 0 && !header[0] &&
           header[1] % TSRT_HOST_PAGE == IS_MAPPED &&
           header[1] - region->size < 2 * (size_t)TSRT_HOST_PAGE;
}

// The program's other data must stay open: the C library and the system may need it at any time.
static tsrt_range own_pages(const tsrt_region *region) {
    uint64_t start = (uintptr_t)region->start;
    if (region->kind != TSRT_REGISTERED || has_own_mapping(region))
        return tsrt_pages_around(start, region->size);
    return (tsrt_range){tsrt_pages_around(start, 0).end,
                        tsrt_pages_around(start + region->size, 0).first};
}

static bool is_hosts_too(const tsrt_region *region) {
    if (region->variable)
        return region->variable->space == TSRT_MANAGED_VARIABLE;
    return region->kind == TSRT_MANAGED || region->kind == TSRT_PINNED ||
           region->kind == TSRT_REGISTERED;
}

static void note_wait(void) {
    host_has_waited = true;
}

static guard *guard_of(tsrt_area *area) {
    if (area->guard)
        return area->guard;
    if (!tsrt_host_hooks.after_wait)
        pthread_atfork(take_lock, drop_lock, renew_lock);
    tsrt_host_hooks.after_wait = note_wait;
    guard *added = calloc(1, sizeof *added);
    if (!added)
        tsrt_die("The host has run out of memory.");
    *added = (guard){area, own_pages(&area->region)};
    return area->guard = added;
}

static void add_touched(guard *own, tsrt_range pages) {
    if (is_empty(own->touched)) {
        LIST_INSERT_HEAD(&due, own, among_due);
        own->touched = pages;
    }
    own->touched.first = pages.first < own->touched.first ? pages.first : own->touched.first;
    own->touched.end = pages.end > own->touched.end ? pages.end : own->touched.end;
}

static void forget_touched(guard *own) {
    if (!is_empty(own->touched))
        LIST_REMOVE(own, among_due);
    own->touched = (tsrt_range){0};
}

// Registered memory may be for reading only.
static void open_pages(tsrt_range pages) {
    if (!protect(pages, ACCESS))
        protect(pages, PROT_READ);
}

static void open_wholly(guard *own) {
    if (!own->is_closed)
        return;
    open_pages(own->pages);
    LIST_REMOVE(own, among_closed);
    own->is_closed = false;
    closed_count--;
    tsrt_guard_openings++;
}

static void use(guard *own, tsrt_range pages) {
    tsrt_range before = own->touched;
    add_touched(own, pages);
    bool has_grown = own->touched.first != before.first || own->touched.end != before.end;
    if (own->is_closed && (has_grown || !own->is_in_use))
        open_pages(own->touched);
    own->is_in_use = true;
}

void tsrt_open_guard(tsrt_area *area, const uint8_t *start, size_t size) {
    if (area->is_freed || !is_hosts_too(&area->region))
        return;
    take_lock();
    guard *own = guard_of(area);
    tsrt_range pages = own->pages;
    if (start && size < area->region.size)
        pages = common(pages, tsrt_pages_around((uintptr_t)start, size));
    if (!is_empty(pages))
        use(own, pages);
    drop_lock();
}

void tsrt_reopen_guards(void) {
    take_lock();
    for (guard *each = LIST_FIRST(&due); each; each = LIST_NEXT(each, among_due))
        use(each, each->touched);
    drop_lock();
}

void tsrt_open_awaited(void) {
    take_lock();
    for (guard *next, *each = LIST_FIRST(&closed); host_has_waited && each; each = next) {
        next = LIST_NEXT(each, among_closed);
        if (!tsrt_may_be_unawaited(each->area))
            open_wholly(each);
    }
    host_has_waited = false;
    drop_lock();
}

static void close_touched(guard *own) {
    if (!own->is_closed && closed_count == MOST_CLOSED) {
        TSRT_SAY_UNCHECKED("Over %d allocations are in use at once, so the host's accesses to the "
                           "rest are not checked.",
                           MOST_CLOSED);
        return;
    }
    if (!own->is_closed) {
        LIST_INSERT_HEAD(&closed, own, among_closed);
        own->is_closed = own->was_closed = true;
        closed_count++;
    }
    close_unless_held(own->touched);
}

void tsrt_close_guards(bool has_unfinished_launch) {
    if (!tsrt_host_hooks.after_wait)
        return;
    tsrt_open_awaited();
    bool is_wanted = !tsrt_ignores(TS_HOST_RACE);
    if (is_wanted && (closed_count || !LIST_EMPTY(&due)))
        tsrt_expect_faults(true);
    take_lock();
    for (guard *next, *each = LIST_FIRST(&due); each; each = next) {
        next = LIST_NEXT(each, among_due);
        if (is_wanted && tsrt_may_be_unawaited(each->area))
            close_touched(each);
        each->is_in_use = false;
        if (!has_unfinished_launch)
            forget_touched(each);
    }
    drop_lock();
}

void tsrt_remove_guard(tsrt_area *area) {
    if (!area->guard)
        return;
    take_lock();
    open_wholly(area->guard);
    forget_touched(area->guard);
    free(area->guard);
    area->guard = NULL;
    drop_lock();
}

tsrt_area *tsrt_guarded_area_at(uint64_t address) {
    if (!tsrt_host_hooks.after_wait)
        return NULL;
    tsrt_area *area = tsrt_area_at((const void *)address);
    take_lock();
    if (area && !(area->guard && area->guard->was_closed))
        area = NULL;
    for (guard *each = LIST_FIRST(&closed); each && !area; each = LIST_NEXT(each, among_closed))
        area = each->pages.first <= address && address < each->pages.end ? each->area : NULL;
    if (area && is_empty(common(area->guard->pages, (tsrt_range){address, address + 1})))
        area = NULL;
    drop_lock();
    return area;
}

void tsrt_each_guarded_area(tsrt_range range, void (*visit)(tsrt_area *area, void *context),
                            void *context) {
    // The lock is dropped for each visit, which may stop in a debugger.
    for (;;) {
        const guard *lowest = NULL;
        take_lock();
        for (guard *each = LIST_FIRST(&closed); each; each = LIST_NEXT(each, among_closed))
            if (!is_empty(common(each->pages, range)) &&
                (!lowest || each->pages.first < lowest->pages.first))
                lowest = each;
        drop_lock();
        if (!lowest)
            return;
        range.first = lowest->pages.end;
        visit(lowest->area, context);
    }
}

bool tsrt_is_guarded(tsrt_range range) {
    // A signal's handler may have interrupted this file.
    if (!closed_count || depth)
        return false;
    take_lock();
    const guard *each = LIST_FIRST(&closed);
    while (each && is_empty(common(each->pages, range)))
        each = LIST_NEXT(each, among_closed);
    drop_lock();
    return each;
}

bool tsrt_allow_host(tsrt_range pages, int access) {
    bool is_done = true;
    take_lock();
    for (guard *next, *each = LIST_FIRST(&closed); each; each = next) {
        next = LIST_NEXT(each, among_closed);
        // Pages that the runtime or a system call is writing must not become read-only.
        bool is_needed = each->is_in_use;
        for (uint32_t index = 0; index < holds_used; index++)
            is_needed |= !is_empty(common(holds[index], pages));
        // The process may have run out of mappings, and then this joins some.
        if (!protect(common(each->pages, pages), is_needed ? ACCESS : access)) {
            open_wholly(each);
            is_done = false;
        }
    }
    drop_lock();
    return is_done;
}

static void forbid(tsrt_range pages, bool is_later) {
    take_lock();
    for (guard *each = LIST_FIRST(&closed); each; each = LIST_NEXT(each, among_closed)) {
        tsrt_range own = common(each->pages, pages);
        if (is_empty(own))
            continue;
        if (each->is_in_use)
            use(each, own);
        else if (is_later)
            add_touched(each, own);
        else
            close_unless_held(own);
    }
    drop_lock();
}

void tsrt_forbid_host(tsrt_range pages) {
    forbid(pages, false);
}

void tsrt_forbid_host_later(tsrt_range pages) {
    forbid(pages, true);
}

// It takes no lock unless some area is closed, because every read and write of a file comes here.
tsrt_range *tsrt_hold_open(tsrt_range pages) {
    tsrt_range *hold = NULL;
    for (uint32_t index = 0; index < MOST_HOLDS && !hold && pages.first; index++) {
        if (!__sync_bool_compare_and_swap(&holds[index].first, 0, pages.first))
            continue;
        hold = &holds[index];
        __atomic_store_n(&hold->end, pages.end, __ATOMIC_SEQ_CST);
        for (uint32_t used = holds_used; used <= index;)
            __atomic_compare_exchange_n(&holds_used, &used, index + 1, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST);
    }
    if (tsrt_is_guarded(pages))
        tsrt_allow_host(pages, ACCESS);
    return hold;
}

void tsrt_release_hold(tsrt_range *hold) {
    if (!hold)
        return;
    tsrt_range pages = *hold;
    __atomic_store_n(&hold->end, 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(&hold->first, 0, __ATOMIC_SEQ_CST);
    if (tsrt_is_guarded(pages))
        tsrt_forbid_host(pages);
}

// NOLINTEND(performance-no-int-to-ptr)
