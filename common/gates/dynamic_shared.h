// The driver's linker gives an `extern __shared__` array a symbol that leaves out the reserved
// start of shared memory, and cuda-gdb believes the symbol.
#pragma once

#include "code/cubin.h"

// A copy of the linked cubin, with those symbols as the plain cubin has them. With no plain cubin,
// they are moved past the reserved bytes.
cuda_section ts_place_dynamic_shared(cuda_section plain, cuda_section linked);
