#include "engine/recursion.h"

#include "engine/places.h"
#include "expr/gate_frames.h"
#include "tilescope/session.h"

static ts_error read_stack(const ts_tile *tile, uint32_t thread, ts_call_stack *stack,
                           ts_shown_place *shown) {
    TS_TRY(ts_target->call_stack(tile, thread, stack));
    *shown = ts_shown_place_at(stack->pc[0], stack->pc + 1, stack->count - 1);
    return NULL;
}

ts_error ts_note_step_origin(const ts_tile *tile, uint32_t thread, ts_addresses ends,
                             ts_step_origin *origin) {
    ts_call_stack stack;
    ts_shown_place shown;
    TS_TRY(read_stack(tile, thread, &stack, &shown));
    *origin = (ts_step_origin){stack.count - shown.calls, .ends = ends};
    origin->caller = origin->depth > 1 ? stack.pc[shown.calls + 1] : 0;
    return ts_frames_at(shown.pc, &origin->line);
}

// The call on the step's own line may return to the same address as its frame will.
static ts_error has_ended_in_frame(const ts_step_origin *origin, uint64_t pc, bool *answer) {
    ts_frames here;
    *answer = ts_addresses_have(&origin->ends, pc);
    if (!*answer || pc != origin->caller)
        return NULL;
    TS_TRY(ts_frames_at(pc, &here));
    *answer = !ts_same_stack(&here, &origin->line);
    return NULL;
}

// A thread that stands on its goal would count as having arrived.
static ts_error move_off(uint64_t pc, ts_addresses *goals) {
    ts_flow flow;
    TS_TRY(ts_target->flow_at(pc, &flow));
    *goals = (ts_addresses){0};
    if (flow.next)
        *TS_PUSH(ts_scratch, *goals) = flow.next;
    if (flow.branch)
        *TS_PUSH(ts_scratch, *goals) = flow.branch;
    return NULL;
}

ts_error ts_find_way_back(const ts_tile *tile, uint32_t thread, const ts_step_origin *origin,
                          ts_addresses *goals) {
    ts_call_stack stack;
    ts_shown_place shown;
    *goals = (ts_addresses){0};
    TS_TRY(read_stack(tile, thread, &stack, &shown));
    uint32_t depth = stack.count - shown.calls;
    bool has_ended = depth < origin->depth || stack.count == TS_MAX_CALL_DEPTH;
    if (depth == origin->depth)
        TS_TRY(has_ended_in_frame(origin, stack.pc[0], &has_ended));
    if (has_ended)
        return NULL;
    if (depth == origin->depth)
        *goals = origin->ends;
    else
        *TS_PUSH(ts_scratch, *goals) = stack.pc[stack.count - origin->depth];
    return ts_addresses_have(goals, stack.pc[0]) ? move_off(stack.pc[0], goals) : NULL;
}
