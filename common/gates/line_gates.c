// With -G a line gate stands at each address that the debugger can give a line. Optimised code has
// no such addresses until ptxas has run, so a breakpoint there relies on the entry gates of the
// kernels that can reach it, and only a trace gets a gate at its line.
#include "gates/line_gates.h"

#include "base/map.h"
#include "gates/loop_gates.h"
#include "gates/prelude.h"
#include "gates/wishes.h"

#include <string.h>

enum { PARKED_NANOSECONDS = 200000, FIRST_WITH_NANOSLEEP = 70 };

// Sets of wishes are masks of their indices in `wishes`.
typedef struct {
    ts_gating *gating;
    ts_located_wishes wishes;
    uint32_t *needs_entry; // By kernel.
} placing;

// Sets %ts_slots to those that the site may have, and %ts_x to the tile's index.
static void leave_unless_wanted(ts_gate *gate) {
    ts_leave_unless_armed(gate, TS_ARMED_LINES);
    ts_add(&gate->text, "{.reg .b32 %ts_here,%ts_w<5>;.reg .b64 %ts_d<5>;\n");
    ts_load_switch(gate, "u32 %ts_here", TS_SWITCH(sites[gate->site % TS_GATE_SITE_GROUPS]));
    ts_leave_if(gate, "eq.u32 %ts_here,0");
    ts_add(&gate->text,
           "mov.u32 %ts_w0,%ctaid.z;mov.u32 %ts_w1,%nctaid.y;mov.u32 %ts_w2,%ctaid.y;\n"
           "mad.lo.u32 %ts_w3,%ts_w0,%ts_w1,%ts_w2;mov.u32 %ts_w4,%nctaid.x;\n"
           "cvt.u64.u32 %ts_d0,%ctaid.x;mad.wide.u32 %ts_d1,%ts_w3,%ts_w4,%ts_d0;\n");
    ts_load_switch(gate, "v2.u64 {%ts_d2,%ts_d3}", TS_SWITCH(tiles));
    ts_add(&gate->text, "sub.u64 %ts_d4,%ts_d1,%ts_d2;\n");
    ts_leave_if(gate, "ge.u64 %ts_d4,%ts_d3");
    ts_add(&gate->text, "mov.b32 %ts_slots,%ts_here;mov.b64 %ts_x,%ts_d1;}\n");
}

// A marked tile calls the function even if no condition holds, to use up its excuse.
static void leave_unless_slots_or_marked(ts_gate *gate) {
    ts_load_switch(gate, "v2.u64 {%ts_y,%ts_z}", TS_SWITCH(marked));
    ts_add(&gate->text, "sub.u64 %ts_y,%ts_x,%ts_y;setp.lt.u64 %ts_p,%ts_y,%ts_z;\n"
                        "setp.ne.or.u32 %ts_p,%ts_slots,0,%ts_p;\n");
    ts_leave_unless_any(gate, "%ts_p");
}

static void write_traces(ts_gate *gate, const placing *placing, uint32_t wishes,
                         const ts_gate_code *codes) {
    const char *exit = gate->exit;
    TS_EACH_BIT (i, wishes) {
        if (!codes[i].columns)
            continue;
        const char *slot =
            ts_format("and.b32 %%ts_b,%%ts_slots,%u;\n", 1U << placing->wishes.items[i].wish->slot);
        gate->exit = ts_new_label(gate);
        ts_addf(&gate->text, "%ssetp.ne.u32 %%ts_p,%%ts_b,0;\n", slot);
        ts_leave_unless_any(gate, "%ts_p");
        ts_addf(&gate->text, "mov.u32 %%ts_missing,0;\n%s\n%s", codes[i].columns, slot);
        ts_write_records(gate, codes[i].column_count);
        ts_addf(&gate->text, "%s:\n", gate->exit);
    }
    gate->exit = exit;
}

// Lists the codes and tests their conditions. Gives the slots that have columns.
static uint32_t test_conditions(ts_gate *gate, const placing *placing, uint32_t wishes,
                                const ts_gate_code *codes) {
    uint32_t traces = 0;
    TS_EACH_BIT (i, wishes) {
        uint32_t slot = placing->wishes.items[i].wish->slot;
        ts_test_condition(gate, slot, &codes[i]);
        traces |= codes[i].columns ? 1U << slot : 0;
    }
    return traces;
}

static void compile(const placing *placing, size_t statement, uint32_t wishes,
                    ts_gate_code *codes) {
    TS_EACH_BIT (i, wishes)
        codes[i] = ts_compile_wish(placing->gating, statement, placing->wishes.items[i].wish, NULL);
}

// Both ways out lead to the gate's beginning, where the debugger's breakpoint is.
static void trap_or_park(ts_gate *gate) {
    const char *begin = ts_format("$ts_begin_%ul", gate->site);
    const char *park = ts_format("$ts_park_%u", gate->site);
    ts_branch_if(gate, ts_format("eq.s32 %%ts_slots,%d", TS_LINE_PARKS), park);
    ts_trap(gate, "", begin);
    ts_addf(&gate->text, "%s:\n", park);
    if (gate->gating->module->architecture >= FIRST_WITH_NANOSLEEP)
        ts_addf(&gate->text, "nanosleep.u32 %d;\n", PARKED_NANOSECONDS);
    ts_add(&gate->text, "call.uni (%ts_a),__tilescope_parked,();\n");
    ts_branch_if(gate, ts_format("eq.u32 %%ts_a,%d", TS_WARP_IS_FREE), begin);
    ts_branch_if(gate, ts_format("eq.u32 %%ts_a,%d", TS_WARP_IS_PARKED), park);
    ts_trap(gate, "_parked", park);
}

static void add_line_gate(const placing *placing, size_t statement, uint32_t wishes,
                          bool has_timer) {
    ts_gate_code codes[TS_GATE_SLOTS];
    compile(placing, statement, wishes, codes);
    ts_gate gate = ts_open_gate(placing->gating, TS_SITE_LINE, statement);
    const char *timer = gate.exit = has_timer ? ts_new_label(&gate) : NULL;
    leave_unless_wanted(&gate);
    uint32_t traces = test_conditions(&gate, placing, wishes, codes);
    if (ts_site_of(&gate)->code.count)
        leave_unless_slots_or_marked(&gate);
    if (traces) {
        ts_load_switch(&gate, "u32 %ts_b", TS_SWITCH(compiled));
        ts_addf(&gate.text, "and.b32 %%ts_b,%%ts_b,%u;\n", traces);
    }
    ts_addf(&gate.text, "call.uni (%%ts_slots),__tilescope_line,(%u,%%ts_slots,%s);\n", gate.site,
            traces ? "%ts_b" : "0");
    const char *going_on = gate.exit = traces ? ts_new_label(&gate) : timer;
    ts_add(&gate.text, "setp.lt.s32 %ts_p,%ts_slots,0;\n");
    ts_leave_unless_any(&gate, "%ts_p");
    gate.exit = timer;
    trap_or_park(&gate);
    if (traces) {
        ts_addf(&gate.text, "%s:\n", going_on);
        write_traces(&gate, placing, wishes, codes);
    }
    if (timer) {
        ts_addf(&gate.text, "%s:\n", timer);
        gate.exit = NULL;
        ts_test_timer(&gate, "_timer");
    }
    ts_close_gate(&gate);
}

// Gives the wishes that have columns there.
static uint32_t add_trace_gate(const placing *placing, size_t statement, uint32_t wishes) {
    ts_gate_code codes[TS_GATE_SLOTS];
    compile(placing, statement, wishes, codes);
    TS_EACH_BIT (i, wishes)
        wishes &= codes[i].columns ? UINT32_MAX : ~(1U << i);
    if (!wishes)
        return 0;
    ts_gate gate = ts_open_gate(placing->gating, TS_SITE_LINE, statement);
    leave_unless_wanted(&gate);
    ts_load_switch(&gate, "u32 %ts_a", TS_SWITCH(compiled));
    ts_add(&gate.text, "and.b32 %ts_slots,%ts_slots,%ts_a;\n");
    test_conditions(&gate, placing, wishes, codes);
    ts_leave_unless_slots(&gate);
    ts_apply_rules(&gate);
    write_traces(&gate, placing, wishes, codes);
    ts_close_gate(&gate);
    return wishes;
}

static void add_entry_gate(const placing *placing, uint32_t wishes) {
    ts_gating *gating = placing->gating;
    const ts_outline *outline = &gating->outlines[gating->function_number];
    // With -G a condition may use variables, which have no values yet.
    wishes = gating->module->is_debug ? 0 : wishes;
    ts_gate_code codes[TS_GATE_SLOTS];
    compile(placing, outline->prologue_end, wishes, codes);
    TS_EACH_BIT (i, wishes)
        codes[i].columns = NULL;

    ts_gate gate = outline->prologue_end > outline->start
                       ? ts_open_gate_after(gating, TS_SITE_ENTRY, outline->prologue_end - 1)
                       : ts_open_gate(gating, TS_SITE_ENTRY, outline->start);
    leave_unless_wanted(&gate);
    test_conditions(&gate, placing, wishes, codes);
    if (ts_site_of(&gate)->code.count)
        ts_leave_unless_slots(&gate);
    ts_apply_rules(&gate);
    ts_leave_unless_slots(&gate);
    ts_trap(&gate, "", NULL);
    ts_close_gate(&gate);
}

static uint32_t wishes_at(const placing *placing, ts_ptx_location location) {
    uint32_t wishes = 0;
    for (size_t i = 0; i < placing->wishes.count; i++)
        wishes |= (uint32_t)ts_is_wished_line(&placing->wishes.items[i], location) << i;
    return wishes;
}

static uint32_t wishes_for(const placing *placing, const ts_ptx_function *function) {
    uint32_t wishes = 0;
    for (size_t i = 0; function->has_body && i < placing->wishes.count; i++)
        wishes |= (uint32_t)ts_is_wished_function(&placing->wishes.items[i], function) << i;
    return wishes;
}

// Whether the code that follows a .loc can be said to begin here.
static bool begins_code(const ts_ptx_statement *statement) {
    return statement->kind == TS_PTX_INSTRUCTION || statement->kind == TS_PTX_OPEN;
}

static bool is_same_line(const ts_ptx_statement *a, const ts_ptx_statement *b) {
    return a->location.line == b->location.line && a->location.file == b->location.file &&
           !memcmp(&a->inlined_at, &b->inlined_at, sizeof a->inlined_at);
}

static bool is_barrier(const ts_ptx_statement *statement) {
    return (ts_is_instruction(statement, "bar") || ts_is_instruction(statement, "barrier")) &&
           !ts_ptx_has(statement, "warp");
}

// The line on which the function opens has none, because ptxas puts code of its own first.
static bool *find_line_starts(const ts_ptx_function *function, const ts_outline *outline) {
    bool *is_start = TS_NEW(ts_scratch, bool, function->statements.count);
    const ts_ptx_statement *previous = NULL; // Where code last began.
    bool has_loc = false, is_reached = false, has_gate = false;
    for (size_t i = outline->prologue_end; i < function->statements.count; i++) {
        const ts_ptx_statement *statement = &function->statements.items[i];
        has_loc |= statement->kind == TS_PTX_LOC;
        is_reached |= outline->branches_to[i] != 0;
        if (!begins_code(statement))
            continue;
        bool is_new = has_loc && (!previous || is_reached || !is_same_line(previous, statement));
        is_start[i] = statement->location.line && !outline->is_in_call[i] &&
                      (is_new || (is_barrier(statement) && !has_gate));
        has_gate = statement->kind == TS_PTX_OPEN && (has_gate || is_start[i]);
        is_reached = ts_is_instruction(statement, "bra");
        previous = has_loc ? statement : previous;
        has_loc = false;
    }
    return is_start;
}

static void gate_debug_lines(const placing *placing) {
    ts_gating *gating = placing->gating;
    const ts_ptx_function *function = gating->function;
    size_t count = function->statements.count;
    bool *has_gate = find_line_starts(function, &gating->outlines[gating->function_number]);
    uint32_t *wishes = TS_NEW(ts_scratch, uint32_t, count), first = wishes_for(placing, function);
    for (size_t i = 0; i < count; i++) {
        if (!has_gate[i])
            continue;
        wishes[i] = first | wishes_at(placing, function->statements.items[i].location);
        has_gate[i] = wishes[i] || gating->plan->wants_every_gate;
        first = 0;
    }
    bool *has_timer = TS_NEW(ts_scratch, bool, count);
    ts_time_line_gates(gating, has_gate, has_timer);
    for (size_t i = 0; i < count; i++)
        if (has_gate[i])
            add_line_gate(placing, i, wishes[i], has_timer[i]);
}

// One inlined call, or the function itself.
typedef struct {
    uint32_t traced; // The wishes that have had their gate in it.
} inlined_call;

// A .loc names only the innermost call site. The latest .loc of that site gives the one around it.
static inlined_call *call_of(const ts_ptx_statement *loc, ts_map *calls, ts_map *latest) {
    size_t size = sizeof loc->location;
    uint64_t key[] = {(uintptr_t)*ts_map_at(ts_scratch, latest, &loc->inlined_at, size),
                      loc->inlined_at.file, loc->inlined_at.line, loc->inlined_at.column};
    void **call = ts_map_at(ts_scratch, calls, key, sizeof key);
    if (!*call)
        *call = TS_NEW(ts_scratch, inlined_call, 1);
    if (loc->location.line)
        *ts_map_at(ts_scratch, latest, &loc->location, size) = *call;
    return *call;
}

// Gives the traces that could not have a gate at each of their places.
static uint32_t gate_optimised_traces(const placing *placing, uint32_t traces) {
    const ts_ptx_function *function = placing->gating->function;
    const ts_outline *outline = &placing->gating->outlines[placing->gating->function_number];
    uint32_t due = function->is_kernel ? traces & wishes_for(placing, function) : 0;
    uint32_t by_line = traces & ~due, failed = 0;
    ts_map calls = {0}, latest = {0};
    for (size_t i = 0; i < function->statements.count; i++) {
        const ts_ptx_statement *statement = &function->statements.items[i];
        if (statement->kind == TS_PTX_LOC) {
            inlined_call *call = call_of(statement, &calls, &latest);
            uint32_t here = by_line & wishes_at(placing, statement->location) & ~call->traced;
            call->traced |= here;
            due |= here;
        }
        if (due && begins_code(statement) && !outline->is_in_call[i]) {
            failed |= due & ~add_trace_gate(placing, i, due);
            due = 0;
        }
    }
    return failed | due;
}

static uint32_t wishes_in(const placing *placing, const ts_ptx_function *function) {
    uint32_t wishes = wishes_for(placing, function);
    TS_EACH (statement, function->statements)
        if (statement->kind == TS_PTX_LOC)
            wishes |=
                wishes_at(placing, statement->location) | wishes_at(placing, statement->inlined_at);
    return wishes;
}

// A function that is no kernel may have been inlined into any of them.
static uint32_t wishes_anywhere(const placing *placing) {
    uint32_t wishes = 0;
    for (size_t i = 0; i < placing->wishes.count; i++)
        wishes |= (uint32_t)!placing->wishes.items[i].wish->line << i;
    TS_EACH (function, placing->gating->module->functions)
        if (function->is_kernel)
            wishes &= ~wishes_for(placing, function);
    return wishes;
}

void ts_gate_lines(ts_gating *gating) {
    const ts_ptx_module *module = gating->module;
    placing placing = {gating, ts_locate_wishes(module, gating->plan),
                       TS_NEW(ts_scratch, uint32_t, module->functions.count)};
    uint32_t traces = 0, anywhere = wishes_anywhere(&placing);
    for (size_t i = 0; i < placing.wishes.count; i++)
        traces |= (uint32_t)(placing.wishes.items[i].wish->kind == TS_GATE_TRACE) << i;

    for (size_t i = 0; i < module->functions.count; i++) {
        ts_go_to_function(gating, i);
        uint32_t wishes = placing.wishes.count ? wishes_in(&placing, gating->function) : 0;
        if (!gating->gated->functions.items[i].kernels.count)
            continue;
        if (module->is_debug)
            gate_debug_lines(&placing);
        else if (wishes & traces)
            wishes = (wishes & ~traces) | gate_optimised_traces(&placing, wishes & traces);
        TS_EACH (kernel, gating->gated->functions.items[i].kernels)
            placing.needs_entry[*kernel] |= wishes | anywhere;
    }
    for (size_t i = 0; i < module->functions.count; i++) {
        ts_go_to_function(gating, i);
        if (gating->function->is_kernel && gating->function->has_body &&
            (placing.needs_entry[i] || gating->plan->wants_every_gate))
            add_entry_gate(&placing, placing.needs_entry[i]);
    }
}
