// A loaded kernel's shared variables, worked out once for as long as its code stays loaded.
#pragma once

#include "ptx/shared_layout.h"

cuda_shared_variables cuda_shared_of(const cuda_function *kernel);
