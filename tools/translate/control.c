// Writes branches, calls, returns and the barrier of a whole tile.
#include "tools/translate/debug.h"

#include <inttypes.h>

void x86_exit(x86_writer *job, bool has_overflowed) {
    EMIT("mov $%d, %%esi", has_overflowed);
    x86_call_hook(job, X86_TILE(hooks.exit));
    EMIT("ud2");
}

// A debugger would step from a kernel's end into its caller.
void x86_return(x86_writer *job) {
    if (job->function->ptx->is_kernel && job->module->has_lines) {
        x86_exit(job, false);
        return;
    }
    debug_before_return(job);
    if (!job->module->has_lines)
        EMIT("mov -%d(%%rbp), %%rbx", X86_SAVED_RBX);
    EMIT("leave\n.cfi_remember_state\n.cfi_def_cfa %%rsp, 8\nret\n.cfi_restore_state");
}

static void end_turn(x86_writer *job, bool is_rare) {
    x86_save_registers(job, is_rare);
    x86_call_hook(job, X86_TILE(hooks.end_budget));
    x86_restore_registers(job, is_rare);
}

// Every loop gives the executor a chance to run another thread.
static void spend_budget(x86_writer *job, const char *within_budget) {
    EMIT("subl $1, %zu(%%r15)\njns %s", X86_TILE(budget), within_budget);
    end_turn(job, true);
}

// The condition may be only in the flags, so each way ends the turn for itself.
static void branch_after_turn(x86_writer *job, const char *condition, const char *target) {
    uint32_t past = x86_new_label(job);
    EMIT("j%s .L%u", x86_opposite(condition), past);
    end_turn(job, false);
    EMIT("jmp %s\n.L%u:", target, past);
    end_turn(job, false);
}

static void write_branch(x86_writer *job) {
    const translated_step *step = job->step;
    const char *target = translate_label(job->function, *step->targets.items);
    const char *condition = step->ptx->guard ? x86_test(job, step->guard) : NULL;
    if (*step->targets.items > job->index && x86_waits_for_warp(job)) {
        branch_after_turn(job, condition, target);
        return;
    }
    if (*step->targets.items > job->index) {
        EMIT("j%s %s", condition ?: "mp", target);
        return;
    }
    uint32_t past = x86_new_label(job);
    if (condition)
        EMIT("j%s .L%u", x86_opposite(condition), past);
    spend_budget(job, target);
    EMIT("jmp %s\n.L%u:", target, past);
}

static void write_jump_table(x86_writer *job) {
    const translated_step *step = job->step;
    uint32_t table = x86_new_label(job), begin = x86_new_label(job), past = x86_new_label(job);
    spend_budget(job, ts_format(".L%u", begin));
    EMIT(".L%u:", begin);
    x86_load(job, translate_operand(step, 0), 4, RAX);
    EMIT("mov %%eax, %%eax\ncmp $%zu, %%eax\njae .L%u\nlea .L%u(%%rip), %%rdx\n"
         "movslq (%%rdx,%%rax,4), %%rax\nadd %%rdx, %%rax\njmp *%%rax\n.L%u:",
         step->targets.count, past, table, past);
    x86_call_runtime(job, "trap", &(translated_step){0}, true);
    ts_addf(&job->module->read_only, ".balign 4\n.L%u:\n", table);
    TS_EACH (target, step->targets)
        ts_addf(&job->module->read_only, ".long %s - .L%u\n",
                translate_label(job->function, *target), table);
}

static bool is_parameter(translated_value value) {
    return value.kind == VALUE_SYMBOL && value.place->kind == PLACE_FRAME &&
           ts_equal(value.place->variable->space, "param");
}

uint64_t x86_argument_size(translated_value argument) {
    return is_parameter(argument) ? argument.place->size : argument.reg ? argument.reg->size : 8;
}

void x86_copy(x86_writer *job, int64_t from, const char *from_base, int64_t to, const char *to_base,
              uint64_t size) {
    if (size > 128) {
        uint32_t loop = x86_new_label(job);
        EMIT("mov $%" PRIu64 ", %%ecx\n.L%u: mov %" PRId64
             "(%s,%%rcx,8), %%rdx\nmov %%rdx, %" PRId64 "(%s,%%rcx,8)\nsub $1, %%ecx\njns .L%u",
             (size - 1) / 8, loop, from, from_base, to, to_base, loop);
        return;
    }
    for (int64_t done = 0; done < (int64_t)size; done += 8)
        EMIT("mov %" PRId64 "(%s), %%rdx\nmov %%rdx, %" PRId64 "(%s)", from + done, from_base,
             to + done, to_base);
}

static void pass(x86_writer *job, translated_value value, uint32_t offset, bool is_result) {
    uint64_t size = x86_argument_size(value);
    if (is_parameter(value) || size > 8) {
        if (value.reg)
            EMIT("lea %d(%%rbp), %%rax", value.reg->slot);
        else
            x86_load(job, value, 8, RAX);
        if (is_result)
            x86_copy(job, offset, "%rsp", 0, "%rax", size);
        else
            x86_copy(job, 0, "%rax", offset, "%rsp", size);
    } else if (is_result) {
        EMIT("mov %u(%%rsp), %%rax", offset);
        x86_store(job, RAX, value);
    } else {
        x86_load(job, value, 8, RAX);
        EMIT("mov %%rax, %u(%%rsp)", offset);
    }
}

static void pass_all(x86_writer *job, bool are_results) {
    uint32_t total = 0;
    TS_EACH (operand, job->step->operands)
        if (operand->is_list)
            TS_EACH (cell, operand->cells) {
                uint32_t offset = translate_add_argument(&total, x86_argument_size(*cell));
                if ((operand == job->step->operands.items) == are_results)
                    pass(job, *cell, offset, are_results);
            }
}

// Each result and argument is an operand, which is the parameter itself where there is one.
static void call_service(x86_writer *job, const char *name) {
    translated_step service = {0};
    TS_EACH (operand, job->step->operands)
        if (operand->is_list)
            TS_EACH (cell, operand->cells) {
                translated_value value = *cell;
                if (is_parameter(value)) {
                    translated_register held = {.slot = (int32_t)value.place->offset, .cpu = -1};
                    value = (translated_value){VALUE_REGISTER,
                                               .reg = ts_copy(ts_scratch, &held, sizeof held)};
                }
                translated_operand *added = TS_PUSH(ts_scratch, service.operands);
                *TS_PUSH(ts_scratch, added->cells) = value;
            }
    x86_call_runtime(job, ts_format("call.%s", name), &service, false);
}

// A pointer to no function of the module faults as an address does.
static void call_pointer(x86_writer *job, translated_value pointer) {
    uint32_t wild = x86_new_label(job), done = x86_new_label(job);
    x86_load(job, pointer, 8, RAX);
    EMIT("lea .Lcode(%%rip), %%rdx\ncmp %%rdx, %%rax\njb .L%1$u\nlea .Lcode_end(%%rip), %%rdx\n"
         "cmp %%rdx, %%rax\njae .L%1$u",
         wild);
    uint32_t back = x86_begin_rare(job, wild);
    x86_admit(job, 1);
    x86_call_runtime(job, "trap", &(translated_step){0}, true);
    x86_end_rare(job, back, done);
    x86_save_registers(job, false);
    EMIT("call *%%rax");
    x86_safepoint(job, NULL);
    x86_restore_registers(job, false);
    EMIT(".L%u:", done);
}

const translated_value *x86_callee_of(const translated_step *step) {
    TS_EACH (operand, step->operands)
        if (!operand->is_list) {
            const translated_value *callee = operand->cells.items;
            return callee->reg || (callee->place && callee->place->kind == PLACE_CODE) ? callee
                                                                                       : NULL;
        }
    return NULL;
}

static void write_call(x86_writer *job) {
    const translated_value *callee = x86_callee_of(job->step);
    if (callee->place && !callee->place->label) {
        call_service(job, callee->place->name);
        return;
    }
    pass_all(job, false);
    if (callee->place) {
        x86_save_registers(job, false);
        EMIT("call %s", callee->place->label);
        x86_safepoint(job, NULL);
        x86_restore_registers(job, false);
    } else {
        call_pointer(job, *callee);
    }
    pass_all(job, true);
}

bool x86_is_barrier(const translated_step *step) {
    return (translate_is(step, "bar") || translate_is(step, "barrier")) &&
           !translate_has(step, "warp") && !translate_has(step, "arrive");
}

static void write_barrier(x86_writer *job) {
    x86_save_registers(job, false);
    x86_call_hook(job, X86_TILE(hooks.barrier));
    x86_restore_registers(job, false);
}

static void write_exit(x86_writer *job) {
    if (translate_is(job->step, "ret") || job->function->ptx->is_kernel)
        x86_return(job);
    else
        x86_exit(job, false);
}

// The arguments of calls stay at the top of the stack, below what alloca gives.
static void write_alloca(x86_writer *job) {
    const translated_step *step = job->step;
    int64_t alignment = step->operands.count > 2 ? translate_operand(step, 2).number : 16;
    uint32_t overflow = x86_new_label(job), outgoing = job->function->outgoing_size;
    x86_load(job, translate_operand(step, 1), step->type.size, RCX);
    EMIT("lea %u(%%rsp), %%rax\nsub %%rcx, %%rax\njb .L%u\nand $-%" PRId64
         ", %%rax\nlea -%u(%%rax), %%rdx\ncmp %zu(%%r14), %%rdx\njb .L%u",
         outgoing, overflow, TS_MAX(alignment, 16), outgoing, X86_THREAD(stack_low), overflow);
    uint32_t back = x86_begin_rare(job, overflow);
    x86_exit(job, true);
    x86_end_rare(job, back, 0);
    EMIT("mov %%rdx, %%rsp");
    x86_store(job, RAX, translate_operand(step, 0));
}

static void write_stack_pointer(x86_writer *job) {
    if (translate_is(job->step, "stacksave")) {
        EMIT("mov %%rsp, %%rax");
        x86_store(job, RAX, translate_operand(job->step, 0));
    } else {
        x86_load(job, translate_operand(job->step, 0), 8, RAX);
        EMIT("mov %%rax, %%rsp");
    }
}

bool x86_write_control(x86_writer *job, const translated_step *step) {
    void (*write)(x86_writer * job) = NULL;
    if (step->targets.count)
        write = translate_is(step, "bra") ? write_branch : write_jump_table;
    else if (translate_is(step, "call") && x86_callee_of(step))
        write = write_call;
    else if (translate_is(step, "ret") || translate_is(step, "exit"))
        write = write_exit;
    else if (x86_is_barrier(step) && x86_has_only(step, "sync cta aligned") &&
             step->operands.count == 1 && translate_operand(step, 0).kind == VALUE_NUMBER &&
             !translate_operand(step, 0).number)
        write = write_barrier;
    else if (translate_is(step, "alloca") && step->type.size == 8 &&
             (x86_has_scalars(step, 2) || x86_has_scalars(step, 3)))
        write = write_alloca;
    else if ((translate_is(step, "stacksave") || translate_is(step, "stackrestore")) &&
             step->type.size == 8 && x86_has_scalars(step, 1))
        write = write_stack_pointer;
    if (write && job)
        write(job);
    return write;
}
