#include "modules/shared_variables.h"

#include "base/map.h"
#include "tilescope/session.h"

TS_DEFINE_PART(ts_map, by_kernel, &ts_this_session()->code)

cuda_shared_variables cuda_shared_of(const cuda_function *kernel) {
    ts_arena *arena = &ts_this_session()->code.memory;
    void **known = ts_map_at(arena, by_kernel(), &kernel->start, sizeof kernel->start);
    if (!*known) {
        cuda_shared_variables found = cuda_shared_variables_of(arena, kernel);
        *known = ts_copy(arena, &found, sizeof found);
    }
    return *(cuda_shared_variables *)*known;
}
