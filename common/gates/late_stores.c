#include "gates/late_stores.h"

#include "gates/data_flow.h"
#include "gates/footprints.h"

// Each store that waits holds on to its registers.
enum { MOST_WAITING = 16 };

typedef struct {
    ts_data_flow flow;
    size_t waiting[MOST_WAITING], count;
    bool has_global; // Among those that wait.
} search;

static bool is_plain(const ts_ptx_statement *statement, const char *name) {
    if (!ts_is_instruction(statement, name))
        return false;
    TS_EACH (modifier, statement->modifiers)
        if (ts_is_one_of(*modifier, "volatile relaxed acquire release mmio async bulk"))
            return false;
    return true;
}

// One that stayed would be passed by those before it, so it must be of a kind that gets a gate.
static bool is_movable_store(const ts_ptx_statement *statement) {
    return is_plain(statement, "st") && statement->operands.count >= 2 &&
           statement->operands.items[0].kind == TS_PTX_ADDRESS &&
           ts_footprints_of(statement).items[0].detail.access.size &&
           (ts_ptx_has(statement, "global") || ts_ptx_has(statement, "shared") ||
            ts_ptx_has(statement, "shared::cta"));
}

static bool is_global_load(const ts_ptx_statement *statement) {
    return is_plain(statement, "ld") && ts_ptx_has(statement, "global");
}

static bool uses(const search *search, size_t store, const ts_register *named) {
    TS_EACH_MENTION (mention, &search->flow, store) {
        if (mention->named == named)
            return true;
    }
    return ts_equal(search->flow.function->statements.items[store].guard, named->name);
}

static bool changes_waiting_store(const search *search, size_t statement) {
    TS_EACH_MENTION (written, &search->flow, statement) {
        for (size_t i = 0; written->is_written && i < search->count; i++)
            if (uses(search, search->waiting[i], written->named))
                return true;
    }
    return false;
}

// Its elements have names of their own, which hide what a write changes.
static bool has_vector_register(const ts_ptx_function *function) {
    TS_EACH (statement, function->statements)
        TS_EACH (variable, statement->variables)
            if (variable->vector && ts_equal(variable->space, "reg"))
                return true;
    return false;
}

static bool may_be_passed(const search *search, size_t index) {
    const ts_ptx_statement *statement = &search->flow.function->statements.items[index];
    if (statement->kind != TS_PTX_INSTRUCTION)
        return statement->kind == TS_PTX_LOC ||
               (statement->kind == TS_PTX_LABEL && !search->flow.is_target[index]);
    bool is_harmless = is_global_load(statement)
                           ? !search->has_global || ts_ptx_has(statement, "nc")
                           : ts_is_one_of(statement->name,
                                          "mov add sub mul mad fma div rem neg abs min max and or "
                                          "xor not shl shr shf bfe bfi prmt cvt cvta setp selp");
    return is_harmless && !changes_waiting_store(search, index);
}

static bool has_load_after_store(const ts_ptx_function *function) {
    bool has_store = false;
    TS_EACH (statement, function->statements) {
        if (has_store && is_global_load(statement))
            return true;
        has_store |= ts_is_instruction(statement, "st");
    }
    return false;
}

size_t *ts_find_late_stores(const ts_gating *gating) {
    const ts_ptx_function *function = gating->function;
    size_t *after = TS_NEW(ts_scratch, size_t, function->statements.count);
    if (gating->module->is_debug || !(gating->gated->kinds >> TS_GATE_WRITE & 1) ||
        !has_load_after_store(function) || has_vector_register(function))
        return after;
    ts_register_table table = {gating->module};
    search search = {ts_data_flow_of(&table, function)};
    for (size_t i = 0; i < function->statements.count; i++) {
        const ts_ptx_statement *statement = &function->statements.items[i];
        bool is_store = is_movable_store(statement);
        if (is_store ? search.count == MOST_WAITING : !may_be_passed(&search, i)) {
            search.count = 0;
            search.has_global = false;
        }
        if (is_store) {
            search.waiting[search.count++] = i;
            search.has_global |= ts_ptx_has(statement, "global");
        }
        for (size_t k = 0; k < search.count && is_global_load(statement); k++)
            after[search.waiting[k]] = i;
    }
    return after;
}

static void add_statement(ts_text *text, const ts_gating *gating, size_t index) {
    const ts_ptx_statement *statement = &gating->function->statements.items[index];
    ts_add(text, "\n");
    ts_add_bytes(text, gating->module->text + statement->begin, statement->end - statement->begin);
    ts_add(text, "\n");
}

static void add_location(ts_text *text, const ts_gating *gating, size_t index) {
    const ts_ptx_statement *statements = gating->function->statements.items;
    if (!statements[index].location.file)
        return;
    while (index && statements[index].kind != TS_PTX_LOC)
        index--;
    if (statements[index].kind == TS_PTX_LOC)
        add_statement(text, gating, index);
}

void ts_close_late_store(ts_gate *gate, size_t load) {
    ts_gating *gating = gate->gating;
    const ts_ptx_statement *statements = gating->function->statements.items;
    const ts_ptx_statement *store = &statements[gate->statement];
    ts_text before = {0}, after = {0};
    add_location(&before, gating, gate->statement);
    add_statement(&after, gating, gate->statement);
    add_location(&after, gating, load);

    *TS_PUSH(ts_scratch, gating->edits) = (ts_ptx_edit){store->begin, store->end, ""};
    gate->offset = statements[load].end;
    ts_insert_text(gating, gate->offset, ts_string(&before));
    ts_close_gate(gate);
    ts_insert_text(gating, gate->offset, ts_string(&after));
}
