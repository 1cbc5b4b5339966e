// Checks that a gated cubin can stand in for the plain one.
#pragma once

#include "code/cubin.h"

// NULL if it can, and else why not, in a few words.
const char *ts_compare_builds(cuda_section plain, cuda_section gated);
