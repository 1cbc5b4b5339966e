// The driver's allocations, and what it tells of an address.
#include "emulator/api/pointers.h"
#include "emulator/checks/regions.h"
#include "emulator/libraries/driver/entries.h"

// The values of CUpointer_attribute.
enum {
    CONTEXT = 1,
    MEMORY_TYPE,
    DEVICE_POINTER,
    HOST_POINTER,
    IS_MANAGED = 8,
    DEVICE,
    START = 11,
    SIZE,
    IS_MAPPED,
};

#define GIVE(type, value) TSRT_GIVE((type *)answer, value) // NOLINT(bugprone-macro-parentheses)

// An address that is in no allocation has answers of 0.
static cudaError_t describe(void *answer, int attribute, void *pointer) {
    const tsrt_region *region = tsrt_region_at(pointer);
    cudaMemoryType type = tsrt_memory_type(pointer);
    switch (attribute) {
    case CONTEXT:
        return GIVE(void *, region ? tsrt_context_of_device(region->device) : NULL);
    case MEMORY_TYPE:
        return GIVE(unsigned, type == cudaMemoryTypeManaged ? cudaMemoryTypeDevice : type);
    case DEVICE_POINTER:
        return GIVE(void *, region ? pointer : NULL);
    case HOST_POINTER:
        return GIVE(void *, type == cudaMemoryTypeDevice ? NULL : pointer);
    case IS_MANAGED:
        return GIVE(unsigned, type == cudaMemoryTypeManaged);
    case DEVICE:
        return GIVE(int, region ? region->device : cudaInvalidDeviceId);
    case START:
        return GIVE(void *, region ? region->start : NULL);
    case SIZE:
        return GIVE(size_t, region ? region->size : 0);
    case IS_MAPPED:
        return GIVE(bool, region != NULL);
    default:
        return tsrt_unsupported("this attribute of a pointer", "");
    }
}

static cudaError_t describe_all(unsigned count, const int *attributes, void **answers,
                                void *pointer) {
    cudaError_t error = tsrt_valid_if(attributes && answers);
    for (unsigned index = 0; index < count && !error; index++)
        error = describe(answers[index], attributes[index], pointer);
    return error;
}

static cudaError_t find_range(void **start, size_t *size, const tsrt_region *region) {
    if (!region)
        return cudaErrorSymbolNotFound;
    (void)TSRT_GIVE(start, region->start);
    (void)TSRT_GIVE(size, region->size);
    return cudaSuccess;
}

static cudaMemLocation location_of(int device) {
    return (cudaMemLocation){device < 0 ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
                             device};
}

// clang-format off
TSRT_DRIVER(cuMemGetInfo_v2, (size_t *available, size_t *total), cudaMemGetInfo(available, total))
TSRT_DRIVER(cuMemAlloc_v2, (void **pointer, size_t size),
            tsrt_valid_if(size) ?: cudaMalloc(pointer, size))
TSRT_DRIVER(cuMemAllocPitch_v2,
            (void **pointer, size_t *pitch, size_t width, size_t height, unsigned element),
            tsrt_valid_if(element == 4 || element == 8 || element == 16)
                ?: cudaMallocPitch(pointer, pitch, width, height))
TSRT_DRIVER(cuMemAllocManaged, (void **pointer, size_t size, unsigned flags),
            cudaMallocManaged(pointer, size, flags))
TSRT_DRIVER(cuMemFree_v2, (void *pointer), cudaFree(pointer))
TSRT_DRIVER_IN_STREAM(cuMemAllocAsync, (void **pointer, size_t size, cudaStream_t stream),
                      cudaMallocAsync(pointer, size, stream))
TSRT_DRIVER_IN_STREAM(cuMemFreeAsync, (void *pointer, cudaStream_t stream),
                      cudaFreeAsync(pointer, stream))
TSRT_DRIVER(cuDeviceGetDefaultMemPool, (cudaMemPool_t *pool, int device),
            cudaDeviceGetDefaultMemPool(pool, device))
TSRT_DRIVER(cuDeviceGetMemPool, (cudaMemPool_t *pool, int device), cudaDeviceGetMemPool(pool, device))
TSRT_DRIVER(cuMemPoolSetAttribute, (cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value),
            cudaMemPoolSetAttribute(pool, attribute, value))
TSRT_DRIVER(cuMemPoolTrimTo, (cudaMemPool_t pool, size_t size), cudaMemPoolTrimTo(pool, size))

TSRT_DRIVER(cuMemAllocHost_v2, (void **pointer, size_t size), cudaMallocHost(pointer, size))
TSRT_DRIVER(cuMemHostAlloc, (void **pointer, size_t size, unsigned flags),
            cudaHostAlloc(pointer, size, flags))
TSRT_DRIVER(cuMemFreeHost, (void *pointer), cudaFreeHost(pointer))
TSRT_DRIVER(cuMemHostRegister_v2, (void *pointer, size_t size, unsigned flags),
            cudaHostRegister(pointer, size, flags))
TSRT_DRIVER(cuMemHostUnregister, (void *pointer), cudaHostUnregister(pointer))
TSRT_DRIVER(cuMemHostGetDevicePointer_v2, (void **on_device, void *on_host, unsigned flags),
            cudaHostGetDevicePointer(on_device, on_host, flags))

TSRT_DRIVER(cuMemGetAddressRange_v2, (void **start, size_t *size, void *pointer),
            TSRT_CALL(find_range(start, size, tsrt_region_at(pointer))))
TSRT_DRIVER(cuPointerGetAttribute, (void *answer, int attribute, void *pointer),
            TSRT_CALL(tsrt_valid_if(tsrt_region_at(pointer)) ?: describe(answer, attribute, pointer)))
TSRT_DRIVER(cuPointerGetAttributes,
            (unsigned count, const int *attributes, void **answers, void *pointer),
            TSRT_CALL(describe_all(count, attributes, answers, pointer)))

TSRT_DRIVER(cuMemAdvise, (void *pointer, size_t size, cudaMemoryAdvise advice, int device),
            cudaMemAdvise_v2(pointer, size, advice, location_of(device)))
TSRT_DRIVER(cuMemAdvise_v2,
            (void *pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location),
            cudaMemAdvise_v2(pointer, size, advice, location))
TSRT_DRIVER_IN_STREAM(cuMemPrefetchAsync, (void *pointer, size_t size, int device, cudaStream_t stream),
                      cudaMemPrefetchAsync_v2(pointer, size, location_of(device), 0, stream))
TSRT_DRIVER_IN_STREAM(cuMemPrefetchAsync_v2,
                      (void *pointer, size_t size, cudaMemLocation location, unsigned flags,
                       cudaStream_t stream),
                      cudaMemPrefetchAsync_v2(pointer, size, location, flags, stream))
TSRT_DRIVER_IN_STREAM(cuStreamAttachMemAsync,
                      (cudaStream_t stream, void *pointer, size_t size, unsigned flags),
                      cudaStreamAttachMemAsync(stream, pointer, size, flags))

TSRT_DRIVER(cuIpcGetMemHandle, (cudaIpcMemHandle_t *handle, void *pointer),
            cudaIpcGetMemHandle(handle, pointer))
TSRT_DRIVER(cuIpcOpenMemHandle_v2, (void **pointer, cudaIpcMemHandle_t handle, unsigned flags),
            cudaIpcOpenMemHandle(pointer, handle, flags))
TSRT_DRIVER(cuIpcCloseMemHandle, (void *pointer), cudaIpcCloseMemHandle(pointer))
// clang-format on
