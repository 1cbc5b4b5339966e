// Finds the reads of shared memory that cannot race, so that the race detector may skip them.
//
// The barriers of a whole tile cut a kernel's code into connected parts. Between two barriers, all
// threads are in one part, or else the detector reports a divergent barrier. So a read is *quiet*
// if nothing in its part can write shared memory.
#include "tools/translate/x86.h"

static uint32_t part_of(uint32_t *parents, uint32_t index) {
    while (parents[index] != index)
        index = parents[index] = parents[parents[index]];
    return index;
}

static void join(uint32_t *parents, uint32_t first, uint32_t second) {
    parents[part_of(parents, second)] = part_of(parents, first);
}

static bool cuts(const translated_step *step) {
    return x86_is_barrier(step) && !step->ptx->guard && x86_write_control(NULL, step);
}

// Threads may then be in different parts at one time, or a copy or another tile may write.
static bool defeats_analysis(const translated_step *step) {
    return translate_is(step, "call") || translate_is(step, "cp") || translate_is(step, "mapa") ||
           translate_has(step, "shared::cluster") ||
           ((translate_is(step, "bar") || translate_is(step, "barrier")) &&
            !translate_has(step, "warp") && !cuts(step));
}

static bool may_write_shared(const translated_step *step) {
    if (translate_is(step, "ld") || translate_has(step, "global") || translate_has(step, "local"))
        return false;
    TS_EACH (operand, step->operands)
        if (operand->is_address)
            return true;
    return false;
}

void translate_find_quiet_steps(translated_function *function) {
    uint32_t count = function->ptx->is_kernel ? function->ptx->statements.count : 0;
    uint32_t *parents = TS_NEW(ts_scratch, uint32_t, count + 1);
    bool *has_write = TS_NEW(ts_scratch, bool, count + 1);
    for (uint32_t index = 0; index <= count; index++)
        parents[index] = index;
    for (uint32_t index = 0; index < count; index++) {
        const translated_step *step = &function->steps[index];
        if (defeats_analysis(step))
            return;
        if (!cuts(step) && (step->ptx->guard || !step->targets.count))
            join(parents, index, index + 1);
        TS_EACH (target, step->targets)
            join(parents, index, *target);
    }
    for (uint32_t index = 0; index < count; index++)
        has_write[part_of(parents, index)] |= may_write_shared(&function->steps[index]);
    for (uint32_t index = 0; index < count; index++)
        function->steps[index].is_quiet = !has_write[part_of(parents, index)];
}
