#include "gates/data_flow.h"

#include <stdlib.h>
#include <string.h>

bool ts_is_one_of(const char *name, const char *names) {
    size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

ts_register *ts_register_of(ts_register_table *table, const ts_ptx_variable *variable,
                            const char *name) {
    uint64_t key[] = {(uintptr_t)variable, 0};
    if (variable->range)
        key[1] = strtoull(name + strlen(variable->name), NULL, 10);
    ts_register **place = (ts_register **)ts_map_at(ts_scratch, &table->by_name, key, sizeof key);
    if (!*place) {
        *place = TS_NEW(ts_scratch, ts_register, 1);
        **place = (ts_register){.name = name, .variable = variable, .number = table->count++};
    }
    return *place;
}

static bool holds_value(const ts_ptx_variable *variable) {
    return ts_equal(variable->space, "reg") || ts_equal(variable->space, "param");
}

ts_register *ts_register_at(const ts_data_flow *flow, size_t statement,
                            const ts_ptx_operand *operand) {
    if (!operand->name)
        return NULL;
    const ts_ptx_variable *variable =
        ts_ptx_find(flow->table->module, flow->function, statement, operand->name);
    // A module cannot have registers of its own, so each one is mentioned in one function only.
    ts_ptx_variables outer = flow->table->module->variables;
    bool is_outer = (uintptr_t)variable - (uintptr_t)outer.items < outer.count * sizeof *variable;
    if (!variable || (is_outer && holds_value(variable)))
        return NULL;
    return ts_register_of(flow->table, variable, operand->name);
}

static size_t count_names(const ts_ptx_operand *operand) {
    size_t count = operand->name != NULL;
    TS_EACH (item, operand->items)
        count += count_names(item);
    return count;
}

static ts_mention *add_mentions(const ts_data_flow *flow, ts_mention *place, ts_mention mention,
                                const ts_ptx_operand *operand) {
    mention.is_address |= operand->kind == TS_PTX_ADDRESS;
    mention.is_written &= !mention.is_address;
    ts_register *named = ts_register_at(flow, ts_index_of(flow, mention.statement), operand);
    if (named) {
        mention.named = named;
        mention.is_written &= holds_value(named->variable);
        mention.next = named->mentions;
        *place = mention;
        named->mentions = place++;
        named->writes += mention.is_written;
        if (mention.is_written)
            named->last_write = mention.statement;
    }
    TS_EACH (item, operand->items)
        place = add_mentions(flow, place, mention, item);
    return place;
}

static void find_mentions(ts_data_flow *flow) {
    size_t most = 0;
    TS_EACH (statement, flow->function->statements)
        TS_EACH (operand, statement->operands)
            most += count_names(operand);
    ts_mention *place = flow->mentions = TS_NEW(ts_scratch, ts_mention, most + 1);
    flow->first_mention = TS_NEW(ts_scratch, size_t, flow->function->statements.count + 1);
    TS_EACH (statement, flow->function->statements) {
        bool has_result = statement->kind == TS_PTX_INSTRUCTION &&
                          !ts_is_one_of(statement->name, "bra brx nanosleep");
        for (uint32_t i = 0; i < statement->operands.count; i++) {
            ts_mention mention = {
                .statement = statement, .operand = i, .is_written = has_result && i == 0};
            place = add_mentions(flow, place, mention, &statement->operands.items[i]);
        }
        flow->first_mention[ts_index_of(flow, statement) + 1] = place - flow->mentions;
    }
}

// A way into a loop's body may come round to its head, and so skip what precedes the head.
static void follow_back_edges(ts_data_flow *flow, const size_t *last_source) {
    size_t count = flow->function->statements.count, depth = 0;
    struct {
        size_t label, entered_from;
    } *later = ts_alloc(ts_scratch, count + 1, sizeof *later);
    for (size_t i = count; i--;) {
        if (!flow->is_target[i])
            continue;
        size_t end = last_source[i];
        for (; depth && later[depth - 1].label <= end; depth--)
            flow->entered_from[i] = TS_MIN(flow->entered_from[i], later[depth - 1].entered_from);
        later[depth].label = i;
        later[depth++].entered_from = flow->entered_from[i];
    }
}

static void find_targets(ts_data_flow *flow) {
    size_t count = flow->function->statements.count;
    flow->is_target = TS_NEW(ts_scratch, bool, count + 1);
    flow->entered_from = TS_NEW(ts_scratch, size_t, count + 1);
    size_t *last_source = TS_NEW(ts_scratch, size_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        const ts_ptx_statement *statement = &flow->function->statements.items[i];
        bool is_table = ts_equal(statement->name, "branchtargets");
        if (!is_table && !ts_equal(statement->name, "bra"))
            continue;
        TS_EACH (operand, statement->operands) {
            const ts_ptx_statement *label =
                operand->name ? ts_ptx_find_label(flow->function, i, operand->name) : NULL;
            if (!label)
                continue;
            size_t target = ts_index_of(flow, label);
            if (!flow->is_target[target] || is_table)
                flow->entered_from[target] = is_table ? 0 : TS_MIN(i, target);
            flow->is_target[target] = true;
            last_source[target] = i;
        }
    }
    follow_back_edges(flow, last_source);
}

ts_data_flow ts_data_flow_of(ts_register_table *table, const ts_ptx_function *function) {
    ts_data_flow flow = {.table = table, .function = function};
    find_mentions(&flow);
    find_targets(&flow);
    return flow;
}

ts_register *ts_only_result(const ts_data_flow *flow, size_t statement) {
    const ts_mention *first = flow->mentions + flow->first_mention[statement];
    bool has_one = flow->first_mention[statement] < flow->first_mention[statement + 1] &&
                   first->is_written && first->statement->operands.items[0].kind == TS_PTX_NAME;
    return has_one ? first->named : NULL;
}

size_t ts_index_of(const ts_data_flow *flow, const ts_ptx_statement *statement) {
    return statement - flow->function->statements.items;
}

uint32_t ts_register_size(const ts_register *named) {
    return ts_ptx_type_size(named->variable->type);
}

static bool is_between_integers(const ts_ptx_statement *conversion) {
    TS_EACH (modifier, conversion->modifiers)
        if (!ts_is_one_of(*modifier, "u16 s16 u32 s32 u64 s64"))
            return false;
    return true;
}

uint32_t ts_moved_operands(const ts_ptx_statement *instruction) {
    const char *name = instruction->name;
    if (instruction->kind != TS_PTX_INSTRUCTION || instruction->operands.count < 2)
        return 0;
    if (ts_is_one_of(name, "mov neg abs shfl movmatrix"))
        return 1U << 1;
    if (ts_equal(name, "cvt"))
        return is_between_integers(instruction) ? 1U << 1 : 0;
    if (instruction->operands.count < 3)
        return 0;
    if (ts_is_one_of(name, "selp slct prmt"))
        return 1U << 1 | 1U << 2;
    if (ts_equal(name, "copysign"))
        return 1U << 2;
    const ts_ptx_operand *second = &instruction->operands.items[2];
    if (second->kind != TS_PTX_INTEGER)
        return 0;
    // These take one half of a pair.
    if (ts_is_one_of(name, "shl shr") && second->number == 16)
        return 1U << 1;
    uint32_t mask = second->number;
    return ts_equal(name, "and") && (mask == 0xffff || mask == 0xffff0000) ? 1U << 1 : 0;
}

const char *ts_guard_of(const ts_ptx_statement *instruction) {
    if (!instruction->guard)
        return "";
    return ts_format("@%s%s ", instruction->is_guard_negated ? "!" : "", instruction->guard);
}

const char *ts_mnemonic_of(const ts_ptx_statement *instruction) {
    ts_text text = {0};
    ts_add(&text, instruction->name);
    TS_EACH (modifier, instruction->modifiers) {
        ts_add(&text, ".");
        ts_add(&text, *modifier);
    }
    return ts_string(&text);
}

void ts_insert_text(ts_gating *gating, uint32_t offset, const char *text) {
    *TS_PUSH(ts_scratch, gating->edits) = (ts_ptx_edit){offset, offset, text};
}

ts_temporaries ts_open_temporaries(ts_gating *gating, const char *prefix) {
    ts_insert_text(gating, gating->function->body + 1, "");
    return (ts_temporaries){.prefix = prefix, .edit = gating->edits.count - 1};
}

const char *ts_new_temporary(ts_temporaries *temporaries, uint32_t size) {
    return ts_format("%s%u_%u", temporaries->prefix, size, temporaries->counts[size]++);
}

void ts_declare_temporaries(ts_gating *gating, const ts_temporaries *temporaries) {
    ts_text text = {0};
    for (uint32_t size = 0; size < TS_COUNT(temporaries->counts); size++)
        if (temporaries->counts[size])
            ts_addf(&text, "\n.reg .%s %s%u_<%u>;", size ? ts_format("b%u", 8 * size) : "pred",
                    temporaries->prefix, size, temporaries->counts[size]);
    gating->edits.items[temporaries->edit].text = ts_string(&text);
}
