#include "gates/loop_gates.h"

#include "gates/data_flow.h"

static bool may_branch_back(const ts_ptx_function *function, size_t statement) {
    const ts_ptx_statement *branch = &function->statements.items[statement];
    const ts_ptx_statement *label = ts_branch_target(function, statement);
    return label ? label < branch : ts_is_instruction(branch, "brx");
}

// With -G, a block often ends by branching to the very next statement.
static bool is_only_fallen_into(const ts_ptx_function *function, const ts_outline *outline,
                                size_t label) {
    if (outline->branches_to[label] != 1)
        return !outline->branches_to[label];
    size_t before = label;
    while (before && function->statements.items[before].kind != TS_PTX_INSTRUCTION)
        before--;
    return ts_branch_target(function, before) == &function->statements.items[label];
}

void ts_time_line_gates(ts_gating *gating, const bool *has_line_gate, bool *has_timer) {
    const ts_ptx_function *function = gating->function;
    ts_outline *outline = &gating->outlines[gating->function_number];
    size_t passed = SIZE_MAX; // A line gate that lies on every way to here, since the last join.
    for (size_t i = 0; i < function->statements.count; i++) {
        if (!is_only_fallen_into(function, outline, i))
            passed = SIZE_MAX;
        if (has_line_gate[i])
            passed = i;
        if (passed != SIZE_MAX && may_branch_back(function, i))
            has_timer[passed] = outline->is_timed[i] = true;
    }
}

void ts_test_timer(ts_gate *gate, const char *trap_suffix) {
    ts_leave_unless_armed(gate, TS_ARMED_LOOPS);
    ts_add(&gate->text, "call.uni (%ts_a),__tilescope_timer,();\nsetp.ne.u32 %ts_p,%ts_a,0;\n");
    ts_leave_unless_any(gate, "%ts_p");
    ts_trap(gate, trap_suffix, NULL);
}

// The last statement in [first, past) that writes the register, or NULL. No branch leads or leaves
// between it and `past`.
static const ts_ptx_statement *last_write(const ts_data_flow *flow, size_t first, size_t past,
                                          const ts_register *named) {
    while (named && past-- > first) {
        const ts_ptx_statement *statement = &flow->function->statements.items[past];
        if (flow->is_target[past] || ts_is_instruction(statement, "bra"))
            return NULL;
        TS_EACH_MENTION (mention, flow, past) {
            if (mention->is_written && mention->named == named)
                return statement;
        }
    }
    return NULL;
}

// The constant that is the last of so many operands of an unguarded instruction, or -1.
static int64_t constant_of(const ts_ptx_statement *statement, const char *name, size_t count) {
    if (!statement || !ts_is_instruction(statement, name) || statement->guard ||
        statement->operands.count != count || statement->operands.items[0].kind != TS_PTX_NAME)
        return -1;
    const ts_ptx_operand *last = &statement->operands.items[count - 1];
    return last->kind == TS_PTX_INTEGER && last->number <= INT16_MAX ? last->number : -1;
}

// Whether it is one block that counts up from one small constant to another. Such a loop cannot
// spin, and as the innermost of a hot nest it would pay most for a gate.
static bool is_short_loop(const ts_data_flow *flow, const ts_outline *outline, size_t branch) {
    const ts_ptx_statement *statements = flow->function->statements.items;
    const ts_ptx_statement *head = ts_branch_target(flow->function, branch);
    size_t label = head ? ts_index_of(flow, head) : 0;
    if (!head || outline->branches_to[label] != 1 || !statements[branch].guard ||
        statements[branch].is_guard_negated)
        return false;
    for (size_t i = branch; --i > label;)
        if (flow->is_target[i] || ts_is_instruction(&statements[i], "bra"))
            return false;
    const ts_register *guard =
        ts_register_at(flow, branch, &(ts_ptx_operand){.name = statements[branch].guard});
    const ts_ptx_statement *test = last_write(flow, label + 1, branch, guard);
    int64_t end = constant_of(test, "setp", 3);
    if (end < 0 || !(ts_ptx_has(test, "ne") || ts_ptx_has(test, "lt")))
        return false;

    const ts_register *counter =
        ts_register_at(flow, ts_index_of(flow, test), &test->operands.items[1]);
    const ts_ptx_statement *add = last_write(flow, label + 1, branch, counter);
    int64_t step = constant_of(add, "add", 3);
    int64_t start = constant_of(last_write(flow, 0, label, counter), "mov", 2);
    return step > 0 && start >= 0 && start < end && (end - start) % step == 0 &&
           ts_equal(add->operands.items[0].name, add->operands.items[1].name) &&
           !last_write(flow, label + 1, ts_index_of(flow, add), counter);
}

void ts_gate_loops(ts_gating *gating) {
    const ts_outline *outline = &gating->outlines[gating->function_number];
    ts_register_table table = {gating->module};
    ts_data_flow flow = {0};
    for (size_t i = 0; i < gating->function->statements.count; i++) {
        if (outline->is_timed[i] || !may_branch_back(gating->function, i))
            continue;
        if (!flow.function)
            flow = ts_data_flow_of(&table, gating->function);
        if (is_short_loop(&flow, outline, i))
            continue;
        ts_gate gate = ts_open_gate(gating, TS_SITE_LOOP, i);
        ts_test_timer(&gate, "");
        ts_close_gate(&gate);
    }
}
