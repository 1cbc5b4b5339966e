// Both arms of a choice are computed, which is safe because no read can fault. A predicate beside
// each value says whether the thread has it.
#include "expr/ptx_tree.h"

#include "expr/ptx_functions.h"
#include "expr/ptx_memory.h"
#include "expr/ptx_numbers.h"

static const ts_ptx_home *home_of(const ts_node *variable) {
    return variable->leaf->location.recipe;
}

static ts_ptx_value builtin(ts_ptx_code *code, const ts_node *node) {
    static const char *const names[] = {[TS_THREAD_INDEX] = "tid",
                                        [TS_TILE_INDEX] = "ctaid",
                                        [TS_TILE_EXTENT] = "ntid",
                                        [TS_GRID_EXTENT] = "nctaid"};
    const char *word = ts_word(code, "mov.u32 %%%s.%c", names[node->builtin], "xyz"[node->axis]);
    return (ts_ptx_value){ts_wide(code, "cvt.u64.u32 %s", word)};
}

static ts_ptx_value variable(ts_ptx_code *code, const ts_node *node) {
    const ts_ptx_home *home = home_of(node);
    if (home->kind == TS_PTX_IN_MEMORY)
        return (ts_ptx_value){ts_ptx_address_of(code, home)};
    if (home->kind == TS_PTX_IN_REGISTER)
        return (ts_ptx_value){ts_ptx_read_register(code, home, node->leaf->variable.type->size)};
    ts_ptx_value none = {ts_ptx_constant(code, 0)};
    ts_ptx_require(code, &none, ts_predicate(code, "mov.pred 0"), "optimized out");
    code->lacks_variable = true;
    return none;
}

// The variable in memory that an address is an offset from, or NULL.
static const ts_node *base_of(const ts_node *address) {
    while (address->operation == TS_ADD || address->operation == TS_SUBTRACT)
        address = address->operands[0];
    bool is_variable =
        address->operation == TS_VARIABLE && home_of(address)->kind == TS_PTX_IN_MEMORY;
    return is_variable ? address : NULL;
}

static void add_offsets(ts_ptx_writer *writer, const ts_node *address, ts_ptx_part *part) {
    for (; address->operation != TS_VARIABLE; address = address->operands[0]) {
        const ts_node *step = address->operands[1];
        bool adds = address->operation == TS_ADD;
        if (step->operation == TS_CONSTANT) {
            part->offset += adds ? step->constant : -step->constant;
            continue;
        }
        ts_ptx_value more = ts_ptx_evaluate(writer, step);
        part->moved.known = ts_ptx_both(&writer->code, part->moved.known, more.known);
        part->moved.bits = ts_wide(&writer->code, "%s.s64 %s, %s", adds ? "add" : "sub",
                                   part->moved.bits ?: "0", more.bits);
    }
}

static ts_ptx_value load(ts_ptx_writer *writer, const ts_node *place) {
    ts_ptx_code *code = &writer->code;
    const ts_type *type = place->type;
    const ts_node *base = base_of(place);
    const ts_type *whole = base ? base->leaf->variable.type : NULL;
    if (!type->size || type->size > 8 || (whole && whole->space != place->space) ||
        (writer->is_early && (!whole || whole->space != TS_PARAMETER)))
        return (ts_ptx_value){ts_ptx_fail(code)};
    ts_ptx_value value;
    if (whole) {
        ts_ptx_part part = {home_of(base), whole->size};
        add_offsets(writer, place, &part);
        value = ts_ptx_read_part(code, writer->place, part, type);
    } else {
        value = ts_ptx_read_through(code, writer->place, place->space,
                                    ts_ptx_evaluate(writer, place), type);
    }
    if (type->is_signed)
        value.bits = ts_ptx_extract(code, value.bits, 0, 8 * type->size, true);
    return value;
}

static ts_ptx_value choose(ts_ptx_writer *writer, const ts_node *node) {
    ts_ptx_code *code = &writer->code;
    ts_ptx_value condition = ts_ptx_evaluate(writer, node->operands[0]);
    ts_ptx_value yes = ts_ptx_evaluate(writer, node->operands[1]);
    ts_ptx_value no = ts_ptx_evaluate(writer, node->operands[2]);
    const char *is_yes = ts_ptx_truth(code, &ts_bool, condition.bits);
    ts_ptx_value chosen = {ts_wide(code, "selp.b64 %s, %s, %s", yes.bits, no.bits, is_yes),
                           condition.known};
    if (yes.known || no.known) {
        const char *has_yes = ts_ptx_both(code, is_yes, yes.known);
        const char *has_no = ts_ptx_both(code, ts_predicate(code, "not.pred %s", is_yes), no.known);
        chosen.known =
            ts_ptx_both(code, chosen.known, ts_predicate(code, "or.pred %s, %s", has_yes, has_no));
    }
    return chosen;
}

static ts_ptx_value call(ts_ptx_writer *writer, const ts_node *node) {
    const char *arguments[TS_MAX_OPERANDS] = {0}, *known = NULL;
    for (size_t index = 0; index < TS_MAX_OPERANDS && node->operands[index]; index++) {
        ts_ptx_value argument = ts_ptx_evaluate(writer, node->operands[index]);
        arguments[index] = argument.bits;
        known = ts_ptx_both(&writer->code, known, argument.known);
    }
    return (ts_ptx_value){ts_ptx_call(&writer->code, node, arguments), known};
}

ts_ptx_value ts_ptx_evaluate(ts_ptx_writer *writer, const ts_node *node) {
    ts_ptx_code *code = &writer->code;
    const ts_gate_place *place = writer->place;
    const ts_node *operand = node->operands[0];
    ts_ptx_value value;
    switch (node->operation) {
    case TS_CONSTANT:
        return (ts_ptx_value){ts_ptx_constant(code, node->constant)};
    case TS_BUILTIN:
        return builtin(code, node);
    case TS_BOUND_VALUE:
        if (!place->value || place->value_size < node->bound->type->size)
            return (ts_ptx_value){ts_ptx_fail(code)};
        return (ts_ptx_value){place->value};
    case TS_VARIABLE:
        return variable(code, node);
    case TS_LOAD:
        return load(writer, operand);
    case TS_EXTRACT:
        value = ts_ptx_evaluate(writer, operand);
        value.bits = ts_ptx_extract(code, value.bits, node->shift, node->width, node->is_signed);
        return value;
    case TS_CONVERT:
        value = ts_ptx_evaluate(writer, operand);
        value.bits = ts_ptx_convert(code, operand->type, node->converted_to, value.bits);
        return value;
    case TS_CHOOSE:
        return choose(writer, node);
    case TS_CALL:
        return call(writer, node);
    default:
        if (node->operation < TS_ELEMENT)
            return (ts_ptx_value){ts_ptx_fail(code)};
        value = ts_ptx_evaluate(writer, operand);
        return ts_ptx_calculate(code, node, value, ts_ptx_evaluate(writer, node->operands[1]));
    }
}
