// A device: its properties, limits and flags.
#include "emulator/api/device.h"

#include "emulator/api/allocation.h"
#include "emulator/api/launches.h"
#include "emulator/api/releases.h"
#include "emulator/loading/modules.h"

#include <stdio.h>
#include <string.h>

static cudaDeviceProp_v2 properties(int number) {
    cudaDeviceProp_v2 device = {
        .name = "Tilescope emulator",
        .uuid = {"Tilescope emu 0"},
        .pciBusID = number,
        .major = 9,
        .multiProcessorCount = (int)tsrt_multiprocessors(),
        .warpSize = 32,
        .totalGlobalMem = tsrt_total_memory(),
        .totalConstMem = 64 << 10,
        .memPitch = INT_MAX,
        .sharedMemPerBlock = TSRT_DEFAULT_SHARED,
        .sharedMemPerBlockOptin = TSRT_MOST_DYNAMIC_SHARED,
        .sharedMemPerMultiprocessor = TSRT_SM_SHARED,
        .reservedSharedMemPerBlock = TSRT_RESERVED_SHARED,
        .textureAlignment = 512,
        .texturePitchAlignment = 32,
        .surfaceAlignment = 512,
        .regsPerBlock = 64 << 10,
        .regsPerMultiprocessor = 64 << 10,
        .maxThreadsPerBlock = TS_TILE_THREADS,
        .maxThreadsDim = {TS_TILE_THREADS, TS_TILE_THREADS, TSRT_MOST_BLOCK_DEPTH},
        .maxGridSize = {INT_MAX, TSRT_MOST_GRID_HEIGHT, TSRT_MOST_GRID_HEIGHT},
        .maxThreadsPerMultiProcessor = TSRT_SM_THREADS,
        .maxBlocksPerMultiProcessor = TSRT_SM_TILES,
        .memoryBusWidth = 64,
        .l2CacheSize = 4 << 20,
        .persistingL2CacheMaxSize = 2 << 20,
        .accessPolicyMaxWindowSize = 128 << 20,
        .concurrentKernels = 1,
        .asyncEngineCount = 2,
        .deviceOverlap = 1,
        .streamPrioritiesSupported = 1,
        .globalL1CacheSupported = 1,
        .localL1CacheSupported = 1,
        .canMapHostMemory = 1,
        .unifiedAddressing = 1,
        .managedMemory = 1,
        .concurrentManagedAccess = 1,
        .hostNativeAtomicSupported = 1,
        .computePreemptionSupported = 1,
        .hostRegisterSupported = 1,
        .canUseHostPointerForRegisteredMem = 1,
        .memoryPoolsSupported = 1,
        .cooperativeLaunch = 1,
        .clusterLaunch = 1,
        .ipcEventSupported = 1,
        .maxTexture1D = 1 << 17,
        .maxTexture1DLinear = 1 << 28,
        .maxTexture2D = {1 << 17, 1 << 16},
        .maxTexture2DLinear = {1 << 17, 65000, (1 << 21) - 32},
        .maxTexture3D = {1 << 14, 1 << 14, 1 << 14},
        .maxTexture1DLayered = {1 << 15, 2048},
        .maxTexture2DLayered = {1 << 15, 1 << 15, 2048},
        .maxSurface1D = 1 << 15,
        .maxSurface2D = {1 << 17, 1 << 16},
        .maxSurface3D = {1 << 14, 1 << 14, 1 << 14},
        .clockRate = 1000000,
        .memoryClockRate = 1000000,
        .singleToDoublePrecisionPerfRatio = 1,
    };
    device.uuid.bytes[sizeof device.uuid - 2] = (char)('0' + number);
    return device;
}

// clang-format off
#define FIELD(attribute, field) case cudaDevAttr##attribute: return (int)device.field;
// clang-format on

// What is not listed is a feature that the emulator lacks.
static int attribute_value(cudaDeviceAttr attribute, int number) {
    cudaDeviceProp_v2 device = properties(number);
    switch (attribute) {
        FIELD(MaxBlockDimX, maxThreadsDim[0])
        FIELD(MaxBlockDimY, maxThreadsDim[1])
        FIELD(MaxBlockDimZ, maxThreadsDim[2])
        FIELD(MaxGridDimX, maxGridSize[0])
        FIELD(MaxGridDimY, maxGridSize[1])
        FIELD(MaxGridDimZ, maxGridSize[2])
        FIELD(MaxSharedMemoryPerBlock, sharedMemPerBlock)
        FIELD(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin)
        FIELD(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor)
        FIELD(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock)
        FIELD(TotalConstantMemory, totalConstMem)
        FIELD(MaxPitch, memPitch)
        FIELD(MaxRegistersPerBlock, regsPerBlock)
        FIELD(MaxRegistersPerMultiprocessor, regsPerMultiprocessor)
        FIELD(GpuOverlap, deviceOverlap)
        FIELD(GlobalMemoryBusWidth, memoryBusWidth)
        FIELD(ComputeCapabilityMajor, major)
        FIELD(ComputeCapabilityMinor, minor)
        FIELD(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor)
        FIELD(MaxPersistingL2CacheSize, persistingL2CacheMaxSize)
        FIELD(MaxAccessPolicyWindowSize, accessPolicyMaxWindowSize)
        FIELD(MaxThreadsPerBlock, maxThreadsPerBlock)
        FIELD(PciBusId, pciBusID)
        FIELD(WarpSize, warpSize)
        FIELD(ClockRate, clockRate)
        FIELD(TextureAlignment, textureAlignment)
        FIELD(MultiProcessorCount, multiProcessorCount)
        FIELD(CanMapHostMemory, canMapHostMemory)
        FIELD(SurfaceAlignment, surfaceAlignment)
        FIELD(ConcurrentKernels, concurrentKernels)
        FIELD(MemoryClockRate, memoryClockRate)
        FIELD(L2CacheSize, l2CacheSize)
        FIELD(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)
        FIELD(AsyncEngineCount, asyncEngineCount)
        FIELD(UnifiedAddressing, unifiedAddressing)
        FIELD(TexturePitchAlignment, texturePitchAlignment)
        FIELD(StreamPrioritiesSupported, streamPrioritiesSupported)
        FIELD(GlobalL1CacheSupported, globalL1CacheSupported)
        FIELD(LocalL1CacheSupported, localL1CacheSupported)
        FIELD(ManagedMemory, managedMemory)
        FIELD(HostNativeAtomicSupported, hostNativeAtomicSupported)
        FIELD(SingleToDoublePrecisionPerfRatio, singleToDoublePrecisionPerfRatio)
        FIELD(ConcurrentManagedAccess, concurrentManagedAccess)
        FIELD(ComputePreemptionSupported, computePreemptionSupported)
        FIELD(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem)
        FIELD(CooperativeLaunch, cooperativeLaunch)
        FIELD(ClusterLaunch, clusterLaunch)
        FIELD(MaxTexture1DWidth, maxTexture1D)
        FIELD(MaxTexture1DLinearWidth, maxTexture1DLinear)
        FIELD(MaxTexture2DWidth, maxTexture2D[0])
        FIELD(MaxTexture2DHeight, maxTexture2D[1])
        FIELD(MaxTexture2DLinearWidth, maxTexture2DLinear[0])
        FIELD(MaxTexture2DLinearHeight, maxTexture2DLinear[1])
        FIELD(MaxTexture2DLinearPitch, maxTexture2DLinear[2])
        FIELD(MaxTexture3DWidth, maxTexture3D[0])
        FIELD(MaxTexture3DHeight, maxTexture3D[1])
        FIELD(MaxTexture3DDepth, maxTexture3D[2])
        FIELD(IpcEventSupport, ipcEventSupported)
        FIELD(HostRegisterSupported, hostRegisterSupported)
        FIELD(MemoryPoolsSupported, memoryPoolsSupported)
    default:
        return 0;
    }
}

static cudaDeviceProp in_new_layout(cudaDeviceProp_v2 old) {
    cudaDeviceProp device = {.deviceNumaId = -1, .hostNumaId = -1};
#define COPY(type, name, extent) memcpy(&device.name, &old.name, sizeof old.name);
    TSRT_DEVICE_PROPERTIES(COPY, TSRT_OMIT)
    return device;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *result, int device) {
    return TSRT_CALL_DESPITE_FAULT(tsrt_check_device(device)
                                       ?: TSRT_GIVE(result, in_new_layout(properties(device))));
}

cudaError_t cudaGetDeviceProperties_v2(cudaDeviceProp_v2 *result, int device) {
    return TSRT_CALL_DESPITE_FAULT(tsrt_check_device(device)
                                       ?: TSRT_GIVE(result, properties(device)));
}

cudaError_t tsrt_device_attribute(int *value, cudaDeviceAttr attribute, int device) {
    bool is_known = attribute >= cudaDevAttrMaxThreadsPerBlock &&
                    attribute <= cudaDevAttrOnlyPartialHostNativeAtomicSupported;
    cudaError_t error = tsrt_check_device(device) ?: tsrt_valid_if(is_known);
    return error ?: TSRT_GIVE(value, attribute_value(attribute, device));
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    return TSRT_CALL_DESPITE_FAULT(tsrt_device_attribute(value, attribute, device));
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device) {
    return TSRT_CALL(tsrt_check_device(device)
                         ?: tsrt_valid_if(text && size > 0 &&
                                          snprintf(text, size, "0000:%02d:00.0", device) > 0));
}

cudaError_t cudaDriverGetVersion(int *version) {
    return TSRT_CALL_DESPITE_FAULT(TSRT_GIVE(version, TSRT_NEWEST_RELEASE * 1000));
}

cudaError_t cudaRuntimeGetVersion(int *version) {
    return TSRT_CALL_DESPITE_FAULT(TSRT_GIVE(version, tsrt_runtime_version()));
}

cudaError_t cudaGetDeviceCount(int *count) {
    return TSRT_CALL_DESPITE_FAULT(TSRT_GIVE(count, tsrt_device_count()));
}

cudaError_t cudaGetDevice(int *device) {
    return TSRT_CALL_DESPITE_FAULT(TSRT_GIVE(device, tsrt_current_device()));
}

cudaError_t cudaSetDevice(int device) {
    return TSRT_CALL_DESPITE_FAULT(tsrt_check_device(device)
                                       ?: (tsrt_choose_device(device), cudaSuccess));
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
    return TSRT_CALL(tsrt_check_device(device)
                         ?: tsrt_valid_if(device_flags <= cudaDeviceMask && flags <= 1));
}

cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *wanted) {
    return TSRT_CALL(tsrt_valid_if(wanted) ?: TSRT_GIVE(device, 0));
}

// They are remembered, but change nothing.
#define DEFAULTS                                                                                   \
    {                                                                                              \
        .limits = { 1 << 10, 1 << 20, 8 << 20, 2, 2048, 64, 0 }                                    \
    }
static struct device_settings {
    unsigned flags;
    cudaFuncCache cache;
    size_t limits[cudaLimitPersistingL2CacheSize + 1];
} all_settings[] = {[0 ... TSRT_MOST_DEVICES - 1] = DEFAULTS};

static struct device_settings *settings(void) {
    return &all_settings[tsrt_current_device()];
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
    return TSRT_CALL(TSRT_GIVE(flags, settings()->flags | cudaDeviceMapHost));
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    return TSRT_CALL(tsrt_valid_if(flags <= cudaDeviceMask)
                         ?: (settings()->flags = flags, cudaSuccess));
}

static cudaError_t check_limit(cudaLimit limit) {
    return limit <= cudaLimitPersistingL2CacheSize ? cudaSuccess : cudaErrorUnsupportedLimit;
}

cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
    return TSRT_CALL(check_limit(limit) ?: TSRT_GIVE(value, settings()->limits[limit]));
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    return TSRT_CALL(check_limit(limit) ?: (settings()->limits[limit] = value, cudaSuccess));
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *preference) {
    return TSRT_CALL(TSRT_GIVE(preference, settings()->cache));
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
    return TSRT_CALL(tsrt_valid_if(preference <= cudaFuncCachePreferEqual)
                         ?: (settings()->cache = preference, cudaSuccess));
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
    return TSRT_CALL(tsrt_valid_if(banks <= cudaSharedMemBankSizeEightByte));
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *banks) {
    return TSRT_CALL(TSRT_GIVE(banks, cudaSharedMemBankSizeFourByte));
}

// There is no cache to reset and no profiler to tell.
cudaError_t cudaCtxResetPersistingL2Cache(void) {
    return TSRT_CALL(cudaSuccess);
}

cudaError_t cudaProfilerStart(void) __attribute__((alias("cudaCtxResetPersistingL2Cache")));
cudaError_t cudaProfilerStop(void) __attribute__((alias("cudaCtxResetPersistingL2Cache")));

static cudaError_t reset(void) {
    tsrt_wait_until_idle(NULL);
    tsrt_free_everything();
    tsrt_forget_kernel_settings();
    if (!tsrt_current_device())
        tsrt_restore_variables();
    for (int owner = 0; owner < tsrt_device_count(); owner++)
        tsrt_grants[owner].peers &= ~(1U << tsrt_current_device());
    tsrt_grants[tsrt_current_device()] = (struct tsrt_grants){0};
    *settings() = (struct device_settings)DEFAULTS;
    tsrt_sticky_error = tsrt_noticed_fault = cudaSuccess;
    *tsrt_last_error() = cudaSuccess;
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) {
    return TSRT_CALL_DESPITE_FAULT(reset());
}
