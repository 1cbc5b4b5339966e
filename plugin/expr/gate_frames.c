#include "expr/gate_frames.h"

#include "code/gate_spans.h"
#include "code/sass.h"
#include "modules/modules.h"
#include "tilescope/session.h"

typedef struct {
    uint64_t gate; // Where a thread here is shown, if this is a gate. Else 0.
    bool is_inside, may_serve_gate;
} position;

// By address.
TS_DEFINE_PART(ts_map, known_positions, &ts_this_stop()->owner)

static uint64_t past_convergence_marks(const cuda_function *function, uint64_t pc) {
    for (;; pc += CUDA_INSTRUCTION_SIZE) {
        cuda_instruction instruction = cuda_decode(function, pc);
        if (!cuda_is_convergence_mark(&instruction))
            return pc;
    }
}

static position look_up(uint64_t pc) {
    const cuda_function *function = cuda_function_at(pc);
    if (!function || !function->module->gates)
        return (position){0};
    if (cuda_may_serve_gate(function))
        return (position){.may_serve_gate = true};
    // Gates bring marks to the places that branches lead to, and these have the line of whatever
    // precedes them, such as the other arm of an `if`.
    uint64_t next = cuda_is_optimised(function->module) ? pc : past_convergence_marks(function, pc);
    const cuda_gate *gate = cuda_gate_at(function, next);
    if (gate && gate->end && gate->begin == next)
        return (position){next, next != pc};
    if (!(gate = cuda_gate_at(function, pc)))
        return (position){.is_inside = next != pc};
    // In optimised code a gate's first instruction may be far away, even outside its loop.
    return (position){gate->end ? gate->begin : pc, true};
}

static position position_at(uint64_t pc) {
    if (!ts_target->flow_at) // It runs no GPU code.
        return (position){0};
    ts_arena *memory = &ts_this_stop()->owner.memory;
    position **known = (position **)ts_map_at(memory, known_positions(), &pc, sizeof pc);
    if (!*known) {
        position found = look_up(pc);
        *known = ts_copy(memory, &found, sizeof found);
    }
    return **known;
}

bool ts_is_inside_gate(uint64_t pc) {
    return position_at(pc).is_inside;
}

bool ts_may_serve_gate(uint64_t pc) {
    return position_at(pc).may_serve_gate;
}

ts_shown_place ts_shown_place_at(uint64_t pc, const uint64_t *returns, uint32_t depth) {
    position here = position_at(pc);
    uint32_t calls = 0;
    while (here.may_serve_gate && calls < depth)
        here = position_at(returns[calls++] - CUDA_INSTRUCTION_SIZE);
    return here.gate ? (ts_shown_place){calls, here.gate} : (ts_shown_place){0, pc};
}

ts_error ts_shown_place_of(const ts_tile *tile, uint32_t thread, ts_shown_place *place) {
    uint64_t pc = ts_thread_pc(tile, thread);
    *place = ts_shown_place_at(pc, NULL, 0);
    if (ts_may_serve_gate(pc)) {
        ts_call_stack stack;
        TS_TRY(ts_target->call_stack(tile, thread, &stack));
        *place = ts_shown_place_at(pc, stack.pc + 1, stack.count - 1);
    }
    return NULL;
}

ts_error ts_shown_level(const ts_tile *tile, uint32_t thread, uint32_t *level) {
    ts_shown_place place;
    ts_frames frames = {0};
    *level = 0;
    TS_TRY(ts_shown_place_of(tile, thread, &place));
    if (place.calls)
        TS_TRY(ts_symbols->frames(ts_thread_slot(tile, thread), &frames));
    while (*level + 1 < frames.count && frames.items[*level].depth < place.calls)
        ++*level;
    return NULL;
}
