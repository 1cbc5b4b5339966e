// Works out what each kernel can reach, lays out shared memory, and writes the table of kernels.
#include "tools/translate/translation.h"

#include <inttypes.h>
#include <string.h>

// Variables lie apart, so that an overrun meets none. wgmma can address only the first 256 KB.
enum { WIDE_GAP = 1024, NARROW_GAP = 64, MOST_WIDE_GAPS = 12, RETURN_ADDRESS_AND_RBP = 16 };

typedef struct {
    bool needs_scheduler, has_loop, polls, polls_in_loop;
    uint32_t reached_by; // The kernel in hand, from 1.
    enum { UNMEASURED, MEASURING, MEASURED } state;
    uint64_t stack_bytes; // 0 if unbounded.
    uint32_t local_bytes;
} function_facts;

typedef struct {
    translated_function *function;
    TS_LIST(translated_place *) shared;
    uint64_t shared_end, placed;
    bool needs_scheduler, may_wait;
} kernel_facts;

typedef TS_LIST(kernel_facts *) kernel_list;

typedef struct {
    translation *module;
    function_facts *functions;
    TS_LIST(kernel_facts *) kernels;
    ts_map kernels_by_variable;
} survey;

static bool has_prefix(const char *name, const char *const *prefixes) {
    while (*prefixes && !ts_starts_with(name, *prefixes))
        prefixes++;
    return *prefixes;
}

static bool needs_scheduler(const translated_step *step) {
    static const char *const instructions[] = {"mbarrier", "mapa", "getctarank", NULL};
    static const char *const registers[] = {"clock",    "globaltimer", "envreg", "cluster",
                                            "ncluster", "is_explicit", NULL};
    static const char *const services[] = {"malloc", "free", "__cudaCDP", "cuda", NULL};
    TS_EACH (modifier, step->ptx->modifiers)
        if (strstr(*modifier, "cluster") || ts_starts_with(*modifier, "mbarrier"))
            return true;
    TS_EACH (operand, step->operands)
        TS_EACH (cell, operand->cells)
            if ((cell->kind == VALUE_SPECIAL && has_prefix(cell->text, registers)) ||
                (cell->place && cell->place->kind == PLACE_CODE && !cell->place->label &&
                 has_prefix(cell->place->name, services)))
                return true;
    return has_prefix(step->ptx->name, instructions);
}

// Whether it can see what another tile has written meanwhile.
static bool polls(const translated_step *step) {
    if (translate_has(step, "shared") || translate_has(step, "shared::cta") ||
        translate_has(step, "local") || !step->operands.count)
        return false;
    const translated_value *result = step->operands.items->cells.items;
    if (translate_is(step, "atom"))
        return result && result->reg && result->reg->reads;
    return translate_is(step, "ld") &&
           (translate_has(step, "volatile") || translate_has(step, "relaxed") ||
            translate_has(step, "acquire") || translate_has(step, "cg") ||
            translate_has(step, "cv"));
}

static void examine(const translated_function *function, function_facts *facts) {
    for (size_t index = 0; index < function->ptx->statements.count; index++) {
        const translated_step *step = &function->steps[index];
        if (step->ptx->kind != TS_PTX_INSTRUCTION)
            continue;
        facts->needs_scheduler |= needs_scheduler(step);
        // A loop can repeat a poll in a function that it calls.
        facts->has_loop |= step->loop_depth && translate_is(step, "call");
        facts->polls |= polls(step);
        facts->polls_in_loop |= step->loop_depth && polls(step);
    }
    TS_EACH (attribute, function->ptx->attributes)
        facts->needs_scheduler |= strstr(attribute->name, "cluster") != NULL;
}

static kernel_list *kernels_of(survey *job, const translated_place *variable) {
    void **list =
        ts_map_at(ts_scratch, &job->kernels_by_variable, (const void *)&variable, sizeof(void *));
    return *list = *list ?: TS_NEW(ts_scratch, kernel_list, 1);
}

static void add_shared(survey *job, kernel_facts *kernel, translated_place *variable) {
    kernel_list *users = kernels_of(job, variable);
    if (users->count && users->items[users->count - 1] == kernel)
        return;
    *TS_PUSH(ts_scratch, *users) = kernel;
    *TS_PUSH(ts_scratch, kernel->shared) = variable;
}

static void follow_calls(survey *job, kernel_facts *kernel, translated_function **work) {
    size_t waiting = 0;
    uint32_t mark = job->kernels.count;
    bool has_loop = false, calls_poll = false, has_followed_pointers = false;
    work[waiting++] = kernel->function;
    while (waiting) {
        translated_function *function = work[--waiting];
        const function_facts *facts = &job->functions[function->number];
        kernel->needs_scheduler |= facts->needs_scheduler;
        kernel->may_wait |= facts->polls_in_loop;
        has_loop |= facts->has_loop;
        calls_poll |= facts->polls && function != kernel->function;
        __typeof__(function->uses) uses = function->uses;
        if (function->calls_pointers && !has_followed_pointers) {
            has_followed_pointers = true;
            TS_EACH (other, job->module->functions)
                if ((*other)->place.is_address_taken)
                    *TS_PUSH(ts_scratch, uses) = &(*other)->place;
        }
        TS_EACH (use, uses) {
            translated_function *callee = (*use)->function;
            if ((*use)->kind == PLACE_SHARED)
                add_shared(job, kernel, *use);
            if (!callee || callee->ptx->is_kernel ||
                job->functions[callee->number].reached_by == mark)
                continue;
            job->functions[callee->number].reached_by = mark;
            work[waiting++] = callee;
        }
    }
    kernel->may_wait |= has_loop && calls_poll;
}

static const function_facts *measure_stack(survey *job, const translated_function *function,
                                           uint32_t depth) {
    enum { DEEPEST_CALLS = 1000 };
    function_facts *facts = &job->functions[function->number];
    if (facts->state != UNMEASURED || depth > DEEPEST_CALLS)
        return facts;
    facts->state = MEASURING;
    bool is_bounded = !function->calls_pointers && !function->allocates_stack;
    uint64_t deepest = 0;
    uint32_t local_bytes = 0;
    TS_EACH (use, function->uses) {
        if (!(*use)->function || (*use)->function->ptx->is_kernel)
            continue;
        const function_facts *callee = measure_stack(job, (*use)->function, depth + 1);
        is_bounded &= callee->stack_bytes != 0;
        deepest = TS_MAX(deepest, callee->stack_bytes);
        local_bytes = TS_MAX(local_bytes, callee->local_bytes);
    }
    facts->state = MEASURED;
    facts->stack_bytes = is_bounded ? deepest + function->frame_size + RETURN_ADDRESS_AND_RBP : 0;
    facts->local_bytes = local_bytes + function->local_bytes;
    return facts;
}

// A variable has one offset, past all that its kernels have so far.
static ts_error place_shared(survey *job, translated_place *variable) {
    kernel_list *users = kernels_of(job, variable);
    uint64_t offset = TS_FIRST_SHARED;
    TS_EACH (kernel, *users)
        offset = TS_MAX(offset, (*kernel)->shared_end);
    offset = translate_round_up(offset, TS_MAX(variable->alignment, 16));
    variable->offset = (int64_t)offset;
    if (variable->size > TS_SHARED_WINDOW / 2 || offset > TS_SHARED_WINDOW / 2 - variable->size)
        return ts_errorf("With %s, a kernel has more than %d KB of shared variables. Make them "
                         "smaller.",
                         ts_excerpt(variable->name), TS_SHARED_WINDOW / 2 >> 10);
    TS_EACH (kernel, *users)
        (*kernel)->shared_end = offset + variable->size +
                                ((*kernel)->placed++ < MOST_WIDE_GAPS ? WIDE_GAP : NARROW_GAP);
    return NULL;
}

static ts_dim3 attribute_of(const translated_function *function, const char *name) {
    TS_EACH (each, function->ptx->attributes)
        if (ts_equal(each->name, name))
            return (ts_dim3){each->values[0], each->values[1] ?: 1, each->values[2] ?: 1};
    return (ts_dim3){0};
}

static void write_kernel(survey *job, const kernel_facts *kernel, ts_text *table) {
    const translated_function *function = kernel->function;
    ts_text *data = &job->module->data;
    uint64_t parameter_bytes = 0, shared_bytes = 0;
    ts_addf(data, ".Lname%1$u: .string %2$s\n.balign 8\n.Lparameters%1$u:\n", function->number,
            translate_quoted(function->ptx->name));
    TS_EACH (variable, function->ptx->parameters) {
        const translated_place *place =
            translate_place_of(job->module, variable) ?: &(translated_place){0};
        ts_addf(data, ".long %" PRIu64 ", %" PRIu64 "\n", place->parameter_offset, place->size);
        parameter_bytes = place->parameter_offset + place->size;
    }
    ts_addf(data, ".Lshared%u:\n", function->number);
    TS_EACH (variable, kernel->shared) {
        ts_addf(data, ".quad %s_entry\n", (*variable)->label);
        shared_bytes = translate_round_up(shared_bytes, (*variable)->alignment) + (*variable)->size;
    }
    const function_facts *facts = measure_stack(job, function, 0);
    ts_dim3 most = attribute_of(function, "maxntid"), tile = attribute_of(function, "reqntid");
    ts_dim3 cluster = attribute_of(function, "reqnctapercluster");
    ts_addf(table, ".quad .Lname%1$u, .Lfunction%1$u, .Lparameters%1$u, .Lshared%1$u\n",
            function->number);
    uint64_t fields[] = {function->ptx->parameters.count,
                         parameter_bytes,
                         kernel->shared.count,
                         shared_bytes,
                         translate_round_up(kernel->shared_end ?: TS_FIRST_SHARED, 1024),
                         facts->stack_bytes <= UINT32_MAX ? facts->stack_bytes : 0,
                         facts->local_bytes,
                         (uint32_t)(most.x * most.y * most.z),
                         tile.x,
                         tile.y,
                         tile.z,
                         cluster.x,
                         cluster.y,
                         cluster.z,
                         kernel->needs_scheduler,
                         kernel->may_wait};
    for (size_t index = 0; index < TS_COUNT(fields); index++)
        ts_addf(table, ".long %" PRIu64 "\n", fields[index]);
    ts_add(table, ".balign 8\n");
}

ts_error translate_describe_kernels(translation *module) {
    survey job = {module, TS_NEW(ts_scratch, function_facts, module->functions.count)};
    translated_function **work =
        TS_NEW(ts_scratch, translated_function *, module->functions.count + 1);
    TS_EACH (function, module->functions)
        examine(*function, &job.functions[(*function)->number]);
    TS_EACH (function, module->functions) {
        if (!(*function)->ptx->is_kernel)
            continue;
        kernel_facts *kernel = *TS_PUSH(ts_scratch, job.kernels) =
            TS_NEW(ts_scratch, kernel_facts, 1);
        kernel->function = *function;
        follow_calls(&job, kernel, work);
    }
    // Those that kernels have in common come first, which leaves the least room unused.
    for (int is_common = 1; is_common >= 0; is_common--)
        TS_EACH (variable, module->variables)
            if ((*variable)->kind == PLACE_SHARED &&
                (kernels_of(&job, *variable)->count > 1) == is_common)
                TS_TRY(place_shared(&job, *variable));
    ts_text table = {0};
    TS_EACH (kernel, job.kernels)
        write_kernel(&job, *kernel, &table);
    ts_addf(&module->data, ".balign 8\n.Lkernels:\n%s.set .Lkernel_count, %zu\n", ts_string(&table),
            job.kernels.count);
    return NULL;
}
