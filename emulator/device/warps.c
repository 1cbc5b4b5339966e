// Shuffles, votes and the other primitives that wait for some lanes of a warp.
#include "emulator/checks/ordering.h"
#include "emulator/device/device.h"

#include <string.h>

// clang-format off
enum {
    SYNC, ACTIVE, BALLOT, ALL, ANY, UNIFORM, PICK, UP, DOWN, BUTTERFLY, MATCH_ANY, MATCH_ALL,
    ADD, MIN, MAX, UNSIGNED_MIN, UNSIGNED_MAX, AND, OR, XOR, MATRIX, COLLECTIVE, ORDERING_COLLECTIVE,
};
// clang-format on
enum { ILLEGAL_INSTRUCTION = 715 };

static void join(uint32_t operation, uint32_t mask, uint64_t operand, uint32_t argument,
                 uint32_t width) {
    if (tsrt_on_device() && !(mask >> tsrt_thread()->thread % TS_LANES & 1)) {
        tsrt_fault(ILLEGAL_INSTRUCTION, "a warp primitive whose mask leaves out its own lane", NULL,
                   0);
        return;
    }
    tsrt_block(TS_AT_WARP_SYNC, operation, mask, operand);
    tsrt_thread()->argument = argument;
    tsrt_thread()->width = width;
}

void tsrt_wait_for_lanes(ts_fiber *fiber, tsrt_member *member, uint32_t mask,
                         tsrt_collective *perform, bool orders_memory) {
    uint32_t operation = orders_memory ? ORDERING_COLLECTIVE : COLLECTIVE;
    fiber->pending = member;
    tsrt_mark_blocked(fiber, TS_AT_WARP_SYNC, mask ? operation : ACTIVE, mask, (uint64_t)perform);
}

static void perform_collective(ts_fiber *warp, uint32_t lanes) {
    const ts_fiber *first = &warp[__builtin_ctz(lanes)];
    tsrt_collective *perform = (tsrt_collective *)first->operand; // NOLINT(*-int-to-ptr)
    perform((const tsrt_member *)first->pending - __builtin_ctz(lanes), lanes);
    TS_EACH_BIT (lane, lanes)
        warp[lane].blockage = TS_RUNNABLE;
    first->tile->blocked.warp[first->thread / TS_LANES] &= ~lanes;
}

void __ts_syncwarp(unsigned mask) {
    join(SYNC, mask, 0, 0, 0);
}

void __ts_activemask(void) {
    tsrt_block(TS_AT_WARP_SYNC, ACTIVE, 0, 0);
}

static void (*perform_matrix_operation)(ts_fiber *warp, uint32_t lanes);

void tsrt_await_matrix_operation(void (*perform)(ts_fiber *warp, uint32_t lanes)) {
    perform_matrix_operation = perform;
    join(MATRIX, UINT32_MAX, 0, 0, 0);
}

#define VOTE(name, operation, operand)                                                             \
    void __ts_##name(unsigned mask, unsigned value) {                                              \
        join(operation, mask, operand, 0, 0);                                                      \
    }
VOTE(ballot, BALLOT, value != 0)
VOTE(all, ALL, value != 0)
VOTE(any, ANY, value != 0)
VOTE(uni, UNIFORM, value != 0)
VOTE(reduce_add, ADD, value)
VOTE(reduce_min, MIN, value)
VOTE(reduce_max, MAX, value)
VOTE(reduce_umin, UNSIGNED_MIN, value)
VOTE(reduce_umax, UNSIGNED_MAX, value)
VOTE(reduce_and, AND, value)
VOTE(reduce_or, OR, value)
VOTE(reduce_xor, XOR, value)

static uint64_t bits_of(const void *value, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, value, size);
    return bits;
}

#define SHUFFLE(name, operation, type)                                                             \
    void __ts_##name(unsigned mask, type value, unsigned argument, unsigned width) {               \
        join(operation, mask, bits_of(&value, sizeof value), argument, width);                     \
    }
#define EXCHANGES(suffix, type)                                                                    \
    SHUFFLE(shfl_##suffix, PICK, type)                                                             \
    SHUFFLE(shfl_up_##suffix, UP, type)                                                            \
    SHUFFLE(shfl_down_##suffix, DOWN, type)                                                        \
    SHUFFLE(shfl_xor_##suffix, BUTTERFLY, type)                                                    \
    void __ts_match_any_##suffix(unsigned mask, type value) {                                      \
        join(MATCH_ANY, mask, bits_of(&value, sizeof value), 0, 0);                                \
    }                                                                                              \
    void __ts_match_all_##suffix(unsigned mask, type value, int *all_match) {                      \
        join(MATCH_ALL, mask, bits_of(&value, sizeof value), 0, 0);                                \
        tsrt_thread()->all_match = all_match;                                                      \
    }
EXCHANGES(i32, uint32_t)
EXCHANGES(i64, uint64_t)
EXCHANGES(f32, float)
EXCHANGES(f64, double)

// PTX's rule: a source outside the lane's segment is the lane itself.
static uint32_t source_lane(const ts_fiber *fiber) {
    int lane = fiber->thread % TS_LANES, argument = fiber->argument % TS_LANES;
    int segment = (TS_LANES - fiber->width) % TS_LANES;
    int first = lane & segment, last = first | (~segment & (TS_LANES - 1));
    int source = fiber->operation == PICK   ? first | (argument & ~segment)
                 : fiber->operation == UP   ? lane - argument
                 : fiber->operation == DOWN ? lane + argument
                                            : lane ^ argument;
    return (fiber->operation == UP ? source >= first : source <= last) ? source : lane;
}

static uint32_t reduce(uint32_t operation, uint32_t a, uint32_t b) {
    switch (operation) {
    case ADD:
        return a + b;
    case MIN:
    case MAX:
        return ((int32_t)a < (int32_t)b) == (operation == MIN) ? a : b;
    case UNSIGNED_MIN:
    case UNSIGNED_MAX:
        return (a < b) == (operation == UNSIGNED_MIN) ? a : b;
    default:
        return operation == AND ? a & b : operation == OR ? a | b : a ^ b;
    }
}

static uint32_t lanes_with(const ts_fiber *warp, uint32_t lanes, uint64_t operand) {
    uint32_t found = 0;
    TS_EACH_BIT (lane, lanes)
        found |= (uint32_t)(warp[lane].operand == operand) << lane;
    return found;
}

static uint64_t result_for(const ts_fiber *fiber, const ts_fiber *warp, uint32_t lanes) {
    switch (fiber->operation) {
    case SYNC:
    case MATRIX:
        return 0;
    case BALLOT:
        return lanes_with(warp, lanes, 1);
    case ALL:
        return !lanes_with(warp, lanes, 0);
    case ANY:
        return lanes_with(warp, lanes, 1) != 0;
    case UNIFORM:
        return lanes_with(warp, lanes, fiber->operand) == lanes;
    case MATCH_ANY:
        return lanes_with(warp, lanes, fiber->operand);
    case MATCH_ALL:
        *fiber->all_match = lanes_with(warp, lanes, fiber->operand) == lanes;
        return *fiber->all_match ? lanes : 0;
    case PICK ... BUTTERFLY: // A lane that takes no part gives an undefined value.
        return lanes >> source_lane(fiber) & 1 ? warp[source_lane(fiber)].operand : 0;
    default: {
        uint32_t total = warp[__builtin_ctz(lanes)].operand;
        TS_EACH_BIT (lane, lanes & (lanes - 1))
            total = reduce(fiber->operation, total, warp[lane].operand);
        return total;
    }
    }
}

// The lanes that wait with this one, if none is missing.
static uint32_t complete_group(const ts_resident *tile, uint32_t warp, const ts_fiber *fiber) {
    uint32_t lanes = fiber->expected & tile->live.warp[warp];
    if (fiber->blockage != TS_AT_WARP_SYNC || lanes & ~tile->blocked.warp[warp])
        return 0;
    TS_EACH_BIT (lane, lanes) {
        const ts_fiber *other = tsrt_lane(tile, warp, lane);
        if (other->blockage != TS_AT_WARP_SYNC || other->operation != fiber->operation ||
            (fiber->operation >= COLLECTIVE && other->operand != fiber->operand) ||
            (other->expected & tile->live.warp[warp]) != lanes)
            return 0;
    }
    return lanes;
}

void tsrt_answer_active_masks(ts_resident *tile, uint32_t warp) {
    uint32_t asking = 0;
    TS_EACH_BIT (lane, tile->blocked.warp[warp]) {
        const ts_fiber *fiber = tsrt_lane(tile, warp, lane);
        asking |= (uint32_t)(fiber->blockage == TS_AT_WARP_SYNC && fiber->operation == ACTIVE)
                  << lane;
    }
    while (asking) {
        uint32_t together = tsrt_lanes_with(tile, warp, asking, __builtin_ctz(asking));
        if (tile->translated)
            perform_collective(tsrt_lane(tile, warp, 0), together);
        TS_EACH_BIT (lane, together)
            tsrt_unblock(tsrt_lane(tile, warp, lane), together);
        asking &= ~together;
    }
}

static bool has_working_lane(const ts_resident *tile, uint32_t warp) {
    TS_EACH_BIT (lane, tile->live.warp[warp] & ~tile->blocked.warp[warp])
        if (!ts_is_polling(tsrt_lane(tile, warp, lane)))
            return true;
    return false;
}

void tsrt_open_warp(ts_resident *tile, uint32_t warp) {
    if (!(tile->warps_in_sync >> warp & 1))
        return;
    ts_fiber *fibers = tsrt_lane(tile, warp, 0);
    bool still_waits = false;
    for (uint32_t rest = tile->blocked.warp[warp]; rest;) {
        uint32_t first = __builtin_ctz(rest), lanes = complete_group(tile, warp, &fibers[first]);
        rest &= ~lanes & (rest - 1);
        still_waits |= !lanes && fibers[first].blockage == TS_AT_WARP_SYNC;
        if (!lanes)
            continue;
        uint32_t operation = fibers[first].operation;
        tsrt_order_warp(tile, warp, lanes, operation == SYNC || operation == ORDERING_COLLECTIVE);
        if (operation >= COLLECTIVE) {
            perform_collective(fibers, lanes);
            continue;
        }
        if (operation == MATRIX)
            perform_matrix_operation(fibers, lanes);
        TS_EACH_BIT (lane, lanes)
            tsrt_unblock(&fibers[lane], result_for(&fibers[lane], fibers, lanes));
    }
    if (!still_waits)
        tile->warps_in_sync &= ~(1U << warp);
    // Lanes gather at __activemask for as long as any other might still come.
    else if (!has_working_lane(tile, warp))
        tsrt_answer_active_masks(tile, warp);
}

void tsrt_open_warp_of(ts_fiber *fiber) {
    ts_resident *tile = fiber->tile;
    uint32_t warp = fiber->thread / TS_LANES;
    if (tile->warps_in_sync >> warp & 1 &&
        (complete_group(tile, warp, fiber) || !has_working_lane(tile, warp)))
        tsrt_open_warp(tile, warp);
}
