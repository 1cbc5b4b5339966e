// The CPU's BLAS, which is loaded when a product first needs it.
#pragma once

#include "emulator/libraries/blas/matrices.h"

// If there is none, it says on stderr how to get one.
bool tsrt_load_cpu_blas(void);
// The product, stored by columns in the narrowest type of the BLAS that holds its sums. The caller
// frees `start`. No size may be 0 or more than INT_MAX.
tsrt_matrix tsrt_multiply_on_cpu(const tsrt_matrix *a, const tsrt_matrix *b);
// A routine by its Fortran name, such as "srotg_". NULL if there is none.
void *tsrt_cpu_routine(const char *name);
