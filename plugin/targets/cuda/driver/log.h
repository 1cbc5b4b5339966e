// Logs the calls of the CUDA debugger API while `tile set debug on` is in force.
#pragma once

#include "targets/cuda/driver/api.h"

// Each returns a table that logs a call and passes it to the latest table given. NULL stays NULL.
cuda_api cuda_log_driver(const cuda_api *driver);
cuda_api cuda_log_wrappers(const cuda_api *wrappers);
