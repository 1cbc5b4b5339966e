// The driver's launches, and what it tells of a kernel.
#include "emulator/libraries/driver/entries.h"
#include "emulator/loading/modules.h"

#include <stdlib.h>

// Laid out as CUlaunchConfig.
typedef struct {
    dim3 grid, tile;
    unsigned shared;
    cudaStream_t stream;
    cudaLaunchAttribute *attributes;
    unsigned attribute_count;
} configuration;

static cudaLaunchConfig_t convert(const configuration *how) {
    return (cudaLaunchConfig_t){how->grid,   how->tile,       how->shared,
                                how->stream, how->attributes, how->attribute_count};
}

static cudaError_t find(tsrt_kernel **kernel, const void *function) {
    return TSRT_CALL(tsrt_valid_if(kernel) ?: tsrt_find_kernel(function, kernel));
}

// `extra` has pairs of a key and a value, which give all the parameters in one buffer.
static cudaError_t launch_with_buffer(const cudaLaunchConfig_t *how, const tsrt_kernel *kernel,
                                      void **extra) {
    enum { BUFFER = 1, BUFFER_SIZE };
    char *buffer = NULL;
    const size_t *size = NULL;
    for (; *extra; extra += 2) {
        if ((uintptr_t)*extra == BUFFER)
            buffer = extra[1];
        else if ((uintptr_t)*extra == BUFFER_SIZE)
            size = extra[1];
        else
            return cudaErrorInvalidValue;
    }
    const ts_translated_kernel *code = kernel->translated;
    void **values = tsrt_resize(NULL, code->parameter_count, sizeof *values);
    cudaError_t error = cudaSuccess;
    for (uint32_t index = 0; index < code->parameter_count && !error; index++) {
        ts_translated_parameter parameter = code->parameters[index];
        error = tsrt_valid_if(buffer && size && parameter.offset + parameter.size <= *size);
        values[index] = error ? NULL : buffer + parameter.offset;
    }
    error = error ?: cudaLaunchKernelExC(how, kernel, values);
    free(values);
    return error;
}

static cudaError_t launch(configuration how, cudaStream_t stream, const void *function,
                          void **values, void **extra) {
    cudaLaunchConfig_t converted = convert(&how);
    converted.stream = how.stream ?: stream;
    if (!extra)
        return cudaLaunchKernelExC(&converted, function, values);
    tsrt_kernel *kernel = NULL;
    cudaError_t error = tsrt_valid_if(!values) ?: find(&kernel, function);
    return kernel ? launch_with_buffer(&converted, kernel, extra) : error;
}

static cudaError_t get_attribute(int *value, unsigned attribute, const void *function) {
    cudaFuncAttributes all;
    cudaError_t error = cudaFuncGetAttributes(&all, function);
    if (error)
        return error;
    // In the order of CUfunction_attribute.
    const int values[] = {all.maxThreadsPerBlock,
                          (int)all.sharedSizeBytes,
                          (int)all.constSizeBytes,
                          (int)all.localSizeBytes,
                          all.numRegs,
                          all.ptxVersion,
                          all.binaryVersion,
                          all.cacheModeCA,
                          all.maxDynamicSharedSizeBytes,
                          all.preferredShmemCarveout,
                          all.clusterDimMustBeSet,
                          all.requiredClusterWidth,
                          all.requiredClusterHeight,
                          all.requiredClusterDepth,
                          all.nonPortableClusterSizeAllowed,
                          all.clusterSchedulingPolicyPreference};
    return tsrt_valid_if(attribute < sizeof values / sizeof *values)
               ?: TSRT_GIVE(value, values[attribute]);
}

static cudaError_t set_on_device(const void *function, cudaFuncAttribute attribute, int value,
                                 int device) {
    int former = tsrt_current_device();
    cudaError_t error = cudaSetDevice(device) ?: cudaFuncSetAttribute(function, attribute, value);
    cudaSetDevice(former);
    return error;
}

typedef size_t shared_for_threads(int threads);

// The largest tile of those that keep the most threads resident.
static cudaError_t suggest_tile(int *grid, int *tile, const void *function,
                                shared_for_threads *find_shared, size_t shared, int limit) {
    int most = 0, best = 0;
    cudaError_t error = TSRT_GIVE(grid, 0) ?: TSRT_GIVE(tile, 0) ?: tsrt_valid_if(limit >= 0)
                            ?: get_attribute(&most, 0, function);
    for (int threads = limit && limit < most ? limit : most; threads > 0 && !error;
         threads = (threads - 1) / 32 * 32) {
        int tiles = 0;
        error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &tiles, function, threads, find_shared ? find_shared(threads) : shared);
        if (tiles * threads > best) {
            best = tiles * threads;
            *tile = threads;
            *grid = tiles * (int)tsrt_multiprocessors();
        }
    }
    return error;
}

// clang-format off
#define SHAPE \
    const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y, \
    unsigned z, unsigned shared, cudaStream_t stream, void **values
#define GRID (dim3){grid_x, grid_y, grid_z}
#define TILE (dim3){x, y, z}

TSRT_DRIVER_IN_STREAM(cuLaunchKernel, (SHAPE, void **extra),
                      launch((configuration){GRID, TILE, shared}, stream, function, values, extra))
TSRT_DRIVER_IN_STREAM(cuLaunchCooperativeKernel, (SHAPE),
                      cudaLaunchCooperativeKernel(function, GRID, TILE, values, shared, stream))

#define CONFIGURED (const configuration *how, const void *function, void **values, void **extra)

TSRT_DRIVER(cuLaunchKernelEx, CONFIGURED,
            tsrt_valid_if(how) ?: launch(*how, NULL, function, values, extra))
TSRT_DRIVER(cuLaunchKernelEx_ptsz, CONFIGURED,
            tsrt_valid_if(how) ?: launch(*how, cudaStreamPerThread, function, values, extra))

// The forms for a CUkernel name a device last.
#define QUERIES(kind, owner) \
    TSRT_DRIVER(cu##kind##GetAttribute, (int *value, unsigned attribute, const void *function), \
                get_attribute(value, attribute, function)) \
    TSRT_DRIVER(cu##kind##SetCacheConfig, (const void *function, cudaFuncCache preference), \
                cudaFuncSetCacheConfig(function, preference)) \
    TSRT_DRIVER(cu##kind##GetName, (const char **name, const void *function), \
                cudaFuncGetName(name, function)) \
    TSRT_DRIVER(cu##kind##GetParamInfo, \
                (const void *function, size_t index, size_t *offset, size_t *size), \
                cudaFuncGetParamInfo(function, index, offset, size)) \
    TSRT_DRIVER(cu##kind##Get##owner, (tsrt_module **module, tsrt_kernel *kernel), \
                find(&kernel, kernel) ?: TSRT_GIVE(module, kernel->module))

QUERIES(Func, Module)
QUERIES(Kernel, Library)
TSRT_DRIVER(cuKernelGetFunction, (tsrt_kernel **function, const void *kernel), find(function, kernel))
TSRT_DRIVER(cuFuncLoad, (tsrt_kernel *kernel), find(&kernel, kernel))
TSRT_DRIVER(cuFuncSetAttribute, (const void *function, cudaFuncAttribute attribute, int value),
            cudaFuncSetAttribute(function, attribute, value))
TSRT_DRIVER(cuKernelSetAttribute, (cudaFuncAttribute attribute, int value, const void *kernel, int device),
            set_on_device(kernel, attribute, value, device))

cudaError_t cudaKernelSetAttributeForDevice(const void *kernel, cudaFuncAttribute attribute, int value,
                                            int device) {
    return set_on_device(kernel, attribute, value, device);
}

// The forms with flags take them last, and they change nothing.
#define OCCUPANCY(flags) \
    TSRT_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor##flags, \
                (int *tiles, const void *function, int threads, size_t shared), \
                cudaOccupancyMaxActiveBlocksPerMultiprocessor(tiles, function, threads, shared)) \
    TSRT_DRIVER(cuOccupancyMaxPotentialBlockSize##flags, \
                (int *grid, int *tile, const void *function, shared_for_threads *find_shared, \
                 size_t shared, int limit), \
                suggest_tile(grid, tile, function, find_shared, shared, limit))
#define CLUSTERS(name) \
    TSRT_DRIVER(cu##name, (int *count, const void *function, const configuration *how), \
                tsrt_valid_if(how) ?: cuda##name(count, function, (cudaLaunchConfig_t[]){convert(how)}))

OCCUPANCY()
OCCUPANCY(WithFlags)
CLUSTERS(OccupancyMaxActiveClusters)
CLUSTERS(OccupancyMaxPotentialClusterSize)
TSRT_DRIVER(cuOccupancyAvailableDynamicSMemPerBlock,
            (size_t *size, const void *function, int tiles, int threads),
            cudaOccupancyAvailableDynamicSMemPerBlock(size, function, tiles, threads))
// clang-format on
