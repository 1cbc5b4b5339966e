// Lets the runtime test each floating-point operation while a NaN or an infinity is being caught.
// The operations are those that would get gates on a GPU.
#include "gates/float_origins.h"
#include "tilescope/float_sites.h"
#include "tools/translate/debug_state.h"

typedef struct debug_floats {
    ts_float_origins *origins;
} debug_floats;

// NULL for none.
static const ts_float_operation *operation_at(const debug_function *function, size_t statement) {
    const ts_ptx_function *first = function->unit->unit->ptx.functions.items;
    const ts_float_function *floats =
        &function->unit->floats->origins->functions[function->ptx - first];
    return floats->is_library || !floats->operations ? NULL : floats->operations[statement];
}

static int64_t slot_of(const debug_function *function, size_t statement,
                       const ts_float_part *part) {
    const translated_register *reg =
        part->named ? translate_register_named(function->code, statement, part->named->name) : NULL;
    return reg ? reg->slot : 0;
}

// An atomic's first operand is what it has loaded into its result.
static bool is_overwritten(const ts_float_operation *operation, const ts_float_part *part) {
    TS_EACH (result, operation->result.parts)
        if (result->named == part->named)
            return operation->kind != TS_FLOAT_ATOMIC ||
                   part != operation->operands.items->parts.items;
    return false;
}

// Gives how many there are. With a writer, it copies them.
static size_t keep_operands(const debug_function *function, size_t statement, x86_writer *job) {
    const ts_float_operation *operation = operation_at(function, statement);
    size_t count = 0;
    if (!operation)
        return 0;
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts) {
            if (!is_overwritten(operation, part))
                continue;
            if (job)
                x86_copy(job, slot_of(function, statement, part), "%rbp",
                         function->kept_operands + (int64_t)(count * sizeof(uint64_t)), "%rbp",
                         sizeof(uint64_t));
            count++;
        }
    return count;
}

void debug_plan_float_tests(debug_function *function) {
    debug_unit *unit = function->unit;
    if (!unit->floats) {
        unit->floats = TS_NEW(ts_scratch, debug_floats, 1);
        unit->floats->origins = ts_find_float_origins(&unit->unit->ptx);
    }
    for (size_t index = 0; index < function->ptx->statements.count; index++) {
        size_t count = keep_operands(function, index, NULL);
        function->most_kept = TS_MAX(function->most_kept, count);
        // This one's operand is that of an earlier instruction.
        const ts_float_operation *operation = operation_at(function, index);
        const ts_register *argument = operation && operation->kind == TS_FLOAT_LOGARITHM_OF_ZERO
                                          ? operation->operands.items->parts.items->named
                                          : NULL;
        translated_register *reg =
            argument ? translate_register_named(function->code, index, argument->name) : NULL;
        if (reg)
            reg->last = TS_MAX(reg->last, index);
    }
}

void debug_keep_float_operands(x86_writer *job) {
    keep_operands(job->function->debug, job->index, job);
}

typedef struct {
    const debug_function *function;
    const ts_float_operation *operation;
    ts_text values, parts;
    size_t kept;
    unsigned findable;
} site;

static void add_value(site *job, const ts_float_operand *value) {
    const ts_float_operation *operation = job->operation;
    bool is_result = value == &operation->result, is_constant = !is_result && value->parts.count;
    bool is_loaded = operation->kind == TS_FLOAT_ATOMIC && value == operation->operands.items;
    unsigned unreported = is_loaded ? TS_NOT_FINITE : 0;
    TS_EACH (part, value->parts) {
        const uint8_t *all = job->function->unit->floats->origins->origins;
        unsigned origins = part->named && !is_result ? all[part->named->number] : 0;
        unreported |= origins & TS_NOT_FINITE;
        is_constant &= !(origins & TS_FROM_RUN_TIME);
        ts_addf(&job->parts, ".quad %ld, %lu\n",
                !is_result && is_overwritten(operation, part)
                    ? job->function->kept_operands + (int64_t)(job->kept++ * sizeof(uint64_t))
                    : slot_of(job->function, operation->statement, part),
                part->bits);
    }
    job->findable |= unreported;
    ts_addf(&job->values, ".byte %u, %u, %u, %zu, %u, %u, %u, 0\n", value->format, value->size,
            value->lanes, value->parts.count, value->is_of_warp, is_constant, unreported);
}

static const char *label_of_text(translation *module, const char *text) {
    if (!text)
        return "0";
    const char *key = ts_format("float %s", text);
    const char **label = (const char **)ts_map_at(ts_scratch, &module->strings, key, strlen(key));
    if (!*label) {
        *label = ts_format(".Lfloat_text%zu", module->read_only.length);
        ts_addf(&module->read_only, "%s: .string %s\n", *label, translate_quoted(text));
    }
    return *label;
}

void debug_test_floats(x86_writer *job) {
    static const ts_site_form forms[] = {[TS_FLOAT_MATRIX] = TS_SITE_MATRIX,
                                         [TS_FLOAT_ATOMIC] = TS_SITE_SUM,
                                         [TS_FLOAT_LOGARITHM] = TS_SITE_UNLESS_ZERO,
                                         [TS_FLOAT_LOGARITHM_OF_ZERO] = TS_SITE_ONLY_AT_ZERO};
    const ts_float_operation *operation = operation_at(job->function->debug, job->index);
    if (!operation)
        return;
    site test = {job->function->debug, operation, .findable = operation->makes};
    TS_EACH (value, operation->operands)
        add_value(&test, value);
    add_value(&test, &operation->result);
    if (!test.findable)
        return;
    translation *module = job->module;
    uint32_t record = x86_new_label(job), done = x86_new_label(job);
    const char *words = label_of_text(module, operation->words);
    const char *instruction = label_of_text(module, operation->instruction);
    const char *formula = label_of_text(module, operation->formula);
    ts_addf(&module->data, ".balign 8\n.L%u: .quad %s, %s, %s\n.short %u, %u\n.long %zu\n%s%s",
            record, words, instruction, formula, forms[operation->kind], operation->makes,
            operation->operands.count, ts_string(&test.values), ts_string(&test.parts));
    EMIT("cmpq $0, %1$zu(%%r15)\nje .L%2$u\nlea .L%3$u(%%rip), %%rdi\nmov %%rbp, %%rsi\n"
         "mov %%r14, %%rdx\ncall *%1$zu(%%r15)",
         X86_TILE(test_floats), done, record);
    x86_safepoint(job, NULL);
    EMIT(".L%u:", done);
}
