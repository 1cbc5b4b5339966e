// Writes a function: its prologue, and then each step by the family that knows it.
#include "tools/translate/debug.h"

#include <inttypes.h>
#include <string.h>

const char *translate_label(const translated_function *function, size_t statement) {
    return ts_format(".L%u_%zu", function->number, statement);
}

static const char *unknown_name_in(const translated_step *step) {
    TS_EACH (operand, step->operands)
        TS_EACH (cell, operand->cells)
            if (cell->kind == VALUE_UNKNOWN)
                return cell->text;
    return step->ptx->guard && !step->guard.reg ? step->ptx->guard : NULL;
}

static bool write_inline(x86_writer *job, const translated_step *step) {
    static x86_family *const families[] = {x86_write_move,  x86_write_access, x86_write_integer,
                                           x86_write_float, x86_write_half,   x86_write_control};
    for (size_t index = 0; index < TS_COUNT(families); index++)
        if (families[index](job, step))
            return true;
    return false;
}

bool x86_makes_call(const translated_step *step) {
    return step->ptx->kind == TS_PTX_INSTRUCTION &&
           (translate_is(step, "call") || x86_is_barrier(step) || !write_inline(NULL, step));
}

static void write_instruction(x86_writer *job) {
    const translated_step *step = job->step;
    const char *unknown = unknown_name_in(step);
    bool branches = translate_is(step, "bra") && step->targets.count && !unknown;
    uint32_t skip = step->guard.reg && !branches ? x86_new_label(job) : 0;
    job->cells_used = 0;
    debug_before_instruction(job);
    x86_follow_guard(job);
    if (skip) {
        const char *condition = x86_opposite(x86_test(job, step->guard));
        EMIT("j%s .L%u", condition, skip);
    }
    if (unknown) {
        x86_call_runtime(job, ts_format("the name %s", unknown), &(translated_step){0}, true);
    } else {
        x86_check_accumulator(job);
        x86_follow_before(job);
        x86_read_special_registers(job);
        if (!write_inline(job, step))
            x86_call_runtime(job, x86_opcode(step), step, false);
        debug_after_instruction(job);
        x86_follow_after(job);
    }
    if (skip)
        EMIT(".L%u:", skip);
}

static void find_holders(x86_writer *job) {
    const translated_function *function = job->function;
    for (int cpu = 0; cpu < CPU_REGISTERS; cpu++)
        if (job->holders[cpu] && job->holders[cpu]->last < job->index)
            job->holders[cpu] = NULL;
    for (; job->registers_begun < function->registers.count; job->registers_begun++) {
        translated_register *reg = function->registers.items[job->registers_begun];
        if (reg->first > job->index)
            break;
        if (reg->cpu >= 0)
            job->holders[reg->cpu] = reg;
    }
}

// Bytes past the last parameter may not be there to read.
static void copy_parameter(x86_writer *job, translated_place *place) {
    uint64_t whole = place->size / 8 * 8;
    x86_load(job, (translated_value){VALUE_SYMBOL, .place = place}, 8, RDI);
    x86_copy(job, (int64_t)place->parameter_offset, "%rsi", 0, "%rdi", whole);
    for (uint32_t size = 4; size; size /= 2)
        if (place->size & size) {
            EMIT("mov %1$" PRIu64 "(%%rsi), %2$s\nmov %2$s, %3$" PRIu64 "(%%rdi)",
                 place->parameter_offset + whole, x86_name(RAX, size), whole);
            whole += size;
        }
}

static void write_prologue(x86_writer *job) {
    const translated_function *function = job->function;
    uint32_t overflow = x86_new_label(job);
    EMIT("push %%rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %%rbp, -16\nmov %%rsp, %%rbp\n"
         ".cfi_def_cfa_register %%rbp");
    debug_begin_function(job);
    EMIT("lea -%u(%%rsp), %%rax\ncmp %zu(%%r14), %%rax\njb .L%u", function->frame_size,
         X86_THREAD(stack_low), overflow);
    uint32_t back = x86_begin_rare(job, overflow);
    x86_exit(job, true);
    x86_end_rare(job, back, 0);
    EMIT("mov %%rax, %%rsp\nlea %s(%%rip), %%rax\nmov %%rax, -%d(%%rbp)",
         translate_write_locals(job->module, function), TS_LAYOUT_SLOT);
    for (int32_t index = 0; index < (int32_t)function->bounds_count; index++)
        EMIT("movq $0, %d(%%rbp)", function->bounds + 16 * index + 8);
    if (function->is_followed && function->ptx->is_kernel)
        EMIT("movb $0, %zu(%%r14)", X86_THREAD(is_followed));
    if (!job->module->has_lines)
        EMIT("mov %%rbx, -%d(%%rbp)", X86_SAVED_RBX);
    if (function->ptx->is_kernel)
        TS_EACH (variable, function->ptx->parameters) {
            translated_place *place = translate_place_of(job->module, variable);
            if (!place || place->kind != PLACE_FRAME)
                continue;
            EMIT("mov %zu(%%r15), %%rsi", X86_TILE(parameters));
            copy_parameter(job, place);
        }
}

// Two units may each have a function of their own with one name. And cuda-gdb sets no breakpoint
// under a symbol that a launch stub has too, so only debug information has a kernel's plain name.
static const char *symbol_of(translation *module, const translated_function *function) {
    const char *key = ts_format("function %s", function->ptx->name);
    void **is_taken = ts_map_at(ts_scratch, &module->strings, key, strlen(key));
    const char *name = function->ptx->name;
    if (*is_taken || (function->ptx->is_kernel && module->has_lines && function->has_locations))
        name = ts_format("%s.%u", name, function->number);
    *is_taken = module;
    return translate_quoted(name);
}

void translate_write_function(translation *module, translated_function *function) {
    x86_writer *job = &(x86_writer){module, function, .out = &module->code};
    const char *symbol = symbol_of(module, function);
    // With no line to go by, a debugger breaks at the symbol, which must then be at a safepoint.
    if (function->ptx->is_kernel && module->has_lines && !function->has_locations)
        job->entry_symbol = symbol;
    EMIT(".p2align 4\n.type %s, @function", symbol);
    if (!job->entry_symbol)
        EMIT("%s:", symbol);
    EMIT("%s:\n.cfi_startproc", function->place.label);
    size_t start = module->code.length;
    translate_find_quiet_steps(function);
    translate_find_early_uses(function);
    x86_begin_lines(job);
    write_prologue(job);
    debug_end_prologue(job);
    for (; job->index < function->ptx->statements.count; job->index++) {
        if (function->steps[job->index].is_target)
            x86_finish_following(job);
        job->step = &function->steps[job->index];
        find_holders(job);
        debug_begin_statement(job);
        x86_follow_lines(job);
        bool is_instruction = job->step->ptx->kind == TS_PTX_INSTRUCTION;
        if (module->has_lines || job->step->is_target)
            EMIT("%s:", translate_label(function, job->index));
        x86_follow_join(job);
        if (is_instruction)
            write_instruction(job);
    }
    EMIT("%s:", translate_label(function, job->index));
    x86_return(job);
    if (module->has_lines) {
        const char *code = ts_keep(ts_scratch, ts_string(&module->code) + start);
        module->code.length = start;
        x86_add_without_reloads(&module->code, function, code);
    }
    debug_end_function(job);
    EMIT("%s%s:\n.cfi_endproc\n.size %s, . - %s", ts_string(&job->rare), function->end_label,
         symbol, symbol);
    x86_end_lines(job);
}
