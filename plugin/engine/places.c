#include "engine/places.h"

#include "base/map.h"
#include "expr/gate_frames.h"
#include "model/names.h"
#include "modules/modules.h"
#include "symbols/cubins.h"
#include "symbols/inlining.h"
#include "tilescope/session.h"

// By address.
TS_DEFINE_PART(ts_map, known_places, &ts_this_stop()->owner)

static ts_error look_up(uint64_t pc, ts_frames *frames) {
    TS_TRY(ts_symbols->describe(pc, frames));
    TS_EACH (frame, *frames) {
        TS_TRY(ts_source_name(frame->function, &frame->function));
        frame->function = ts_function_name(frame->function);
        frame->pc = pc ?: frame->pc;
    }
    return NULL;
}

ts_error ts_frames_at(uint64_t pc, ts_frames *frames) {
    ts_frames **answer = (ts_frames **)ts_map_at(ts_scratch, known_places(), &pc, sizeof pc);
    if (!*answer) {
        TS_TRY(look_up(pc, frames));
        *answer = ts_copy(ts_scratch, frames, sizeof *frames);
    }
    *frames = **answer;
    return NULL;
}

ts_error ts_place_of(uint64_t pc, ts_frame *frame) {
    ts_frames frames;
    TS_TRY(ts_frames_at(pc, &frames));
    *frame = *frames.items;
    return NULL;
}

ts_error ts_stack_at(uint64_t pc, const uint64_t *returns, uint32_t depth, ts_frames *stack) {
    *stack = (ts_frames){0};
    ts_shown_place shown = ts_shown_place_at(pc, returns, depth);
    for (uint32_t level = 0; shown.calls + level <= depth; level++) {
        uint64_t address = level ? returns[shown.calls + level - 1] : shown.pc;
        ts_frames frames;
        // A return address may already belong to the line after the call.
        TS_TRY(ts_frames_at(level ? address - 1 : address, &frames));
        TS_EACH (frame, frames) {
            ts_frame *added = TS_PUSH(ts_scratch, *stack);
            *added = *frame;
            added->pc = address;
            added->depth = level;
        }
    }
    return NULL;
}

// By address and level of inlining.
TS_DEFINE_PART(ts_map, known_wrappers, &ts_this_stop()->owner)

static ts_error is_wrapper(const ts_frames *stack, const ts_frame *frame, bool *answer) {
    uint64_t key[] = {frame->depth ? frame->pc - 1 : frame->pc, 0};
    for (const ts_frame *inner = stack->items; inner < frame; inner++)
        key[1] += inner->depth == frame->depth;
    bool **known = (bool **)ts_map_at(ts_scratch, known_wrappers(), key, sizeof key);
    if (!*known) {
        const cuda_function *function = NULL;
        *answer = false;
        if (ts_symbols->code_file)
            TS_TRY(cuda_find_function(*key, &function));
        if (function)
            TS_TRY(ts_only_interruption(ts_is_inlined_line(function, *key, key[1], answer)));
        *known = ts_copy(ts_scratch, answer, sizeof *answer);
    }
    *answer = **known;
    return NULL;
}

ts_error ts_users_place(const ts_frames *stack, ts_frame *place) {
    ts_nearness best = TS_NO_LINE;
    *place = stack->count ? *stack->items : (ts_frame){0};
    TS_EACH (frame, *stack) {
        ts_nearness nearness = ts_nearness_to_user(frame);
        bool wraps = false;
        if (nearness > best && frame + 1 < stack->items + stack->count &&
            frame[1].depth == frame->depth)
            TS_TRY(is_wrapper(stack, frame, &wraps));
        if (nearness > best && !wraps) {
            best = nearness;
            *place = *frame;
        }
    }
    return NULL;
}

ts_error ts_users_place_of(uint64_t pc, ts_frame *place) {
    ts_frames frames;
    TS_TRY(ts_frames_at(pc, &frames));
    return ts_users_place(&frames, place);
}

bool ts_same_stack(const ts_frames *a, const ts_frames *b) {
    bool is_same = a->count == b->count;
    for (size_t level = 0; is_same && level < a->count; level++)
        is_same = ts_same_line(&a->items[level], &b->items[level]);
    return is_same;
}

ts_error ts_stack_moved_to(const ts_frames *stack, uint64_t pc, ts_frames *moved) {
    uint64_t start = 0, end = 0;
    TS_TRY(ts_except(ts_target->function_at(pc, &start, &end, &(uint32_t){0}), TS_ERROR_NOT_FOUND));
    TS_TRY(ts_stack_at(pc, NULL, 0, moved));
    const ts_frame *own = NULL;
    TS_EACH (frame, *stack) {
        if (!own && frame->pc >= start && frame->pc < end)
            own = frame;
        if (!own || frame->depth <= own->depth)
            continue;
        ts_frame *added = TS_PUSH(ts_scratch, *moved);
        *added = *frame;
        added->depth -= own->depth;
    }
    return NULL;
}
