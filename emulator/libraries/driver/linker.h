// Loads what the driver's calls take as an image: PTX, a fatbin, or what cuLinkComplete gave.
#pragma once

#include "emulator/loading/modules.h"

// The CUjit_option settings of a call. Only its logs matter here.
typedef struct {
    unsigned count;
    const int *names;
    void **values;
} tsrt_jit_options;

cudaError_t tsrt_load_any_image(tsrt_module **module, const void *image, tsrt_jit_options options);
// It ends with a NUL, and is from malloc. NULL if the file cannot be read.
char *tsrt_read_image(const char *path, size_t *size);
