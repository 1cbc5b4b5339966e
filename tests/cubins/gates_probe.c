// Prints, as JSON lines, what the analyses make of each instruction when they see through gates.
// Usage: gates_probe CUBIN ADDRESS-IN-IT
#include "one_cubin.h"

#include "base/entry.h"
#include "code/gate_spans.h"
#include "expr/gate_frames.h"
#include "gates/code_map.h"
#include "model/loops.h"
#include "ptx/flow.h"
#include "targets/cuda/effects.h"
#include "targets/cuda/loops.h"
#include "tilescope/session.h"

#include <stdio.h>
#include <stdlib.h>

static char **words;

static void print_loops(ts_loop_finder *finder, uint64_t pc) {
    ts_loops loops = ts_loops_around(finder, pc);
    printf(", \"spin\": %d, \"loops\": \"", cuda_spin_at(pc).kind);
    TS_EACH (loop, loops)
        printf("%s%s%s ", (const char *[]){"endless", "counted", "fetched"}[loop->change],
               loop->test ? "" : "-closed", loop->calls ? "-calls" : "");
    printf("\"");
}

static void print_function(const cuda_function *function) {
    ts_effects code;
    if (cuda_effects(function->start, &code))
        abort();
    ts_loop_finder *finder = ts_make_loop_finder(code);
    cuda_survey survey = {0};
    cuda_survey_code(&survey, function->start);
    bool has_trap = cuda_has_trap(function);
    CUDA_EACH_ADDRESS (pc, function->start, cuda_dead_end(function->start) ?: function->end) {
        if (cuda_function_at(pc) != function)
            continue;
        ts_gate_position gate = ts_gate_at(function, pc);
        ts_flow flow = cuda_flow_at(pc);
        cuda_instruction own = cuda_decode_own(function, pc);
        bool acts = own.kind != CUDA_OTHER && own.kind != CUDA_CONTROL && !own.is_gate;
        printf(
            "{\"function\": \"%s\", \"has_trap\": %d, \"pc\": %lu, \"where\": %d, \"site\": %u, "
            "\"letter\": \"%c\", \"begin\": %lu, \"end\": %lu, \"after_trap\": %d, \"gate\": %d, "
            "\"next\": %lu, \"branch\": %lu, \"call\": %lu, \"barrier\": %d, \"acts\": %d",
            function->symbol, has_trap, pc, gate.where, gate.site, "elowrf"[gate.kind], gate.begin,
            gate.end, gate.is_after_trap, own.is_gate, flow.next, flow.branch, flow.call,
            flow.is_barrier, acts);
        printf(", \"shown\": %lu, \"inside\": %d", ts_shown_place_at(pc, NULL, 0).pc,
               ts_is_inside_gate(pc));
        uint64_t callee =
            cuda_decode(function, pc).kind == CUDA_CALL ? cuda_decode(function, pc).target : 0;
        if (callee) {
            ts_shown_place called =
                ts_shown_place_at(callee, &(uint64_t){pc + CUDA_INSTRUCTION_SIZE}, 1);
            printf(", \"hidden_calls\": %u, \"callee_shown\": %lu", called.calls, called.pc);
        }
        const cuda_gate *span = cuda_gate_at(function, pc);
        if (span && span->end && pc == span->begin)
            printf(", \"keeps\": [%d, %d]",
                   cuda_keeps_registers(function, pc, span->end, 20, 2, true),
                   cuda_keeps_registers(function, pc, span->end, 20, 2, false));
        if (acts)
            print_loops(finder, pc);
        const cuda_ptx *ptx = acts ? cuda_ptx_of(function) : NULL;
        if (ptx)
            printf(", \"writes\": \"%s\"",
                   ptx->registers.items[ptx->steps.items[cuda_ptx_place_of(ptx, pc).first].written]
                       .name);
        TS_EACH (loop, survey.loops)
            if (loop->back_edge == pc)
                printf(", \"polls\": %d", loop->polls);
        puts("}");
    }
}

static ts_error flow_at(uint64_t pc, ts_flow *flow) {
    *flow = cuda_flow_at(pc);
    return NULL;
}

static void print_module(void *unused) {
    (void)unused;
    use_cubin(words[1]);
    ts_this_stop()->target.flow_at = flow_at;
    TS_EACH (function, cuda_function_at(strtoull(words[2], NULL, 10))->module->functions)
        print_function(function);
}

int main(int count, char **arguments) {
    words = arguments;
    return count != 3 || !ts_enter(print_module, NULL);
}
