#include "gates/own_memory.h"

static const ts_register *target_of(ts_own_memory *memory, const ts_register *named) {
    const ts_ptx_variable *variable = named->variable;
    if (!ts_equal(variable->space, "shared") && !ts_equal(variable->space, "local"))
        return memory->target[named->number];
    if (variable->is_extern)
        return memory->dynamic = memory->dynamic ?: named;
    return named;
}

static bool is_address_arithmetic(const ts_data_flow *flow, size_t index) {
    return ts_is_one_of(flow->function->statements.items[index].name, "mov add mad cvt cvta") &&
           ts_only_result(flow, index);
}

// Where the result of a statement points.
static const ts_register *result_target(ts_own_memory *memory, const ts_data_flow *flow,
                                        size_t index) {
    TS_EACH_MENTION (mention, flow, index) {
        const ts_register *target = target_of(memory, mention->named);
        if (target && !mention->is_written)
            return is_address_arithmetic(flow, index) ? target : NULL;
    }
    return NULL;
}

static void note_escapes(ts_own_memory *memory, const ts_data_flow *flow, size_t index) {
    const char *name = flow->function->statements.items[index].name;
    const ts_register *result = result_target(memory, flow, index);
    TS_EACH_MENTION (mention, flow, index) {
        const ts_register *target = target_of(memory, mention->named);
        if (target == result || (mention->is_address && ts_is_one_of(name, "ld st")))
            continue;
        if (target && !ts_equal(name, "setp"))
            memory->escapes[target->number] = true;
        if (result && mention->is_written)
            memory->escapes[result->number] = true;
    }
}

void ts_follow_addresses(ts_own_memory *memory, const ts_data_flow *flow) {
    size_t count = flow->function->statements.count;
    for (size_t i = 0; i < count; i++) {
        const ts_register *result = ts_only_result(flow, i);
        if (result && !memory->target[result->number])
            memory->target[result->number] = result_target(memory, flow, i);
    }
    // A register that may point to two places lets both escape.
    for (size_t i = 0; i < count; i++)
        note_escapes(memory, flow, i);
}

const ts_register *ts_own_variable_at(ts_own_memory *memory, const ts_data_flow *flow,
                                      size_t statement) {
    TS_EACH_MENTION (mention, flow, statement)
        if (mention->is_address && !ts_ptx_has(mention->statement, "global"))
            return target_of(memory, mention->named);
    return NULL;
}
