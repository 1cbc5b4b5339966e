// The copies are done at once, so there is nothing to commit or to wait for.
#pragma once

#include "cuda_runtime.h"

__TS_SEAMLESS void __pipeline_memcpy_async(void *to, const void *from, size_t size,
                                           size_t zeros = 0) {
    memcpy(to, from, size - zeros);
    memset((char *)to + size - zeros, 0, zeros);
}

__TS_SEAMLESS void __pipeline_commit() {}

__TS_SEAMLESS void __pipeline_wait_prior(size_t) {}
