// Chooses among the kinds of arithmetic, and has the few instructions that compute next to nothing.
#include "emulator/api/launches.h"
#include "emulator/checks/regions.h"
#include "emulator/instructions/arithmetic/form.h"
#include "emulator/instructions/cooperation/families.h"
#include "emulator/loading/modules.h"

// These only tune a GPU's speed, or order launches that never overlap here.
static const char HINTS[] = "prefetch prefetchu applypriority discard pmevent setmaxnreg "
                            "griddepcontrol";

HANDLER(do_nothing) {}

HANDLER(create_policy) {
    TSRT_PUT(0, 0);
}

enum { GLOBAL, CONSTANT, LOCAL, PARAMETERS, CLUSTER, SHARED };

static bool is_in(const void *pointer, int space, const ts_ptx_thread *thread) {
    uint64_t address = (uint64_t)pointer;
    uint64_t shared = address - (uint64_t)thread->tile->shared, rank = shared >> TS_RANK_SHIFT;
    if (is_in_shared(thread, address))
        return space == CLUSTER ||
               (space == SHARED && (!rank || rank == tsrt_cluster_rank(thread->tile) + 1));
    if (address - thread->stack_low < thread->stack_size)
        return space == LOCAL;
    if (space == PARAMETERS)
        return address - (uint64_t)thread->tile->parameters <
               tsrt_record_before(thread->tile->parameters)->kernel->translated->parameter_bytes;
    if (space != GLOBAL && space != CONSTANT)
        return false;
    const tsrt_region *region = tsrt_region_at(pointer);
    return space == (region && region->variable && region->variable->space == TSRT_CONSTANT_VARIABLE
                         ? CONSTANT
                         : GLOBAL);
}

HANDLER(test_space) {
    TSRT_PUT(0, is_in(TSRT_GET(void *, 1), (int)FORM->choice, thread));
}

ts_instruction_function *tsrt_decode_arithmetic(const tsrt_opcode *opcode,
                                                const ts_instruction *instruction, void *details) {
    static tsrt_form_decoder *const kinds[] = {tsrt_decode_integer,       tsrt_decode_bits,
                                               tsrt_decode_approximation, tsrt_decode_float,
                                               tsrt_decode_comparison,    tsrt_decode_conversion,
                                               tsrt_decode_video};
    tsrt_form parsed = {0}, *form = details;
    if (tsrt_which_name(opcode, HINTS) >= 0)
        return do_nothing;
    if (!strcmp(opcode->name, "createpolicy"))
        return create_policy;
    if (!strcmp(opcode->name, "isspacep")) {
        int space =
            tsrt_which(opcode, "global const local param shared::cluster shared shared::cta");
        form->choice = space < SHARED ? space : SHARED;
        return space < 0 ? NULL : test_space;
    }
    if (!tsrt_parse_form(opcode, &parsed))
        return NULL;
    for (size_t index = 0; index < sizeof kinds / sizeof *kinds; index++) {
        *form = parsed;
        ts_instruction_function *run = kinds[index](opcode, instruction, form);
        if (run)
            return run;
    }
    return NULL;
}
