#include "gates/emit.h"

#include "model/names.h"

#include <string.h>

// For the text that every gate has, where printf would be most of the cost.
static void add_parts(ts_gate *gate, const char *const *parts) {
    while (*parts)
        ts_add(&gate->text, *parts++);
}
#define ADD(gate, ...) add_parts(gate, (const char *const[]){__VA_ARGS__, NULL})

void ts_go_to_function(ts_gating *gating, size_t number) {
    gating->function = &gating->module->functions.items[number];
    gating->function_number = number;
}

static uint32_t offset_before(const ts_ptx_function *function, size_t statement) {
    return statement < function->statements.count ? function->statements.items[statement].begin
                                                  : function->end - 1;
}

static void prepare_function(ts_gating *gating, ts_outline *outline) {
    outline->has_gates = true;
    uint32_t offset = offset_before(gating->function, outline->start);
    if (!gating->module->is_debug)
        *TS_PUSH(ts_scratch, gating->edits) =
            (ts_ptx_edit){offset, offset, "\n.reg .b32 %ts_zero;\nmov.u32 %ts_zero,0;\n"};
}

static const char *path_of(const ts_gating *gating, ts_ptx_location location) {
    const ts_ptx_file *files = gating->module->files.items;
    size_t count = gating->module->files.count;
    // Files are nearly always numbered in order from 1.
    for (size_t tried = 0; location.line && tried < count; tried++) {
        size_t i = (location.file + count - 1 + tried) % count;
        if (files[i].number == location.file)
            return gating->paths.items[i];
    }
    return NULL;
}

static ts_gate open_gate(ts_gating *gating, ts_site_kind kind, size_t statement, bool is_after) {
    const ts_ptx_function *function = gating->function;
    ts_outline *outline = &gating->outlines[gating->function_number];
    if (!outline->has_gates)
        prepare_function(gating, outline);

    ts_gate gate = {gating,
                    gating->gated->sites.count,
                    statement + is_after,
                    is_after ? function->statements.items[statement].end
                             : offset_before(function, statement),
                    {gating->spare.data, 0, gating->spare.capacity}};
    gating->spare = (ts_text){0};
    gate.end = ts_format("$ts_end_%u", gate.site);
    ts_ptx_location location = statement < function->statements.count
                                   ? function->statements.items[statement].location
                                   : (ts_ptx_location){0};
    *TS_PUSH(gating->arena, gating->gated->sites) =
        (ts_site){kind, gating->function_number, path_of(gating, location), location.line};
    return gate;
}

ts_gate ts_open_gate(ts_gating *gating, ts_site_kind kind, size_t statement) {
    return open_gate(gating, kind, statement, false);
}

ts_gate ts_open_gate_after(ts_gating *gating, ts_site_kind kind, size_t statement) {
    return open_gate(gating, kind, statement, true);
}

void ts_offer_caller(const ts_gate *gate, ts_ptx_location caller) {
    ts_site *site = ts_site_of(gate);
    ts_frame own = {.file = site->file, .line = site->line};
    ts_frame offered = {.file = path_of(gate->gating, caller), .line = caller.line};
    if (ts_nearness_to_user(&offered) > ts_nearness_to_user(&own)) {
        site->file = offered.file;
        site->line = caller.line;
    }
}

ts_site *ts_site_of(const ts_gate *gate) {
    return &gate->gating->gated->sites.items[gate->site];
}

void ts_close_gate(ts_gate *gate) {
    static const char letters[] = {
        [TS_SITE_ENTRY] = 'e', [TS_SITE_LINE] = 'l', [TS_SITE_LOOP] = 'o',
        [TS_SITE_WRITE] = 'w', [TS_SITE_READ] = 'r', [TS_SITE_FLOAT] = 'f'};
    ts_text *text = &gate->text;
    const ts_site *site = ts_site_of(gate);
    bool has_values = site->code.count || site->kind == TS_SITE_WRITE ||
                      site->kind == TS_SITE_READ || site->kind == TS_SITE_FLOAT;

    // The opening depends on the body, so it is written after it, and copied first.
    ADD(gate, "}\n", gate->end, ":\n");
    size_t opening = text->length;
    ts_addf(text, "\n$ts_begin_%u%c:\n", gate->site, letters[site->kind]);
    ADD(gate,
        "{.reg .pred %ts_p,%ts_q;.reg .b32 %ts_a,%ts_b,%ts_slots;.reg .b64 %ts_x,%ts_y,%ts_z;",
        site->code.count ? ".reg .pred %ts_match;.reg .b32 %ts_missing;" : "",
        has_values ? ".reg .b64 %ts_value<32>;\n" : "\n");
    char *whole = ts_alloc(ts_scratch, text->length + 1, 1);
    memcpy(mempcpy(whole, text->data + opening, text->length - opening), text->data, opening);
    *TS_PUSH(ts_scratch, gate->gating->edits) = (ts_ptx_edit){gate->offset, gate->offset, whole};
    gate->gating->spare = *text;
}

static const char *exit_of(const ts_gate *gate) {
    return gate->exit ? gate->exit : gate->end;
}

const char *ts_new_label(ts_gate *gate) {
    return ts_format("$ts_next_%u_%u", gate->site, gate->labels++);
}

void ts_branch_if(ts_gate *gate, const char *comparison, const char *label) {
    const char *operands = strchr(comparison, ' ');
    ts_add(&gate->text, "{.reg .pred %ts_go;setp.");
    ts_add_bytes(&gate->text, comparison, operands - comparison);
    ADD(gate, " %ts_go,", operands + 1, ";@%ts_go bra.uni ", label, ";}\n");
}

void ts_leave_if(ts_gate *gate, const char *comparison) {
    ts_branch_if(gate, comparison, exit_of(gate));
}

_Static_assert(!TS_SWITCH(armed), "With -G an offset would cost an instruction.");

// At -O0 ptxas copies the result of a plain load, and that of a comparison. It copies neither a
// vector's nor that of lop3, and an idle gate then has four instructions instead of six.
// Gives whether it has tested the bits themselves.
static bool leave_if_idle(ts_gate *gate, uint32_t bits) {
    enum { FIRST_VERSION = 82, FIRST_ARCHITECTURE = 70, SECOND_WITHOUT_FIRST = 0x0c };
    const ts_ptx_module *module = gate->gating->module;
    ts_add(&gate->text, "ld.const.u32 {%ts_armed},[" TS_GATE_SWITCHES "];\n");
    if (module->major * 10 + module->minor < FIRST_VERSION ||
        module->architecture < FIRST_ARCHITECTURE) {
        ts_branch_if(gate, "eq.u32 %ts_armed,0", gate->end);
        return false;
    }
    bool is_exact = __builtin_popcount(bits) == 1 && !gate->exit;
    ts_addf(&gate->text,
            "{.reg .pred %%ts_go;lop3.or.b32 _|%%ts_go,%%ts_armed,%u,0,%d,0;"
            "@%%ts_go bra.uni $ts_end_%u;}\n",
            is_exact ? bits : TS_ARMED_ANY, SECOND_WITHOUT_FIRST, gate->site);
    return is_exact;
}

void ts_leave_unless_armed(ts_gate *gate, uint32_t bits) {
    ts_text *text = &gate->text;
    ts_add(text, "{.reg .b32 %ts_armed,%ts_wanted;\n");
    bool is_tested = false;
    if (gate->gating->module->is_debug) {
        is_tested = leave_if_idle(gate, bits);
    } else {
        // Each load's high bits, which are 0, go into the next one's address. ptxas would otherwise
        // load once for the whole kernel, and a running warp would miss what is armed later.
        ts_load_switch(gate, "u32 %ts_armed", TS_SWITCH(armed));
        ts_add(text, "shr.u32 %ts_zero,%ts_armed,16;\n");
    }
    if (!is_tested) {
        ts_addf(text, "and.b32 %%ts_wanted,%%ts_armed,%u;\n", bits);
        ts_leave_if(gate, "eq.u32 %ts_wanted,0");
    }
    ts_add(text, "}\n");
}

void ts_load_switch(ts_gate *gate, const char *type_and_destination, size_t offset) {
    if (gate->gating->module->is_debug)
        ts_addf(&gate->text, "ld.const.%s,[" TS_GATE_SWITCHES "+%zu];\n", type_and_destination,
                offset);
    else
        ts_addf(&gate->text,
                "{.reg .b32 %%ts_at<2>;mov.u32 %%ts_at0," TS_GATE_SWITCHES ";"
                "add.u32 %%ts_at1,%%ts_at0,%%ts_zero;ld.const.%s,[%%ts_at1+%zu];}\n",
                type_and_destination, offset);
}

void ts_leave_unless_any(ts_gate *gate, const char *predicate) {
    ADD(gate,
        "{.reg .b32 %ts_lanes,%ts_votes;activemask.b32 %ts_lanes;vote.sync.ballot.b32 %ts_votes,",
        predicate, ",%ts_lanes;\n");
    ts_leave_if(gate, "eq.u32 %ts_votes,0");
    ts_add(&gate->text, "}\n");
}

void ts_leave_unless_slots(ts_gate *gate) {
    ts_add(&gate->text, "setp.ne.u32 %ts_p,%ts_slots,0;\n");
    ts_leave_unless_any(gate, "%ts_p");
}

void ts_load_control(ts_gate *gate, const char *destination, size_t offset) {
    ts_addf(&gate->text, "ld.global.u32 %s,[" TS_GATE_CONTROL "+%zu];\n", destination, offset);
}

void ts_trap(ts_gate *gate, const char *suffix, const char *label) {
    // A warp stops at the instruction after the trap, which must be the gate's own. The optimiser
    // would remove a branch to the next instruction, but keeps this event, which nothing counts.
    ts_addf(&gate->text, "$ts_trap_%u%s:\nbrkpt;\n%s", gate->site, suffix,
            gate->gating->module->is_debug ? "" : "pmevent 15;\n");
    ADD(gate, "bra.uni ", label ? label : gate->end, ";\n");
}

const char *ts_begin_compiled(ts_gate *gate, uint32_t slot) {
    const char *past = ts_new_label(gate);
    ts_load_switch(gate, "u32 %ts_a", TS_SWITCH(compiled));
    ts_addf(&gate->text, "and.b32 %%ts_a,%%ts_a,%u;\n", 1U << slot);
    ts_branch_if(gate, "eq.u32 %ts_a,0", past);
    return past;
}

void ts_keep_slot_if(ts_gate *gate, uint32_t slot, const char *predicate) {
    ts_addf(&gate->text, "selp.b32 %%ts_a,-1,0x%x,%s;\nand.b32 %%ts_slots,%%ts_slots,%%ts_a;\n",
            ~(1U << slot), predicate);
}

ts_gate_code ts_compile_wish(ts_gating *gating, size_t statement, const ts_gate_wish *wish,
                             const char *value) {
    ts_gate_code code = {0};
    if (!wish->has_code || !gating->plan->compile || gating->error)
        return code;
    ts_gate_place place = {gating->module, gating->function, statement, value,
                           value ? wish->value_size : 0};
    gating->error = gating->plan->compile(gating->plan->context, wish->slot, &place, &code);
    if (gating->error)
        return (ts_gate_code){0};
    if (wish->kind != TS_GATE_TRACE || code.column_count > TS_MOST_RECORD_VALUES)
        code.columns = NULL;
    return code;
}

void ts_list_code(ts_gate *gate, uint32_t slot, const ts_gate_code *code) {
    if (!code->condition && !code->columns)
        return;
    gate->gating->gated->reads_memory |= code->reads_memory;
    *TS_PUSH(gate->gating->arena, ts_site_of(gate)->code) = (ts_site_code){
        slot, code->condition != NULL, code->is_exact, code->columns != NULL, code->layout};
}

void ts_test_condition(ts_gate *gate, uint32_t slot, const ts_gate_code *code) {
    ts_list_code(gate, slot, code);
    if (!code->condition)
        return;
    const char *past = ts_begin_compiled(gate, slot);
    ts_addf(&gate->text, "%s\n", code->condition);
    ts_keep_slot_if(gate, slot, "%ts_match");
    ts_addf(&gate->text, "%s:\n", past);
}

void ts_apply_rules(ts_gate *gate) {
    ts_addf(&gate->text, "call.uni (%%ts_slots),__tilescope_match,(%u,%%ts_slots,0,0);\n",
            gate->site);
}

static void call_record(ts_gate *gate, const char *arguments, uint32_t count) {
    gate->gating->record_sizes |= 1ULL << count;
    ts_addf(&gate->text, "call.uni (%%ts_a),__tilescope_record%u,(%u,%s", count, gate->site,
            arguments);
    for (uint32_t i = 0; i < count; i++)
        ts_addf(&gate->text, ",%%ts_value%u", i);
    ts_add(&gate->text, ");\n");
}

void ts_write_records(ts_gate *gate, uint32_t count) {
    call_record(gate, "%ts_b,%ts_missing,-1", count);
}

void ts_catch(ts_gate *gate, const char *size, uint32_t count) {
    call_record(gate, ts_format("%%ts_slots,0,%s", size), count);
    ts_add(&gate->text, "setp.ne.u32 %ts_p,%ts_a,0;\n");
    ts_leave_unless_any(gate, "%ts_p");
    ts_trap(gate, "", NULL);
}

void ts_record_and_trap(ts_gate *gate, uint32_t kinds, uint32_t value_count) {
    TS_EACH (wish, gate->gating->plan->wishes) {
        if (!(kinds >> wish->kind & 1))
            continue;
        ts_gate_code code = ts_compile_wish(gate->gating, gate->statement, wish, NULL);
        ts_test_condition(gate, wish->slot, &code);
    }
    if (ts_site_of(gate)->code.count)
        ts_leave_unless_slots(gate);
    ts_catch(gate, "0", value_count);
}
