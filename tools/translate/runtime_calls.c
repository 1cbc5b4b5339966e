// Writes the calls of the executor's hooks, and of the instructions that the runtime carries out.
#include "tools/translate/x86.h"

#include <inttypes.h>
#include <string.h>

// A stub moves the registers below one of these. Under --races, each access calls two stubs.
static const int STUB_LIMITS[] = {XMM2 + 2, XMM2 + 6, CPU_REGISTERS};

static int stub_limit(const x86_writer *job) {
    const int *limit = STUB_LIMITS;
    for (int cpu = 0; cpu < CPU_REGISTERS; cpu++)
        while (job->holders[cpu] && cpu >= *limit)
            limit++;
    return *limit;
}

static void move_all(ts_text *out, int limit, bool saves) {
    for (int cpu = RBX; cpu < limit; cpu++)
        if (cpu != XMM0 && cpu != XMM1)
            ts_addf(out, saves ? "movq %1$s, -%2$d(%%rbp)\n" : "movq -%2$d(%%rbp), %1$s\n",
                    x86_name(cpu, 8), 8 * (cpu + 1));
}

static void begin_stub(ts_text *out, const char *name) {
    ts_addf(out,
            ".p2align 4\n.type __tilescope_%1$s, @function\n__tilescope_%1$s:\n.L%1$s:\n"
            ".cfi_startproc\n",
            name);
}

static void end_stub(ts_text *out, const char *name) {
    ts_addf(out, ".cfi_endproc\n.size __tilescope_%1$s, . - .L%1$s\n", name);
}

static void write_jump(ts_text *out, const char *name, const char *first, size_t hook) {
    begin_stub(out, name);
    ts_addf(out, "%sjmp *%zu(%%r15)\n", first, hook);
    end_stub(out, name);
}

#define LAYOUT(field) offsetof(ts_frame_layout, field)
#define LOCAL(field) offsetof(ts_local_variable, field)

// It finds the frame that has the pointer in xmm1, or else the address in rax, and there the
// nearest variable. It sets the zero flag and gives its bounds if the access lies within them.
static void write_local_search(ts_text *out) {
    begin_stub(out, "find_local");
    ts_addf(out,
            "push %%rsi\n.cfi_adjust_cfa_offset 8\npush %%rdi\n.cfi_adjust_cfa_offset 8\n"
            "movq %%xmm1, %%rsi\nmov %%rsi, %%rdx\nsub %zu(%%r14), %%rdx\ncmp %zu(%%r14), %%rdx\n"
            "cmovae %%rax, %%rsi\nmov %%rbp, %%rdx\n",
            X86_THREAD(stack_low), X86_THREAD(stack_size));
    // Only a call from translated code returns to a safepoint.
    ts_add(out, "1: cmp %rdx, %rsi\njb 2f\nmov 8(%rdx), %rdi\ncmpw $0x51f, 1(%rdi)\njne 4f\n"
                "mov (%rdx), %rdx\njmp 1b\n");
    ts_addf(out,
            "2: mov -%d(%%rdx), %%rdi\nnot %%rsi\nadd %%rdx, %%rsi\nadd %zu(%%rdi), %%rsi\n"
            "shr $%d, %%rsi\ncmp %zu(%%rdi), %%rsi\njae 3f\nmovzwl %zu(%%rdi,%%rsi,2), %%esi\n"
            "imul $%zu, %%esi\nadd %zu(%%rdi), %%rsi\n",
            TS_LAYOUT_SLOT, LAYOUT(top), __builtin_ctz(TS_LOCAL_GRANULE), LAYOUT(granules),
            LAYOUT(nearest), sizeof(ts_local_variable), LAYOUT(variables));
    ts_addf(
        out,
        "add %zu(%%rsi), %%rdx\nand %zu(%%rsi), %%rdx\nadd %zu(%%rsi), %%rdx\n"
        "cmp %%rdx, %%rax\njb 4f\nmov %zu(%%rsi), %%rsi\nadd %%rdx, %%rsi\nmovzbl %%cl, %%edi\n"
        "add %%rax, %%rdi\ncmp %%rsi, %%rdi\nja 4f\nmov %%rsi, %%rcx\nxor %%esi, %%esi\njmp 4f\n",
        LOCAL(base), LOCAL(mask), LOCAL(offset), LOCAL(size));
    ts_add(out, "3: test %rsp, %rsp\n4: pop %rdi\n.cfi_adjust_cfa_offset -8\npop %rsi\n"
                ".cfi_adjust_cfa_offset -8\nret\n");
    end_stub(out, "find_local");
}

static void write_saving_stubs(translation *module, int limit) {
    ts_text *out = &module->code;
    const char *name = ts_format("before_admit%d", limit);
    // The address is in rax, `how` in ecx and the span in rdx. The second entry has in xmm1 the
    // pointer that the address was derived from. The third only prepares the hook's arguments.
    begin_stub(out, name);
    ts_addf(out,
            "movq %%rax, %%xmm1\n.L%1$s_derived: movq %%rdx, %%xmm0\nmov %%rax, %%rdx\n"
            "sub %2$zu(%%r14), %%rdx\ncmp %3$zu(%%r14), %%rdx\njae 1f\nlea -1(%%rcx), %%edx\n"
            "test %%dl, %%al\njne 1f\ncall .Lfind_local\njne .L%1$s_outside\nret\n"
            ".L%1$s_outside: pxor %%xmm0, %%xmm0\n1:\n",
            name, X86_THREAD(stack_low), X86_THREAD(stack_size));
    if (!module->has_lines)
        move_all(out, limit, true);
    ts_add(out, "mov %rax, %rdi\nmov %ecx, %esi\nmovq %xmm0, %rdx\nmov %r14, %rcx\n"
                "test %rsp, %rsp\nret\n");
    end_stub(out, name);
    if (module->follows_shuffles) {
        ts_text first = {0};
        if (!module->has_lines)
            move_all(&first, limit, true);
        ts_add(&first, "mov %rdx, %rdi\nmov %rcx, %r8\nmov %rax, %rcx\nmov %rbp, %rsi\n"
                       "mov %r14, %rdx\n");
        write_jump(out, ts_format("follow%d", limit), ts_string(&first), X86_TILE(follow));
    }
    for (int saves = 0; saves < 2 && !module->has_lines; saves++) {
        name = ts_format("%s%d", saves ? "save" : "restore", limit);
        begin_stub(out, name);
        move_all(out, limit, saves);
        ts_add(out, "ret\n");
        end_stub(out, name);
    }
}

void x86_write_stubs(translation *module) {
    ts_text *out = &module->code;
    write_jump(out, "safepoint", "", X86_TILE(hooks.safepoint));
    write_jump(out, "safepoint_after_admit", ts_format("mov %%rax, -%d(%%rbp)\n", X86_SAVED_RAX),
               X86_TILE(hooks.safepoint));
    write_jump(out, "decode", "", X86_TILE(hooks.decode));
    write_local_search(out);
    ts_addf(&module->read_only, ".balign 8\n.Lno_locals: .zero %zu\n", sizeof(ts_frame_layout));
    for (size_t index = 0; index < TS_COUNT(STUB_LIMITS); index++)
        write_saving_stubs(module, STUB_LIMITS[index]);
}

void x86_prepare_admit(x86_writer *job, uint32_t how, uint32_t origin) {
    static const char *const ENTRIES[] = {
        "", [TS_FROM_LOCAL] = "_outside", [TS_FROM_ARGUMENT] = "_derived", [TS_FROM_LAUNCH] = ""};
    if ((origin & TS_ORIGIN_KIND) == TS_FROM_ARGUMENT)
        EMIT("movq %u(%%rbp), %%xmm1", origin >> TS_ORIGIN_SHIFT);
    EMIT("mov $%u, %%ecx\ncall .Lbefore_admit%d%s", how, stub_limit(job),
         ENTRIES[origin & TS_ORIGIN_KIND]);
}

void x86_call_follower(x86_writer *job, uint32_t terms) {
    EMIT("lea .L%u(%%rip), %%rdx\ncall .Lfollow%d", terms, stub_limit(job));
}

static void move_register(x86_writer *job, const translated_register *reg, bool saves) {
    if (reg && reg->cpu >= 0)
        ts_addf(job->out, saves ? "movq %1$s, %2$d(%%rbp)\n" : "movq %2$d(%%rbp), %1$s\n",
                x86_name(reg->cpu, 8), reg->slot);
}

static void move_registers(x86_writer *job, bool is_rare, bool saves) {
    if (is_rare && !job->module->has_lines)
        EMIT("call .L%s%d", saves ? "save" : "restore", stub_limit(job));
    for (int cpu = 0; cpu < CPU_REGISTERS && !is_rare; cpu++)
        move_register(job, job->holders[cpu], saves);
}

void x86_save_registers(x86_writer *job, bool is_rare) {
    move_registers(job, is_rare, true);
}

void x86_restore_registers(x86_writer *job, bool is_rare) {
    move_registers(job, is_rare, false);
}

void x86_call_hook(x86_writer *job, size_t hook) {
    EMIT("mov %%r14, %%rdi\ncall *%zu(%%r15)", hook);
    x86_safepoint(job, NULL);
}

static bool is_predicate(const translated_value *value) {
    return value->reg && value->reg->size == 1;
}

bool x86_needs_cell(const translated_operand *operand, const translated_value *cell) {
    return cell->kind != VALUE_REGISTER || (cell->is_negated && is_predicate(cell)) ||
           (operand->is_address && cell == operand->cells.items);
}

static int32_t take_cell(x86_writer *job) {
    return job->function->cells + X86_CELL * (int32_t)job->cells_used++;
}

static int32_t fill_cell(x86_writer *job, const translated_operand *operand,
                         const translated_value *value) {
    if (!x86_needs_cell(operand, value))
        return value->reg->slot;
    int32_t cell = take_cell(job);
    if (value->kind == VALUE_SINK)
        return cell;
    uint32_t size = value->reg ? TS_MIN(value->reg->size, 8) : value->kind == VALUE_MEMORY ? 4 : 8;
    x86_load_extended(job, *value, (translated_type){is_predicate(value) ? 'p' : 'b', size}, 8,
                      RAX);
    if (value->reg && value->number)
        EMIT("mov $%" PRId64 ", %%rdx\nadd %s, %s", value->number, x86_name(RDX, TS_MAX(size, 4)),
             x86_name(RAX, TS_MAX(size, 4)));
    // Without a space, a variable's name means its generic address.
    if (operand->is_address && translate_is_in_shared(value->place) &&
        !translate_names_shared(job->step))
        EMIT("add %%r12, %%rax");
    EMIT("mov %%rax, %d(%%rbp)", cell);
    return cell;
}

static const char *label_of_data(x86_writer *job, const char *directive) {
    const char **known =
        (const char **)ts_map_at(ts_scratch, &job->module->strings, directive, strlen(directive));
    if (!*known) {
        *known = ts_format(".L%u", x86_new_label(job));
        ts_addf(&job->module->read_only, "%s: %s\n", *known, directive);
    }
    return *known;
}

static void move_operands(x86_writer *job, const translated_step *step, bool saves) {
    TS_EACH (operand, step->operands)
        TS_EACH (cell, operand->cells)
            move_register(job, cell->reg, saves);
}

void x86_call_runtime(x86_writer *job, const char *opcode, const translated_step *step,
                      bool is_rare) {
    ts_text counts = {0}, cells = {0};
    uint32_t cell_count = 0, cells_before = job->cells_used, record = x86_new_label(job);
    ts_add(&counts, ".byte ");
    TS_EACH (operand, step->operands) {
        ts_addf(&counts, "%zu, ", operand->cells.count);
        cell_count += operand->cells.count;
        TS_EACH (cell, operand->cells)
            ts_addf(&cells, ", %d", fill_cell(job, operand, cell));
    }
    ts_add(&counts, "0");
    job->cells_used = cells_before;
    const char *name = label_of_data(job, ts_format(".string %s", translate_quoted(opcode)));
    ts_addf(&job->module->data,
            ".balign 8\n.L%u: .quad .Ldecode, 0, 0, 0, 0, %s, %s\n.long %zu%s\n", record, name,
            label_of_data(job, ts_string(&counts)), step->operands.count | cell_count << 16,
            ts_string(&cells));
    x86_save_registers(job, is_rare);
    if (is_rare)
        move_operands(job, step, true);
    EMIT("lea .L%u(%%rip), %%rdi\nmov %%rbp, %%rsi\nmov %%r14, %%rdx\ncall *(%%rdi)", record);
    x86_safepoint(job, NULL);
    x86_restore_registers(job, is_rare);
    if (is_rare)
        move_operands(job, step, false);
}

// What cells cannot tell becomes a modifier.
const char *x86_opcode(const translated_step *step) {
    ts_text text = {0};
    ts_add(&text, step->ptx->name);
    TS_EACH (modifier, step->ptx->modifiers)
        ts_addf(&text, ".%s", *modifier);
    for (size_t index = 0; index < step->operands.count; index++) {
        const translated_value *value = step->operands.items[index].cells.items;
        if (!value || !value->reg)
            continue;
        if (value->is_negated && !is_predicate(value))
            ts_addf(&text, ".%zu:-", index);
        if (value->text)
            ts_addf(&text, ".%zu:%s", index, value->text);
        if (index == 3 && translate_is(step, "cp") && is_predicate(value))
            ts_add(&text, ".ignore");
    }
    return ts_string(&text);
}

void x86_fall_back_if(x86_writer *job, const char *condition, uint32_t *done) {
    uint32_t label = x86_new_label(job);
    *done = *done ?: x86_new_label(job);
    EMIT("j%s .L%u", condition, label);
    uint32_t back = x86_begin_rare(job, label);
    x86_call_runtime(job, x86_opcode(job->step), job->step, true);
    x86_end_rare(job, back, *done);
}

void x86_end_fallback(x86_writer *job, uint32_t done) {
    if (done)
        EMIT(".L%u:", done);
}

// Each becomes a register that lives in a cell.
void x86_read_special_registers(x86_writer *job) {
    TS_EACH (operand, job->step->operands)
        TS_EACH (cell, operand->cells) {
            if (cell->kind != VALUE_SPECIAL)
                continue;
            const char *opcode = ts_format("special.%s", cell->text);
            bool is_predicate = job->step->type.kind == 'p';
            translated_register held = {
                .size = is_predicate ? 1 : 8, .slot = take_cell(job), .cpu = -1};
            *cell = (translated_value){VALUE_REGISTER, cell->is_negated,
                                       .reg = ts_copy(ts_scratch, &held, sizeof held)};
            translated_value result = {VALUE_REGISTER, .reg = cell->reg};
            translated_operand only = {{&result, 1}};
            x86_call_runtime(job, opcode, &(translated_step){.operands = {&only, 1}}, false);
        }
}
