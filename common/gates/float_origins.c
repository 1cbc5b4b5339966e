// The result of an operation has passed a gate, and so has any copy of it. Whatever else a register
// gets has not. Origins flow along moves, arguments and returned values, without regard to the
// order of the code. For infinities they also flow through shared and local variables, in which
// programs keep masks and running maxima. A NaN in those always counts as new, because the memory
// may never have been written.
#include "gates/float_origins.h"

#include "gates/own_memory.h"

#include <string.h>

enum { UNKNOWN = TS_NOT_FINITE | TS_FROM_RUN_TIME };

typedef struct edge {
    uint32_t to;
    const struct edge *next;
} edge;

typedef struct {
    ts_float_origins *found;
    ts_own_memory memory;
    ts_map by_name; // Functions.
    const edge **edges;
    bool has_indirect_call;
} graph;

static void seed(graph *state, const ts_register *to, unsigned origins) {
    if (to)
        state->found->origins[to->number] |= origins;
}

static void connect(graph *state, const ts_register *from, const ts_register *to) {
    if (!from || !to) {
        seed(state, to, UNKNOWN);
        return;
    }
    edge added = {to->number, state->edges[from->number]};
    state->edges[from->number] = ts_copy(ts_scratch, &added, sizeof added);
}

static void seed_results(graph *state, const ts_data_flow *flow, size_t index, unsigned origins) {
    TS_EACH_MENTION (mention, flow, index)
        if (mention->is_written)
            seed(state, mention->named, origins);
}

static void connect_operand(graph *state, const ts_data_flow *flow, size_t index,
                            const ts_ptx_operand *operand, const ts_register *to) {
    unsigned kind = ts_kind_of_constant(operand);
    if (operand->kind == TS_PTX_VECTOR) {
        TS_EACH (element, operand->items)
            connect_operand(state, flow, index, element, to);
    } else if (operand->name) {
        connect(state, ts_register_at(flow, index, operand), to);
    } else {
        seed(state, to, kind == TS_INFINITIES ? TS_FROM_CONSTANT_INFINITY : kind);
    }
}

static void connect_move(graph *state, const ts_data_flow *flow, size_t index, uint32_t moved,
                         bool is_tested) {
    const ts_ptx_statement *move = &flow->function->statements.items[index];
    enum { MOST_PARTS = 4 };
    if (move->operands.items[0].items.count > MOST_PARTS) {
        seed_results(state, flow, index, UNKNOWN);
        return;
    }
    bool varies = !ts_is_one_of(move->name, "mov neg");
    TS_EACH_MENTION (result, flow, index) {
        if (!result->is_written)
            break;
        seed(state, result->named, varies || result->named->writes > 1 ? TS_FROM_RUN_TIME : 0);
        for (size_t k = 1; k < TS_MIN(move->operands.count, 3); k++)
            if (moved >> k & 1 && (!is_tested || move->operands.items[k].name))
                connect_operand(state, flow, index, &move->operands.items[k], result->named);
    }
}

// The parameter, or the shared or local variable, that an `ld` or `st` touches.
static const ts_register *place_of(graph *state, const ts_data_flow *flow, size_t index) {
    TS_EACH_MENTION (mention, flow, index)
        if (mention->is_address && ts_equal(mention->named->variable->space, "param"))
            return mention->named;
    return ts_own_variable_at(&state->memory, flow, index);
}

static const ts_register *connect_load(graph *state, const ts_data_flow *flow, size_t index) {
    const ts_register *place = place_of(state, flow, index);
    TS_EACH_MENTION (mention, flow, index)
        if (mention->is_written)
            connect(state, place, mention->named);
    bool is_parameter = place && ts_equal(place->variable->space, "param");
    seed_results(state, flow, index, TS_FROM_RUN_TIME | (is_parameter ? 0 : TS_NANS));
    return place;
}

static ts_float_function **function_named(graph *state, const char *name) {
    return (ts_float_function **)ts_map_at(ts_scratch, &state->by_name, name, strlen(name));
}

static const ts_register *formal(graph *state, ts_ptx_variables variables, size_t index) {
    if (index >= variables.count)
        return NULL;
    const ts_ptx_variable *variable = &variables.items[index];
    return ts_register_of(&state->found->table, variable, variable->name);
}

static void connect_call(graph *state, ts_float_function *caller, size_t index) {
    const ts_data_flow *flow = &caller->flow;
    ts_call call = ts_call_of(&flow->function->statements.items[index]);
    const char *name = call.callee ? call.callee->name : NULL;
    ts_float_function *callee = name ? *function_named(state, name) : NULL;
    state->has_indirect_call |= !name || ts_register_at(flow, index, call.callee);
    if (!callee || callee->is_library)
        seed_results(state, flow, index, UNKNOWN);
    if (!callee)
        return;
    callee->is_called = true;
    const ts_ptx_function *called = callee->flow.function;
    for (size_t i = 0; call.arguments && i < call.arguments->items.count; i++)
        connect_operand(state, flow, index, &call.arguments->items.items[i],
                        formal(state, called->parameters, i));
    for (size_t i = 0; call.results && i < call.results->items.count; i++)
        connect(state, formal(state, called->results, i),
                ts_register_at(flow, index, &call.results->items.items[i]));
    ts_float_operation *operation =
        callee->is_library && !caller->is_library ? ts_library_call(flow, index, callee) : NULL;
    if (operation)
        caller->operations[operation->statement] = operation;
}

static unsigned origins_of_other(const ts_ptx_statement *instruction) {
    ts_strings modifiers = instruction->modifiers;
    if (!ts_equal(instruction->name, "wgmma"))
        return UNKNOWN;
    // The accumulators' type follows the shape.
    for (size_t i = 0; i + 1 < modifiers.count; i++)
        if (ts_starts_with(modifiers.items[i], "m64n") && *modifiers.items[i + 1] == 'f')
            return UNKNOWN | (ts_equal(modifiers.items[i + 1], "f32") ? TS_FROM_WGMMA_FLOAT
                                                                      : TS_FROM_WGMMA_HALF);
    return UNKNOWN;
}

static void connect_function(graph *state, ts_float_function *function,
                             const ts_register **loaded) {
    const ts_data_flow *flow = &function->flow;
    TS_EACH (statement, flow->function->statements) {
        size_t i = ts_index_of(flow, statement);
        const ts_float_operation *operation = function->operations[i];
        uint32_t moved = ts_moved_operands(statement);
        if (moved) {
            connect_move(state, flow, i, moved, operation);
        } else if (ts_equal(statement->name, "call")) {
            connect_call(state, function, i);
        } else if (operation) {
            seed_results(state, flow, i,
                         operation->result.parts.count ? TS_FROM_RUN_TIME : UNKNOWN);
        } else if (ts_equal(statement->name, "ld")) {
            loaded[i] = connect_load(state, flow, i);
        } else if (ts_equal(statement->name, "st") && statement->operands.count >= 2) {
            connect_operand(state, flow, i, &statement->operands.items[1],
                            place_of(state, flow, i));
        } else {
            seed_results(state, flow, i, origins_of_other(statement));
        }
    }
}

static void seed_parameters(graph *state, const ts_float_function *function) {
    const ts_ptx_function *code = function->flow.function;
    if (code->is_kernel || !function->is_called || state->has_indirect_call)
        for (size_t i = 0; i < code->parameters.count; i++)
            seed(state, formal(state, code->parameters, i), UNKNOWN);
}

static void spread(graph *state) {
    uint8_t *origins = state->found->origins;
    TS_LIST(uint32_t) changed = {0};
    for (uint32_t i = 0; i < state->found->table.count; i++) {
        origins[i] |= state->memory.escapes[i] ? UNKNOWN : 0;
        if (origins[i] && state->edges[i])
            *TS_PUSH(ts_scratch, changed) = i;
    }
    for (size_t next = 0; next < changed.count; next++) {
        uint32_t from = changed.items[next];
        for (const edge *each = state->edges[from]; each; each = each->next) {
            if (origins[from] & ~origins[each->to])
                *TS_PUSH(ts_scratch, changed) = each->to;
            origins[each->to] |= origins[from];
        }
    }
}

static void read_function(graph *state, ts_float_function *function, const ts_ptx_function *code) {
    function->flow = ts_data_flow_of(&state->found->table, code);
    function->operations = TS_NEW(ts_scratch, ts_float_operation *, code->statements.count + 1);
    for (size_t i = 0; i < code->statements.count; i++)
        function->operations[i] = ts_float_operation_at(&function->flow, i);
    function->is_library = ts_is_float_library(function);
    // The table must be complete before anything is sized by it.
    for (size_t i = 0; i < TS_MAX(code->parameters.count, code->results.count); i++) {
        formal(state, code->parameters, i);
        formal(state, code->results, i);
    }
    if (code->has_body)
        *function_named(state, code->name) = function;
}

ts_float_origins *ts_find_float_origins(const ts_ptx_module *module) {
    ts_float_origins *found = TS_NEW(ts_scratch, ts_float_origins, 1);
    size_t count = module->functions.count;
    graph state = {.found = found};
    found->table.module = module;
    found->functions = TS_NEW(ts_scratch, ts_float_function, count + 1);
    found->loaded = TS_NEW(ts_scratch, const ts_register **, count + 1);
    for (size_t i = 0; i < count; i++)
        read_function(&state, &found->functions[i], &module->functions.items[i]);

    size_t registers = found->table.count + 1;
    found->origins = TS_NEW(ts_scratch, uint8_t, registers);
    state.edges = TS_NEW(ts_scratch, const edge *, registers);
    state.memory.target = TS_NEW(ts_scratch, const ts_register *, registers);
    state.memory.escapes = TS_NEW(ts_scratch, bool, registers);
    for (size_t i = 0; i < count; i++) {
        size_t statements = module->functions.items[i].statements.count;
        found->loaded[i] = TS_NEW(ts_scratch, const ts_register *, statements + 1);
        ts_follow_addresses(&state.memory, &found->functions[i].flow);
        connect_function(&state, &found->functions[i], found->loaded[i]);
    }
    for (size_t i = 0; i < count; i++)
        seed_parameters(&state, &found->functions[i]);
    spread(&state);
    return found;
}
