// What kernels print. As on a GPU, it appears when the host next launches or waits.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Takes over text from malloc. Tiles that run on several cores give their numbers as `order`, so
// that their output is the same in every run. All others give 0.
void tsrt_hold_output(char *text, size_t size, uint64_t order);
void tsrt_flush_output(void);
