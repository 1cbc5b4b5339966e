// Writes the common instructions on integers and predicates.
#include "tools/translate/x86.h"

#include <inttypes.h>

typedef struct {
    translated_type type;
    uint32_t size; // Of the computation: 4 or 8.
    int cpu;       // Where the result goes.
    const char *name;
    bool is_signed;
} computation;

static void load(x86_writer *job, const computation *work, size_t operand, int cpu) {
    x86_load_extended(job, translate_operand(job->step, operand), work->type, work->size, cpu);
}

static const char *source(x86_writer *job, const computation *work, size_t operand) {
    return x86_source(job, translate_operand(job->step, operand), work->type, RCX);
}

static void write_binary(x86_writer *job, computation *work) {
    load(job, work, 1, work->cpu);
    const char *right = source(job, work, 2);
    EMIT("%s %s, %s", job->step->ptx->name, right, work->name);
}

static void write_unary(x86_writer *job, computation *work) {
    load(job, work, 1, work->cpu);
    if (work->type.kind == 'p')
        EMIT("xor $1, %s", work->name);
    else
        EMIT("%s %s", job->step->ptx->name, work->name);
}

static void write_absolute(x86_writer *job, computation *work) {
    load(job, work, 1, RCX);
    const char *old = x86_name(RCX, work->size);
    EMIT("mov %1$s, %2$s\nneg %2$s\ncmovs %1$s, %2$s", old, work->name);
}

static void write_extreme(x86_writer *job, computation *work) {
    load(job, work, 1, work->cpu);
    load(job, work, 2, RCX);
    bool is_least = translate_is(job->step, "min");
    EMIT("cmp %1$s, %2$s\ncmov%3$s %1$s, %2$s", x86_name(RCX, work->size), work->name,
         work->is_signed ? (is_least ? "g" : "l") : (is_least ? "a" : "b"));
}

static void write_product(x86_writer *job, computation *work) {
    const translated_step *step = job->step;
    translated_type sum = work->type;
    if (translate_has(step, "lo")) {
        load(job, work, 1, work->cpu);
        const char *right = source(job, work, 2);
        EMIT("imul %s, %s", right, work->name);
    } else if (work->type.size == 8) {
        load(job, work, 1, RAX);
        load(job, work, 2, RCX);
        EMIT("%smul %%rcx\nmov %%rdx, %s", work->is_signed ? "i" : "", work->name);
    } else {
        work->size = 8;
        load(job, work, 1, work->cpu);
        load(job, work, 2, RCX);
        EMIT("imul %%rcx, %s", x86_name(work->cpu, 8));
        if (translate_has(step, "hi"))
            EMIT("shr $%u, %s", 8 * work->type.size, x86_name(work->cpu, 8));
        else
            sum.size *= 2;
    }
    if (translate_is(step, "mad")) {
        const char *addend = x86_source(job, translate_operand(step, 3), sum, RCX);
        EMIT("add %s, %s", addend, x86_name(work->cpu, TS_MAX(sum.size, 4)));
    }
}

// A GPU clamps the count, where x86 wraps it.
static void write_shift(x86_writer *job, computation *work) {
    bool is_left = translate_is(job->step, "shl"), fills = !is_left && work->is_signed;
    const char *shift = is_left ? "shl" : fills ? "sar" : "shr";
    translated_value count = translate_operand(job->step, 2);
    uint32_t bits = 8 * work->size;
    load(job, work, 1, work->cpu);
    if (count.kind == VALUE_NUMBER) {
        if ((uint32_t)count.number < bits || fills)
            EMIT("%s $%u, %s", shift, TS_MIN((uint32_t)count.number, bits - 1), work->name);
        else
            EMIT("mov $0, %s", work->name);
        return;
    }
    x86_load(job, count, 4, RCX);
    if (fills)
        EMIT("mov $%u, %%edx\ncmp %%edx, %%ecx\ncmova %%edx, %%ecx\nsar %%cl, %s", bits - 1,
             work->name);
    else
        EMIT("%1$s %%cl, %2$s\ncmp $%3$u, %%ecx\nsbb %4$s, %4$s\nand %4$s, %2$s", shift, work->name,
             bits, x86_name(RDX, work->size));
}

// The runtime divides by 0 and by -1, where x86 would trap.
static void write_division(x86_writer *job, computation *work) {
    uint32_t done = 0;
    load(job, work, 1, RAX);
    load(job, work, 2, RCX);
    EMIT("lea 1(%%rcx), %1$s\ncmp $1, %1$s", x86_name(RDX, work->size));
    x86_fall_back_if(job, "be", &done);
    const char *widen = !work->is_signed ? "xor %edx, %edx" : work->size == 8 ? "cqo" : "cltd";
    EMIT("%s\n%sdiv %s", widen, work->is_signed ? "i" : "", x86_name(RCX, work->size));
    x86_store(job, translate_is(job->step, "div") ? RAX : RDX, translate_operand(job->step, 0));
    x86_end_fallback(job, done);
    work->cpu = -1;
}

static const char *condition_of(const translated_step *step) {
    static const char *const conditions[][3] = {
        {"eq", "e", "e"}, {"ne", "ne", "ne"}, {"lt", "b", "l"}, {"le", "be", "le"},
        {"gt", "a", "g"}, {"ge", "ae", "ge"}, {"lo", "b", "b"}, {"ls", "be", "be"},
        {"hi", "a", "a"}, {"hs", "ae", "ae"}};
    for (size_t index = 0; index < TS_COUNT(conditions); index++)
        if (translate_has(step, conditions[index][0]))
            return conditions[index][1 + (step->type.kind == 's')];
    return NULL;
}

static void write_comparison(x86_writer *job, computation *work) {
    const char *left = x86_source(job, translate_operand(job->step, 1), work->type, RAX);
    if (*left != '%') {
        EMIT("mov %s, %s", left, x86_name(RAX, work->size));
        left = x86_name(RAX, work->size);
    }
    const char *right = source(job, work, 2);
    EMIT("cmp %s, %s", right, left);
    x86_set_predicate(job, condition_of(job->step));
    work->cpu = -1;
}

// The result's register may be wider than its type, which then says how to extend it.
static void write_conversion(x86_writer *job, computation *work) {
    translated_type to = job->step->first_type;
    translated_value result = translate_operand(job->step, 0);
    uint32_t size = result.reg->size >= 8 ? 8 : 4;
    bool is_narrowed = to.size <= work->type.size;
    x86_load_extended(job, translate_operand(job->step, 1), is_narrowed ? to : work->type, size,
                      work->cpu);
    if (!is_narrowed && to.size < result.reg->size) {
        translated_register held = {.cpu = work->cpu};
        x86_load_extended(job, (translated_value){VALUE_REGISTER, .reg = &held}, to, size,
                          work->cpu);
    }
}

static bool is_integer(translated_type type) {
    return type.size <= 8 && (type.kind == 'b' || type.kind == 'u' || type.kind == 's');
}

bool x86_write_integer(x86_writer *job, const translated_step *step) {
    static const struct {
        const char *name, *modifiers;
        size_t operands;
        void (*write)(x86_writer *job, computation *work);
    } forms[] = {
        {"add", "", 3, write_binary},
        {"sub", "", 3, write_binary},
        {"and", "", 3, write_binary},
        {"or", "", 3, write_binary},
        {"xor", "", 3, write_binary},
        {"not", "", 2, write_unary},
        {"neg", "", 2, write_unary},
        {"abs", "", 2, write_absolute},
        {"min", "", 3, write_extreme},
        {"max", "", 3, write_extreme},
        {"mul", "lo hi wide", 3, write_product},
        {"mad", "lo hi wide", 4, write_product},
        {"shl", "", 3, write_shift},
        {"shr", "", 3, write_shift},
        {"div", "", 3, write_division},
        {"rem", "", 3, write_division},
        {"setp", "eq ne lt le gt ge lo ls hi hs", 3, write_comparison},
        {"cvt", "", 2, write_conversion},
    };
    size_t form = 0;
    while (form < TS_COUNT(forms) && !translate_is(step, forms[form].name))
        form++;
    if (form == TS_COUNT(forms) || !x86_has_scalars(step, forms[form].operands) ||
        !x86_has_only(step, forms[form].modifiers) ||
        (*forms[form].modifiers && step->ptx->modifiers.count != 2) ||
        (step->type.kind != 'p' && !(is_integer(step->type) && is_integer(step->first_type))) ||
        (translate_is(step, "setp") && !condition_of(step)))
        return false;
    if (job) {
        computation work = {step->type, TS_MAX(step->type.size, 4), x86_result_register(job, false),
                            .is_signed = step->type.kind == 's'};
        work.name = x86_name(work.cpu, work.size);
        forms[form].write(job, &work);
        if (work.cpu >= 0)
            x86_store(job, work.cpu, translate_operand(step, 0));
    }
    return true;
}
