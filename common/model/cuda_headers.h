// Tells CUDA's code from the user's. The emulator's runtime links it too.
#pragma once

#include <stdbool.h>

// Whether the path is that of one of CUDA's own headers.
bool ts_is_cuda_header(const char *path);
