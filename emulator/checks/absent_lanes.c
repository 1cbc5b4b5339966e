// A shuffle from an absent lane gives an undefined value, which correct programs throw away all the
// time. So the thread keeps a list of the registers and the bytes of its stack that depend on one.
// While that is not empty, its code calls tsrt_follow with what each run of instructions does.
#include "emulator/checks/absent_lanes.h"

#include "emulator/checks/findings.h"
#include "emulator/checks/shadow.h"
#include "emulator/device/device.h"

#include <stdio.h>
#include <stdlib.h>

typedef enum { PRESENT, NOT_IN_MASK, EXITED, PAST_TILE } absence;

// The shuffle that a value came from. All 0 for a value that is defined.
typedef struct {
    uint64_t safepoint; // 0 until the reader has gone on.
    uint32_t mask;
    uint8_t absence, reader, source;
} cause;

// Bytes of the stack, or past REGISTERS, the depth of a frame and the number of a register.
typedef struct {
    uint64_t start, end;
} range;

static const uint64_t REGISTERS = 1ULL << 63;

typedef struct {
    range range;
    cause cause;
} mark;

typedef struct {
    cause offered, received;
    mark *marks; // They do not overlap.
    uint32_t count, room;
} holdings;

// A thread that is not followed has left only stale ones.
static holdings *holdings_of(ts_ptx_thread *thread) {
    static holdings *all;
    if (!all)
        all = tsrt_reserve((size_t)tilescope_emulator.slots * TS_TILE_THREADS * sizeof *all);
    const ts_resident *tile = thread->tile->owner;
    holdings *own = &all[(size_t)tile->slot * TS_TILE_THREADS + thread->linear];
    if (!thread->is_followed)
        *own = (holdings){.marks = own->marks, .room = own->room};
    return own;
}

static bool overlap(range a, range b) {
    return a.start < b.end && b.start < a.end;
}

static cause cause_in(const holdings *own, range place) {
    for (uint32_t index = 0; index < own->count; index++)
        if (overlap(own->marks[index].range, place))
            return own->marks[index].cause;
    return (cause){0};
}

static void append(holdings *own, mark added) {
    if (own->count == own->room) {
        own->room = 2 * own->room + 8;
        own->marks = tsrt_require(reallocarray(own->marks, own->room, sizeof *own->marks));
    }
    own->marks[own->count++] = added;
}

static void assign(holdings *own, range place, cause value) {
    if (place.start == place.end)
        return;
    for (uint32_t index = own->count; index--;) {
        mark old = own->marks[index];
        if (!overlap(old.range, place))
            continue;
        own->marks[index] = own->marks[--own->count];
        if (old.range.start < place.start)
            append(own, (mark){{old.range.start, place.start}, old.cause});
        if (old.range.end > place.end)
            append(own, (mark){{place.end, old.range.end}, old.cause});
    }
    if (value.absence)
        append(own, (mark){place, value});
}

// The two do not overlap.
static void copy(holdings *own, range to, range from) {
    assign(own, to, (cause){0});
    for (uint32_t index = own->count; index--;) {
        mark old = own->marks[index];
        uint64_t start = old.range.start > from.start ? old.range.start : from.start;
        uint64_t end = old.range.end < from.end ? old.range.end : from.end;
        if (start < end)
            append(own,
                   (mark){{start - from.start + to.start, end - from.start + to.start}, old.cause});
    }
}

static uint64_t callers_of(const ts_ptx_thread *thread) {
    const ts_fiber *fiber = tsrt_locate_stack(thread);
    tsrt_site site = tsrt_site_in(fiber);
    return tsrt_with_callers(fiber, site.safepoint, site.frame);
}

static void report(const ts_ptx_thread *thread, cause value, ts_follow_use use) {
    static const char *const ACTIONS[] = {
        [TS_USED_IN_STORE] = "stores what comes of that",
        [TS_USED_IN_ATOMIC] = "uses what comes of that in an atomic",
        [TS_USED_AS_ADDRESS] = "uses what comes of that as an address",
        [TS_USED_IN_BRANCH] = "branches on what comes of that",
        [TS_USED_IN_PRINTF] = "prints what comes of that",
        [TS_USED_OTHERWISE] = "uses what comes of that"};
    static const char *const REASONS[] = {[NOT_IN_MASK] = "is not in the mask",
                                          [EXITED] = "has exited",
                                          [PAST_TILE] = "is beyond the tile's last thread"};
    if (!value.absence)
        return;
    ts_fiber *fiber = thread->owner;
    const ts_resident *tile = fiber->tile;
    char action[64], detail[96];
    snprintf(action, sizeof action, "shuffles from lane %u with the mask 0x%08x", value.source,
             value.mask);
    snprintf(detail, sizeof detail, "lane %u %s, so the result is undefined", value.source,
             REASONS[value.absence]);
    ts_access_kind kind = use == TS_USED_IN_STORE    ? TS_ACCESS_WRITE
                          : use == TS_USED_IN_ATOMIC ? TS_ACCESS_UPDATE
                                                     : TS_ACCESS_READ;
    tsrt_begin_event();
    if (tsrt_report(&(tsrt_finding){
            TS_ABSENT_LANE,
            tile->launch,
            {TS_ACCESS_READ, tile->index, thread->linear - thread->lane + value.reader,
             value.safepoint, .action = action},
            {kind, tile->index, thread->linear, callers_of(thread), .action = ACTIONS[use]},
            .remedy = "Have that lane take part, or use the result only where its source does.",
            .detail = detail}))
        tsrt_stop_for_race(fiber);
}

typedef struct {
    ts_ptx_thread *thread;
    holdings *own;
    uint64_t frame, first, second;
} context;

static bool is_local(const context *at, uint64_t address) {
    return address - at->thread->stack_low < at->thread->stack_size;
}

static uint64_t registers_of(const context *at) {
    return REGISTERS | (at->frame - at->thread->stack_low) << 32;
}

// It is empty for memory outside the stack.
static range range_of(const context *at, const ts_follow_term *term) {
    if (term->space == TS_FOLLOW_REGISTER)
        return (range){registers_of(at) + term->at, registers_of(at) + term->at + 1};
    uint64_t start = (term->space == TS_FOLLOW_FRAME ? at->frame : at->first) + term->at;
    return term->space && is_local(at, start) ? (range){start, start + term->size} : (range){0};
}

static cause either(cause a, cause b) {
    return a.absence ? a : b;
}

// A factor that is surely 0 makes the other not matter.
static cause product(const context *at, cause left, cause right) {
    if ((!left.absence && !at->first) || (!right.absence && !at->second))
        return (cause){0};
    return either(left, right);
}

static cause receive(const context *at) {
    cause value = at->own->received;
    at->own->received = at->own->offered = (cause){0};
    if (value.absence && !value.safepoint)
        value.safepoint = callers_of(at->thread);
    return value;
}

// Gives the value in hand after the term.
static cause perform(const context *at, const ts_follow_term *term, cause value) {
    holdings *own = at->own;
    range place = range_of(at, term);
    switch ((ts_follow_action)term->action) {
    case TS_FOLLOW_BEGIN:
        return (cause){0};
    case TS_FOLLOW_READ:
        return either(value, cause_in(own, place));
    case TS_FOLLOW_READ_IF:
    case TS_FOLLOW_READ_UNLESS:
        return !at->first == (term->action == TS_FOLLOW_READ_UNLESS)
                   ? either(value, cause_in(own, place))
                   : value;
    case TS_FOLLOW_PRODUCT:
        return either(value,
                      product(at, cause_in(own, range_of(at, term - 1)), cause_in(own, place)));
    case TS_FOLLOW_RECEIVE:
        return either(receive(at), value);
    case TS_FOLLOW_WRITE:
        if (term->space == TS_FOLLOW_ADDRESS && !place.end)
            report(at->thread, value, TS_USED_IN_STORE);
        assign(own, place, value);
        break;
    case TS_FOLLOW_ADD:
        if (value.absence)
            assign(own, place, value);
        break;
    case TS_FOLLOW_FORGET:
        assign(own, place, (cause){0});
        break;
    case TS_FOLLOW_COPY:
        copy(own, place, range_of(at, term - 1));
        break;
    case TS_FOLLOW_USE:
    case TS_FOLLOW_USE_UNLESS_LOCAL:
        if (term->action == TS_FOLLOW_USE || !is_local(at, at->first))
            report(at->thread, value, term->at);
        break;
    case TS_FOLLOW_OFFER:
        own->offered = value;
        break;
    case TS_FOLLOW_RETURN:
        assign(own, (range){0, at->frame}, (cause){0});
        assign(own, (range){REGISTERS, registers_of(at) + UINT32_MAX}, (cause){0});
        break;
    case TS_FOLLOW_FACTOR:
    case TS_FOLLOW_END:
        break;
    }
    return value;
}

void tsrt_follow(const ts_follow_term *terms, uint8_t *frame, ts_ptx_thread *thread, uint64_t first,
                 uint64_t second) {
    context at = {thread, holdings_of(thread), (uint64_t)frame, first, second};
    for (cause value = {0}; terms->action != TS_FOLLOW_END; terms++)
        value = perform(&at, terms, value);
    thread->is_followed = at.own->count || at.own->offered.absence || at.own->received.absence;
}

void tsrt_follow_printing(ts_ptx_thread *thread, uint64_t address, size_t size) {
    report(thread, cause_in(holdings_of(thread), (range){address, address + size}),
           TS_USED_IN_PRINTF);
}

static cause offer_of(const tsrt_member *member) {
    return member->thread->is_followed ? holdings_of(member->thread)->offered : (cause){0};
}

static void give(const tsrt_member *member, cause value) {
    if (!value.absence && !member->thread->is_followed)
        return;
    holdings_of(member->thread)->received = value;
    member->thread->is_followed = true;
}

static cause cause_of_absence(const tsrt_member *reader, uint32_t source) {
    const ts_ptx_thread *thread = reader->thread;
    const ts_resident *tile = thread->tile->owner;
    if (tsrt_ignores(TS_ABSENT_LANE) || !tsrt_checks_tile(tile))
        return (cause){0};
    cause made = {0, ((const ts_fiber *)thread->owner)->expected, EXITED, thread->lane, source};
    if (thread->linear - thread->lane + source >= tile->size)
        made.absence = PAST_TILE;
    else if (!(made.mask >> source & 1))
        made.absence = NOT_IN_MASK;
    return made;
}

void tsrt_follow_shuffle(const tsrt_member warp[TS_LANES], uint32_t lanes,
                         const uint8_t sources[TS_LANES]) {
    TS_EACH_BIT (lane, lanes)
        give(&warp[lane], lanes >> sources[lane] & 1
                              ? offer_of(&warp[sources[lane]])
                              : cause_of_absence(&warp[lane], sources[lane]));
}

void tsrt_follow_pooling(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    cause value = {0};
    TS_EACH_BIT (lane, lanes)
        value = either(value, offer_of(&warp[lane]));
    TS_EACH_BIT (lane, lanes)
        give(&warp[lane], value);
}
