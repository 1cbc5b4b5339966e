#include "gates/register_limit.h"

#include "base/map.h"

#include <string.h>

// An SM has four parts. Each has 512 registers for each lane, which it gives out in eights, and
// room for at most 16 warps.
enum { LANE_REGISTERS = 512, GRANULE = 8, MOST_WARPS = 16, MOST_REGISTERS = 255 };
enum { LARGEST_TILE_REGISTERS = 64 }; // With these a tile of 1,024 threads fits.

uint32_t ts_register_limit(uint32_t registers) {
    uint32_t granules = (TS_MIN(TS_MAX(registers, 1), MOST_REGISTERS) + GRANULE - 1) / GRANULE;
    uint32_t warps = TS_MIN(LANE_REGISTERS / (granules * GRANULE), MOST_WARPS);
    return TS_MIN(LANE_REGISTERS / warps / GRANULE * GRANULE, MOST_REGISTERS);
}

static const ts_ptx_attribute *attribute_of(const ts_ptx_function *kernel, const char *name) {
    TS_EACH (attribute, kernel->attributes)
        if (ts_equal(attribute->name, name))
            return attribute;
    return NULL;
}

static bool has_setmaxnreg(const ts_ptx_function *function) {
    TS_EACH (statement, function->statements)
        if (ts_equal(statement->name, "setmaxnreg"))
            return true;
    return false;
}

// Its warps trade registers, and wait for ever if the pool is not the one that they expect.
static bool trades_registers(const ts_gating *gating) {
    if (!*gating->module->suffix)
        return false;
    for (size_t i = 0; i < gating->gated->functions.count; i++)
        TS_EACH (kernel, gating->gated->functions.items[i].kernels)
            if (*kernel == gating->function_number &&
                has_setmaxnreg(&gating->module->functions.items[i]))
                return true;
    return has_setmaxnreg(gating->function);
}

// 0 when the kernel's own directives must do.
static uint32_t limit_of(const ts_gating *gating) {
    const ts_ptx_function *kernel = gating->function;
    TS_EACH (known, gating->plan->registers)
        if (ts_equal(known->kernel, kernel->name))
            return trades_registers(gating) ? known->registers
                                            : ts_register_limit(known->registers);
    bool is_bounded = attribute_of(kernel, "maxntid") || attribute_of(kernel, "reqntid");
    return is_bounded ? 0 : LARGEST_TILE_REGISTERS;
}

void ts_limit_registers(ts_gating *gating) {
    uint32_t limit = limit_of(gating), body = gating->function->body;
    const ts_ptx_attribute *own = attribute_of(gating->function, "maxnreg");
    if (!limit || (own && own->values[0] <= limit))
        return;
    *TS_PUSH(ts_scratch, gating->edits) = (ts_ptx_edit){
        own ? own->begin : body, own ? own->end : body, ts_format(".maxnreg %u\n", limit)};
}

// ptxas lets a function that other modules could call have any number of registers, and the linker
// then refuses the kernel. A gated module is linked with no other, so its functions can be private.
void ts_limit_callees(ts_gating *gating) {
    const ts_ptx_module *module = gating->module;
    ts_map called = {0};
    TS_EACH (function, gating->gated->functions)
        if (function->kernels.count &&
            module->functions.items[function - gating->gated->functions.items].has_body)
            *ts_map_at(ts_scratch, &called, function->name, strlen(function->name)) = gating;
    TS_EACH (function, module->functions) {
        const char *text = module->text + function->begin;
        uint32_t length = ts_starts_with(text, ".visible") ? strlen(".visible")
                          : ts_starts_with(text, ".weak")  ? strlen(".weak")
                                                           : 0;
        if (length && !function->is_kernel &&
            *ts_map_at(ts_scratch, &called, function->name, strlen(function->name)))
            *TS_PUSH(ts_scratch, gating->edits) =
                (ts_ptx_edit){function->begin, function->begin + length, ""};
    }
}
