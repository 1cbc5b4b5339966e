#include "engine/places.h"

#include "base/map.h"
#include "expr/gate_frames.h"
#include "model/names.h"
#include "symbols/cubins.h"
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
    for (uint32_t level = 0; level <= depth - shown.calls; level++) {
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
