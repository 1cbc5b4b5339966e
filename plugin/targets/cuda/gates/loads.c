#include "targets/cuda/gates/loads.h"

#include "tilescope/session.h"

#include <string.h>

typedef struct {
    ts_map by_kernel; // To cuda_loads.
    const cuda_load *nameless;
    TS_LIST(const cuda_gated_build *) builds;
} history;

TS_DEFINE_PART(history, known, &ts_this_session()->process)

static ts_arena *memory(void) {
    return &ts_this_session()->process.memory;
}

static cuda_loads *loads_with(const char *kernel) {
    void **loads = ts_map_at(memory(), &known()->by_kernel, kernel, strlen(kernel));
    if (!*loads)
        *loads = TS_NEW(memory(), cuda_loads, 1);
    return *loads;
}

cuda_load *cuda_add_load(ts_strings kernels) {
    cuda_load *load = TS_NEW(memory(), cuda_load, 1);
    TS_EACH (kernel, kernels) {
        cuda_loads *loads = loads_with(*kernel);
        *TS_PUSH(memory(), *loads) = load;
    }
    if (!kernels.count)
        known()->nameless = load;
    return load;
}

cuda_loads cuda_loads_with(const char *kernel) {
    cuda_loads standing = {0};
    const cuda_loads *all = loads_with(kernel);
    TS_EACH (load, *all)
        if (!(*load)->is_withdrawn)
            *TS_PUSH(ts_scratch, standing) = *load;
    return standing;
}

const cuda_load *cuda_nameless_load(void) {
    return known()->nameless;
}

uint32_t cuda_add_build(const cuda_gated_build *build) {
    history *all = known();
    *TS_PUSH(memory(), all->builds) = build;
    return all->builds.count;
}

const cuda_gated_build *cuda_build_numbered(uint32_t number) {
    return number && number <= known()->builds.count ? known()->builds.items[number - 1] : NULL;
}
