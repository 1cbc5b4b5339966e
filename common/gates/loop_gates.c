#include "gates/loop_gates.h"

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

void ts_gate_loops(ts_gating *gating) {
    const ts_outline *outline = &gating->outlines[gating->function_number];
    for (size_t i = 0; i < gating->function->statements.count; i++) {
        if (outline->is_timed[i] || !may_branch_back(gating->function, i))
            continue;
        ts_gate gate = ts_open_gate(gating, TS_SITE_LOOP, i);
        ts_test_timer(&gate, "");
        ts_close_gate(&gate);
    }
}
