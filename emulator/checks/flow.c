#include "emulator/checks/flow.h"

#include "emulator/checks/shadow.h"
#include "emulator/checks/symbols.h"
#include "emulator/device/device.h"

#include <stdlib.h>
#include <string.h>

static const uint32_t NONE = UINT32_MAX;

typedef struct {
    const ts_flow_graph *graph;
    uint32_t block;
    const void *record; // Within a block, these lie in the order of the code.
} point;

static const ts_flow_place *place_of(uint64_t safepoint) {
    return (const ts_flow_place *)tsrt_safepoint_record(safepoint) - 1;
}

ts_merging tsrt_merging_at(uint64_t safepoint) {
    return place_of(safepoint)->merging;
}

static point point_of(uint64_t safepoint) {
    const ts_flow_place *place = place_of(safepoint);
    return (point){(const void *)((const char *)place + place->graph), place->block, place};
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_SUCCESSOR(next, graph, block)                                                         \
    for (const uint32_t *next = successors_of(graph, block);                                       \
         next < successors_of(graph, (block) + 1); next++)
// NOLINTEND(bugprone-macro-parentheses)

static const uint32_t *successors_of(const ts_flow_graph *graph, uint32_t block) {
    uint32_t count = graph->block_count;
    return graph->firsts + count + 1 + graph->firsts[block < count ? block : count];
}

// For each block, and for the function's end: the one before it on a shortest path of at least one
// step, or NONE. Free it.
static uint32_t *search(const ts_flow_graph *graph, uint32_t from, uint32_t avoided) {
    size_t count = graph->block_count + 1, taken = 0, queued = 0;
    uint32_t *before = tsrt_require(calloc(2 * count + 1, sizeof *before)), *queue = before + count;
    memset(before, 0xff, count * sizeof *before);
    for (queue[queued++] = from; taken < queued; taken++)
        EACH_SUCCESSOR (next, graph, queue[taken])
            if (*next != avoided && before[*next] == NONE)
                before[queue[queued++] = *next] = queue[taken];
    return before;
}

static bool has_path(const ts_flow_graph *graph, uint32_t from, uint32_t to, uint32_t avoided) {
    uint32_t *before = search(graph, from, avoided);
    bool is_reached = before[to] != NONE;
    free(before);
    return is_reached;
}

static bool must_pass(const ts_flow_graph *graph, uint32_t from, uint32_t to, uint32_t via) {
    return via == from || via == to || (from != to && !has_path(graph, from, to, via));
}

static uint32_t leads_to(point from, point to) {
    return (from.block == to.block && from.record < to.record) ||
           has_path(from.graph, from.block, to.block, NONE);
}

// A join is a block that is on every path from the barrier to the end, and on every one from the
// beginning to the place. The code before an early return has none.
static tsrt_progress_past judge_join(uint32_t join, point place, point barrier) {
    const ts_flow_graph *graph = barrier.graph;
    if (!must_pass(graph, 0, place.block, join) ||
        !must_pass(graph, barrier.block, graph->block_count, join))
        return TSRT_NOT_PAST;
    if (!has_path(graph, join, barrier.block, NONE))
        return TSRT_PAST;
    bool is_before = join == barrier.block ? join == place.block && place.record < barrier.record
                                           : must_pass(graph, 0, barrier.block, join);
    return is_before ? TSRT_NOT_PAST : TSRT_PAST_IN_LOOP;
}

// The block through which the outermost loop around this one is entered.
static uint32_t head_of_loop(const ts_flow_graph *graph, uint32_t block, const uint32_t *reached) {
    uint32_t *before = search(graph, 0, NONE), head = block;
    while (head && before[head] != NONE && reached[before[head]] != NONE)
        head = before[head];
    free(before);
    return head;
}

static bool jumps_to(const ts_flow_graph *graph, uint32_t block, uint32_t head) {
    const uint32_t *next = successors_of(graph, block);
    return block == head || (successors_of(graph, block + 1) == next + 1 && *next == head);
}

// Where the loop's own condition ends it, or NONE. An optimiser tests that just before the jump
// back, and other code does so at the head.
static uint32_t end_of_loop(const ts_flow_graph *graph, uint32_t inner, const uint32_t *reached) {
    uint32_t head = head_of_loop(graph, inner, reached), test = head;
    for (uint32_t block = 0; block < graph->block_count; block++) {
        bool branches = successors_of(graph, block + 1) - successors_of(graph, block) > 1;
        EACH_SUCCESSOR (next, graph, block)
            if (branches && reached[block] != NONE && jumps_to(graph, *next, head))
                test = block;
    }
    EACH_SUCCESSOR (next, graph, test)
        if (*next != head && !has_path(graph, *next, head, NONE))
            return *next;
    return NONE;
}

static uint32_t lies_past(point place, point barrier) {
    if (!leads_to(barrier, place))
        return TSRT_NOT_PAST;
    tsrt_progress_past most = judge_join(barrier.block, place, barrier);
    uint32_t *before = search(barrier.graph, barrier.block, NONE);
    for (uint32_t join = place.block; most != TSRT_PAST && join != barrier.block;
         join = before[join]) {
        tsrt_progress_past verdict = judge_join(join, place, barrier);
        most = verdict > most ? verdict : most;
    }
    // A return inside a loop leaves it with no join.
    if (most != TSRT_PAST && before[barrier.block] != NONE) {
        uint32_t end = end_of_loop(barrier.graph, barrier.block, before);
        if (end == place.block || (end != NONE && has_path(barrier.graph, end, place.block, NONE)))
            most = TSRT_PAST;
    }
    free(before);
    return most;
}

// 0 for safepoints of different functions. Each answer is worked out once.
static uint32_t ask(uint32_t (*question)(point, point), uint64_t first, uint64_t second) {
    static tsrt_table answers;
    point one = point_of(first), other = point_of(second);
    if (one.graph != other.graph)
        return 0;
    uint32_t *answer =
        tsrt_table_at(&answers, tsrt_hash(tsrt_hash((uintptr_t)question, first), second));
    *answer = *answer ?: 1 + question(one, other);
    return *answer - 1;
}

bool tsrt_leads_to(uint64_t from, uint64_t to) {
    return ask(leads_to, from, to);
}

tsrt_progress_past tsrt_lies_past(uint64_t place, uint64_t barrier) {
    return ask(lies_past, place, barrier);
}
