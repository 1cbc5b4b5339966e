#include "gates/code_map.h"

#include "code/gate_spans.h"
#include "code/sass.h"
#include "gates/control.h"

#include <string.h>

bool ts_is_gated(const cuda_module *module) {
    return module->gates;
}

uint64_t ts_gate_control_of(const cuda_module *module) {
    const cuda_variable_symbol *control =
        module->gates ? cuda_variable_named(module, TS_GATE_CONTROL) : NULL;
    return control ? control->address : 0;
}

// After a line gate's match come only jumps and convergence marks, back to its beginning.
static bool leads_to(const cuda_function *function, uint64_t pc, uint64_t begin) {
    enum { MOST_STEPS = 16 };
    for (int steps = 0; steps < MOST_STEPS && pc != begin; steps++) {
        cuda_instruction next = cuda_decode(function, pc);
        if (next.kind == CUDA_BRANCH && !next.is_conditional)
            pc = next.target;
        else if (next.kind == CUDA_CONTROL || next.kind == CUDA_OTHER)
            pc += CUDA_INSTRUCTION_SIZE;
        else
            break;
    }
    return pc == begin;
}

ts_gate_position ts_gate_at(const cuda_function *function, uint64_t pc) {
    static const char letters[] = {
        [TS_SITE_ENTRY] = 'e', [TS_SITE_LINE] = 'l', [TS_SITE_LOOP] = 'o',
        [TS_SITE_WRITE] = 'w', [TS_SITE_READ] = 'r', [TS_SITE_FLOAT] = 'f'};
    uint64_t before = pc - CUDA_INSTRUCTION_SIZE;
    const cuda_gate *gate = cuda_gate_at(function, before);
    bool is_after_trap = gate && cuda_is_trap(function, before);
    gate = is_after_trap ? gate : cuda_gate_at(function, pc);
    if (!gate)
        return (ts_gate_position){TS_OWN_CODE};
    const char *letter = memchr(letters, gate->kind, sizeof letters);
    if (!letter)
        return (ts_gate_position){TS_IN_GATE_FUNCTION, .is_after_trap = is_after_trap};
    ts_gate_position at = {TS_IN_GATE,  gate->number, (ts_site_kind)(letter - letters),
                           gate->begin, gate->end,    is_after_trap};
    if (is_after_trap)
        at.is_timer_trap = at.kind == TS_SITE_LOOP ||
                           (at.kind == TS_SITE_LINE && !leads_to(function, pc, at.begin));
    return at;
}
