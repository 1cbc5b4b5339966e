// The driver's errors.
#include "emulator/libraries/driver/entries.h"

cudaError_t tsrt_end_driver_call(bool had_error, cudaError_t result) {
    if (result && !had_error)
        *tsrt_last_error() = cudaSuccess;
    switch (result) {
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidMemcpyDirection:
        return cudaErrorInvalidValue;
    case cudaErrorInvalidDeviceFunction:
        return cudaErrorInvalidResourceHandle;
    default:
        return result;
    }
}

#define NAME(code, name)                                                                           \
    { code, "CUDA_ERROR_" #name }

// Those that the emulator can give.
// clang-format off
static const struct {
    unsigned code;
    const char *name;
} NAMES[] = {
    {0, "CUDA_SUCCESS"}, NAME(1, INVALID_VALUE), NAME(2, OUT_OF_MEMORY), NAME(3, NOT_INITIALIZED),
    NAME(4, DEINITIALIZED), NAME(100, NO_DEVICE), NAME(101, INVALID_DEVICE), NAME(200, INVALID_IMAGE),
    NAME(201, INVALID_CONTEXT), NAME(205, MAP_FAILED), NAME(209, NO_BINARY_FOR_GPU),
    NAME(215, UNSUPPORTED_LIMIT), NAME(217, PEER_ACCESS_UNSUPPORTED), NAME(218, INVALID_PTX),
    NAME(221, JIT_COMPILER_NOT_FOUND), NAME(301, FILE_NOT_FOUND), NAME(400, INVALID_HANDLE),
    NAME(401, ILLEGAL_STATE), NAME(500, NOT_FOUND), NAME(600, NOT_READY), NAME(700, ILLEGAL_ADDRESS),
    NAME(701, LAUNCH_OUT_OF_RESOURCES), NAME(704, PEER_ACCESS_ALREADY_ENABLED),
    NAME(705, PEER_ACCESS_NOT_ENABLED), NAME(709, CONTEXT_IS_DESTROYED), NAME(710, ASSERT),
    NAME(712, HOST_MEMORY_ALREADY_REGISTERED), NAME(713, HOST_MEMORY_NOT_REGISTERED),
    NAME(714, HARDWARE_STACK_ERROR), NAME(715, ILLEGAL_INSTRUCTION), NAME(716, MISALIGNED_ADDRESS),
    NAME(717, INVALID_ADDRESS_SPACE), NAME(718, INVALID_PC), NAME(719, LAUNCH_FAILED),
    NAME(720, COOPERATIVE_LAUNCH_TOO_LARGE), NAME(800, NOT_PERMITTED), NAME(801, NOT_SUPPORTED),
    NAME(900, STREAM_CAPTURE_UNSUPPORTED), NAME(901, STREAM_CAPTURE_INVALIDATED),
    NAME(902, STREAM_CAPTURE_MERGE), NAME(903, STREAM_CAPTURE_UNMATCHED),
    NAME(904, STREAM_CAPTURE_UNJOINED), NAME(905, STREAM_CAPTURE_ISOLATION),
    NAME(906, STREAM_CAPTURE_IMPLICIT), NAME(907, CAPTURED_EVENT),
    NAME(908, STREAM_CAPTURE_WRONG_THREAD), NAME(910, GRAPH_EXEC_UPDATE_FAILURE),
    NAME(912, INVALID_CLUSTER_SIZE), NAME(999, UNKNOWN),
};
// clang-format on

cudaError_t cuGetErrorName(cudaError_t error, const char **name) {
    const char *found = NULL;
    for (size_t index = 0; index < sizeof NAMES / sizeof *NAMES; index++)
        if (NAMES[index].code == error)
            found = NAMES[index].name;
    return TSRT_GIVE(name, found) ?: tsrt_valid_if(found);
}

cudaError_t cuGetErrorString(cudaError_t error, const char **text) {
    return cuGetErrorName(error, text) ?: TSRT_GIVE(text, cudaGetErrorString(error));
}
