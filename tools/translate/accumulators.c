// Finds where code may use an accumulator of wgmma before the wait, for the race detector to judge.
//
// Copies and stores to the stack do not count, because nvcc makes those by itself.
#include "tools/translate/x86.h"

static bool multiplies(const translated_step *step) {
    return translate_is(step, "wgmma") && translate_has(step, "mma_async") && step->operands.count;
}

static bool waits_for_all(const translated_step *step) {
    return translate_is(step, "wgmma") && translate_has(step, "wait_group") && !step->ptx->guard &&
           x86_has_only(step, "wait_group sync aligned") && step->operands.count == 1 &&
           step->operands.items->cells.count == 1 && !translate_operand(step, 0).number;
}

// For each statement, whether a wgmma may be pending there.
static bool *find_pending(const translated_function *function) {
    size_t count = function->ptx->statements.count, waiting = 0;
    bool *is_pending = TS_NEW(ts_scratch, bool, count + 1);
    uint32_t *work = TS_NEW(ts_scratch, uint32_t, count + 1);
    for (size_t index = 0; index < count; index++)
        if ((is_pending[index] = multiplies(&function->steps[index])))
            work[waiting++] = index;
    while (waiting) {
        uint32_t index = work[--waiting];
        const translated_step *step = &function->steps[index];
        for (size_t way = 0; way <= step->targets.count && !waits_for_all(step); way++) {
            bool jumps = way < step->targets.count;
            uint32_t next = jumps ? step->targets.items[way] : index + 1;
            if (next < count && !is_pending[next] && (jumps || !translate_ends_path(step))) {
                is_pending[next] = true;
                work[waiting++] = next;
            }
        }
    }
    return is_pending;
}

// selp may take its predicate from the CPU's flags, which a call would change.
static bool counts_as_use(const translated_step *step) {
    if (translate_is(step, "st"))
        return translate_has(step, "global") || translate_names_shared(step);
    return !translate_is(step, "mov") && !translate_is(step, "wgmma") &&
           !translate_is(step, "selp");
}

static void mark_uses(translated_function *function, translated_register *reg,
                      const bool *is_pending) {
    TS_EACH (use, reg->uses) {
        translated_step *step = &function->steps[use->statement];
        if (!use->overwrites && is_pending[use->statement] && counts_as_use(step))
            step->accumulator = reg;
    }
}

void translate_find_early_uses(translated_function *function) {
    size_t count = function->ptx->statements.count;
    const bool *is_pending = NULL;
    ts_map first_wgmma = {0};
    for (translated_step *step = function->steps; step < function->steps + count; step++) {
        if (!multiplies(step))
            continue;
        is_pending = is_pending ?: find_pending(function);
        TS_EACH (cell, step->operands.items->cells) {
            void **first = ts_map_at(ts_scratch, &first_wgmma, (void *)&cell->reg, sizeof(void *));
            if (cell->reg && !*first)
                mark_uses(function, cell->reg, is_pending);
            *first = *first ?: step;
        }
    }
    // In straight code, one check serves all the accumulators of a wgmma.
    const void *checked = NULL;
    for (translated_step *step = function->steps; is_pending && step < function->steps + count;
         step++) {
        if (step->is_target || translate_is(step, "wgmma"))
            checked = NULL;
        if (!step->accumulator || step->ptx->guard)
            continue;
        const void *wgmma =
            *ts_map_at(ts_scratch, &first_wgmma, (void *)&step->accumulator, sizeof(void *));
        if (wgmma == checked)
            step->accumulator = NULL;
        checked = wgmma;
    }
}

void x86_check_accumulator(x86_writer *job) {
    if (!job->step->accumulator)
        return;
    translated_register slot = {.size = 8, .slot = job->step->accumulator->slot, .cpu = -1};
    translated_operand only = {{&(translated_value){VALUE_REGISTER, .reg = &slot}, 1}};
    x86_call_runtime(job, "wgmma.use_accumulator", &(translated_step){.operands = {&only, 1}},
                     true);
}
