// When the accesses of an asynchronous operation count as done.
//
// The emulator carries an operation out at once, but its records hold a *ticket* in place of a
// time. A wait for its group gives the ticket the time of the wait. Its accesses then count as the
// waiting thread's own at that time, so other threads still need a barrier. An mbarrier instead
// carries a key in its clock, which reaches whoever sees that phase end.
#include "emulator/checks/async.h"

#include "emulator/checks/detector.h"
#include "emulator/checks/findings.h"
#include "emulator/checks/history.h"
#include "emulator/execution/tiles.h"

#include <stdlib.h>

// The newest replace the oldest, which then count as done when their tile began.
enum { OPERATIONS = 1 << 18 };
enum { MBARRIER_PLACES = TS_SHARED_WINDOW / sizeof(uint64_t), ALL_RANKS = 31 };
static const uint32_t NOT_YET = UINT32_MAX;

// A thread's copies in one group are one operation.
typedef struct {
    uint32_t ticket;
    uint32_t older, group;            // In its thread's queue.
    uint32_t begun, read_at, done_at; // On its tile's clock.
    uint32_t key;                     // By which an mbarrier vouches for it, or 0.
    uint32_t completion;
    // Of a wgmma.
    const ts_instruction *instruction;
    const uint8_t *frame;
    uint64_t safepoint;
} operation;

uint32_t tsrt_ticket;
static operation *operations;

static operation *operation_of(uint32_t ticket) {
    operation *it = ticket ? &operations[ticket % OPERATIONS] : NULL;
    return it && it->ticket == ticket ? it : NULL;
}

static tsrt_tile_history *tile_of(const ts_ptx_thread *thread) {
    return tsrt_history_of(thread->tile->owner);
}

static tsrt_queue *queue_of(const ts_ptx_thread *thread, tsrt_completion groups) {
    return &tsrt_rare_history_of(tile_of(thread), thread->linear)->queues[groups];
}

static operation *begin(const ts_ptx_thread *thread, tsrt_completion completion, uint32_t key) {
    static uint32_t count;
    if (!operations)
        operations = tsrt_require(calloc(OPERATIONS, sizeof *operations));
    tsrt_ticket = ++count | TSRT_TICKET_MARK;
    tile_of(thread)->has_clocks = true;
    operation *it = &operations[tsrt_ticket % OPERATIONS];
    *it = (operation){tsrt_ticket,        .begun = tile_of(thread)->now,
                      .read_at = NOT_YET, .done_at = NOT_YET,
                      .key = key,         .completion = completion};
    return it;
}

static operation *enqueue(const ts_ptx_thread *thread, tsrt_completion groups) {
    tsrt_queue *queue = queue_of(thread, groups);
    operation *it =
        begin(thread, groups, groups == TSRT_COPY_GROUPS ? TSRT_COPY_KEYS + thread->linear : 0);
    it->older = queue->newest;
    it->group = queue->commits;
    queue->newest = it->ticket;
    queue->is_open = true;
    return it;
}

uint32_t tsrt_begin_grouped(const ts_ptx_thread *thread, tsrt_completion groups) {
    if (!tsrt_detects_races())
        return 0;
    const tsrt_queue *queue = queue_of(thread, groups);
    bool goes_on = queue->is_open && operation_of(queue->newest);
    return tsrt_ticket = goes_on ? queue->newest : enqueue(thread, groups)->ticket;
}

uint32_t tsrt_begin_signalling(const ts_ptx_thread *thread, uint32_t mbarrier, bool multicasts) {
    if (!tsrt_detects_races())
        return 0;
    uint32_t rank = multicasts ? ALL_RANKS : mbarrier >> TS_RANK_SHIFT & ALL_RANKS;
    uint32_t place = rank * MBARRIER_PLACES + mbarrier / sizeof(uint64_t) % MBARRIER_PLACES;
    return begin(thread, TSRT_BY_MBARRIER, TSRT_MBARRIER_KEYS + place)->ticket;
}

static uint64_t place_of(const ts_ptx_thread *thread) {
    tsrt_site site = tsrt_site_of(thread);
    return tsrt_with_callers(tsrt_locate_stack(thread), site.safepoint, site.frame);
}

uint32_t tsrt_begin_wgmma(const ts_ptx_thread *thread, const ts_instruction *instruction,
                          const uint8_t *frame) {
    if (!tsrt_detects_races())
        return 0;
    operation *it = enqueue(thread, TSRT_WGMMA_GROUPS);
    it->instruction = instruction;
    it->frame = frame;
    it->safepoint = place_of(thread);
    return it->ticket;
}

void tsrt_commit_group(const ts_ptx_thread *thread, tsrt_completion groups) {
    if (!tsrt_detects_races())
        return;
    tsrt_queue *queue = queue_of(thread, groups);
    queue->commits++;
    queue->is_open = false;
}

void tsrt_wait_for_groups(const ts_ptx_thread *thread, tsrt_completion groups, uint32_t pending,
                          bool only_reads) {
    if (!tsrt_detects_races())
        return;
    tsrt_queue *queue = queue_of(thread, groups);
    uint32_t *link = &queue->newest, now = tile_of(thread)->now;
    operation *it;
    while ((it = operation_of(*link)) && queue->commits - it->group <= pending)
        link = &it->older;
    for (; it && !(only_reads && it->read_at != NOT_YET); it = operation_of(it->older)) {
        it->read_at = it->read_at < now ? it->read_at : now;
        it->done_at = only_reads ? NOT_YET : now;
    }
    if (!only_reads)
        *link = 0;
}

void tsrt_detect_completion(const ts_fiber *thread, const void *object, const ts_resident *owner) {
    tsrt_tile_history *tile = tsrt_history_of(thread->tile);
    const operation *it = operation_of(tsrt_ticket);
    if (!it)
        tsrt_rare_history_of(tile, thread->thread)->queues[TSRT_COPY_GROUPS].is_open = false;
    uint64_t key = tsrt_key(tile->number, it ? it->key : (uint32_t)TSRT_COPY_KEYS + thread->thread);
    tsrt_add_to_flag(object, tsrt_history_of(owner)->number, tsrt_clock_with(0, key, ++tile->now));
}

static uint32_t time_of(const operation *it, tsrt_record record) {
    if (!it)
        return 0;
    return record.kind < TSRT_WRITE ? it->read_at : it->done_at;
}

bool tsrt_is_known_complete(const tsrt_tile_history *tile, uint32_t thread, tsrt_record earlier) {
    const operation *it = operation_of(earlier.time);
    earlier.time = time_of(it, earlier);
    if (earlier.time != NOT_YET && tsrt_is_ordered(tile, thread, earlier, false))
        return true;
    return it && it->key &&
           it->begun <
               tsrt_clock_time(tile->threads[thread].known, tsrt_key(earlier.tile, it->key));
}

bool tsrt_is_awaited_by_warpgroup(tsrt_record earlier, tsrt_record later) {
    enum { WARPGROUP = 4 * TS_LANES };
    if (!tsrt_is_async(earlier) || !tsrt_is_async(later) || earlier.tile != later.tile ||
        earlier.thread / WARPGROUP != later.thread / WARPGROUP)
        return false;
    const operation *product = operation_of(later.time);
    return product && product->completion == TSRT_WGMMA_GROUPS &&
           time_of(operation_of(earlier.time), earlier) != NOT_YET;
}

const char *tsrt_async_action(tsrt_record record) {
    static const char *const ACTIONS[][2] = {
        [TSRT_COPY_GROUPS] = {"starts a cp.async from it", "starts a cp.async to it"},
        [TSRT_BULK_GROUPS] = {"starts a bulk copy from it", "starts a bulk copy to it"},
        [TSRT_WGMMA_GROUPS] = {"starts a wgmma that reads it"},
        [TSRT_BY_MBARRIER] = {"starts an asynchronous copy from it",
                              "starts an asynchronous copy to it"}};
    const operation *it = tsrt_is_async(record) ? operation_of(record.time) : NULL;
    return it ? ACTIONS[it->completion][record.kind >= TSRT_WRITE] : NULL;
}

static const char *missing_wait(const operation *it, tsrt_record record) {
    switch (it->completion) {
    case TSRT_COPY_GROUPS:
        return "Commit the copy and wait for its group first (__pipeline_wait_prior or "
               "cp.async.wait_group N, which leaves the newest N groups pending), or wait for its "
               "mbarrier. Another thread also needs a barrier after the wait.";
    case TSRT_BULK_GROUPS:
        return record.kind < TSRT_WRITE
                   ? "Commit the copy and wait for its group first "
                     "(cp.async.bulk.wait_group.read). "
                     "Another thread also needs a barrier after the wait."
                   : "Commit the copy and wait for its group first (cp.async.bulk.wait_group, "
                     "without .read). Another thread also needs a barrier after the wait.";
    case TSRT_WGMMA_GROUPS:
        return "Commit the wgmma and wait for its group first (wgmma.wait_group N, which leaves "
               "the newest N groups pending).";
    default:
        return "Wait first for the phase of the mbarrier that the copy completes. Check the "
               "wait's parity, and that expect_tx counts all of the bytes.";
    }
}

const char *tsrt_async_remedy(tsrt_record earlier) {
    if (!tsrt_is_async(earlier))
        return "If the access is meant to follow the operation, wait for that first. Otherwise put "
               "a barrier between the access and the operation's start.";
    const operation *it = operation_of(earlier.time);
    if (time_of(it, earlier) == NOT_YET)
        return missing_wait(it, earlier);
    return "A wait serves only the thread that makes it. Put a barrier, such as __syncthreads(), "
           "after the first thread's wait.";
}

static bool accumulates_in(const operation *it, int32_t slot) {
    for (uint32_t cell = 0; cell < it->instruction->cell_counts[0]; cell++)
        if (it->instruction->cells[cell] == slot)
            return true;
    return false;
}

void tsrt_use_accumulator(ts_ptx_thread *thread, const uint8_t *frame, int32_t slot) {
    if (!tsrt_detects_races())
        return;
    const ts_ptx_thread *leader =
        &tsrt_tile_of(thread->tile)->threads[thread->linear - thread->lane].ptx;
    const uint8_t *leaders_frame = frame + (leader->stack_low - thread->stack_low);
    const operation *it = operation_of(queue_of(leader, TSRT_WGMMA_GROUPS)->newest);
    while (it && !(it->frame == leaders_frame && accumulates_in(it, slot)))
        it = operation_of(it->older);
    const ts_resident *tile = thread->tile->owner;
    if (!it || !tsrt_checks_tile(tile))
        return;
    tsrt_begin_event();
    if (tsrt_report(&(tsrt_finding){TS_ASYNC_COPY,
                                    tile->launch,
                                    {TS_ACCESS_WRITE, tile->index, thread->linear, it->safepoint,
                                     .action = "starts a wgmma"},
                                    {TS_ACCESS_READ, tile->index, thread->linear, place_of(thread),
                                     .action = "uses one of its accumulators"},
                                    .remedy = missing_wait(it, (tsrt_record){0})}))
        tsrt_stop_for_race(thread->owner);
}
