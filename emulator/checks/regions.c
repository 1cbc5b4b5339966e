#include "emulator/checks/chunks.h"
#include "emulator/checks/detector.h"
#include "emulator/checks/footprints.h"
#include "emulator/checks/guards.h"
#include "emulator/checks/spans.h"
#include "emulator/checks/symbols.h"
#include "emulator/device/device.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// A margin on each side keeps an overrun out of the neighbours. Kernels allocate many small things.
enum {
    ALIGNMENT = 256,
    PAGE = 4096,
    LARGE_PAGE = 2 << 20,
    HEAP_MARGIN = 256,
    SMALL_MARGIN = PAGE,
    MOST_MARGIN = 1 << 20
};
// A freed allocation keeps its addresses for a while, so that a late use is recognised.
enum { REMEMBERED = 1024 };
static const size_t remembered_bytes_limit = (size_t)1 << 30;

const struct tsrt_variable *tsrt_dynamic_arrays[TSRT_DYNAMIC_ARRAYS];

// A kernel may allocate on one core while it looks an address up on another.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static void unlock(const int *unused) {
    (void)unused;
    pthread_mutex_unlock(&lock);
}
#define LOCK_UNTIL_RETURN                                                                          \
    __attribute__((cleanup(unlock), unused)) int locked = pthread_mutex_lock(&lock)

static void *tree;
static size_t allocated_bytes;
static struct {
    tsrt_area *areas[REMEMBERED];
    size_t first, count, bytes;
} freed;

static const uint8_t *end_of(const tsrt_region *region) {
    return region->start + (region->size ? region->size : 1);
}

// Regions that overlap are equal.
static int compare(const void *first, const void *second) {
    const tsrt_region *a = first, *b = second;
    return end_of(a) <= b->start ? -1 : end_of(b) <= a->start;
}

static tsrt_area *overlapping(tsrt_region region) {
    LOCK_UNTIL_RETURN;
    tsrt_area **found = tfind(&region, &tree, compare);
    return found ? *found : NULL;
}

static void list_for_debugger(tsrt_area *area) {
    ts_emulated_allocation **first = &tilescope_emulator.allocations;
    ts_emulated_allocation *added = area->listed = malloc(sizeof *added);
    if (!added)
        return;
    *added =
        (ts_emulated_allocation){*first, first, (uintptr_t)area->region.start, area->region.size};
    pthread_mutex_lock(&tsrt_reporting);
    for (uint32_t stack = area->made_at, count = 0; stack && count < TS_ALLOCATION_CALLERS;
         stack = tsrt_top_of(stack).caller)
        added->callers[count++] = tsrt_top_of(stack).address;
    pthread_mutex_unlock(&tsrt_reporting);
    if (added->next)
        added->next->link = &added->next;
    *first = added;
}

static void unlist(ts_emulated_allocation *listed) {
    *listed->link = listed->next;
    if (listed->next)
        listed->next->link = listed->link;
    free(listed);
}

static tsrt_area *add(tsrt_region region) {
    LOCK_UNTIL_RETURN;
    tsrt_area *area = malloc(sizeof *area);
    if (!area)
        return NULL;
    if (!region.variable)
        region.device = tsrt_current_device();
    if (region.kind == TSRT_DEVICE || region.kind == TSRT_HEAP)
        region.reach = TSRT_FOR_PEERS;
    *area = (tsrt_area){.region = region, .readable = region.size, .writable = region.size};
    tsrt_area **found = tsearch(area, &tree, compare);
    if (!found || *found != area) {
        free(area);
        return NULL;
    }
    area->made_at = region.variable ? 0 : tsrt_host_stack();
    if (region.kind == TSRT_DEVICE) {
        tsrt_catch_signals();
        list_for_debugger(area);
    }
    return area;
}

static size_t margin_of(tsrt_region_kind kind, size_t size) {
    return (kind == TSRT_HEAP ? HEAP_MARGIN : SMALL_MARGIN) +
           (size < MOST_MARGIN ? size : MOST_MARGIN);
}

static size_t block_size(tsrt_region_kind kind, size_t size) {
    return size + 2 * margin_of(kind, size) + ALIGNMENT;
}

static void free_block(tsrt_chunk *chunk, void *block, size_t size) {
    if (chunk)
        tsrt_return_block(chunk, block, size);
    else
        free(block);
}

static void forget(tsrt_area *area) {
    tdelete(area, &tree, compare);
    if (area->listed)
        unlist(area->listed);
    free_block(area->chunk, area->block, block_size(area->region.kind, area->region.size));
    tsrt_free_footprints(area);
    free(area);
}

static void forget_freed(size_t count) {
    for (; count; count--, freed.count--) {
        tsrt_area *area = freed.areas[freed.first++ % REMEMBERED];
        freed.bytes -= area->region.size;
        forget(area);
    }
}

static uint8_t *align_up(uint8_t *address, size_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

void *tsrt_allocate(tsrt_region_kind kind, size_t size) {
    if (size > PTRDIFF_MAX / 2)
        return NULL;
    LOCK_UNTIL_RETURN;
    size_t margin = margin_of(kind, size), whole = block_size(kind, size);
    tsrt_chunk *chunk = NULL;
    uint8_t *block = kind == TSRT_DEVICE || kind == TSRT_HEAP ? tsrt_take_block(whole, &chunk)
                                                              : calloc(1, whole);
    tsrt_area *area =
        block ? add((tsrt_region){align_up(block + margin, ALIGNMENT), size, kind}) : NULL;
    if (!area) {
        free_block(chunk, block, whole);
        return NULL;
    }
    area->block = block;
    area->chunk = chunk;
    // Kernels mostly touch all of an array, and large pages spare them most of the page faults.
    if (size >= 2 * (size_t)LARGE_PAGE)
        madvise(align_up(area->region.start, PAGE), (size / PAGE - 1) * PAGE, MADV_HUGEPAGE);
    allocated_bytes += kind == TSRT_DEVICE || kind == TSRT_MANAGED ? size : 0;
    if (tsrt_detects_races())
        tsrt_detect_allocation(area);
    return area->region.start;
}

void tsrt_assign(const void *start, int device, tsrt_reach reach) {
    tsrt_region *region = &tsrt_area_at(start)->region;
    region->device = device;
    region->reach = reach;
}

bool tsrt_register_host_memory(void *start, size_t size) {
    return add((tsrt_region){start, size, TSRT_REGISTERED});
}

// The margins keep an allocation's pages to itself.
bool tsrt_export(const tsrt_region *region, tsrt_share *share) {
    tsrt_area *area = (tsrt_area *)region;
    tsrt_open_chunk(area->chunk);
    if (!area->share.size && !tsrt_begin_sharing(&area->share, region->start, region->size))
        return false;
    *share = area->share;
    return true;
}

void *tsrt_import(const tsrt_share *share) {
    uint8_t *start = tsrt_join_sharing(share);
    tsrt_area *area = start ? add((tsrt_region){start, share->size, TSRT_DEVICE}) : NULL;
    if (area) {
        area->share = *share;
        area->chunk = tsrt_adopt_pages(start, share->size);
    } else if (start) {
        tsrt_end_sharing(share, start, true);
    }
    return area ? start : NULL;
}

bool tsrt_is_imported(const tsrt_region *region) {
    const tsrt_area *area = (const tsrt_area *)region;
    return area->share.size && !area->block;
}

void tsrt_release(const tsrt_region *region) {
    LOCK_UNTIL_RETURN;
    tsrt_area *area = (tsrt_area *)region;
    tsrt_expire_spans();
    tsrt_remove_guard(area);
    if (tsrt_detects_races())
        tsrt_detect_release(area);
    // The pages that take the place of the shared ones are open.
    if (area->share.size && area->chunk)
        tsrt_open_chunk(area->chunk);
    if (area->share.size)
        tsrt_end_sharing(&area->share, region->start, tsrt_is_imported(region));
    if (!area->block) {
        forget(area);
        return;
    }
    allocated_bytes -=
        region->kind == TSRT_DEVICE || region->kind == TSRT_MANAGED ? region->size : 0;
    area->is_freed = true;
    if (area->listed)
        area->listed->is_freed = true;
    area->readable = area->writable = 0;
    if (region->size >= 2 * (size_t)PAGE)
        madvise(align_up(region->start, PAGE), (region->size / PAGE - 1) * PAGE, MADV_DONTNEED);
    if (freed.count == REMEMBERED || freed.bytes > remembered_bytes_limit)
        forget_freed((freed.count + 1) / 2);
    freed.areas[(freed.first + freed.count++) % REMEMBERED] = area;
    freed.bytes += region->size;
}

typedef struct {
    void (*visit)(tsrt_area *area, void *context);
    void *context;
} walk;

// glibc 2.28 has no twalk_r.
static walk current_walk;

static void visit_node(const void *node, VISIT when, int depth) {
    (void)depth;
    if (when == postorder || when == leaf)
        current_walk.visit(*(tsrt_area *const *)node, current_walk.context);
}

void tsrt_each_area(void (*visit)(tsrt_area *area, void *context), void *context) {
    LOCK_UNTIL_RETURN;
    walk outer = current_walk;
    current_walk = (walk){visit, context};
    twalk(tree, visit_node);
    current_walk = outer;
}

static void chain_allocation(tsrt_area *area, void *first) {
    if (area->region.kind != TSRT_VARIABLE && !area->is_freed &&
        area->region.device == tsrt_current_device()) {
        area->next_to_release = *(tsrt_area **)first;
        *(tsrt_area **)first = area;
    }
}

void tsrt_release_all(void) {
    tsrt_area *area = NULL;
    tsrt_each_area(chain_allocation, &area);
    for (tsrt_area *next; area; area = next) {
        next = area->next_to_release;
        tsrt_release(&area->region);
    }
}

tsrt_area *tsrt_area_at(const volatile void *address) {
    return overlapping((tsrt_region){(uint8_t *)address, 1});
}

const tsrt_region *tsrt_region_at(const volatile void *address) {
    const tsrt_area *area = tsrt_area_at(address);
    return area && !area->is_freed ? &area->region : NULL;
}

size_t tsrt_allocated_bytes(void) {
    return allocated_bytes;
}

void tsrt_add_dynamic_array(const struct tsrt_variable *variable) {
    for (size_t index = 0; index < TSRT_DYNAMIC_ARRAYS; index++) {
        const struct tsrt_variable **known = &tsrt_dynamic_arrays[index];
        *known = *known ? *known : variable;
        if (!strcmp((*known)->name, variable->name) &&
            (*known)->element_size == variable->element_size)
            return;
    }
}

void tsrt_add_variable(const struct tsrt_variable *variable) {
    tsrt_region region = {(uint8_t *)variable->address, variable->size, TSRT_VARIABLE, variable};
    // Each device would have a copy of its own, and only the first has.
    if (variable->space == TSRT_GLOBAL_VARIABLE || variable->space == TSRT_CONSTANT_VARIABLE)
        region.reach = TSRT_FOR_NONE;
    tsrt_area *area = add(region);
    if (area && variable->space == TSRT_CONSTANT_VARIABLE)
        area->writable = 0;
}
