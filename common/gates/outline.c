#include "gates/outline.h"

#include "gates/data_flow.h"

#include <string.h>

bool ts_is_instruction(const ts_ptx_statement *statement, const char *name) {
    return statement->kind == TS_PTX_INSTRUCTION && !strcmp(statement->name, name);
}

const ts_ptx_statement *ts_branch_target(const ts_ptx_function *function, size_t statement) {
    const ts_ptx_statement *branch = &function->statements.items[statement];
    if (!ts_is_instruction(branch, "bra") || !branch->operands.count)
        return NULL;
    const char *name = branch->operands.items[0].name;
    return name ? ts_ptx_find_label(function, statement, name) : NULL;
}

static void count_branches(const ts_ptx_function *function, uint32_t *branches_to) {
    const ts_ptx_statement *statements = function->statements.items;
    for (size_t i = 0; i < function->statements.count; i++) {
        const ts_ptx_statement *label = ts_branch_target(function, i);
        if (label)
            branches_to[label - statements]++;
        if (statements[i].kind != TS_PTX_DIRECTIVE ||
            !ts_equal(statements[i].name, "branchtargets"))
            continue;
        TS_EACH (operand, statements[i].operands)
            if (operand->name && (label = ts_ptx_find_label(function, i, operand->name)))
                branches_to[label - statements]++;
    }
}

static bool moves_parameter(const ts_ptx_statement *statement, const char *name) {
    return ts_is_instruction(statement, name) &&
           (ts_ptx_has(statement, "param") || ts_ptx_has(statement, "param::func"));
}

// A call sequence runs from the stores of its arguments to the loads of its results.
static void find_calls(const ts_ptx_function *function, bool *is_in_call) {
    const ts_ptx_statement *statements = function->statements.items;
    size_t previous = 0;
    bool is_storing = false, is_loading = false;
    for (size_t i = 0; i < function->statements.count; i++) {
        if (statements[i].kind != TS_PTX_INSTRUCTION)
            continue;
        bool stores = moves_parameter(&statements[i], "st");
        bool loads = is_loading && moves_parameter(&statements[i], "ld");
        bool calls = ts_is_instruction(&statements[i], "call");
        if (loads || (is_storing && (stores || calls)))
            memset(is_in_call + previous + 1, true, i - previous);
        is_storing = stores;
        is_loading = calls || loads;
        previous = i;
    }
}

static bool is_same_location(ts_ptx_location a, ts_ptx_location b) {
    return !memcmp(&a, &b, sizeof a);
}

static void find_prologue(const ts_ptx_function *function, bool is_debug, ts_outline *outline) {
    const ts_ptx_statement *opening = NULL;
    size_t past_instructions = 0, i = 0;
    bool is_at_next_line = false;
    outline->start = SIZE_MAX;
    for (; i < function->statements.count; i++) {
        const ts_ptx_statement *statement = &function->statements.items[i];
        if (statement->kind == TS_PTX_LOC) {
            opening = opening ? opening : statement;
            is_at_next_line = !is_same_location(opening->location, statement->location);
        }
        if (is_at_next_line || outline->branches_to[i] || statement->kind == TS_PTX_OPEN)
            break;
        if (statement->kind != TS_PTX_INSTRUCTION)
            continue;
        outline->start = TS_MIN(outline->start, i);
        if (!ts_is_one_of(statement->name, "ld st mov cvt cvta add and setp"))
            break;
        past_instructions = i + 1;
    }
    outline->start = TS_MIN(outline->start, i);
    outline->prologue_end =
        is_debug && is_at_next_line ? TS_MAX(past_instructions, outline->start) : outline->start;
}

ts_outline ts_outline_function(const ts_ptx_module *module, const ts_ptx_function *function) {
    size_t count = function->statements.count + 1;
    ts_outline outline = {TS_NEW(ts_scratch, uint32_t, count), TS_NEW(ts_scratch, bool, count),
                          TS_NEW(ts_scratch, bool, count)};
    count_branches(function, outline.branches_to);
    find_calls(function, outline.is_in_call);
    find_prologue(function, module->is_debug, &outline);
    return outline;
}
