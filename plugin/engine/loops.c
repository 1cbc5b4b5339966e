#include "engine/loops.h"

#include "tilescope/session.h"

typedef struct {
    ts_error error;
    ts_loop_finder *finder;
} function;

typedef struct {
    ts_error error;
    ts_loops loops;
} surroundings;

static const function *function_around(ts_loop_memo *memo, uint64_t pc) {
    uint64_t start = 0, end;
    ts_error error = ts_target->function_at(pc, &start, &end, &(uint32_t){0});
    if (ts_except(error, TS_ERROR_NOT_FOUND))
        return ts_copy(ts_scratch, &(function){error}, sizeof(function));
    function **known = (function **)ts_map_at(ts_scratch, &memo->functions, &start, sizeof start);
    if (!*known) {
        ts_effects code;
        *known = TS_NEW(ts_scratch, function, 1);
        (*known)->error = ts_target->effects(pc, &code);
        (*known)->finder = (*known)->error ? NULL : ts_make_loop_finder(code);
    }
    return *known;
}

static const surroundings *surroundings_of(ts_loop_memo *memo, uint64_t pc) {
    surroundings **known = (surroundings **)ts_map_at(ts_scratch, &memo->addresses, &pc, sizeof pc);
    if (!*known) {
        const function *around = function_around(memo, pc);
        *known = ts_copy(ts_scratch, &(surroundings){around->error}, sizeof **known);
        if (around->finder)
            (*known)->loops = ts_loops_around(around->finder, pc);
    }
    return *known;
}

ts_error ts_judge_loops(ts_loop_memo *memo, const ts_frames *stack, ts_loop_verdict *verdict) {
    bool has_code = false, has_loop = false, fetches = false;
    *verdict = (ts_loop_verdict){0};
    TS_EACH (frame, *stack) {
        const surroundings *here = surroundings_of(memo, frame->pc);
        if (here->error == ts_interrupted)
            return ts_interrupted;
        // A library's routine, such as printf, has no code here, but the kernel that calls it has.
        has_code |= !here->error;
        verdict->unreadable = has_code ? NULL : here->error->message;
        TS_EACH (loop, here->loops) {
            has_loop = true;
            fetches |= loop->change == TS_FETCHED;
            if (loop->change == TS_UNCHANGED && !verdict->endless)
                verdict->endless = loop;
        }
    }
    verdict->only_counts = has_loop && !fetches && !verdict->endless;
    return NULL;
}
