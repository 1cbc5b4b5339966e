// Finds the registers that may hold the result of a shuffle, or something computed from one.
//
// Within a function that is a forward slice. Between functions it is coarse: if a kernel can reach
// a shuffle, then in all the functions that it can reach, anything in the stack may be such a
// value.
#include "tools/translate/x86.h"

// Past these it gives up being exact.
enum { MOST_PASSES = 8, LONGEST_CHOICE = 1000, DEEPEST_CALLS = 16 };

bool translate_exchanges(const translated_step *step) {
    return (translate_is(step, "shfl") || translate_is(step, "vote") ||
            translate_is(step, "redux") || translate_is(step, "match")) &&
           step->operands.count > 1 && step->operands.items[1].cells.count == 1;
}

bool translate_may_use_stack(const translated_function *function, const translated_step *step) {
    bool stores = translate_is(step, "st");
    if (!x86_write_access(NULL, step) || translate_has(step, "global") ||
        translate_has(step, "const") || translate_names_shared(step))
        return false;
    const translated_place *place = translate_operand(step, !stores).place;
    const ts_ptx_variables *own = &function->ptx->parameters;
    return !place || (place->kind == PLACE_FRAME &&
                      !(function->ptx->is_kernel && place->variable >= own->items &&
                        place->variable < own->items + own->count));
}

bool translate_fixed_address(translated_value address, int64_t *offset) {
    const translated_place *place = address.reg ? address.reg->points_to : address.place;
    if (!place || place->kind != PLACE_FRAME || place->alignment > 16)
        return false;
    *offset = place->offset + address.number + (address.reg ? address.reg->points_at : 0);
    return true;
}

bool translate_only_computes(const translated_step *step) {
    TS_EACH (operand, step->operands)
        if (operand->is_address)
            return false;
    return translate_has_result(step) && !translate_is(step, "call") && !x86_is_barrier(step) &&
           !translate_is(step, "bra") && !translate_is(step, "brx");
}

static bool is_pure_function(translated_function *function, uint32_t depth);

// It changes nothing but registers, and places of the frame that are known here.
static bool is_pure(const translated_step *step, uint32_t depth) {
    if (step->ptx->kind != TS_PTX_INSTRUCTION || step->targets.count)
        return true;
    if (x86_write_access(NULL, step))
        return !translate_is(step, "st") ||
               translate_fixed_address(translate_operand(step, 0), &(int64_t){0});
    const translated_value *callee = translate_is(step, "call") ? x86_callee_of(step) : NULL;
    if (callee)
        return callee->place && callee->place->function &&
               is_pure_function(callee->place->function, depth + 1);
    return translate_only_computes(step) && !translate_exchanges(step);
}

static bool is_pure_function(translated_function *function, uint32_t depth) {
    if (function->purity || depth > DEEPEST_CALLS)
        return function->purity > 0;
    function->purity = -1;
    for (size_t index = 0; index < function->ptx->statements.count; index++)
        if (!translate_is(&function->steps[index], "ret") &&
            !is_pure(&function->steps[index], depth))
            return false;
    function->purity = 1;
    return true;
}

// A branch whose ways meet again, and do nothing but compute, only chooses between values. With -G
// that is the form of `a < b ? b : a`. Gives the statement where they meet, or 0.
static uint32_t find_join(const translated_function *function, uint32_t branch) {
    uint32_t join = branch + 1;
    for (uint32_t index = branch; index < join; index++) {
        const translated_step *step = &function->steps[index];
        if (index - branch > LONGEST_CHOICE || !is_pure(step, 0))
            return 0;
        TS_EACH (target, step->targets) {
            if (*target <= branch)
                return 0;
            join = TS_MAX(join, *target);
        }
    }
    return join;
}

static bool mark_results(const translated_step *step) {
    bool has_changed = false;
    if (translate_has_result(step))
        TS_EACH (cell, step->operands.items->cells)
            if (cell->reg && !cell->reg->is_followed)
                has_changed = cell->reg->is_followed = true;
    return has_changed;
}

static bool reads_followed(const translated_step *step) {
    for (size_t index = translate_has_result(step); index < step->operands.count; index++)
        TS_EACH (cell, step->operands.items[index].cells)
            if (cell->reg && cell->reg->is_followed)
                return true;
    return step->guard.reg && step->guard.reg->is_followed;
}

static bool mark_effects(translated_function *function, const translated_step *step) {
    bool spreads = translate_is(step, "st") && translate_may_use_stack(function, step) &&
                   !function->follows_stack;
    function->follows_stack |= spreads;
    return mark_results(step) || spreads;
}

static bool mark_choice(translated_function *function, uint32_t branch) {
    translated_step *step = &function->steps[branch];
    if (step->is_examined)
        return false;
    step->is_examined = true;
    step->join = find_join(function, branch);
    if (step->join)
        *TS_PUSH(ts_scratch, function->steps[step->join].choices) = branch;
    for (uint32_t index = branch; index < step->join; index++)
        mark_effects(function, &function->steps[index]);
    return step->join;
}

static bool mark_once(translated_function *function) {
    bool has_changed = false;
    for (uint32_t index = 0; index < function->ptx->statements.count; index++) {
        const translated_step *step = &function->steps[index];
        bool receives = translate_is(step, "shfl") || translate_is(step, "call") ||
                        (translate_is(step, "ld") && function->follows_stack &&
                         translate_may_use_stack(function, step));
        if (step->ptx->kind != TS_PTX_INSTRUCTION || !(receives || reads_followed(step)))
            continue;
        if (translate_is(step, "bra"))
            has_changed |= step->targets.count && mark_choice(function, index);
        else
            has_changed |= mark_effects(function, step);
    }
    return has_changed;
}

static void mark_registers(translated_function *function) {
    function->follows_stack = !function->ptx->is_kernel || function->calls_pointers;
    TS_EACH (use, function->uses)
        function->follows_stack |= (*use)->function != NULL;
    TS_EACH (reg, function->registers) {
        (*reg)->is_followed = (*reg)->has_place;
        (*reg)->number = reg - function->registers.items;
    }
    for (int pass = 0; mark_once(function); pass++)
        if (pass == MOST_PASSES)
            TS_EACH (reg, function->registers)
                (*reg)->is_followed = true;
}

// Upwards it marks the callers of marked functions, and else their callees.
static void spread(translation *module, bool upwards) {
    bool through_pointers = false;
    size_t count = module->functions.count;
    for (bool has_changed = true, is_backwards = !upwards; has_changed;
         is_backwards = !is_backwards) {
        has_changed = false;
        for (size_t index = 0; index < count; index++) {
            translated_function *function =
                module->functions.items[is_backwards ? count - 1 - index : index];
            bool is_taken = function->place.is_address_taken && !function->ptx->is_kernel;
            bool *from_pointers = upwards ? &function->calls_pointers : &is_taken;
            bool *to_pointers = upwards ? &is_taken : &function->calls_pointers;
            if (through_pointers && *from_pointers && !function->is_followed)
                has_changed = function->is_followed = true;
            if (function->is_followed && *to_pointers && !through_pointers)
                has_changed = through_pointers = true;
            TS_EACH (use, function->uses) {
                translated_function *callee = (*use)->function;
                if (callee && !callee->ptx->is_kernel &&
                    callee->is_followed != function->is_followed && callee->is_followed == upwards)
                    has_changed = callee->is_followed = function->is_followed = true;
            }
        }
    }
}

bool translate_follow_shuffles(translation *module) {
    bool has_any = false;
    TS_EACH (function, module->functions)
        for (size_t index = 0; index < (*function)->ptx->statements.count; index++)
            if (translate_is(&(*function)->steps[index], "shfl")) {
                has_any = true;
                (*function)->is_followed = module->follows_shuffles;
            }
    spread(module, true);
    spread(module, false);
    TS_EACH (function, module->functions)
        if ((*function)->is_followed)
            mark_registers(*function);
    return has_any;
}
