// Writes the common instructions on f32 and f64 that round to nearest. x86 agrees with a GPU on all
// their results but NaNs, and the subnormals of .ftz, which are left to the runtime.
#include "tools/translate/x86.h"

enum { LEAST_NORMAL = 1 << 23, EXPONENT = 0xff * LEAST_NORMAL };

typedef struct {
    uint32_t size;
    const char *suffix;
    bool flushes;
    uint32_t done; // For x86_fall_back_if.
} computation;

static void load(x86_writer *job, const computation *work, size_t operand, int cpu) {
    x86_load(job, translate_operand(job->step, operand), work->size, cpu);
}

static const char *source(x86_writer *job, const computation *work, size_t operand) {
    return x86_float_source(job, translate_operand(job->step, operand), work->size, XMM1);
}

// Whether it treats every NaN alike.
static bool ignores_bits_of_nan(const translated_step *step) {
    return step->type.kind == 'f' && step->type.size == 4 &&
           (translate_is(step, "add") || translate_is(step, "sub") || translate_is(step, "mul") ||
            translate_is(step, "fma") || translate_is(step, "div") || translate_is(step, "setp"));
}

static bool shows_bits_of_nan(const x86_writer *job) {
    const translated_register *result = translate_operand(job->step, 0).reg;
    TS_EACH (use, result->uses)
        if (!use->overwrites && !ignores_bits_of_nan(&job->function->steps[use->statement]))
            return true;
    return job->module->has_lines || result->has_place;
}

// The runtime needs the operands as they were, so a result that may go there is made in xmm0.
static int result_register(const x86_writer *job, const computation *work) {
    return work->size == 4 && !work->flushes ? x86_result_register(job, true) : XMM0;
}

// For .ftz, with the result in xmm0. The least normal number counts, as a subnormal may round to
// it.
static void fall_back_if_subnormal(x86_writer *job, computation *work) {
    if (!work->flushes)
        return;
    // Twice the bits, less one, has no sign and makes zero the greatest.
    EMIT("movd %%xmm0, %%ecx\nlea -1(%%rcx,%%rcx), %%ecx");
    for (size_t operand = 1; operand < job->step->operands.count; operand++) {
        load(job, work, operand, RAX);
        EMIT("lea -1(%%rax,%%rax), %%eax\ncmp %%eax, %%ecx\ncmova %%eax, %%ecx");
    }
    EMIT("cmp $%u, %%ecx", 2 * LEAST_NORMAL);
    x86_fall_back_if(job, "b", &work->done);
}

static void store_checked(x86_writer *job, computation *work, uint32_t size) {
    EMIT("ucomi%s %%xmm0, %%xmm0", x86_float_suffix(size));
    x86_fall_back_if(job, "p", &work->done);
    x86_store(job, XMM0, translate_operand(job->step, 0));
}

// Arithmetic on f32 has only one NaN.
static void store_arithmetic(x86_writer *job, computation *work, int cpu) {
    if (work->size == 8) {
        store_checked(job, work, 8);
        return;
    }
    fall_back_if_subnormal(job, work);
    if (shows_bits_of_nan(job)) {
        uint32_t label = x86_new_label(job);
        EMIT("ucomiss %1$s, %1$s\njp .L%2$u", x86_name(cpu, 4), label);
        uint32_t back = x86_begin_rare(job, label);
        EMIT("movss %s, %s", x86_constant(job, INT32_MAX), x86_name(cpu, 4));
        x86_end_rare(job, back, 0);
    }
    x86_store(job, cpu, translate_operand(job->step, 0));
}

static void write_binary(x86_writer *job, computation *work) {
    int cpu = result_register(job, work);
    load(job, work, 1, cpu);
    const char *right = source(job, work, 2);
    EMIT("%s%s %s, %s", job->step->ptx->name, work->suffix, right, x86_name(cpu, 4));
    store_arithmetic(job, work, cpu);
}

static void write_fused(x86_writer *job, computation *work) {
    const translated_step *step = job->step;
    const translated_register *result = translate_operand(step, 0).reg;
    bool is_in_place = work->size == 4 && !work->flushes && result->cpu >= XMM0 &&
                       translate_operand(step, 1).reg != result &&
                       translate_operand(step, 2).reg != result;
    translated_value left = translate_operand(step, 1), right = translate_operand(step, 2);
    translated_register saved = {.slot = -X86_SAVED_RAX, .cpu = -1};
    // The second factor may be in memory, but there is no register to spare for it.
    if (right.kind != VALUE_NUMBER &&
        (!right.reg || (right.reg->cpu >= 0 && right.reg->cpu < XMM0))) {
        x86_load(job, right, 8, RAX);
        EMIT("mov %%rax, -%d(%%rbp)", X86_SAVED_RAX);
        right = (translated_value){VALUE_REGISTER, .reg = &saved};
    }
    int cpu = is_in_place ? result->cpu : XMM0;
    int factor = left.reg && left.reg->cpu >= XMM0 ? left.reg->cpu : XMM1;
    x86_load(job, left, work->size, factor);
    load(job, work, 3, cpu);
    EMIT("vfmadd231%s %s, %s, %s", work->suffix, x86_float_source(job, right, work->size, XMM1),
         x86_name(factor, 4), x86_name(cpu, 4));
    store_arithmetic(job, work, cpu);
}

static void write_root(x86_writer *job, computation *work) {
    load(job, work, 1, XMM0);
    EMIT("sqrt%s %%xmm0, %%xmm0", work->suffix);
    store_arithmetic(job, work, XMM0);
}

static void write_reciprocal(x86_writer *job, computation *work) {
    x86_load(job,
             (translated_value){VALUE_NUMBER,
                                .number = work->size == 8 ? 0x3ff0000000000000 : 0x3f800000},
             work->size, XMM0);
    const char *divisor = source(job, work, 1);
    EMIT("div%s %s, %%xmm0", work->suffix, divisor);
    store_arithmetic(job, work, XMM0);
}

static void write_sign(x86_writer *job, computation *work) {
    uint64_t sign = 1ULL << (8 * work->size - 1);
    bool negates = translate_is(job->step, "neg");
    load(job, work, 1, XMM0);
    EMIT("%s %s, %%xmm0", negates ? "xorps" : "andps",
         x86_constant(job, negates ? sign : sign - 1));
    fall_back_if_subnormal(job, work);
    store_checked(job, work, work->size);
}

// Of two zeros, x86 takes the second. Both orders together tell -0 from +0.
static void write_extreme(x86_writer *job, computation *work) {
    const char *name = job->step->ptx->name;
    load(job, work, 1, XMM0);
    load(job, work, 2, XMM1);
    EMIT("ucomi%s %%xmm1, %%xmm0", work->suffix);
    x86_fall_back_if(job, "p", &work->done);
    EMIT("movq %%xmm0, %%rax\n%1$s%2$s %%xmm1, %%xmm0\nmovq %%xmm0, %%rcx\nmovq %%rax, %%xmm0\n"
         "%1$s%2$s %%xmm0, %%xmm1\nmovq %%rcx, %%xmm0\n%3$sps %%xmm1, %%xmm0",
         name, work->suffix, translate_is(job->step, "min") ? "or" : "and");
    fall_back_if_subnormal(job, work);
    x86_store(job, XMM0, translate_operand(job->step, 0));
}

typedef struct {
    const char *name, *condition; // The second is NULL where no one condition will do.
    bool is_swapped;
} comparison;

static const comparison *comparison_of(const translated_step *step) {
    static const comparison all[] = {
        {"lt", "a", true},   {"le", "ae", true}, {"gt", "a"},   {"ge", "ae"}, {"gtu", "b", true},
        {"geu", "be", true}, {"ltu", "b"},       {"leu", "be"}, {"equ", "e"}, {"ne", "ne"},
        {"num", "np"},       {"nan", "p"},       {"eq"},        {"neu"}};
    for (size_t index = 0; index < TS_COUNT(all); index++)
        if (translate_has(step, all[index].name))
            return &all[index];
    return NULL;
}

// It loses the sign of a subnormal, which no comparison needs.
static const char *load_flushed(x86_writer *job, const computation *work, size_t operand, int cpu) {
    load(job, work, operand, RAX);
    EMIT("mov %%eax, %%ecx\nand $%d, %%ecx\ncmove %%ecx, %%eax\nmovd %%eax, %s", EXPONENT,
         x86_name(cpu, 4));
    return x86_name(cpu, 4);
}

static void write_comparison(x86_writer *job, computation *work) {
    const comparison *kind = comparison_of(job->step);
    size_t left = 1 + kind->is_swapped, right = 2 - kind->is_swapped;
    if (work->flushes)
        load_flushed(job, work, left, XMM0);
    else
        load(job, work, left, XMM0);
    const char *other =
        work->flushes ? load_flushed(job, work, right, XMM1) : source(job, work, right);
    if (kind->condition)
        EMIT("ucomi%s %s, %%xmm0", work->suffix, other);
    else
        EMIT("cmpeq%s %s, %%xmm0\nmovd %%xmm0, %%eax\ntest %%eax, %%eax", work->suffix, other);
    x86_set_predicate(job, kind->condition ?: ts_equal(kind->name, "eq") ? "ne" : "e");
}

static bool write_conversion(x86_writer *job, const translated_step *step, computation *work) {
    translated_type to = step->first_type, from = step->type;
    bool is_from_integer = (from.kind == 's' || (from.kind == 'u' && from.size < 8));
    bool is_to_integer = (to.kind == 's' || to.kind == 'u') && to.size == 4;
    if (!x86_has_scalars(step, 2) || translate_operand(step, 0).reg->size != to.size)
        return false;
    if (to.kind == 'f' && is_from_integer && x86_has_only(step, "rn")) {
        if (!job)
            return true;
        int cpu = x86_result_register(job, true);
        x86_load_extended(job, translate_operand(step, 1), from, 8, RAX);
        EMIT("xorps %1$s, %1$s\ncvtsi2%2$sq %%rax, %1$s", x86_name(cpu, 4),
             x86_float_suffix(to.size));
        x86_store(job, cpu, translate_operand(step, 0));
    } else if (to.kind == 'f' && from.kind == 'f' && to.size != from.size &&
               x86_has_only(step, "rn")) {
        if (!job)
            return true;
        load(job, work, 1, XMM0);
        EMIT("cvt%s2%s %%xmm0, %%xmm0", work->suffix, x86_float_suffix(to.size));
        store_checked(job, work, to.size);
    } else if (is_to_integer && from.kind == 'f' && x86_has_only(step, "rzi")) {
        if (!job)
            return true;
        // The runtime saturates what is out of range.
        const char *number = source(job, work, 1);
        EMIT("cvtt%s2si %s, %%rax\n%s\ncmp %%rax, %%rcx", work->suffix, number,
             to.kind == 's' ? "movslq %eax, %rcx" : "mov %eax, %ecx");
        x86_fall_back_if(job, "ne", &work->done);
        x86_store(job, RAX, translate_operand(step, 0));
    } else {
        return false;
    }
    x86_end_fallback(job, work->done);
    return true;
}

bool x86_write_float(x86_writer *job, const translated_step *step) {
    static const struct {
        const char *name, *modifiers;
        size_t operands;
        void (*write)(x86_writer *job, computation *work);
    } forms[] = {
        {"add", "rn ftz", 3, write_binary},
        {"sub", "rn ftz", 3, write_binary},
        {"mul", "rn ftz", 3, write_binary},
        {"div", "rn full ftz", 3, write_binary},
        {"fma", "rn ftz", 4, write_fused},
        {"sqrt", "rn approx ftz", 2, write_root},
        {"rcp", "rn approx ftz", 2, write_reciprocal},
        {"neg", "ftz", 2, write_sign},
        {"abs", "ftz", 2, write_sign},
        {"min", "ftz", 3, write_extreme},
        {"max", "ftz", 3, write_extreme},
        {"setp", "eq ne lt le gt ge equ neu ltu leu gtu geu num nan ftz", 3, write_comparison},
    };
    computation work = {step->type.size, x86_float_suffix(step->type.size),
                        translate_has(step, "ftz")};
    if (translate_is(step, "cvt"))
        return write_conversion(job, step, &work);
    size_t form = 0;
    while (form < TS_COUNT(forms) && !translate_is(step, forms[form].name))
        form++;
    if (form == TS_COUNT(forms) || step->type.kind != 'f' || step->first_type.kind != 'f' ||
        !x86_has_scalars(step, forms[form].operands) ||
        !x86_has_only(step, forms[form].modifiers) ||
        (work.size == 8 && (work.flushes || translate_has(step, "approx"))) ||
        (translate_is(step, "setp") && !comparison_of(step)) ||
        (translate_is(step, "fma") && !__builtin_cpu_supports("fma")))
        return false;
    if (job) {
        forms[form].write(job, &work);
        x86_end_fallback(job, work.done);
    }
    return true;
}
