// Makes one cubin the probe's whole program.
#pragma once

#include "symbols/cubins.h"

static inline void use_cubin(const char *path) {
    ts_use_cubins((ts_paths){&path, 1});
}
