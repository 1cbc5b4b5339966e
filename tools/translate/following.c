// Tells the runtime how each instruction moves the values that shuffles.c has marked, as a list of
// ts_follow_term. Only a thread that holds a value from an absent lane makes those calls.
//
// Most terms need nothing that is known only as the code runs. They wait until the next list that
// does, or until the code branches, so that a run of instructions costs one test.
#include "tools/translate/x86.h"

static bool is_followed(translated_value value) {
    return value.reg && value.reg->is_followed;
}

static void add(x86_writer *job, ts_follow_action action, ts_follow_term place) {
    ts_addf(&job->terms, ".long %u, %d\n", action | place.space << 8 | (uint32_t)place.size << 16,
            place.at);
}

static void add_plain(x86_writer *job, ts_follow_action action, int32_t number) {
    add(job, action, (ts_follow_term){.at = number});
}

static ts_follow_term bytes_at(ts_follow_space space, int64_t offset, uint64_t size) {
    return (ts_follow_term){
        .space = space, .size = TS_MIN(size, UINT16_MAX), .at = (int32_t)offset};
}

static ts_follow_term place_of(translated_value value) {
    if (!is_followed(value))
        return (ts_follow_term){0};
    return value.reg->has_place ? bytes_at(TS_FOLLOW_FRAME, value.reg->slot, value.reg->size)
                                : bytes_at(TS_FOLLOW_REGISTER, value.reg->number, 1);
}

static void add_value(x86_writer *job, ts_follow_action action, translated_value value) {
    if (is_followed(value))
        add(job, action, place_of(value));
}

static void add_results(x86_writer *job, ts_follow_action action, const translated_step *step) {
    if (translate_has_result(step))
        TS_EACH (cell, step->operands.items->cells)
            add_value(job, action, *cell);
}

// Gives whether there are any.
static bool read_operands(x86_writer *job, size_t first) {
    size_t length = job->terms.length;
    for (size_t index = first; index < job->step->operands.count; index++)
        TS_EACH (cell, job->step->operands.items[index].cells)
            add_value(job, TS_FOLLOW_READ, *cell);
    return job->terms.length > length;
}

static void begin_value(x86_writer *job) {
    add_plain(job, TS_FOLLOW_BEGIN, 0);
    add_value(job, TS_FOLLOW_READ, job->step->guard);
}

typedef void value_loader(x86_writer *job);

// `load` puts the hook's values into rax and rcx. A list that may name the line needs a safepoint.
static void call_hook(x86_writer *job, value_loader *load, bool has_safepoint) {
    if (!job->terms.length)
        return;
    uint32_t list = x86_new_label(job), rare = x86_new_label(job);
    ts_addf(&job->module->read_only, ".balign 4\n.L%u:\n%s.long %d\n", list, ts_string(&job->terms),
            TS_FOLLOW_END);
    job->terms.length = 0;
    EMIT("cmpb $0, %zu(%%r14)\njne .L%u", X86_THREAD(is_followed), rare);
    uint32_t back = x86_begin_rare(job, rare);
    if (load)
        load(job);
    x86_call_follower(job, list);
    if (has_safepoint)
        x86_safepoint(job, NULL);
    x86_restore_registers(job, true);
    x86_end_rare(job, back, 0);
}

void x86_finish_following(x86_writer *job) {
    call_hook(job, NULL, false);
}

static void use(x86_writer *job, ts_follow_use kind) {
    add_plain(job, TS_FOLLOW_USE, kind);
    call_hook(job, NULL, true);
}

static void load_address(x86_writer *job) {
    x86_compute_address(job, translate_operand(job->step, !translate_is(job->step, "st")));
}

static void follow_access(x86_writer *job) {
    const translated_step *step = job->step;
    bool stores = translate_is(step, "st");
    translated_value address = translate_operand(step, !stores);
    bool in_stack = job->function->follows_stack && translate_may_use_stack(job->function, step);
    int64_t offset = 0;
    bool is_fixed = translate_fixed_address(address, &offset), may_use = is_followed(address);
    if (may_use) {
        begin_value(job);
        add_value(job, TS_FOLLOW_READ, address);
        // With -G, the larger of two values is chosen by its address.
        add_plain(job, stores ? TS_FOLLOW_USE : TS_FOLLOW_USE_UNLESS_LOCAL, TS_USED_AS_ADDRESS);
    }
    TS_EACH (cell, step->operands.items[stores].cells) {
        ts_follow_term memory =
            bytes_at(is_fixed ? TS_FOLLOW_FRAME : TS_FOLLOW_ADDRESS, offset, step->type.size);
        offset += step->type.size;
        if (!in_stack && !is_followed(*cell))
            continue;
        begin_value(job);
        add_value(job, TS_FOLLOW_READ, stores ? *cell : address);
        if (in_stack)
            add(job, stores ? TS_FOLLOW_WRITE : TS_FOLLOW_READ, memory);
        else if (stores)
            add_plain(job, TS_FOLLOW_USE, TS_USED_IN_STORE);
        if (!stores)
            add_value(job, TS_FOLLOW_WRITE, *cell);
        may_use |= stores && !(in_stack && is_fixed) && is_followed(*cell);
    }
    if (may_use || (in_stack && !is_fixed))
        call_hook(job, load_address, may_use);
}

static void load_stack_pointer(x86_writer *job) {
    EMIT("mov %%rsp, %%rax");
}

static void pass(x86_writer *job, translated_value value, ts_follow_term passed, bool is_result) {
    bool is_variable = value.place && value.place->kind == PLACE_FRAME &&
                       ts_equal(value.place->variable->space, "param");
    ts_follow_term own =
        is_variable ? bytes_at(TS_FOLLOW_FRAME, value.place->offset, passed.size) : place_of(value);
    add_plain(job, TS_FOLLOW_BEGIN, 0);
    add(job, TS_FOLLOW_READ, is_result ? passed : own);
    add(job, is_variable ? TS_FOLLOW_COPY : TS_FOLLOW_WRITE, is_result ? own : passed);
    if (is_variable && !is_result)
        add(job, TS_FOLLOW_FORGET, own);
}

static void follow_call(x86_writer *job, bool has_returned) {
    const translated_function *function = job->function;
    uint32_t total = 0;
    TS_EACH (operand, job->step->operands)
        if (operand->is_list)
            TS_EACH (cell, operand->cells) {
                uint64_t size = x86_argument_size(*cell);
                int64_t offset = translate_add_argument(&total, size);
                ts_follow_term passed =
                    function->allocates_stack
                        ? bytes_at(TS_FOLLOW_ADDRESS, offset, size)
                        : bytes_at(TS_FOLLOW_FRAME, offset - function->frame_size, size);
                if ((operand == job->step->operands.items) == has_returned)
                    pass(job, *cell, passed, has_returned);
                if (has_returned)
                    add(job, TS_FOLLOW_FORGET, passed);
            }
    if (!has_returned || function->allocates_stack)
        call_hook(job, load_stack_pointer, false);
}

// printf looks at what its second argument points to by itself.
static void follow_service(x86_writer *job) {
    begin_value(job);
    TS_EACH (operand, job->step->operands)
        TS_EACH (cell, operand->cells) {
            bool is_result = operand == job->step->operands.items;
            int64_t offset;
            if (!cell->reg && translate_fixed_address(*cell, &offset))
                add(job, is_result ? TS_FOLLOW_FORGET : TS_FOLLOW_READ,
                    bytes_at(TS_FOLLOW_FRAME, offset, cell->place->size));
            add_value(job, is_result ? TS_FOLLOW_FORGET : TS_FOLLOW_READ, *cell);
        }
    use(job, TS_USED_OTHERWISE);
}

static bool calls_function(const translated_step *step) {
    const translated_value *callee = translate_is(step, "call") ? x86_callee_of(step) : NULL;
    return callee && (callee->reg || callee->place->label);
}

static void load_selector(x86_writer *job) {
    x86_load_extended(job, translate_operand(job->step, 3), (translated_type){'p', 1}, 8, RAX);
    EMIT("and $1, %%eax");
}

static void load_factors(x86_writer *job) {
    translated_type type = job->step->type;
    x86_load_extended(job, translate_operand(job->step, 1), type, 8, RAX);
    x86_load_extended(job, translate_operand(job->step, 2), type, 8, RCX);
    if (type.kind == 'p')
        EMIT("%sand $1, %%eax\nand $1, %%ecx",
             translate_is(job->step, "or") ? "not %eax\nnot %ecx\n" : "");
}

// One operand may decide the result alone, as in `is_valid && value > 0`.
static bool has_factors(const translated_step *step) {
    bool multiplies = translate_is(step, "and") || translate_is(step, "mul") ||
                      (translate_is(step, "or") && step->type.kind == 'p');
    return (multiplies ? x86_has_scalars(step, 3)
                       : translate_is(step, "mad") && x86_has_scalars(step, 4)) &&
           step->type.size && step->type.size <= 8 && step->type.kind != 'f' &&
           step->type.kind != 'x' && translate_operand(step, 1).reg &&
           translate_operand(step, 2).reg &&
           (is_followed(translate_operand(step, 1)) || is_followed(translate_operand(step, 2)));
}

static bool has_followed_result(const translated_step *step) {
    if (translate_has_result(step))
        TS_EACH (cell, step->operands.items->cells)
            if (is_followed(*cell))
                return true;
    return false;
}

static void follow_computation(x86_writer *job) {
    const translated_step *step = job->step;
    value_loader *load = NULL;
    begin_value(job);
    if (translate_is(step, "selp") && x86_has_scalars(step, 4) && translate_operand(step, 3).reg) {
        add_value(job, TS_FOLLOW_READ_IF, translate_operand(step, 1));
        add_value(job, TS_FOLLOW_READ_UNLESS, translate_operand(step, 2));
        load = load_selector;
    } else if (has_factors(step)) {
        add(job, TS_FOLLOW_FACTOR, place_of(translate_operand(step, 1)));
        add(job, TS_FOLLOW_PRODUCT, place_of(translate_operand(step, 2)));
        load = load_factors;
    }
    read_operands(job, load ? 3 : translate_is(step, "wgmma") ? 0 : 1);
    add_results(job, TS_FOLLOW_WRITE, step);
    if (load)
        call_hook(job, load, false);
}

static void follow_other(x86_writer *job) {
    const translated_step *step = job->step;
    size_t length = job->terms.length;
    begin_value(job);
    if (!read_operands(job, translate_has_result(step) && !translate_is(step, "brx")))
        job->terms.length = length;
    else if (translate_is(step, "atom") || translate_is(step, "red"))
        use(job, TS_USED_IN_ATOMIC);
    else
        use(job, step->targets.count ? TS_USED_IN_BRANCH : TS_USED_OTHERWISE);
    add_results(job, TS_FOLLOW_FORGET, step);
}

// It stands for the way that the branch has taken.
static ts_follow_term choice_of(const x86_writer *job, uint32_t branch) {
    return bytes_at(TS_FOLLOW_REGISTER, (int64_t)(job->function->registers.count + branch), 1);
}

void x86_follow_join(x86_writer *job) {
    TS_EACH (branch, job->step->choices) {
        add_plain(job, TS_FOLLOW_BEGIN, 0);
        add(job, TS_FOLLOW_READ, choice_of(job, *branch));
        add(job, TS_FOLLOW_FORGET, choice_of(job, *branch));
        for (const translated_step *step = &job->function->steps[*branch]; step < job->step;
             step++) {
            int64_t offset;
            if (translate_is(step, "st") && !translate_has(step, "param") &&
                translate_fixed_address(translate_operand(step, 0), &offset))
                add(job, TS_FOLLOW_ADD,
                    bytes_at(TS_FOLLOW_FRAME, offset,
                             step->type.size * step->operands.items[1].cells.count));
            if (translate_has_result(step))
                TS_EACH (cell, step->operands.items->cells)
                    if (cell->reg && (cell->reg->last >= job->index || cell->reg->has_place))
                        add_value(job, TS_FOLLOW_ADD, *cell);
        }
    }
}

static void forget_if_dead(x86_writer *job, translated_value value) {
    if (value.reg && value.reg->last == job->index && !value.reg->has_place)
        add_value(job, TS_FOLLOW_FORGET, value);
}

void x86_follow_guard(x86_writer *job) {
    const translated_step *step = job->step;
    if (!job->function->is_followed)
        return;
    if (is_followed(step->guard)) {
        begin_value(job);
        if (step->join) {
            add(job, TS_FOLLOW_WRITE, choice_of(job, job->index));
            forget_if_dead(job, step->guard);
        } else if (translate_only_computes(step)) {
            add_results(job, TS_FOLLOW_ADD, step);
        } else {
            use(job, TS_USED_IN_BRANCH);
        }
    }
    if (step->ptx->guard || step->targets.count)
        x86_finish_following(job);
}

void x86_follow_before(x86_writer *job) {
    const translated_step *step = job->step;
    if (!job->function->is_followed || translate_is(step, "bra"))
        return;
    if (translate_is(step, "ret") && !job->function->ptx->is_kernel) {
        add_plain(job, TS_FOLLOW_RETURN, 0);
        x86_finish_following(job);
    } else if (calls_function(step)) {
        follow_call(job, false);
    } else if (translate_is(step, "call")) {
        follow_service(job);
    } else if (x86_write_access(NULL, step)) {
        follow_access(job);
    } else if (translate_exchanges(step)) {
        begin_value(job);
        add_value(job, TS_FOLLOW_READ, translate_operand(step, 1));
        add_plain(job, TS_FOLLOW_OFFER, 0);
        x86_finish_following(job);
    } else if (!translate_only_computes(step)) {
        follow_other(job);
    } else if (has_followed_result(step)) {
        follow_computation(job);
    }
}

void x86_follow_after(x86_writer *job) {
    const translated_step *step = job->step;
    if (!job->function->is_followed || step->targets.count)
        return;
    if (calls_function(step))
        follow_call(job, true);
    if (translate_exchanges(step) && step->operands.items->cells.count) {
        begin_value(job);
        read_operands(job, 2);
        add_results(job, TS_FOLLOW_WRITE, step);
        add_plain(job, TS_FOLLOW_RECEIVE, 0);
        add_value(job, TS_FOLLOW_WRITE, translate_operand(step, 0));
        call_hook(job, NULL, true);
    }
    TS_EACH (operand, step->operands)
        TS_EACH (cell, operand->cells)
            forget_if_dead(job, *cell);
    if (step->ptx->guard)
        x86_finish_following(job);
}
