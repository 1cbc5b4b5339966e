#include "gates/gates.h"

#include "gates/access_gates.h"
#include "gates/call_graph.h"
#include "gates/float_gates.h"
#include "gates/line_gates.h"
#include "gates/loop_gates.h"
#include "gates/prelude.h"
#include "gates/products.h"
#include "gates/register_limit.h"
#include "gates/shared_alignment.h"

#include <stdlib.h>
#include <string.h>

static ts_error check(const ts_ptx_module *module, const ts_gate_plan *plan) {
    static const char *const prefixes[] = {"__tilescope_", "$ts_", "%ts_"};
    for (size_t i = 0; i < TS_COUNT(prefixes); i++)
        if (memmem(module->text, module->length, prefixes[i], strlen(prefixes[i])))
            return ts_errorf("The module already has gates, or names of its own that begin with "
                             "`%s`. Rename those to let it have gates.",
                             prefixes[i]);

    const char *header = ts_substring(ts_scratch, module->text, module->header_end);
    const char *size = strstr(header, ".address_size");
    if (!size || strtoul(size + strlen(".address_size"), NULL, 0) != 64)
        return ts_fail(
            TS_ERROR_UNSUPPORTED,
            "The module has 32-bit addresses. Gates need code that is built for 64 bits.");
    if (module->major * 10 + module->minor < 63)
        return ts_fail(TS_ERROR_UNSUPPORTED,
                       "The module has PTX %u.%u. Gates need 6.3, which CUDA 10 and later write.",
                       module->major, module->minor);

    uint32_t slots = 0;
    TS_EACH (wish, plan->wishes) {
        if (wish->slot >= TS_GATE_SLOTS || slots >> wish->slot & 1)
            return ts_errorf("Gates cannot serve slot %u: it is out of range, or taken.",
                             wish->slot);
        slots |= 1U << wish->slot;
    }
    return NULL;
}

static uint32_t catch_kinds(const ts_gate_plan *plan, bool in_shared) {
    uint32_t kinds = plan->wants_every_gate ? UINT32_MAX : 0;
    TS_EACH (wish, plan->wishes)
        if (!in_shared || !wish->is_global)
            kinds |= 1U << wish->kind;
    return kinds &
           (1U << TS_GATE_WRITE | 1U << TS_GATE_READ | 1U << TS_GATE_NAN | 1U << TS_GATE_INFINITY);
}

// By function: whether it is a kernel that can reach a gate.
static bool *find_gated_kernels(const ts_gating *gating) {
    bool *is_gated = TS_NEW(ts_scratch, bool, gating->module->functions.count);
    for (size_t i = 0; i < gating->module->functions.count; i++)
        if (gating->outlines[i].has_gates)
            TS_EACH (kernel, gating->gated->functions.items[i].kernels)
                is_gated[*kernel] = true;
    return is_gated;
}

// A warp of a gated kernel may spin in any function that the kernel reaches.
static void gate_loops(ts_gating *gating) {
    const bool *is_gated = find_gated_kernels(gating);
    for (size_t i = 0; i < gating->module->functions.count; i++) {
        bool is_needed = false;
        TS_EACH (kernel, gating->gated->functions.items[i].kernels)
            is_needed |= is_gated[*kernel];
        ts_go_to_function(gating, i);
        if (is_needed)
            ts_gate_loops(gating);
    }
}

static void keep_behaviour(ts_gating *gating) {
    const bool *is_gated = find_gated_kernels(gating);
    for (size_t i = 0; i < gating->module->functions.count; i++) {
        ts_go_to_function(gating, i);
        if (is_gated[i])
            ts_limit_registers(gating);
        ts_align_shared_arrays(gating);
    }
    ts_limit_callees(gating);
    ts_keep_products_fused(gating);
}

ts_error ts_gate_module(ts_arena *arena, const ts_ptx_module *module, const ts_gate_plan *plan,
                        ts_gated_module *gated) {
    *gated = (ts_gated_module){.is_debug = module->is_debug,
                               .kinds = catch_kinds(plan, false),
                               .shared_kinds = catch_kinds(plan, true)};
    TS_TRY(check(module, plan));
    ts_list_functions(arena, module, gated);
    size_t count = module->functions.count;
    ts_gating gating = {arena, module, plan, gated,
                        .outlines = TS_NEW(ts_scratch, ts_outline, count)};
    TS_EACH (file, module->files)
        *TS_PUSH(ts_scratch, gating.paths) = ts_keep(arena, file->path);
    for (size_t i = 0; i < count; i++)
        gating.outlines[i] = ts_outline_function(module, &module->functions.items[i]);

    // Headers bring many functions that no kernel calls, and those get no gates.
    // Gates at one place come in this order. The first has the line's address.
    ts_gate_lines(&gating);
    ts_gate_floats(&gating);
    for (size_t i = 0; i < count; i++) {
        ts_go_to_function(&gating, i);
        if (!gated->functions.items[i].kernels.count)
            continue;
        ts_gate_accesses(&gating);
        gated->functions.items[i].blind |= ts_float_blindness(gating.function);
    }
    gate_loops(&gating);
    TS_TRY(gating.error);
    if (!gated->sites.count)
        return NULL;
    keep_behaviour(&gating);
    ts_add_prelude(&gating);
    gated->ptx = ts_print_ptx(module, &gating.edits);
    return NULL;
}
