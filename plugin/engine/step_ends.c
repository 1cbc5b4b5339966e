// A search of the control-flow graph from a thread's PC. Each path ends at the first instruction
// that belongs to another line, or at the first barrier. An indirect jump may reach any instruction
// of its function, and a call through a pointer any function of its module. If some path returns,
// the caller's return address is an end too, or for a barrier the start of a further search.
#include "engine/step_ends.h"

#include "base/map.h"
#include "engine/places.h"
#include "expr/gate_frames.h"
#include "model/names.h"
#include "modules/modules.h"
#include "tilescope/session.h"

typedef struct {
    ts_step_kind step_kind;
    ts_frames line; // Where the step begins.
    ts_map seen;
    ts_addresses pending, *ends;
    bool returns;
} search;

static void add_end(search *job, uint64_t pc) {
    if (!ts_addresses_have(job->ends, pc))
        *TS_PUSH(ts_scratch, *job->ends) = pc;
}

static void visit(search *job, uint64_t pc) {
    void **seen = ts_map_at(ts_scratch, &job->seen, &pc, sizeof pc);
    if (pc && !*seen)
        *TS_PUSH(ts_scratch, job->pending) = pc;
    *seen = job;
}

// Stepping over a line also steps over what is inlined into it.
static ts_error is_end(const search *job, uint64_t pc, bool *ends) {
    ts_frames here;
    *ends = false;
    if (ts_is_inside_gate(pc))
        return NULL;
    if (job->step_kind == TS_TO_BARRIER) {
        ts_flow flow;
        TS_TRY(ts_target->flow_at(pc, &flow));
        *ends = flow.is_barrier;
        return NULL;
    }
    TS_TRY(ts_frames_at(pc, &here));
    size_t deeper = here.count > job->line.count ? here.count - job->line.count : 0;
    *ends = here.items->line &&
            ((deeper && job->step_kind == TS_INTO_LINE) || here.count < job->line.count ||
             !ts_same_line(&here.items[deeper], job->line.items));
    return NULL;
}

static ts_error explore(search *job, uint64_t start, bool may_end_at_start);

// A function's first line only saves its arguments, so a step into it ends on its second.
static ts_error step_into(search *job, uint64_t entry) {
    ts_addresses ends = {0};
    search callee = {TS_OVER_LINE, .ends = &ends};
    TS_TRY(ts_frames_at(entry, &callee.line));
    if (!callee.line.items->line)
        return NULL;
    TS_TRY(explore(&callee, entry, false));
    if (callee.returns || !ends.count)
        add_end(job, entry);
    else
        TS_EACH (end, ends)
            add_end(job, *end);
    return NULL;
}

static ts_error step_into_any(search *job, uint64_t call) {
    const cuda_function *caller = cuda_function_at(call);
    if (caller)
        TS_EACH (callee, caller->module->functions)
            if (!callee->is_kernel && !ts_may_serve_gate(callee->start))
                TS_TRY(step_into(job, callee->start));
    return NULL;
}

static ts_error visit_whole_function(search *job, uint64_t inside) {
    uint64_t start, end;
    uint32_t step;
    TS_TRY(ts_target->function_at(inside, &start, &end, &step));
    for (; start < end; start += step)
        visit(job, start);
    return NULL;
}

static ts_error follow(search *job, uint64_t pc) {
    ts_flow flow;
    TS_TRY(ts_target->flow_at(pc, &flow));
    job->returns |= flow.returns;
    if (flow.jumps_anywhere)
        TS_TRY(visit_whole_function(job, pc));
    visit(job, flow.branch);
    if (job->step_kind == TS_TO_BARRIER)
        visit(job, flow.call);
    visit(job, flow.next);
    if (job->step_kind != TS_INTO_LINE)
        return NULL;
    if (flow.calls_pointer)
        return step_into_any(job, pc);
    return flow.call ? step_into(job, flow.call) : NULL;
}

static ts_error explore(search *job, uint64_t start, bool may_end_at_start) {
    if (may_end_at_start)
        visit(job, start);
    else
        TS_TRY(follow(job, start));
    while (job->pending.count) {
        uint64_t pc = job->pending.items[--job->pending.count];
        bool ends;
        TS_TRY(is_end(job, pc, &ends));
        if (ends)
            add_end(job, pc);
        else
            TS_TRY(follow(job, pc));
    }
    return NULL;
}

ts_error ts_find_step_ends(const ts_tile *tile, uint32_t thread, ts_step_kind step_kind,
                           ts_addresses *ends) {
    ts_call_stack stack;
    search job = {step_kind, .ends = ends};
    *ends = (ts_addresses){0};
    TS_TRY(ts_target->call_stack(tile, thread, &stack));
    ts_shown_place shown = ts_shown_place_at(stack.pc[0], stack.pc + 1, stack.count - 1);
    TS_TRY(ts_frames_at(shown.pc, &job.line));
    if (step_kind != TS_TO_BARRIER && !job.line.items->line && stack.count == shown.calls + 1)
        return ts_errorf(
            "This code has no line information. Build with -G or -lineinfo, or use `tile run-to "
            "*ADDRESS`.");
    TS_TRY(explore(&job, stack.pc[shown.calls], shown.calls));
    for (uint32_t depth = shown.calls + 1; job.returns && depth < stack.count; depth++) {
        job.returns = false;
        if (step_kind == TS_TO_BARRIER)
            TS_TRY(explore(&job, stack.pc[depth], true));
        else
            add_end(&job, stack.pc[depth]);
    }
    return NULL;
}
