#include "targets/cuda/addresses.h"

#include "targets/cuda/reads.h"
#include "targets/cuda/sass.h"

static bool read_words(const ts_tile *tile, uint32_t thread, cuda_piece first, uint32_t count,
                       uint64_t *value) {
    uint32_t halves[2] = {0};
    for (uint32_t half = 0; half < count; half++, first.index++)
        if (cuda_read_register(tile, thread, first, &halves[half]))
            return false;
    *value = (uint64_t)halves[1] << 32 | halves[0];
    return true;
}

bool cuda_read_address(const ts_tile *tile, uint32_t thread, const cuda_access *access,
                       uint64_t *address) {
    uint64_t base, uniform;
    if (!read_words(tile, thread, (cuda_piece){CUDA_IN_REGISTER, access->base},
                    access->register_count, &base) ||
        !read_words(tile, thread, (cuda_piece){CUDA_IN_UNIFORM_REGISTER, access->uniform},
                    access->uniform_count, &uniform))
        return false;
    *address = base * access->scale + uniform + access->offset;
    return true;
}

bool cuda_keeps_address(const cuda_access *access, uint64_t then, uint64_t now,
                        bool are_gates_idle) {
    const cuda_function *function = cuda_function_at(then);
    return cuda_keeps_registers(function, then, now, access->base, access->register_count,
                                are_gates_idle) &&
           cuda_keeps_registers(function, then, now, CUDA_UNIFORM_CELLS + access->uniform,
                                access->uniform_count, are_gates_idle);
}
