// Finds the branches at which a thread lets the rest of its warp catch up.
//
// Programs often have each lane store a value, and then `if (threadIdx.x == 0)` read them all with
// no barrier. That is a race, which --races reports, but it works on a GPU, whose lanes go in step.
// Where threads do not go line by line, the first would get there before the others had begun.
#include "tools/translate/x86.h"

#include <string.h>

// The thread's index or lane, or some of its bits.
static bool is_own_index(const translated_function *function, translated_value value) {
    const translated_step *step = translate_definition_of(function, value.reg);
    if (step && translate_is(step, "and") && x86_has_scalars(step, 3))
        step = translate_definition_of(function, translate_operand(step, 1).reg);
    if (step && translate_is(step, "mov") && x86_has_scalars(step, 2))
        value = translate_operand(step, 1);
    return value.kind == VALUE_MEMORY && strstr(value.text, "%r14");
}

static bool picks_thread(const translated_function *function, const translated_step *branch) {
    const translated_step *test = translate_definition_of(function, branch->guard.reg);
    return test && translate_is(test, "setp") && x86_has_scalars(test, 3) &&
           (translate_has(test, "eq") || translate_has(test, "ne")) &&
           translate_operand(test, 2).kind == VALUE_NUMBER &&
           is_own_index(function, translate_operand(test, 1));
}

static bool follows_store(const translated_function *function, const translated_step *branch) {
    for (const translated_step *step = branch; step-- != function->steps;) {
        if (translate_is(step, "bar") || translate_is(step, "barrier"))
            return false;
        if (translate_is(step, "st") && !translate_has(step, "local") &&
            !translate_has(step, "param"))
            return true;
    }
    return false;
}

bool x86_waits_for_warp(const x86_writer *job) {
    const translated_function *function = job->function;
    return !(job->module->has_lines && function->has_locations) &&
           picks_thread(function, job->step) && follows_store(function, job->step);
}
