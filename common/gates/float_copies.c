#include "gates/float_copies.h"

#include "gates/products.h"

#include <string.h>

typedef TS_LIST(const ts_register *) registers;

static unsigned origins_of(const ts_float_gating *floats, const ts_register *named) {
    return floats->origins->origins[named->number];
}

static void add_copy(ts_float_gating *floats, const char **copies, registers *added,
                     const ts_register *named) {
    const ts_ptx_variable *variable = named->variable;
    uint32_t size = ts_register_size(named);
    if (copies[named->number] || !ts_equal(variable->space, "reg") || variable->vector ||
        size < 2 || size > 8 || !named->writes)
        return;
    copies[named->number] = ts_new_temporary(&floats->temporaries, size);
    *TS_PUSH(ts_scratch, *added) = named;
}

static bool may_be_summed(const ts_register *named) {
    for (const ts_mention *mention = named->mentions; mention; mention = mention->next)
        if (!mention->is_written &&
            (ts_is_sum(mention->statement) || ts_passes_product(mention->statement)))
            return true;
    return false;
}

static void choose_products(ts_float_gating *floats) {
    const ts_data_flow *flow = &floats->function->flow;
    registers added = {0};
    TS_EACH (statement, flow->function->statements) {
        const ts_register *result = ts_only_result(flow, ts_index_of(flow, statement));
        if (result && ts_is_product(statement) && !floats->copies.products[result->number] &&
            may_be_summed(result))
            add_copy(floats, floats->copies.products, &added, result);
    }
    for (size_t next = 0; next < added.count; next++)
        for (const ts_mention *use = added.items[next]->mentions; use; use = use->next) {
            const ts_register *result = ts_only_result(flow, ts_index_of(flow, use->statement));
            if (result && ts_passes_product(use->statement))
                add_copy(floats, floats->copies.products, &added, result);
        }
}

static bool is_moved(const ts_mention *mention) {
    return mention->operand < 3 && ts_moved_operands(mention->statement) >> mention->operand & 1;
}

// A masked load, for one, leaves either a constant or what came from memory.
static void choose_unmasked(ts_float_gating *floats) {
    enum { MIXED = TS_INFINITIES | TS_FROM_CONSTANT_INFINITY };
    const ts_data_flow *flow = &floats->function->flow;
    registers added = {0};
    for (size_t i = 0; i < flow->function->statements.count; i++) {
        if (!floats->function->operations[i])
            continue;
        TS_EACH (value, floats->function->operations[i]->operands)
            TS_EACH (part, value->parts)
                if (part->named && (origins_of(floats, part->named) & MIXED) == MIXED)
                    add_copy(floats, floats->copies.unmasked, &added, part->named);
    }
    for (size_t next = 0; next < added.count; next++)
        for (const ts_mention *write = added.items[next]->mentions; write; write = write->next) {
            if (!write->is_written)
                continue;
            TS_EACH_MENTION (source, flow, ts_index_of(flow, write->statement))
                if (is_moved(source) &&
                    origins_of(floats, source->named) & TS_FROM_CONSTANT_INFINITY)
                    add_copy(floats, floats->copies.unmasked, &added, source->named);
        }
}

void ts_choose_float_copies(ts_float_gating *floats) {
    if (!floats->gating->module->is_debug)
        choose_products(floats);
    if (floats->kinds & TS_INFINITIES)
        choose_unmasked(floats);
}

static const char *readable(const ts_float_gating *floats, const ts_register *named) {
    return floats->copies.products[named->number] ?: named->name;
}

static void add_unmasked_operand(ts_float_gating *floats, ts_text *text, size_t index,
                                 const ts_ptx_operand *operand, bool is_result) {
    const ts_register *named = ts_register_at(&floats->function->flow, index, operand);
    if (operand->kind == TS_PTX_PAIR) {
        add_unmasked_operand(floats, text, index, operand->items.items, is_result);
    } else if (operand->kind == TS_PTX_VECTOR) {
        TS_EACH (element, operand->items) {
            ts_add(text, element == operand->items.items ? "{" : ", ");
            add_unmasked_operand(floats, text, index, element, is_result);
        }
        ts_add(text, "}");
    } else if (named) {
        const char *other = is_result ? "_" : readable(floats, named);
        ts_add(text, floats->copies.unmasked[named->number] ?: other);
    } else if (ts_kind_of_constant(operand) == TS_INFINITIES) {
        bool is_float = operand->number == (uint32_t)operand->number;
        const char *zero = is_float ? "0f00000000" : "0d0000000000000000";
        ts_add(text, operand->kind == TS_PTX_FLOAT ? zero : "0");
    } else {
        ts_add(text, operand->text);
    }
}

// The same move, between the copies.
static void mirror_move(ts_float_gating *floats, size_t index) {
    const ts_ptx_statement *move = &floats->gating->function->statements.items[index];
    uint32_t mirrored = ts_moved_operands(move) | 1;
    ts_text text = {0};
    ts_addf(&text, "%s%s ", ts_guard_of(move), ts_mnemonic_of(move));
    for (size_t k = 0; k < move->operands.count; k++) {
        ts_add(&text, k ? ", " : "");
        if (k < 3 && mirrored >> k & 1)
            add_unmasked_operand(floats, &text, index, &move->operands.items[k], k == 0);
        else
            ts_add(&text, move->operands.items[k].text);
    }
    ts_add(&text, ";\n");
    ts_insert_text(floats->gating, move->begin, ts_string(&text));
}

static void assign_after(ts_float_gating *floats, const ts_mention *write, const char *copy,
                         const char *value) {
    ts_insert_text(floats->gating, write->statement->end,
                   ts_format("\n%smov.b%u %s, %s;", ts_guard_of(write->statement),
                             8 * ts_register_size(write->named), copy, value));
}

static void update_unmasked(ts_float_gating *floats, size_t index) {
    const ts_register *loaded = floats->origins->loaded[floats->gating->function_number][index];
    const ts_float_operation *operation = floats->function->operations[index];
    bool is_reported = loaded ? !(origins_of(floats, loaded) & TS_INFINITIES)
                              : operation && operation->result.parts.count;
    TS_EACH_MENTION (write, &floats->function->flow, index) {
        const char *copy = write->is_written ? floats->copies.unmasked[write->named->number] : NULL;
        if (copy && ts_moved_operands(write->statement)) {
            mirror_move(floats, index);
            return;
        }
        // Accumulators may not be read until they have been waited for.
        bool is_in_flight = ts_equal(write->statement->name, "wgmma");
        if (copy && !is_in_flight)
            assign_after(floats, write, copy, is_reported ? "0" : write->named->name);
    }
}

static void update_product(ts_float_gating *floats, const ts_mention *write, const char *copy) {
    const ts_data_flow *flow = &floats->function->flow;
    const ts_ptx_statement *statement = write->statement;
    if (!ts_is_product(statement) && !ts_passes_product(statement)) {
        assign_after(floats, write, copy, write->named->name);
        return;
    }
    const char *mnemonic = ts_mnemonic_of(statement);
    if (ts_equal(statement->name, "mul"))
        mnemonic = ts_format("mul.rn%s", mnemonic + strlen("mul"));
    ts_text text = {0};
    ts_addf(&text, "%s%s %s", ts_guard_of(statement), mnemonic, copy);
    for (size_t k = 1; k < statement->operands.count; k++) {
        const ts_ptx_operand *operand = &statement->operands.items[k];
        const ts_register *named = ts_register_at(flow, ts_index_of(flow, statement), operand);
        ts_addf(&text, ", %s", named ? readable(floats, named) : operand->text);
    }
    ts_add(&text, ";\n");
    ts_insert_text(floats->gating, statement->begin, ts_string(&text));
}

void ts_update_float_copies(ts_float_gating *floats, size_t statement) {
    update_unmasked(floats, statement);
    TS_EACH_MENTION (mention, &floats->function->flow, statement)
        if (mention->is_written && floats->copies.products[mention->named->number] &&
            !ts_equal(mention->statement->name, "wgmma"))
            update_product(floats, mention, floats->copies.products[mention->named->number]);
}
