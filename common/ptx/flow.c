#include "ptx/flow.h"

#include "code/gate_spans.h"
#include "code/lines.h"
#include "code/reader.h"

#include <stdlib.h>

typedef struct {
    uint32_t step, label; // The second is a statement.
} jump;

typedef struct {
    ts_arena *kept, *temporary;
    const ts_ptx_function *function;
    cuda_ptx *ptx;
    ts_map registers;
    TS_LIST(jump) jumps;
} follower;

static uint32_t register_of(follower *state, const ts_ptx_operand *operand) {
    const char *name = operand->name;
    if (operand->kind != TS_PTX_NAME || *name != '%' || operand->number || operand->is_negated)
        return 0;
    uint32_t **number =
        (uint32_t **)ts_map_at(state->temporary, &state->registers, name, strlen(name));
    if (!*number) {
        *number = TS_NEW(state->temporary, uint32_t, 1);
        **number = state->ptx->registers.count;
        TS_PUSH(state->kept, state->ptx->registers)->name = ts_keep(state->kept, name);
    }
    return **number;
}

static void add_step(follower *state, cuda_ptx_step step) {
    if (step.written) {
        cuda_ptx_register *written = &state->ptx->registers.items[step.written];
        written->writes++;
        written->last_write = state->ptx->steps.count;
    }
    *TS_PUSH(state->kept, state->ptx->steps) = step;
}

static const ts_ptx_statement *label_of(const follower *state, cuda_ptx_step step,
                                        const ts_ptx_operand *operand) {
    return operand->name ? ts_ptx_find_label(state->function, step.statement, operand->name) : NULL;
}

static bool add_jump(follower *state, cuda_ptx_step step, const ts_ptx_operand *target) {
    const ts_ptx_statement *label = label_of(state, step, target);
    if (!label)
        return false;
    *TS_PUSH(state->temporary, state->jumps) =
        (jump){state->ptx->steps.count, label - state->function->statements.items};
    add_step(state, step);
    return true;
}

static bool add_jump_table(follower *state, cuda_ptx_step step, const ts_ptx_operand *name) {
    const ts_ptx_statement *label = label_of(state, step, name);
    const ts_ptx_function *function = state->function;
    if (!label || label == &function->statements.items[function->statements.count - 1] ||
        !ts_equal(label[1].name, "branchtargets") || !label[1].operands.count)
        return false;
    TS_EACH (target, label[1].operands)
        if (!add_jump(state, step, target))
            return false;
    return true;
}

bool ts_ptx_has_result(const ts_ptx_statement *instruction) {
    const char *name = instruction->name;
    if (ts_equal(name, "bar") || ts_equal(name, "barrier"))
        return ts_ptx_has(instruction, "red");
    if (ts_equal(name, "call"))
        return instruction->operands.items->kind == TS_PTX_LIST;
    return !ts_equal(name, "nanosleep") && !ts_equal(name, "stackrestore") &&
           !ts_ptx_has(instruction, "dealloc");
}

static void add_results(follower *state, cuda_ptx_step step, const ts_ptx_operand *result) {
    if ((step.written = register_of(state, result)))
        add_step(state, step);
    else if (result->kind != TS_PTX_ADDRESS)
        TS_EACH (item, result->items)
            add_results(state, step, item);
}

static bool add_instruction(follower *state, const ts_ptx_statement *instruction) {
    cuda_ptx_step step = {.line = instruction->line,
                          .statement = instruction - state->function->statements.items,
                          .is_guarded = instruction->guard};
    const char *name = instruction->name;
    const ts_ptx_operand *operands = instruction->operands.items;
    size_t count = instruction->operands.count, before = state->ptx->steps.count;
    bool jumps = ts_equal(name, "bra") || ts_equal(name, "brx");
    if (jumps) {
        if (!count ||
            !(ts_equal(name, "bra") ? add_jump : add_jump_table)(state, step, &operands[count - 1]))
            return false;
    } else if (count && ts_ptx_has_result(instruction)) {
        if (ts_equal(name, "mov") && count == 2 && operands->kind == TS_PTX_NAME)
            step.copied = register_of(state, &operands[1]);
        add_results(state, step, operands);
    }
    if (state->ptx->steps.count == before)
        add_step(state, step);
    if (jumps || ts_equal(name, "ret") || ts_equal(name, "exit") || ts_equal(name, "trap"))
        state->ptx->steps.items[state->ptx->steps.count - 1].ends_path = !step.is_guarded;
    return true;
}

static bool follow(follower *state) {
    const ts_ptx_function *function = state->function;
    cuda_ptx *ptx = state->ptx;
    uint32_t *step_at = TS_NEW(state->temporary, uint32_t, function->statements.count);
    TS_PUSH(state->kept, ptx->registers)->name = "";
    add_step(state, (cuda_ptx_step){0});
    bool is_in_gate = false;
    TS_EACH (each, function->statements) {
        step_at[each - function->statements.items] = ptx->steps.count;
        if (each->kind == TS_PTX_LABEL)
            is_in_gate = ts_starts_with(each->name, CUDA_GATE_BEGIN) ||
                         (is_in_gate && !ts_starts_with(each->name, CUDA_GATE_END));
        if (each->kind == TS_PTX_INSTRUCTION && !is_in_gate && !add_instruction(state, each))
            return false;
    }
    add_step(state, (cuda_ptx_step){.line = function->end_line,
                                    .statement = function->statements.count,
                                    .ends_path = true});
    TS_EACH (each, state->jumps) {
        ptx->steps.items[each->step].target = step_at[each->label];
        ptx->steps.items[step_at[each->label]].is_target = true;
    }
    return true;
}

bool cuda_follow_ptx(ts_arena *arena, const ts_ptx_function *function, cuda_ptx *ptx) {
    *ptx = (cuda_ptx){0};
    follower state = {arena, ts_arena_child(ts_scratch), function, ptx};
    bool is_followed = follow(&state);
    ts_arena_clear(state.temporary);
    return is_followed;
}

typedef struct {
    const cuda_function *function;
    cuda_ptx *ptx;
    const char *section;
} collection;

static void collect_row(const cuda_line_row *row, void *context) {
    collection *into = context;
    if (row->ends_sequence || row->address < into->function->start ||
        row->address >= into->function->end)
        return;
    into->section = into->section ?: row->file;
    *TS_PUSH(into->function->module->memory, into->ptx->rows) =
        (cuda_ptx_row){row->address, row->line};
}

static int row_order(const void *a, const void *b) {
    const cuda_ptx_row *left = a, *right = b;
    return TS_ORDER(left->address, right->address) ?: TS_ORDER(left->line, right->line);
}

static void read_ptx(const cuda_function *function, cuda_ptx *ptx) {
    const cuda_module *module = function->module;
    collection found = {function, ptx};
    if (!cuda_each_line(module->ptx_lines, (cuda_section){0}, collect_row, &found) ||
        !ptx->rows.count)
        return;
    TS_SORT(ptx->rows, row_order);
    const cuda_named_section *section = cuda_ptx_text_named(module, found.section);
    cuda_reader text = cuda_read_section(section ? section->section : (cuda_section){0});
    uint32_t line = 1;
    for (; line < ptx->rows.items[0].line && cuda_has_more(&text); line++)
        cuda_take_string(&text);
    ts_arena *temporary = ts_arena_child(ts_scratch);
    ts_ptx_function body;
    cuda_ptx followed;
    if (cuda_has_more(&text) &&
        !ts_parse_ptx_body(temporary, (const char *)text.at, text.end - text.at, line, &body) &&
        cuda_follow_ptx(module->memory, &body, &followed)) {
        followed.rows = ptx->rows;
        *ptx = followed;
    }
    ts_arena_clear(temporary);
}

const cuda_ptx *cuda_ptx_of(const cuda_function *function) {
    const cuda_module *module = function->module;
    if (!module->ptx_texts.count)
        return NULL;
    cuda_ptx **known = (cuda_ptx **)ts_map_at(module->memory, module->ptx_by_function,
                                              &function->start, sizeof function->start);
    if (!*known) {
        cuda_ptx *ptx = TS_NEW(module->memory, cuda_ptx, 1);
        read_ptx(function, ptx);
        *known = ptx;
    }
    return (*known)->steps.count ? *known : NULL;
}

// The first step on this line or a later one, or else the last step.
static uint32_t step_from(const cuda_ptx *ptx, uint64_t line) {
    size_t low = 1, high = ptx->steps.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ptx->steps.items[middle].line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

cuda_ptx_place cuda_ptx_place_of(const cuda_ptx *ptx, uint64_t pc) {
    size_t low = 0, high = ptx->rows.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(ptx->rows.items[middle].address <= pc ? &low : &high) = middle;
    }
    cuda_ptx_row row = ptx->rows.items[low];
    return (cuda_ptx_place){step_from(ptx, row.line),
                            step_from(ptx, (uint64_t)row.line + (pc > row.address))};
}
