// Writes a function's ts_flow_graph, by which the race detector judges its barriers.
#include "tools/translate/x86.h"

static bool ends_block(const translated_step *step) {
    return step->targets.count || translate_leaves(step) || translate_is(step, "trap");
}

// Whether nothing but jumps lies between a statement and the function's end.
static bool only_returns(const translated_function *function, size_t index) {
    enum { MOST_STATEMENTS = 64 };
    for (int count = 0; count < MOST_STATEMENTS && index < function->ptx->statements.count;
         count++) {
        const translated_step *step = &function->steps[index];
        if (step->ptx->kind != TS_PTX_INSTRUCTION)
            index++;
        else if (step->targets.count == 1 && !step->ptx->guard)
            index = *step->targets.items;
        else
            return translate_leaves(step) && !step->ptx->guard;
    }
    return false;
}

static ts_merging merging_of_value(const translated_function *function,
                                   const translated_register *reg) {
    TS_EACH (use, reg->uses)
        if (use->overwrites && function->steps[use->statement].loop_depth)
            return TS_MAY_BE_MERGED_AFTER_LOOP;
    return TS_MAY_BE_MERGED;
}

// It follows the operands back to `head`, where the step's block begins.
static ts_merging merging_of(const translated_function *function, const translated_step *step,
                             const translated_step *head, int depth) {
    ts_merging most = TS_NOT_MERGED;
    TS_EACH (operand, step->operands)
        TS_EACH (cell, operand->cells) {
            const translated_step *source = translate_definition_of(function, cell->reg);
            ts_merging found = TS_NOT_MERGED;
            if (cell->reg && cell->reg->writes > 1)
                found = merging_of_value(function, cell->reg);
            else if (depth && source && source >= head && source < step)
                found = merging_of(function, source, head, depth - 1);
            most = TS_MAX(most, found);
        }
    return most;
}

static void mark_merged_stores(const translated_function *function, uint32_t *places) {
    enum { MOST_OPERATIONS = 3, BLOCK_BITS = 30 };
    const translated_step *head = NULL;
    for (size_t index = 0; index < function->ptx->statements.count; index++) {
        const translated_step *step = &function->steps[index];
        if (head &&
            (translate_is(step, "st") || translate_is(step, "atom") || translate_is(step, "red")))
            places[index] |= (uint32_t)merging_of(function, step, head, MOST_OPERATIONS)
                             << BLOCK_BITS;
        if (step->is_target || ends_block(step))
            head = step->is_target && !step->loop_depth ? step : NULL;
    }
}

x86_graph x86_write_graph(x86_writer *job) {
    const translated_step *steps = job->function->steps;
    size_t count = job->function->ptx->statements.count;
    x86_graph graph = {x86_new_label(job), TS_NEW(ts_scratch, uint32_t, count + 1)};
    uint32_t *blocks = graph.places, edges = 0;
    for (size_t index = 1; index <= count; index++)
        blocks[index] = blocks[index - 1] + (index < count && (steps[index].is_target ||
                                                               ends_block(&steps[index - 1])));
    uint32_t end = blocks[count] + 1;
    ts_text firsts = {0}, successors = {0};
    for (size_t index = 0; index < count; index++) {
        const translated_step *step = &steps[index];
        bool is_last = index + 1 == count;
        if (!is_last && blocks[index + 1] == blocks[index])
            continue;
        // A bare `if (done) return;` is left out, so that the code after it is on every path.
        bool may_omit = step->ptx->guard && !step->loop_depth;
        bool goes_on = (step->ptx->guard || !ends_block(step)) &&
                       !(may_omit && step->targets.count && only_returns(job->function, index + 1));
        TS_EACH (target, step->targets)
            if (!(may_omit && goes_on && only_returns(job->function, *target))) {
                ts_addf(&successors, ", %u", blocks[*target]);
                edges++;
            }
        bool leaves = translate_leaves(step) && !may_omit;
        if (goes_on)
            ts_addf(&successors, ", %u", blocks[index] + 1);
        if (leaves)
            ts_addf(&successors, ", %u", end);
        edges += goes_on + leaves;
        ts_addf(&firsts, ", %u", edges);
    }
    ts_addf(&job->module->read_only, ".L%u: .long %u, 0%s%s\n", graph.label, end,
            count ? ts_string(&firsts) : ", 0", ts_string(&successors));
    if (!job->function->unit->ptx.is_debug)
        mark_merged_stores(job->function, graph.places);
    return graph;
}
