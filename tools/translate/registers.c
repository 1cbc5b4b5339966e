// Finds where each PTX register is live, and gives the CPU's registers to those that gain most.
#include "tools/translate/x86.h"

#include <stdlib.h>

typedef struct {
    uint32_t first, last;
    TS_LIST(uint32_t) predecessors;
    const translated_register *overwritten, *visited; // Marks, for the register in hand.
} block;

typedef struct {
    TS_LIST(block) blocks;
    uint32_t *block_of, *work;
} flow_graph;

static flow_graph find_blocks(const translated_function *function) {
    size_t count = function->ptx->statements.count;
    const translated_step *steps = function->steps;
    flow_graph graph = {.block_of = TS_NEW(ts_scratch, uint32_t, count)};
    for (size_t index = 0; index < count; index++) {
        if (!index || steps[index].is_target || steps[index - 1].targets.count ||
            translate_ends_path(&steps[index - 1])) {
            block *added = TS_PUSH(ts_scratch, graph.blocks);
            added->first = index;
            if (index && !translate_ends_path(&steps[index - 1]))
                *TS_PUSH(ts_scratch, added->predecessors) = graph.blocks.count - 2;
        }
        graph.blocks.items[graph.blocks.count - 1].last = index;
        graph.block_of[index] = graph.blocks.count - 1;
    }
    for (size_t index = 0; index < count; index++)
        TS_EACH (target, steps[index].targets)
            *TS_PUSH(ts_scratch, graph.blocks.items[graph.block_of[*target]].predecessors) =
                graph.block_of[index];
    graph.work = TS_NEW(ts_scratch, uint32_t, graph.blocks.count);
    return graph;
}

// Walks back from each read until the register has been overwritten.
static void find_lifetime(flow_graph *graph, translated_register *reg) {
    size_t waiting = 0;
    reg->first = UINT32_MAX;
    TS_EACH (use, reg->uses) {
        reg->first = TS_MIN(reg->first, use->statement);
        reg->last = use->statement;
        block *around = &graph->blocks.items[graph->block_of[use->statement]];
        if (use->overwrites) {
            around->overwritten = reg;
        } else if (around->overwritten != reg && around->visited != reg) {
            around->visited = reg;
            graph->work[waiting++] = graph->block_of[use->statement];
        }
    }
    while (waiting) {
        const block *entered = &graph->blocks.items[graph->work[--waiting]];
        reg->first = TS_MIN(reg->first, entered->first);
        TS_EACH (number, entered->predecessors) {
            block *before = &graph->blocks.items[*number];
            reg->first = TS_MIN(reg->first, before->last);
            reg->last = TS_MAX(reg->last, before->last);
            if (before->overwritten != reg && before->visited != reg) {
                before->visited = reg;
                graph->work[waiting++] = *number;
            }
        }
    }
}

static int by_beginning(const void *a, const void *b) {
    const translated_register *left = *(translated_register *const *)a;
    const translated_register *right = *(translated_register *const *)b;
    return TS_ORDER(left->first, right->first) ?: TS_ORDER(left->last, right->last);
}

void translate_find_lifetimes(translated_function *function) {
    if (!function->ptx->statements.count)
        return;
    flow_graph graph = find_blocks(function);
    TS_EACH (reg, function->registers)
        find_lifetime(&graph, *reg);
    TS_SORT(function->registers, by_beginning);
}

static double frequency_of(const translated_step *step) {
    return (double)(1U << 3 * TS_MIN(step->loop_depth, 6));
}

static bool computes_floats(const translated_step *step) {
    return step->type.kind == 'f' || step->first_type.kind == 'f';
}

// Accesses to memory that it saves, less those that keep it across calls.
static double gain_of(const translated_function *function, const translated_register *reg,
                      const double *calls_before, bool *is_float) {
    double gain = 0, as_float = 0;
    TS_EACH (use, reg->uses) {
        const translated_step *step = &function->steps[use->statement];
        bool is_address = false;
        TS_EACH (operand, step->operands)
            is_address |= operand->is_address && operand->cells.items->reg == reg;
        gain += frequency_of(step);
        if (!translate_is(step, "mov") || computes_floats(step))
            as_float += computes_floats(step) && !is_address ? 1 : -1;
        if (translate_is(step, "cvt"))
            as_float -= 2 * ((use->overwrites ? step->first_type : step->type).kind != 'f');
    }
    *is_float = as_float > 0 && reg->size >= 4;
    return gain - 2 * (calls_before[reg->last + 1] - calls_before[reg->first]);
}

// A linear scan. A register that loses its place lives in its slot throughout.
void translate_choose_registers(translated_function *function) {
    size_t count = function->ptx->statements.count;
    double *calls_before = TS_NEW(ts_scratch, double, count + 1);
    for (size_t index = 0; index < count; index++) {
        const translated_step *step = &function->steps[index];
        calls_before[index + 1] =
            calls_before[index] + (x86_makes_call(step) ? frequency_of(step) : 0);
    }
    translated_register *holders[CPU_REGISTERS] = {0};
    double gains[CPU_REGISTERS] = {0};
    TS_EACH (each, function->registers) {
        translated_register *reg = *each;
        if (reg->has_place || reg->size > 8 || !reg->uses.count)
            continue;
        bool is_float;
        double gain = gain_of(function, reg, calls_before, &is_float);
        int best = is_float ? XMM2 : RBX;
        for (int cpu = best; cpu < (is_float ? CPU_REGISTERS : XMM0); cpu++) {
            if (holders[cpu] && holders[cpu]->last < reg->first)
                holders[cpu] = NULL, gains[cpu] = 0;
            best = gains[cpu] < gains[best] ? cpu : best;
        }
        if (gain <= gains[best])
            continue;
        if (holders[best])
            holders[best]->cpu = -1;
        holders[best] = reg;
        gains[best] = gain;
        reg->cpu = best;
    }
}
