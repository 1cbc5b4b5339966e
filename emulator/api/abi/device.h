// What a program can ask of the device, and set on it.
#pragma once

#include <stddef.h>

#define cudaCpuDeviceId (-1)
#define cudaInvalidDeviceId (-2)
#define cudaDeviceScheduleAuto 0
#define cudaDeviceScheduleSpin 1
#define cudaDeviceScheduleYield 2
#define cudaDeviceScheduleBlockingSync 4
#define cudaDeviceBlockingSync 4
#define cudaDeviceScheduleMask 7
#define cudaDeviceMapHost 8
#define cudaDeviceLmemResizeToMax 16
#define cudaDeviceMask 0xff

typedef struct CUuuid_st {
    char bytes[16];
} cudaUUID_t;

// Each property's type, name and extent, in their order. CUDA 13 dropped the OLD ones.
// clang-format off
#define TSRT_DEVICE_PROPERTIES(BOTH, OLD) \
    BOTH(char, name, [256]) BOTH(cudaUUID_t, uuid, ) BOTH(char, luid, [8]) \
    BOTH(unsigned, luidDeviceNodeMask, ) BOTH(size_t, totalGlobalMem, ) \
    BOTH(size_t, sharedMemPerBlock, ) BOTH(int, regsPerBlock, ) BOTH(int, warpSize, ) \
    BOTH(size_t, memPitch, ) BOTH(int, maxThreadsPerBlock, ) BOTH(int, maxThreadsDim, [3]) \
    BOTH(int, maxGridSize, [3]) OLD(int, clockRate, ) BOTH(size_t, totalConstMem, ) \
    BOTH(int, major, ) BOTH(int, minor, ) BOTH(size_t, textureAlignment, ) \
    BOTH(size_t, texturePitchAlignment, ) OLD(int, deviceOverlap, ) \
    BOTH(int, multiProcessorCount, ) OLD(int, kernelExecTimeoutEnabled, ) BOTH(int, integrated, ) \
    BOTH(int, canMapHostMemory, ) OLD(int, computeMode, ) BOTH(int, maxTexture1D, ) \
    BOTH(int, maxTexture1DMipmap, ) OLD(int, maxTexture1DLinear, ) BOTH(int, maxTexture2D, [2]) \
    BOTH(int, maxTexture2DMipmap, [2]) BOTH(int, maxTexture2DLinear, [3]) \
    BOTH(int, maxTexture2DGather, [2]) BOTH(int, maxTexture3D, [3]) \
    BOTH(int, maxTexture3DAlt, [3]) BOTH(int, maxTextureCubemap, ) \
    BOTH(int, maxTexture1DLayered, [2]) BOTH(int, maxTexture2DLayered, [3]) \
    BOTH(int, maxTextureCubemapLayered, [2]) BOTH(int, maxSurface1D, ) \
    BOTH(int, maxSurface2D, [2]) BOTH(int, maxSurface3D, [3]) BOTH(int, maxSurface1DLayered, [2]) \
    BOTH(int, maxSurface2DLayered, [3]) BOTH(int, maxSurfaceCubemap, ) \
    BOTH(int, maxSurfaceCubemapLayered, [2]) BOTH(size_t, surfaceAlignment, ) \
    BOTH(int, concurrentKernels, ) BOTH(int, ECCEnabled, ) BOTH(int, pciBusID, ) \
    BOTH(int, pciDeviceID, ) BOTH(int, pciDomainID, ) BOTH(int, tccDriver, ) \
    BOTH(int, asyncEngineCount, ) BOTH(int, unifiedAddressing, ) OLD(int, memoryClockRate, ) \
    BOTH(int, memoryBusWidth, ) BOTH(int, l2CacheSize, ) BOTH(int, persistingL2CacheMaxSize, ) \
    BOTH(int, maxThreadsPerMultiProcessor, ) BOTH(int, streamPrioritiesSupported, ) \
    BOTH(int, globalL1CacheSupported, ) BOTH(int, localL1CacheSupported, ) \
    BOTH(size_t, sharedMemPerMultiprocessor, ) BOTH(int, regsPerMultiprocessor, ) \
    BOTH(int, managedMemory, ) BOTH(int, isMultiGpuBoard, ) BOTH(int, multiGpuBoardGroupID, ) \
    BOTH(int, hostNativeAtomicSupported, ) OLD(int, singleToDoublePrecisionPerfRatio, ) \
    BOTH(int, pageableMemoryAccess, ) BOTH(int, concurrentManagedAccess, ) \
    BOTH(int, computePreemptionSupported, ) BOTH(int, canUseHostPointerForRegisteredMem, ) \
    BOTH(int, cooperativeLaunch, ) OLD(int, cooperativeMultiDeviceLaunch, ) \
    BOTH(size_t, sharedMemPerBlockOptin, ) BOTH(int, pageableMemoryAccessUsesHostPageTables, ) \
    BOTH(int, directManagedMemAccessFromHost, ) BOTH(int, maxBlocksPerMultiProcessor, ) \
    BOTH(int, accessPolicyMaxWindowSize, ) BOTH(size_t, reservedSharedMemPerBlock, ) \
    BOTH(int, hostRegisterSupported, ) BOTH(int, sparseCudaArraySupported, ) \
    BOTH(int, hostRegisterReadOnlySupported, ) BOTH(int, timelineSemaphoreInteropSupported, ) \
    BOTH(int, memoryPoolsSupported, ) BOTH(int, gpuDirectRDMASupported, ) \
    BOTH(unsigned, gpuDirectRDMAFlushWritesOptions, ) BOTH(int, gpuDirectRDMAWritesOrdering, ) \
    BOTH(unsigned, memoryPoolSupportedHandleTypes, ) \
    BOTH(int, deferredMappingCudaArraySupported, ) BOTH(int, ipcEventSupported, ) \
    BOTH(int, clusterLaunch, ) BOTH(int, unifiedFunctionPointers, )
// clang-format on

#define TSRT_DECLARE(type, name, extent) type name extent; // NOLINT(bugprone-macro-parentheses)
#define TSRT_OMIT(type, name, extent)

typedef struct cudaDeviceProp_v2 {
    TSRT_DEVICE_PROPERTIES(TSRT_DECLARE, TSRT_DECLARE)
    int reserved[63];
} cudaDeviceProp_v2; // CUDA 12's.

typedef struct cudaDeviceProp {
    TSRT_DEVICE_PROPERTIES(TSRT_DECLARE, TSRT_OMIT)
    int deviceNumaConfig, deviceNumaId, mpsEnabled, hostNumaId;
    int reserved[59];
} cudaDeviceProp;

typedef enum cudaComputeMode {
    cudaComputeModeDefault,
    cudaComputeModeExclusive,
    cudaComputeModeProhibited,
    cudaComputeModeExclusiveProcess,
} cudaComputeMode;

typedef enum cudaLimit {
    cudaLimitStackSize,
    cudaLimitPrintfFifoSize,
    cudaLimitMallocHeapSize,
    cudaLimitDevRuntimeSyncDepth,
    cudaLimitDevRuntimePendingLaunchCount,
    cudaLimitMaxL2FetchGranularity,
    cudaLimitPersistingL2CacheSize,
} cudaLimit;

typedef enum cudaFuncCache {
    cudaFuncCachePreferNone,
    cudaFuncCachePreferShared,
    cudaFuncCachePreferL1,
    cudaFuncCachePreferEqual,
} cudaFuncCache;

typedef enum cudaSharedMemConfig {
    cudaSharedMemBankSizeDefault,
    cudaSharedMemBankSizeFourByte,
    cudaSharedMemBankSizeEightByte,
} cudaSharedMemConfig;

typedef enum cudaDeviceP2PAttr {
    cudaDevP2PAttrPerformanceRank = 1,
    cudaDevP2PAttrAccessSupported,
    cudaDevP2PAttrNativeAtomicSupported,
} cudaDeviceP2PAttr;

typedef enum cudaDeviceAttr {
    cudaDevAttrMaxThreadsPerBlock = 1,
    cudaDevAttrMaxBlockDimX = 2,
    cudaDevAttrMaxBlockDimY = 3,
    cudaDevAttrMaxBlockDimZ = 4,
    cudaDevAttrMaxGridDimX = 5,
    cudaDevAttrMaxGridDimY = 6,
    cudaDevAttrMaxGridDimZ = 7,
    cudaDevAttrMaxSharedMemoryPerBlock = 8,
    cudaDevAttrTotalConstantMemory = 9,
    cudaDevAttrWarpSize = 10,
    cudaDevAttrMaxPitch = 11,
    cudaDevAttrMaxRegistersPerBlock = 12,
    cudaDevAttrClockRate = 13,
    cudaDevAttrTextureAlignment = 14,
    cudaDevAttrGpuOverlap = 15,
    cudaDevAttrMultiProcessorCount = 16,
    cudaDevAttrKernelExecTimeout = 17,
    cudaDevAttrIntegrated = 18,
    cudaDevAttrCanMapHostMemory = 19,
    cudaDevAttrComputeMode = 20,
    cudaDevAttrMaxTexture1DWidth = 21,
    cudaDevAttrMaxTexture2DWidth = 22,
    cudaDevAttrMaxTexture2DHeight = 23,
    cudaDevAttrMaxTexture3DWidth = 24,
    cudaDevAttrMaxTexture3DHeight = 25,
    cudaDevAttrMaxTexture3DDepth = 26,
    cudaDevAttrMaxTexture2DLayeredWidth = 27,
    cudaDevAttrMaxTexture2DLayeredHeight = 28,
    cudaDevAttrMaxTexture2DLayeredLayers = 29,
    cudaDevAttrSurfaceAlignment = 30,
    cudaDevAttrConcurrentKernels = 31,
    cudaDevAttrEccEnabled = 32,
    cudaDevAttrPciBusId = 33,
    cudaDevAttrPciDeviceId = 34,
    cudaDevAttrTccDriver = 35,
    cudaDevAttrMemoryClockRate = 36,
    cudaDevAttrGlobalMemoryBusWidth = 37,
    cudaDevAttrL2CacheSize = 38,
    cudaDevAttrMaxThreadsPerMultiProcessor = 39,
    cudaDevAttrAsyncEngineCount = 40,
    cudaDevAttrUnifiedAddressing = 41,
    cudaDevAttrMaxTexture1DLayeredWidth = 42,
    cudaDevAttrMaxTexture1DLayeredLayers = 43,
    cudaDevAttrPciDomainId = 50,
    cudaDevAttrTexturePitchAlignment = 51,
    cudaDevAttrMaxTexture1DLinearWidth = 69,
    cudaDevAttrMaxTexture2DLinearWidth = 70,
    cudaDevAttrMaxTexture2DLinearHeight = 71,
    cudaDevAttrMaxTexture2DLinearPitch = 72,
    cudaDevAttrComputeCapabilityMajor = 75,
    cudaDevAttrComputeCapabilityMinor = 76,
    cudaDevAttrStreamPrioritiesSupported = 78,
    cudaDevAttrGlobalL1CacheSupported = 79,
    cudaDevAttrLocalL1CacheSupported = 80,
    cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81,
    cudaDevAttrMaxRegistersPerMultiprocessor = 82,
    cudaDevAttrManagedMemory = 83,
    cudaDevAttrIsMultiGpuBoard = 84,
    cudaDevAttrMultiGpuBoardGroupID = 85,
    cudaDevAttrHostNativeAtomicSupported = 86,
    cudaDevAttrSingleToDoublePrecisionPerfRatio = 87,
    cudaDevAttrPageableMemoryAccess = 88,
    cudaDevAttrConcurrentManagedAccess = 89,
    cudaDevAttrComputePreemptionSupported = 90,
    cudaDevAttrCanUseHostPointerForRegisteredMem = 91,
    cudaDevAttrCooperativeLaunch = 95,
    cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
    cudaDevAttrCanFlushRemoteWrites = 98,
    cudaDevAttrHostRegisterSupported = 99,
    cudaDevAttrPageableMemoryAccessUsesHostPageTables = 100,
    cudaDevAttrDirectManagedMemAccessFromHost = 101,
    cudaDevAttrMaxBlocksPerMultiprocessor = 106,
    cudaDevAttrMaxPersistingL2CacheSize = 108,
    cudaDevAttrMaxAccessPolicyWindowSize = 109,
    cudaDevAttrReservedSharedMemoryPerBlock = 111,
    cudaDevAttrSparseCudaArraySupported = 112,
    cudaDevAttrHostRegisterReadOnlySupported = 113,
    cudaDevAttrTimelineSemaphoreInteropSupported = 114,
    cudaDevAttrMemoryPoolsSupported = 115,
    cudaDevAttrGPUDirectRDMASupported = 116,
    cudaDevAttrGPUDirectRDMAFlushWritesOptions = 117,
    cudaDevAttrGPUDirectRDMAWritesOrdering = 118,
    cudaDevAttrMemoryPoolSupportedHandleTypes = 119,
    cudaDevAttrClusterLaunch = 120,
    cudaDevAttrDeferredMappingCudaArraySupported = 121,
    cudaDevAttrIpcEventSupport = 125,
    cudaDevAttrMemSyncDomainCount = 126,
    cudaDevAttrNumaConfig = 130,
    cudaDevAttrNumaId = 131,
    cudaDevAttrMpsEnabled = 133,
    cudaDevAttrHostNumaId = 134,
    cudaDevAttrGpuPciDeviceId = 139,
    cudaDevAttrGpuPciSubsystemId = 140,
    cudaDevAttrHostNumaMemoryPoolsSupported = 142,
    cudaDevAttrHostNumaMultinodeIpcSupported = 143,
    cudaDevAttrHostMemoryPoolsSupported = 144,
    cudaDevAttrOnlyPartialHostNativeAtomicSupported = 147,
} cudaDeviceAttr;
