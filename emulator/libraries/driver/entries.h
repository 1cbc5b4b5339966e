// Defines the functions of the driver API, nearly all of which are calls of the runtime API. The
// two share their streams, events and graphs, and the numbers of their errors and attributes. A
// CUdeviceptr is passed as a pointer is.
#pragma once

#include "emulator/api/calls.h"

// Gives the driver's code for an error, and keeps it from cudaGetLastError.
cudaError_t tsrt_end_driver_call(bool had_error, cudaError_t result);

#define TSRT_DRIVER(name, parameters, ...)                                                         \
    cudaError_t name parameters {                                                                  \
        bool had_error = *tsrt_last_error();                                                       \
        return tsrt_end_driver_call(had_error, TSRT_FORWARD((__VA_ARGS__)));                       \
    }

// For one with the parameter `stream`. In a second form, NULL is the thread's own stream.
#define TSRT_DRIVER_IN_STREAM(name, parameters, result)                                            \
    TSRT_DRIVER(name, parameters, result)                                                          \
    TSRT_DRIVER(name##_ptsz, parameters, stream = stream ?: cudaStreamPerThread, result)

// For one that has no such parameter. `result` may still use `stream`.
#define TSRT_DRIVER_IN_DEFAULT_STREAM(name, parameters, result)                                    \
    TSRT_DRIVER(name, parameters, ({                                                               \
                    cudaStream_t stream = NULL;                                                    \
                    result;                                                                        \
                }))                                                                                \
    TSRT_DRIVER(name##_ptds, parameters, ({                                                        \
                    cudaStream_t stream = cudaStreamPerThread;                                     \
                    result;                                                                        \
                }))

// A device's contexts share all that it has.
typedef struct {
    int device;
    unsigned flags, references;
} tsrt_context;

tsrt_context *tsrt_context_of_device(int device);
