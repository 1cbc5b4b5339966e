#include "gates/call_graph.h"

#include "base/map.h"
#include "gates/data_flow.h"

#include <ctype.h>
#include <string.h>

typedef TS_LIST(uint32_t) numbers;

typedef struct {
    const ts_ptx_module *module;
    ts_map by_name; // A function's definition, or else its declaration.
    // By function. One more item stands for a call through a pointer, which may reach any function
    // whose address is taken.
    numbers *callees;
} graph;

static const ts_ptx_function *find(graph *graph, const char *name, size_t length) {
    return *ts_map_at(ts_scratch, &graph->by_name, name, length);
}

static void add_call(graph *graph, size_t caller, const ts_ptx_function *callee) {
    if (callee && !callee->is_kernel)
        *TS_PUSH(ts_scratch, graph->callees[caller]) = callee - graph->module->functions.items;
}

// Tables of virtual functions are initialisers.
static void read_initialisers(graph *graph, const ts_ptx_variables *variables) {
    TS_EACH (variable, *variables)
        for (const char *at = variable->initialiser; at && *at;) {
            size_t length = strcspn(at, "{}(),+ \t\r\n");
            if (length && !isdigit((unsigned char)*at))
                add_call(graph, graph->module->functions.count, find(graph, at, length));
            at += TS_MAX(length, 1);
        }
}

// Gives whether it leaves the module for code that may touch the program's data.
static bool read_call(graph *graph, size_t caller, const ts_ptx_statement *call) {
    const char *name = NULL;
    TS_EACH (operand, call->operands)
        if (!name && operand->kind == TS_PTX_NAME)
            name = operand->name;
    const ts_ptx_function *callee = name ? find(graph, name, strlen(name)) : NULL;
    if (!callee) {
        *TS_PUSH(ts_scratch, graph->callees[caller]) = graph->module->functions.count;
        return false;
    }
    add_call(graph, caller, callee);
    return !callee->has_body && !ts_is_one_of(name, "vprintf malloc free __assertfail");
}

static void read_function(graph *graph, size_t number, ts_gated_function *listed) {
    TS_EACH (statement, graph->module->functions.items[number].statements) {
        read_initialisers(graph, &statement->variables);
        if (ts_is_instruction(statement, "call") && read_call(graph, number, statement))
            listed->blind |= 1U << TS_GATE_WRITE | 1U << TS_GATE_READ;
        if (!ts_is_instruction(statement, "mov") || statement->operands.count != 2)
            continue;
        const char *source = statement->operands.items[1].name;
        if (source && *source != '%')
            add_call(graph, graph->module->functions.count, find(graph, source, strlen(source)));
    }
}

// `seen` holds one more than the last kernel that reached each function.
static void spread_kernel(ts_arena *arena, const graph *graph, uint32_t kernel, uint32_t *seen,
                          uint32_t *stack, ts_gated_module *gated) {
    stack[0] = kernel;
    for (size_t depth = 1; depth;) {
        uint32_t function = stack[--depth];
        if (function < gated->functions.count)
            *TS_PUSH(arena, gated->functions.items[function].kernels) = kernel;
        TS_EACH (callee, graph->callees[function]) {
            if (seen[*callee] != kernel + 1)
                stack[depth++] = *callee;
            seen[*callee] = kernel + 1;
        }
    }
}

void ts_list_functions(ts_arena *arena, const ts_ptx_module *module, ts_gated_module *gated) {
    size_t count = module->functions.count;
    graph graph = {module, .callees = TS_NEW(ts_scratch, numbers, count + 1)};
    for (size_t i = 0; i < count; i++) {
        ts_ptx_function *function = &module->functions.items[i];
        *TS_PUSH(arena, gated->functions) =
            (ts_gated_function){ts_keep(arena, function->name), function->is_kernel};
        void **named =
            ts_map_at(ts_scratch, &graph.by_name, function->name, strlen(function->name));
        if (!*named || function->has_body)
            *named = function;
    }
    read_initialisers(&graph, &module->variables);
    for (size_t i = 0; i < count; i++)
        read_function(&graph, i, &gated->functions.items[i]);

    uint32_t *seen = TS_NEW(ts_scratch, uint32_t, count + 1);
    uint32_t *stack = TS_NEW(ts_scratch, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        if (module->functions.items[i].is_kernel && module->functions.items[i].has_body)
            spread_kernel(arena, &graph, i, seen, stack, gated);
}
