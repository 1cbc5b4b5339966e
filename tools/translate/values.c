// Moves values between their places and the CPU's registers.
#include "tools/translate/x86.h"

#include <inttypes.h>
#include <string.h>

const char *x86_name(int cpu, uint32_t size) {
    static const char *const integers[XMM0][4] = {
        {"%al", "%ax", "%eax", "%rax"},      {"%cl", "%cx", "%ecx", "%rcx"},
        {"%dl", "%dx", "%edx", "%rdx"},      {"%bl", "%bx", "%ebx", "%rbx"},
        {"%sil", "%si", "%esi", "%rsi"},     {"%dil", "%di", "%edi", "%rdi"},
        {"%r8b", "%r8w", "%r8d", "%r8"},     {"%r9b", "%r9w", "%r9d", "%r9"},
        {"%r10b", "%r10w", "%r10d", "%r10"}, {"%r11b", "%r11w", "%r11d", "%r11"}};
    static const char *const floats[] = {"%xmm0",  "%xmm1",  "%xmm2",  "%xmm3", "%xmm4",  "%xmm5",
                                         "%xmm6",  "%xmm7",  "%xmm8",  "%xmm9", "%xmm10", "%xmm11",
                                         "%xmm12", "%xmm13", "%xmm14", "%xmm15"};
    return cpu >= XMM0 ? floats[cpu - XMM0] : integers[cpu][__builtin_ctz(size | 8)];
}

const char *x86_suffix(uint32_t size) {
    return size == 8 ? "q" : "l";
}

const char *x86_float_suffix(uint32_t size) {
    return size == 8 ? "sd" : "ss";
}

uint32_t x86_new_label(x86_writer *job) {
    return ++job->module->label_count;
}

const char *x86_constant(x86_writer *job, uint64_t bits) {
    const char **known =
        (const char **)ts_map_at(ts_scratch, &job->module->constants, &bits, sizeof bits);
    if (!*known) {
        uint32_t label = x86_new_label(job);
        ts_addf(&job->module->read_only, ".balign 16\n.L%u: .quad %" PRIu64 ", 0\n", label, bits);
        *known = ts_format(".L%u(%%rip)", label);
    }
    return *known;
}

static int64_t extended(int64_t number, translated_type from) {
    uint32_t unused = 64 - 8 * TS_MIN(from.size, 8);
    uint64_t high = (uint64_t)number << unused;
    return from.kind == 'p'   ? number != 0
           : from.kind == 's' ? (int64_t)high >> unused
                              : (int64_t)(high >> unused);
}

static void load_symbol(x86_writer *job, const translated_place *place, int64_t offset, int cpu) {
    const char *name = x86_name(cpu, 8);
    switch (place->kind) {
    case PLACE_FRAME:
        if (place->alignment <= 16) {
            EMIT("lea %" PRId64 "(%%rbp), %s", place->offset + (int32_t)offset, name);
            return;
        }
        EMIT("lea %" PRId64 "(%%rbp), %s\nand $-%" PRIu64 ", %s",
             place->offset + (int64_t)place->alignment - 16, name, place->alignment, name);
        break;
    case PLACE_PARAMETERS:
        EMIT("mov %zu(%%r15), %s", X86_TILE(parameters), name);
        offset += place->offset;
        break;
    case PLACE_SHARED:
        EMIT("mov $%" PRId64 ", %s", place->offset + offset, name);
        return;
    case PLACE_DYNAMIC_SHARED:
        EMIT("mov %zu(%%r15), %s", X86_TILE(dynamic_offset), x86_name(cpu, 4));
        break;
    case PLACE_DATA:
        // Variables can be too large for an address relative to the code.
        EMIT("mov %s_address(%%rip), %s", place->label, name);
        break;
    case PLACE_CODE:
        if (place->label)
            EMIT("lea %s(%%rip), %s", place->label, name);
        else
            EMIT("mov $0, %s", name);
    }
    if (offset)
        EMIT("lea %" PRId32 "(%s), %s", (int32_t)offset, name, name);
}

static const char *location_of(translated_value value, uint32_t size) {
    if (!value.reg)
        return value.text;
    return value.reg->cpu >= 0 ? x86_name(value.reg->cpu, size)
                               : ts_format("%d(%%rbp)", value.reg->slot);
}

static bool is_in_xmm(translated_value value) {
    return value.reg && value.reg->cpu >= XMM0;
}

static void extend(x86_writer *job, const char *source, translated_type from, uint32_t size,
                   int cpu) {
    if (from.size < size && from.kind == 's')
        EMIT("movs%c%s %s, %s", "bw l"[from.size - 1], x86_suffix(size), source,
             x86_name(cpu, size));
    else if (from.size < 4)
        EMIT("movz%cl %s, %s", "bw"[from.size - 1], source, x86_name(cpu, 4));
    else if (from.size < size || source != x86_name(cpu, size))
        EMIT("mov %s, %s", source, x86_name(cpu, from.size));
}

void x86_load_extended(x86_writer *job, translated_value value, translated_type from, uint32_t size,
                       int cpu) {
    from.size = TS_MIN(from.size, size);
    if (value.kind == VALUE_SYMBOL) {
        load_symbol(job, value.place, value.number, cpu);
    } else if (value.kind != VALUE_REGISTER && value.kind != VALUE_MEMORY) {
        int64_t number = extended(value.number, from);
        EMIT("mov $%" PRId64 ", %s", size == 8 ? number : (int32_t)number, x86_name(cpu, size));
    } else if (is_in_xmm(value)) {
        EMIT("movq %s, %s", location_of(value, 8), x86_name(cpu, 8));
        extend(job, x86_name(cpu, from.size), from, size, cpu);
    } else {
        extend(job, location_of(value, from.size), from, size, cpu);
    }
    if (value.is_negated && from.kind == 'p')
        EMIT("xor $1, %s", x86_name(cpu, 4));
}

void x86_load(x86_writer *job, translated_value value, uint32_t size, int cpu) {
    if (cpu < XMM0) {
        x86_load_extended(job, value, (translated_type){'b', size}, TS_MAX(size, 4), cpu);
        return;
    }
    const char *source = x86_float_source(job, value, size, cpu), *name = x86_name(cpu, size);
    if (source != name)
        EMIT("mov%s %s, %s", *source == '%' ? "aps" : x86_float_suffix(size), source, name);
}

const char *x86_source(x86_writer *job, translated_value value, translated_type type, int spare) {
    uint32_t size = TS_MAX(type.size, 4);
    int64_t number = extended(value.number, type);
    if (value.kind == VALUE_NUMBER && (size == 4 || number == (int32_t)number))
        return ts_format("$%" PRId32, (int32_t)number);
    if (type.size >= 4 && !is_in_xmm(value) &&
        (value.kind == VALUE_REGISTER || value.kind == VALUE_MEMORY))
        return location_of(value, size);
    x86_load_extended(job, value, type, size, spare);
    return x86_name(spare, size);
}

const char *x86_float_source(x86_writer *job, translated_value value, uint32_t size, int spare) {
    if (value.kind == VALUE_NUMBER)
        return x86_constant(job, size == 8 ? (uint64_t)value.number : (uint32_t)value.number);
    if (value.kind == VALUE_REGISTER && (value.reg->cpu < 0 || is_in_xmm(value)))
        return location_of(value, size);
    x86_load(job, value, size, RDX);
    EMIT("movq %%rdx, %s", x86_name(spare, 8));
    return x86_name(spare, 8);
}

void x86_store(x86_writer *job, int cpu, translated_value result) {
    if (!result.reg || result.reg->cpu == cpu)
        return;
    uint32_t size = result.reg->size >= 8 ? 8 : 4;
    bool is_from_xmm = cpu >= XMM0, is_to_xmm = is_in_xmm(result);
    const char *move = is_from_xmm && is_to_xmm   ? "aps"
                       : is_from_xmm || is_to_xmm ? (size == 8 ? "q" : "d")
                                                  : "";
    EMIT("mov%s %s, %s", move, x86_name(cpu, size), location_of(result, size));
}

int x86_result_register(const x86_writer *job, bool is_float) {
    const translated_register *result = translate_operand(job->step, 0).reg;
    bool fits = result && result->cpu >= 0 && (result->cpu >= XMM0) == is_float;
    for (size_t index = 2; fits && index < job->step->operands.count; index++)
        fits = translate_operand(job->step, index).reg != result;
    return fits ? result->cpu : is_float ? XMM0 : RAX;
}

const char *x86_opposite(const char *condition) {
    static const char *const pairs[] = {"e", "ne", "l", "ge", "g", "le",
                                        "b", "ae", "a", "be", "p", "np"};
    size_t index = 0;
    while (index + 1 < TS_COUNT(pairs) && !ts_equal(pairs[index], condition))
        index++;
    return pairs[index ^ 1];
}

const char *x86_test(x86_writer *job, translated_value predicate) {
    const char *condition = "ne";
    if (predicate.reg && predicate.reg == job->flags_predicate && job->flags_step == job->index) {
        condition = job->flags_condition;
    } else if (predicate.kind == VALUE_REGISTER && !is_in_xmm(predicate)) {
        EMIT("testb $1, %s", location_of(predicate, 1));
    } else {
        x86_load(job, predicate, 4, RDX);
        EMIT("test %%edx, %%edx");
    }
    job->flags_predicate = NULL;
    return predicate.is_negated ? x86_opposite(condition) : condition;
}

void x86_set_predicate(x86_writer *job, const char *condition) {
    translated_value result = translate_operand(job->step, 0);
    const translated_step *next = job->step + 1;
    while (next->ptx && next->ptx->kind != TS_PTX_INSTRUCTION && !next->is_target)
        next++;
    bool selects = next->ptx && translate_is(next, "selp") && !next->ptx->guard &&
                   x86_write_move(NULL, next) && translate_operand(next, 3).reg == result.reg;
    if (result.reg && !job->module->has_lines && !job->function->is_followed &&
        !job->step->ptx->guard && (selects || next->guard.reg == result.reg)) {
        job->flags_predicate = result.reg;
        job->flags_condition = condition;
        job->flags_step = next - job->function->steps;
        if (result.reg->reads == 1 && result.reg->writes == 1 && !result.reg->has_place)
            return;
    }
    int cpu = x86_result_register(job, false);
    EMIT("set%s %%al\nmovzbl %%al, %s", condition, x86_name(cpu, 4));
    x86_store(job, cpu, result);
}

// A debugger shows the variables of the scope that the code lies in, so with lines it stays here.
uint32_t x86_begin_rare(x86_writer *job, uint32_t label) {
    uint32_t back = x86_new_label(job);
    if (job->module->has_lines) {
        EMIT("jmp .L%u", back);
    } else {
        EMIT(".L%u:", back);
        job->out = &job->rare;
    }
    EMIT(".L%u:", label);
    return back;
}

void x86_end_rare(x86_writer *job, uint32_t back, uint32_t next) {
    if (next || !job->module->has_lines)
        EMIT("jmp .L%u", next ?: back);
    job->out = &job->module->code;
    if (job->module->has_lines)
        EMIT(".L%u:", back);
}

bool x86_has_scalars(const translated_step *step, size_t count) {
    TS_EACH (operand, step->operands) {
        const translated_value *cell = operand->cells.items;
        if (operand->cells.count != 1 || operand->is_address || (cell->reg && cell->text) ||
            (cell->is_negated && (!cell->reg || cell->reg->size != 1)) ||
            (cell->reg && cell->number))
            return false;
    }
    return step->operands.count == count && translate_operand(step, 0).kind == VALUE_REGISTER;
}

bool x86_has_only(const translated_step *step, const char *words) {
    TS_EACH (modifier, step->ptx->modifiers) {
        size_t length = strlen(*modifier);
        const char *at = strstr(words, *modifier);
        while (at && ((at > words && at[-1] != ' ') || at[length] > ' '))
            at = strstr(at + 1, *modifier);
        if (!at && !ts_ptx_type_size(*modifier) && !ts_equal(*modifier, "pred"))
            return false;
    }
    return true;
}
