// Writes mov, selp and cvta.
#include "tools/translate/x86.h"

#include <inttypes.h>

static void write_copy(x86_writer *job, translated_value to, translated_value from,
                       translated_type type) {
    if (!to.reg)
        return;
    if (type.size == 16 && from.reg) {
        EMIT("movups %d(%%rbp), %%xmm0\nmovups %%xmm0, %d(%%rbp)", from.reg->slot, to.reg->slot);
        return;
    }
    int cpu = to.reg->cpu >= 0                                     ? to.reg->cpu
              : from.reg && from.reg->cpu >= 0 && !from.is_negated ? from.reg->cpu
                                                                   : RAX;
    if (cpu >= XMM0)
        x86_load(job, from, TS_MAX(type.size, 4), cpu);
    else if (!from.reg || from.reg->cpu != cpu || from.is_negated)
        x86_load_extended(job, from, type, TS_MAX(type.size, 4), cpu);
    x86_store(job, cpu, to);
}

static void write_pack(x86_writer *job, const translated_operand *parts, uint32_t size) {
    translated_value whole = translate_operand(job->step, 0);
    for (size_t index = 0; index < parts->cells.count; index++) {
        uint32_t shift = index * size % 8 * 8;
        x86_load(job, parts->cells.items[index], size, shift ? RCX : RAX);
        if (shift)
            EMIT("shl $%u, %%rcx\nor %%rcx, %%rax", shift);
        if (job->step->type.size == 16 && shift + 8 * size == 64)
            EMIT("mov %%rax, %zd(%%rbp)", whole.reg->slot + (ptrdiff_t)(index * size / 8 * 8));
    }
    if (job->step->type.size < 16)
        x86_store(job, RAX, whole);
}

static void write_unpack(x86_writer *job, const translated_operand *parts, uint32_t size) {
    translated_value whole = translate_operand(job->step, 1);
    for (size_t index = 0; index < parts->cells.count; index++) {
        if (index * size % 8)
            EMIT("shr $%u, %%rax", 8 * size);
        else if (job->step->type.size == 16 && whole.reg)
            EMIT("mov %zd(%%rbp), %%rax", whole.reg->slot + (ptrdiff_t)(index * size));
        else
            x86_load(job, whole, TS_MIN(job->step->type.size, 8), RAX);
        x86_store(job, RAX, parts->cells.items[index]);
    }
}

static bool write_mov(x86_writer *job, const translated_step *step) {
    if (step->operands.count != 2 || !step->type.size || !x86_has_only(step, "v2 v4"))
        return false;
    const translated_operand *to = step->operands.items, *from = to + 1;
    size_t parts = TS_MAX(to->cells.count, from->cells.count);
    if (to->cells.count != from->cells.count &&
        (TS_MIN(to->cells.count, from->cells.count) != 1 || step->type.size % parts ||
         (to->cells.count == 1 && !to->cells.items->reg)))
        return false;
    if (!job)
        return true;
    if (to->cells.count < from->cells.count)
        write_pack(job, from, step->type.size / parts);
    else if (to->cells.count > from->cells.count)
        write_unpack(job, to, step->type.size / parts);
    else
        for (size_t index = 0; index < parts; index++)
            write_copy(job, to->cells.items[index], from->cells.items[index], step->type);
    return true;
}

static bool is_overaligned(translated_value value) {
    return value.kind == VALUE_SYMBOL && value.place->kind == PLACE_FRAME &&
           value.place->alignment > 16;
}

static bool write_selection(x86_writer *job, const translated_step *step) {
    // The address of an overaligned variable would change the flags.
    if (!x86_has_scalars(step, 4) || step->type.size > 8 || step->type.size < 2 ||
        is_overaligned(translate_operand(step, 1)) || is_overaligned(translate_operand(step, 2)))
        return false;
    if (job) {
        uint32_t size = TS_MAX(step->type.size, 4);
        const char *condition = x86_test(job, translate_operand(step, 3));
        x86_load(job, translate_operand(step, 1), size, RCX);
        x86_load(job, translate_operand(step, 2), size, RAX);
        EMIT("cmov%s %s, %s", condition, x86_name(RCX, size), x86_name(RAX, size));
        x86_store(job, RAX, translate_operand(step, 0));
    }
    return true;
}

// A kernel has its own copies of parameters whose addresses it takes. The generic address of a
// __grid_constant__ is the launch's, which is the same for all threads.
static void write_generic_parameter(x86_writer *job, translated_value to, translated_value from) {
    x86_load(job, from, 8, RAX);
    TS_EACH (variable, job->function->ptx->parameters) {
        translated_place *place = translate_place_of(job->module, variable);
        if (!place || !place->is_address_taken)
            continue;
        uint32_t other = x86_new_label(job);
        x86_load(job, (translated_value){VALUE_SYMBOL, .place = place}, 8, RDX);
        EMIT("mov %%rax, %%rcx\nsub %%rdx, %%rcx\ncmp $%" PRIu64 ", %%rcx\njae .L%u", place->size,
             other);
        EMIT("add %zu(%%r15), %%rcx\nlea %" PRIu64 "(%%rcx), %%rax\n.L%u:", X86_TILE(parameters),
             place->parameter_offset, other);
    }
    x86_store(job, RAX, to);
}

// Otherwise only shared memory has addresses of its own.
static bool write_cvta(x86_writer *job, const translated_step *step) {
    if (!x86_has_scalars(step, 2) || !step->type.size)
        return false;
    if (!job)
        return true;
    translated_value to = translate_operand(step, 0), from = translate_operand(step, 1);
    if (translate_has(step, "param") && !translate_has(step, "to") &&
        job->function->ptx->is_kernel) {
        write_generic_parameter(job, to, from);
        return true;
    }
    if (!translate_names_shared(step)) {
        write_copy(job, to, from, step->type);
        return true;
    }
    bool is_to_shared = translate_has(step, "to");
    x86_load(job, from, is_to_shared ? step->type.size : 4, RAX);
    EMIT("%s", is_to_shared ? "sub %r12d, %eax" : "mov %eax, %eax\nadd %r12, %rax");
    x86_store(job, RAX, to);
    return true;
}

bool x86_write_move(x86_writer *job, const translated_step *step) {
    return translate_is(step, "mov")    ? write_mov(job, step)
           : translate_is(step, "selp") ? write_selection(job, step)
                                        : translate_is(step, "cvta") && write_cvta(job, step);
}
