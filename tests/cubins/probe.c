// Prints, as JSON lines, what the CUDA target makes of each instruction of a loaded cubin.
// Usage: probe CUBIN ADDRESS-IN-IT PTX-REGISTER...
#include "one_cubin.h"

#include "base/entry.h"
#include "code/assertions.h"
#include "code/call_frames.h"
#include "code/mbarrier_sites.h"
#include "code/register_map.h"
#include "targets/cuda/loops.h"

#include <stdio.h>
#include <stdlib.h>

static char **words;

static void print_instruction(uint64_t pc) {
    static const char *const kinds[] = {[CUDA_OTHER] = "other",
                                        [CUDA_BRANCH] = "branch",
                                        [CUDA_CALL] = "call",
                                        [CUDA_INDIRECT] = "indirect",
                                        [CUDA_EXIT] = "exit",
                                        [CUDA_BARRIER] = "barrier",
                                        [CUDA_CLUSTER_WAIT] = "cluster",
                                        [CUDA_MBARRIER_WAIT] = "mbarrier",
                                        [CUDA_CLOCK] = "clock",
                                        [CUDA_LOAD] = "load",
                                        [CUDA_STORE] = "store",
                                        [CUDA_ATOMIC] = "atomic",
                                        [CUDA_TRANSFER] = "transfer",
                                        [CUDA_WARP_SYNC] = "warpsync",
                                        [CUDA_CONTROL] = "other"};
    static const char *const spins[] = {
        "", [TS_SPIN_MEMORY] = "memory", [TS_SPIN_CLOCK] = "clock", [TS_SPIN_MBARRIER] = "mbarrier",
        [TS_SPIN_ENDLESS] = "endless"};
    cuda_instruction it = cuda_instruction_at(pc);
    ts_flow flow = cuda_flow_at(pc);
    printf("\"pc\": %lu, \"kind\": \"%s\", \"target\": %lu, \"conditional\": %d, \"volatile\": %d, "
           "\"shared\": %d, \"local\": %d, \"next\": %lu, \"returns\": %d, \"jumps\": %d, "
           "\"behind\": %lu, \"spin\": \"%s\"",
           pc, kinds[it.kind], it.target, it.is_conditional, it.is_volatile, it.is_shared,
           it.is_local, flow.next, flow.returns, flow.jumps_anywhere, cuda_barrier_behind(pc),
           spins[cuda_spin_at(pc).kind]);
    cuda_access access;
    if (cuda_access_of(&it, &access))
        printf(", \"access\": [%u, %u, %u, %u, %u, %ld, %u]", access.base, access.register_count,
               access.scale, access.uniform, access.uniform_count, access.offset, access.size);
    if (it.kind == CUDA_BARRIER) {
        cuda_barrier_operands operands = cuda_operands_of(&it);
        printf(", \"operands\": [\"%s%u\", \"%s%u\"]", operands.is_id_in_register ? "R" : "",
               operands.id, operands.is_count_in_register ? "R" : "", operands.count);
    }
    printf(", \"writes\": [-1");
    ts_effect effect = cuda_effect_at(cuda_function_at(pc), pc);
    for (uint32_t number = 0; effect.calls && number < SASS_REGISTERS; number++)
        printf(", %u", number);
    for (const ts_cell_range *range = effect.writes; range < effect.writes + effect.write_count;
         range++)
        for (uint32_t cell = range->first; cell < range->first + range->count; cell++)
            printf(", %u", cell);
    printf("]");
}

static void print_site(const ts_mbarrier_sites *sites, uint64_t pc) {
    static const char *const reaches[] = {"any", "one", "array"};
    TS_EACH (site, *sites)
        if (site->pc == pc)
            printf(", \"site\": [%u, \"%s\", %u, %d]", site->actions, reaches[site->reach],
                   site->address, site->is_remote);
}

static void print_assertion(const cuda_function *function, uint64_t pc) {
    cuda_assertion found;
    if (!cuda_assertion_at(function, pc, &found))
        return;
    printf(", \"assertion\": [%u, \"", found.line);
    for (const char *at = found.text.text ?: ""; *at; at++)
        printf("\\u%04x", *at);
    printf("\", \"%s\"]", found.file.text ?: "");
}

static void print_frame(uint64_t pc) {
    cuda_frame_layout layout;
    if (!cuda_layout_at(cuda_function_at(pc), pc, &layout))
        return;
    printf(", \"frame\": {\"base\": [%u, %d]", layout.base_register, layout.base_offset);
    for (uint32_t number = 0; number < SASS_REGISTERS; number++)
        if (layout.saved[number].rule == CUDA_ON_STACK)
            printf(", \"R%u\": %d", number, layout.saved[number].offset);
    printf("}");
}

static void print_homes(const cuda_function *function, uint64_t pc) {
    cuda_piece pieces[2];
    for (char **name = words + 3; *name; name++)
        if (cuda_map_register(function, *name, pc, pieces) && pieces[0].storage == CUDA_IN_REGISTER)
            printf(", \"%s\": [%u, %u]", *name, pieces[0].index,
                   pieces[pieces[1].storage == CUDA_IN_REGISTER].index);
}

static void print_module(void *unused) {
    (void)unused;
    use_cubin(words[1]);
    TS_EACH (function, cuda_function_at(strtoull(words[2], NULL, 10))->module->functions) {
        cuda_survey survey = {0};
        cuda_survey_code(&survey, function->start);
        ts_mbarrier_sites sites = cuda_find_mbarrier_sites(function);
        CUDA_EACH_ADDRESS (pc, function->start, function->end) {
            if (cuda_function_at(pc) != function)
                continue;
            printf("{\"function\": \"%s\", \"dead\": %d, \"last\": %d, ", function->symbol,
                   pc == cuda_dead_end(function->start), pc == cuda_last_exit(function->start));
            print_instruction(pc);
            print_site(&sites, pc);
            print_assertion(function, pc);
            print_frame(pc);
            print_homes(function, pc);
            TS_EACH (loop, survey.loops)
                if (loop->back_edge == pc)
                    printf(", \"polls\": %d", loop->polls);
            puts("}");
        }
    }
}

int main(int count, char **arguments) {
    words = arguments;
    return count < 3 || !ts_enter(print_module, NULL);
}
