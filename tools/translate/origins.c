// Finds what each pointer was derived from: a local variable, or a parameter.
//
// The two kinds are followed apart, so that adding a parameter to a variable's address leaves that
// variable's. A register has one origin for the whole function, so it is mixed if paths disagree.
#include "tools/translate/x86.h"

// Beside these, any origin of translated.h. A register only ever moves on from UNSET to MIXED.
enum { UNSET = 0, OTHER = 1 << TS_ORIGIN_SHIFT, MIXED = 2 << TS_ORIGIN_SHIFT };

typedef struct {
    const translated_function *function;
    bool of_parameters;
    TS_LIST(uint32_t) work;
    bool *is_waiting;
} search;

static uint32_t *known_of(const search *job, translated_register *reg) {
    return job->of_parameters ? &reg->parameter_origin : &reg->local_origin;
}

static uint32_t origin_at(const translated_place *place, int64_t offset) {
    const translated_local *local = translate_local_at(place, offset);
    return local ? local->number << TS_ORIGIN_SHIFT | TS_FROM_LOCAL : MIXED;
}

static uint32_t origin_of(const search *job, translated_value value) {
    if (value.reg)
        return *known_of(job, value.reg);
    if (job->of_parameters || !value.place || !value.place->local_count)
        return OTHER;
    return value.place == job->function->depot ? MIXED : origin_at(value.place, 0);
}

static uint32_t join(uint32_t a, uint32_t b) {
    return a == b || !b ? a : !a ? b : MIXED;
}

static uint32_t sum(uint32_t a, uint32_t b) {
    return !a || !b ? UNSET : a == OTHER ? b : b == OTHER ? a : MIXED;
}

// An optimiser may reach one variable by its distance from another, so such a distance is mixed.
static uint32_t difference(uint32_t a, uint32_t b) {
    return !a || !b ? UNSET : b == OTHER ? a : a == b && a != MIXED ? OTHER : MIXED;
}

static uint32_t loaded_origin(const search *job, const translated_step *step) {
    translated_value from = translate_operand(step, 1);
    const translated_place *place = from.place;
    const ts_ptx_variables *own = &job->function->ptx->parameters;
    if (!job->of_parameters || !place || place->variable < own->items ||
        place->variable >= own->items + own->count || from.number < 0 ||
        (uint64_t)from.number + 8 > TS_MIN(place->size, 1 << 20))
        return OTHER;
    if (job->function->ptx->is_kernel)
        return (place->parameter_offset + from.number) << TS_ORIGIN_SHIFT | TS_FROM_LAUNCH;
    return (place->offset + from.number) << TS_ORIGIN_SHIFT | TS_FROM_ARGUMENT;
}

static uint32_t result_of(const search *job, const translated_step *step) {
    size_t count = step->operands.count;
    TS_EACH (operand, step->operands)
        if (operand->cells.count != 1)
            return OTHER;
    if (count < 2 || translate_operand(step, 0).reg->size != 8 || step->type.kind == 'f')
        return OTHER;
    if (translate_is(step, "ld"))
        return step->type.size == 8 ? loaded_origin(job, step) : OTHER;
    translated_value left = translate_operand(step, 1), last = translate_operand(step, count - 1);
    uint32_t first = origin_of(job, left);
    if (translate_is(step, "cvta") &&
        (translate_has(step, "param") || translate_names_shared(step)))
        return MIXED;
    if (translate_is(step, "mov") || translate_is(step, "cvta"))
        return first;
    if (translate_is(step, "neg") || translate_is(step, "not"))
        return difference(OTHER, first);
    if (count == 4 && translate_is(step, "selp"))
        return join(first, origin_of(job, translate_operand(step, 2)));
    if (translate_is(step, "mad"))
        return origin_of(job, last);
    if (translate_is(step, "add") && !job->of_parameters && left.reg && last.kind == VALUE_NUMBER &&
        translate_is_depot_pointer(job->function, left.reg))
        return origin_at(job->function->depot, last.number);
    if (translate_is(step, "add") || translate_is(step, "or"))
        return sum(first, origin_of(job, last));
    if (translate_is(step, "sub"))
        return difference(first, origin_of(job, last));
    return translate_is(step, "and") && last.kind == VALUE_NUMBER && last.number < 0 ? first
                                                                                     : OTHER;
}

static void update(search *job, translated_register *reg, uint32_t origin) {
    uint32_t *known = known_of(job, reg), joined = join(*known, origin);
    if (joined == *known)
        return;
    *known = joined;
    TS_EACH (use, reg->uses)
        if (!job->is_waiting[use->statement]) {
            job->is_waiting[use->statement] = true;
            job->work.items[job->work.count++] = use->statement;
        }
}

static void follow(search *job) {
    const translated_function *function = job->function;
    for (size_t index = function->ptx->statements.count; index--;) {
        job->is_waiting[index] = true;
        job->work.items[job->work.count++] = index;
    }
    TS_EACH (reg, function->registers)
        if ((*reg)->has_place || !(*reg)->writes)
            *known_of(job, *reg) = OTHER;
    while (job->work.count) {
        uint32_t index = job->work.items[--job->work.count];
        const translated_step *step = &function->steps[index];
        job->is_waiting[index] = false;
        if (translate_has_result(step))
            TS_EACH (cell, step->operands.items->cells)
                if (cell->reg)
                    update(job, cell->reg, result_of(job, step));
    }
}

void translate_find_origins(translated_function *function) {
    size_t count = function->ptx->statements.count;
    search job = {
        function, true, {TS_NEW(ts_scratch, uint32_t, count)}, TS_NEW(ts_scratch, bool, count)};
    follow(&job);
    job.of_parameters = false;
    if (function->locals.count)
        follow(&job);
}

uint32_t translate_origin(const translated_function *function, translated_value address) {
    const translated_register *reg = address.reg;
    uint32_t local = origin_of(&(search){function}, address);
    if (local & TS_ORIGIN_KIND)
        return local;
    return reg && local != MIXED && reg->parameter_origin & TS_ORIGIN_KIND ? reg->parameter_origin
                                                                           : 0;
}
