#include "gates/float_calls.h"

enum { MOST_MOVES = 4, MOST_ARGUMENTS = 8 };

ts_call ts_call_of(const ts_ptx_statement *instruction) {
    ts_call call = {0};
    TS_EACH (operand, instruction->operands) {
        if (operand->kind == TS_PTX_LIST)
            *(call.callee ? &call.arguments : &call.results) = operand;
        else if (!call.callee)
            call.callee = operand;
    }
    return call;
}

bool ts_is_float_library(const ts_float_function *function) {
    const ts_data_flow *flow = &function->flow;
    if (!flow->table->module->is_debug || flow->function->is_kernel)
        return false;
    bool computes = false;
    TS_EACH (statement, flow->function->statements) {
        const ts_float_operation *operation = function->operations[ts_index_of(flow, statement)];
        if (statement->kind == TS_PTX_LOC || (operation && operation->kind == TS_FLOAT_MATRIX))
            return false;
        computes |= operation || ts_equal(statement->name, "call");
    }
    return computes;
}

// Newer compilers move every value as plain bits, so only its uses tell its type.
static const char *type_of(const ts_register *named, int moves, const ts_data_flow *flow) {
    for (const ts_mention *mention = named->mentions; mention; mention = mention->next) {
        const ts_ptx_statement *statement = mention->statement;
        ts_strings modifiers = statement->modifiers;
        if (!modifiers.count || ts_is_one_of(statement->name, "call"))
            continue;
        size_t back =
            ts_equal(statement->name, "cvt") && mention->is_written && modifiers.count > 1;
        const char *type = modifiers.items[modifiers.count - 1 - back];
        if (ts_is_one_of(type, "f32 f64"))
            return type;
        bool is_copy = ts_is_one_of(statement->name, "mov selp") || ts_ptx_has(statement, "param");
        if (!is_copy || !moves || *type != 'b' || named->writes > MOST_ARGUMENTS)
            continue;
        TS_EACH_MENTION (other, flow, ts_index_of(flow, statement)) {
            bool is_alike = ts_register_size(other->named) == ts_register_size(named) &&
                            ts_is_one_of(other->named->variable->space, "reg param");
            type = other != mention && is_alike ? type_of(other->named, moves - 1, flow) : NULL;
            if (type)
                return type;
        }
    }
    return NULL;
}

// The `st.param` or `ld.param` that fills or empties one of a call's parameters.
static const ts_ptx_statement *transfer_of(const ts_data_flow *flow, size_t call,
                                           const ts_ptx_operand *parameter) {
    const ts_register *named = ts_register_at(flow, call, parameter);
    const ts_mention *first = named ? named->mentions : NULL;
    if (!first || !first->next || first->next->next || !ts_equal(named->variable->space, "param"))
        return NULL;
    const ts_ptx_statement *found = (first->is_address ? first : first->next)->statement;
    bool is_transfer = ts_is_one_of(found->name, "ld st") && ts_ptx_has(found, "param");
    return is_transfer && found->operands.count == 2 ? found : NULL;
}

static bool add_number(ts_float_operand *value, const ts_data_flow *flow,
                       const ts_ptx_statement *transfer, const ts_data_flow *callee,
                       const ts_ptx_variable *formal) {
    const char *type = transfer->modifiers.items[transfer->modifiers.count - 1];
    if (*type == 'b' && flow->table->module->architecture >= 100)
        type = type_of(ts_register_of(callee->table, formal, formal->name), MOST_MOVES, callee);
    const ts_ptx_operand *operand = &transfer->operands.items[ts_equal(transfer->name, "st")];
    return operand->kind != TS_PTX_VECTOR &&
           ts_add_float_parts(value, flow, ts_index_of(flow, transfer), operand, type);
}

static void add_arguments(ts_float_operation *operation, const ts_data_flow *flow,
                          const ts_ptx_operand *arguments, const ts_data_flow *callee) {
    ts_text formula = {0};
    ts_addf(&formula, "%s(", callee->function->name);
    size_t count = arguments ? TS_MIN(arguments->items.count, MOST_ARGUMENTS) : 0;
    for (size_t i = 0; i < count && i < callee->function->parameters.count; i++) {
        const ts_ptx_statement *store =
            transfer_of(flow, operation->source, &arguments->items.items[i]);
        ts_float_operand value = {0};
        ts_add(&formula, i ? ", " : "");
        if (store &&
            add_number(&value, flow, store, callee, &callee->function->parameters.items[i])) {
            ts_addf(&formula, "$%zu", operation->operands.count);
            *TS_PUSH(ts_scratch, operation->operands) = value;
        } else {
            ts_add(&formula, "...");
        }
    }
    ts_add(&formula, ")");
    operation->formula = ts_string(&formula);
}

static const ts_float_operation *atomic_in(const ts_float_function *function) {
    for (size_t i = 0; i < function->flow.function->statements.count; i++)
        if (function->operations[i] && function->operations[i]->kind == TS_FLOAT_ATOMIC)
            return function->operations[i];
    return NULL;
}

// What atomicAdd returns is not its result, but its first operand.
static void make_atomic(ts_float_operation *call, const ts_float_operation *atomic) {
    ts_float_operand old = call->result, added = call->operands.items[0];
    old.parts = (__typeof__(old.parts)){0};
    *TS_PUSH(ts_scratch, old.parts) = call->result.parts.items[0];
    call->operands.items[0] = old;
    *TS_PUSH(ts_scratch, call->operands) = added;
    call->kind = atomic->kind;
    call->words = atomic->words;
    call->instruction = atomic->instruction;
    call->formula = atomic->formula;
}

ts_float_operation *ts_library_call(const ts_data_flow *flow, size_t statement,
                                    const ts_float_function *callee) {
    const ts_ptx_statement *instruction = &flow->function->statements.items[statement];
    const ts_ptx_function *called = callee->flow.function;
    ts_call call = ts_call_of(instruction);
    if (instruction->guard)
        return NULL;
    ts_float_operation operation = {.kind = TS_FLOAT_CALL,
                                    .words = ts_format("call of %s", called->name),
                                    .instruction = ts_format("call %s", called->name),
                                    .statement = statement,
                                    .source = statement};
    add_arguments(&operation, flow, call.arguments, &callee->flow);
    const ts_ptx_statement *load = NULL;
    if (call.results && call.results->items.count == 1 && called->results.count == 1)
        load = transfer_of(flow, statement, call.results->items.items);
    ts_float_operand result = {0};
    if (load && load > instruction && ts_equal(load->name, "ld")) {
        operation.statement = ts_index_of(flow, load);
        if (add_number(&result, flow, load, &callee->flow, called->results.items) &&
            result.parts.items[0].named) {
            operation.result = result;
            operation.makes = TS_NOT_FINITE;
        }
    }
    if (!operation.operands.count && !operation.makes)
        return NULL;
    const ts_float_operation *atomic = atomic_in(callee);
    if (atomic && operation.makes && operation.operands.count == 1)
        make_atomic(&operation, atomic);
    return ts_copy(ts_scratch, &operation, sizeof operation);
}
