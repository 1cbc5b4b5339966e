#include "engine/reach.h"

#include "tilescope/session.h"

typedef struct {
    uint64_t start, end;
    uint32_t step;
    bool is_unbounded; // It jumps through a register, or there is no code to follow.
    bool *reached;     // By instruction.
} region;

static ts_error explore(uint64_t from, region *found) {
    ts_error error = ts_target->function_at(from, &found->start, &found->end, &found->step);
    found->is_unbounded = error || !found->step || !ts_target->flow_at;
    if (found->is_unbounded)
        return ts_except(error, TS_ERROR_NOT_FOUND);
    found->reached = TS_NEW(ts_scratch, bool, (found->end - found->start) / found->step + 1);
    ts_addresses pending = {0};
    *TS_PUSH(ts_scratch, pending) = from;
    while (pending.count) {
        uint64_t pc = pending.items[--pending.count];
        if (pc < found->start || pc >= found->end ||
            found->reached[(pc - found->start) / found->step])
            continue;
        found->reached[(pc - found->start) / found->step] = true;
        ts_flow flow;
        TS_TRY(ts_target->flow_at(pc, &flow));
        found->is_unbounded |= flow.jumps_anywhere;
        // The gate before a barrier leads straight past it.
        if (flow.is_barrier && flow.next > pc + found->step)
            *TS_PUSH(ts_scratch, pending) = flow.next - found->step;
        *TS_PUSH(ts_scratch, pending) = flow.next;
        if (flow.branch || flow.call)
            *TS_PUSH(ts_scratch, pending) = flow.branch ?: flow.call;
    }
    return NULL;
}

ts_error ts_can_reach(ts_map *memo, const ts_frames *stack, uint64_t goal, bool *answer) {
    bool is_on_stack = false;
    *answer = false;
    TS_EACH (frame, *stack) {
        region **known = (region **)ts_map_at(ts_scratch, memo, &frame->pc, sizeof frame->pc);
        if (!*known) {
            region found = {0};
            TS_TRY(explore(frame->pc, &found));
            *known = ts_copy(ts_scratch, &found, sizeof found);
        }
        const region *own = *known;
        if (goal < own->start || goal >= own->end)
            continue;
        is_on_stack = true;
        *answer |= own->is_unbounded || own->reached[(goal - own->start) / own->step];
    }
    // Any other function may yet be called.
    *answer |= !is_on_stack;
    return NULL;
}
