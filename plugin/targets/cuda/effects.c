#include "targets/cuda/effects.h"

#include "code/sass_effects.h"
#include "modules/modules.h"

ts_error cuda_effects(uint64_t pc, ts_effects *effects) {
    const cuda_function *function = cuda_function_at(pc);
    *effects = (ts_effects){0};
    return function ? cuda_effects_of(function, effects)
                    : ts_fail(TS_ERROR_NOT_FOUND, "The debugger does not have that code.");
}
