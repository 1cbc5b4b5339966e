// What kernels print. As on a GPU, it appears when the host next launches or waits. The API's lock
// must be held, and a CUDA thread must have awaited the earlier tiles.
#pragma once

#include <stddef.h>

void tsrt_hold_output(const char *text, size_t size);
void tsrt_flush_output(void);
