// The functions of the driver that the emulator lacks, and the common ones of NVML. Each is here so
// that a program which names it can start, and fails with a sentence when it is called.

        .macro lacking status, names:vararg
        .irp name, \names
        .section .rodata
.Lname\name: .asciz "\name"
        .text
        .weak \name
        .type \name, @function
\name:  lea .Lname\name(%rip), %rdi
        mov $\status, %esi
        jmp tsrt_refuse_library_call@PLT
        .endr
        .endm

        .macro driver names:vararg
        lacking 801, \names // CUDA_ERROR_NOT_SUPPORTED
        .endm

        .macro nvml names:vararg
        lacking 3, \names // NVML_ERROR_NOT_SUPPORTED
        .endm

        driver cuArray3DCreate_v2, cuArray3DGetDescriptor_v2, cuArrayCreate_v2, cuArrayDestroy
        driver cuArrayGetDescriptor_v2, cuArrayGetMemoryRequirements, cuArrayGetPlane
        driver cuArrayGetSparseProperties, cuCheckpointProcessCheckpoint
        driver cuCheckpointProcessGetRestoreThreadId, cuCheckpointProcessGetState
        driver cuCheckpointProcessLock, cuCheckpointProcessRestore, cuCheckpointProcessUnlock
        driver cuCoredumpGetAttribute, cuCoredumpGetAttributeGlobal, cuCoredumpSetAttribute
        driver cuCoredumpSetAttributeGlobal, cuCtxAttach, cuCtxDetach, cuCtxFromGreenCtx
        driver cuCtxGetDevResource, cuCtxGetExecAffinity, cuCtxGetId, cuCtxGetSharedMemConfig
        driver cuCtxRecordEvent, cuCtxSetFlags, cuCtxSetSharedMemConfig, cuCtxWaitEvent
        driver cuDestroyExternalMemory, cuDestroyExternalSemaphore, cuDevResourceGenerateDesc
        driver cuDevSmResourceSplitByCount, cuDeviceGetByPCIBusId, cuDeviceGetDevResource
        driver cuDeviceGetExecAffinitySupport, cuDeviceGetGraphMemAttribute
        driver cuDeviceGetHostAtomicCapabilities, cuDeviceGetLuid, cuDeviceGetNvSciSyncAttributes
        driver cuDeviceGetP2PAtomicCapabilities, cuDeviceGetProperties
        driver cuDeviceGetTexture1DLinearMaxWidth, cuDeviceGraphMemTrim
        driver cuDeviceRegisterAsyncNotification, cuDeviceSetGraphMemAttribute, cuDeviceSetMemPool
        driver cuDeviceUnregisterAsyncNotification, cuEventRecordWithFlags
        driver cuExternalMemoryGetMappedBuffer, cuExternalMemoryGetMappedMipmappedArray
        driver cuFlushGPUDirectRDMAWrites, cuFuncIsLoaded, cuFuncSetBlockShape
        driver cuFuncSetSharedMemConfig, cuFuncSetSharedSize
        driver cuGraphAddBatchMemOpNode, cuGraphAddChildGraphNode, cuGraphAddDependencies_v2
        driver cuGraphAddEmptyNode, cuGraphAddEventRecordNode, cuGraphAddEventWaitNode
        driver cuGraphAddExternalSemaphoresSignalNode, cuGraphAddExternalSemaphoresWaitNode
        driver cuGraphAddHostNode, cuGraphAddKernelNode_v2, cuGraphAddMemAllocNode
        driver cuGraphAddMemFreeNode, cuGraphAddMemcpyNode, cuGraphAddMemsetNode, cuGraphAddNode_v2
        driver cuGraphBatchMemOpNodeGetParams, cuGraphBatchMemOpNodeSetParams
        driver cuGraphChildGraphNodeGetGraph, cuGraphClone, cuGraphConditionalHandleCreate
        driver cuGraphCreate, cuGraphDebugDotPrint, cuGraphDestroyNode
        driver cuGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeSetEvent
        driver cuGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeSetEvent
        driver cuGraphExecBatchMemOpNodeSetParams, cuGraphExecChildGraphNodeSetParams
        driver cuGraphExecEventRecordNodeSetEvent, cuGraphExecEventWaitNodeSetEvent
        driver cuGraphExecExternalSemaphoresSignalNodeSetParams
        driver cuGraphExecExternalSemaphoresWaitNodeSetParams, cuGraphExecGetFlags
        driver cuGraphExecHostNodeSetParams, cuGraphExecKernelNodeSetParams_v2
        driver cuGraphExecMemcpyNodeSetParams, cuGraphExecMemsetNodeSetParams
        driver cuGraphExecNodeSetParams, cuGraphExecUpdate_v2
        driver cuGraphExternalSemaphoresSignalNodeGetParams
        driver cuGraphExternalSemaphoresSignalNodeSetParams
        driver cuGraphExternalSemaphoresWaitNodeGetParams
        driver cuGraphExternalSemaphoresWaitNodeSetParams, cuGraphGetEdges_v2, cuGraphGetRootNodes
        driver cuGraphHostNodeGetParams, cuGraphHostNodeSetParams, cuGraphInstantiateWithParams
        driver cuGraphKernelNodeCopyAttributes, cuGraphKernelNodeGetAttribute
        driver cuGraphKernelNodeGetParams_v2, cuGraphKernelNodeSetAttribute
        driver cuGraphKernelNodeSetParams_v2, cuGraphMemAllocNodeGetParams
        driver cuGraphMemFreeNodeGetParams, cuGraphMemcpyNodeGetParams, cuGraphMemcpyNodeSetParams
        driver cuGraphMemsetNodeGetParams, cuGraphMemsetNodeSetParams, cuGraphNodeFindInClone
        driver cuGraphNodeGetDependencies_v2, cuGraphNodeGetDependentNodes_v2
        driver cuGraphNodeGetEnabled, cuGraphNodeGetType, cuGraphNodeSetEnabled
        driver cuGraphNodeSetParams, cuGraphReleaseUserObject, cuGraphRemoveDependencies_v2
        driver cuGraphRetainUserObject, cuGraphicsMapResources
        driver cuGraphicsResourceGetMappedMipmappedArray, cuGraphicsResourceGetMappedPointer_v2
        driver cuGraphicsResourceSetMapFlags_v2, cuGraphicsSubResourceGetMappedArray
        driver cuGraphicsUnmapResources, cuGraphicsUnregisterResource, cuGreenCtxCreate
        driver cuGreenCtxDestroy, cuGreenCtxGetDevResource, cuGreenCtxGetId, cuGreenCtxRecordEvent
        driver cuGreenCtxStreamCreate, cuGreenCtxWaitEvent, cuImportExternalMemory
        driver cuImportExternalSemaphore, cuLaunch, cuLaunchCooperativeKernelMultiDevice
        driver cuLaunchGrid, cuLaunchGridAsync, cuLibraryGetUnifiedFunction, cuLogsCurrent
        driver cuLogsDumpToFile, cuLogsDumpToMemory, cuLogsRegisterCallback
        driver cuLogsUnregisterCallback, cuMemAddressFree, cuMemAddressReserve
        driver cuMemAllocFromPoolAsync, cuMemBatchDecompressAsync, cuMemCreate
        driver cuMemDiscardAndPrefetchBatchAsync, cuMemDiscardBatchAsync
        driver cuMemExportToShareableHandle, cuMemGetAccess, cuMemGetAllocationGranularity
        driver cuMemGetAllocationPropertiesFromHandle, cuMemGetDefaultMemPool
        driver cuMemGetHandleForAddressRange, cuMemGetMemPool, cuMemHostGetFlags
        driver cuMemImportFromShareableHandle, cuMemMap, cuMemMapArrayAsync, cuMemPoolCreate
        driver cuMemPoolDestroy, cuMemPoolExportPointer, cuMemPoolExportToShareableHandle
        driver cuMemPoolGetAccess, cuMemPoolGetAttribute, cuMemPoolImportFromShareableHandle
        driver cuMemPoolImportPointer, cuMemPoolSetAccess, cuMemPrefetchBatchAsync
        driver cuMemRangeGetAttribute, cuMemRangeGetAttributes, cuMemRelease
        driver cuMemRetainAllocationHandle, cuMemSetAccess, cuMemSetMemPool, cuMemUnmap
        driver cuMemcpy3DBatchAsync_v2, cuMemcpy3DPeer, cuMemcpy3DPeerAsync, cuMemcpyAtoA_v2
        driver cuMemcpyAtoD_v2, cuMemcpyAtoHAsync_v2, cuMemcpyAtoH_v2, cuMemcpyBatchAsync_v2
        driver cuMemcpyDtoA_v2, cuMemcpyHtoAAsync_v2, cuMemcpyHtoA_v2, cuMipmappedArrayCreate
        driver cuMipmappedArrayDestroy, cuMipmappedArrayGetLevel
        driver cuMipmappedArrayGetMemoryRequirements, cuMipmappedArrayGetSparseProperties
        driver cuModuleGetSurfRef, cuModuleGetTexRef, cuMulticastAddDevice, cuMulticastBindAddr
        driver cuMulticastBindMem, cuMulticastCreate, cuMulticastGetGranularity, cuMulticastUnbind
        driver cuParamSetSize, cuParamSetTexRef, cuParamSetf, cuParamSeti, cuParamSetv
        driver cuPointerSetAttribute, cuSignalExternalSemaphoresAsync, cuStreamBatchMemOp_v2
        driver cuStreamBeginCaptureToGraph, cuStreamCopyAttributes, cuStreamGetAttribute
        driver cuStreamGetCaptureInfo_v3, cuStreamGetCtx_v2, cuStreamGetGreenCtx, cuStreamGetId
        driver cuStreamUpdateCaptureDependencies_v2, cuStreamWaitValue32_v2, cuStreamWaitValue64_v2
        driver cuStreamWriteValue32_v2, cuStreamWriteValue64_v2, cuSurfObjectCreate
        driver cuSurfObjectDestroy, cuSurfObjectGetResourceDesc, cuSurfRefGetArray
        driver cuSurfRefSetArray, cuTensorMapEncodeIm2colWide, cuTexObjectCreate
        driver cuTexObjectDestroy, cuTexObjectGetResourceDesc, cuTexObjectGetResourceViewDesc
        driver cuTexObjectGetTextureDesc, cuTexRefCreate, cuTexRefDestroy, cuTexRefGetAddressMode
        driver cuTexRefGetAddress_v2, cuTexRefGetArray, cuTexRefGetBorderColor
        driver cuTexRefGetFilterMode, cuTexRefGetFlags, cuTexRefGetFormat, cuTexRefGetMaxAnisotropy
        driver cuTexRefGetMipmapFilterMode, cuTexRefGetMipmapLevelBias, cuTexRefGetMipmapLevelClamp
        driver cuTexRefGetMipmappedArray, cuTexRefSetAddress2D_v3, cuTexRefSetAddressMode
        driver cuTexRefSetAddress_v2, cuTexRefSetArray, cuTexRefSetBorderColor
        driver cuTexRefSetFilterMode, cuTexRefSetFlags, cuTexRefSetFormat, cuTexRefSetMaxAnisotropy
        driver cuTexRefSetMipmapFilterMode, cuTexRefSetMipmapLevelBias, cuTexRefSetMipmapLevelClamp
        driver cuTexRefSetMipmappedArray, cuThreadExchangeStreamCaptureMode, cuUserObjectCreate
        driver cuUserObjectRelease, cuUserObjectRetain, cuWaitExternalSemaphoresAsync
        driver cuGLGetDevices_v2, cuGraphicsGLRegisterBuffer, cuGraphicsGLRegisterImage

        nvml nvmlInit, nvmlInit_v2, nvmlInitWithFlags, nvmlShutdown, nvmlSystemGetDriverVersion
        nvml nvmlSystemGetCudaDriverVersion, nvmlSystemGetNVMLVersion, nvmlDeviceGetClockInfo
        nvml nvmlDeviceGetComputeRunningProcesses_v3, nvmlDeviceGetCount_v2
        nvml nvmlDeviceGetCudaComputeCapability, nvmlDeviceGetCurrentClocksEventReasons
        nvml nvmlDeviceGetCurrentClocksThrottleReasons, nvmlDeviceGetFanSpeed
        nvml nvmlDeviceGetHandleByIndex_v2, nvmlDeviceGetHandleByPciBusId_v2
        nvml nvmlDeviceGetHandleByUUID, nvmlDeviceGetIndex, nvmlDeviceGetMaxClockInfo
        nvml nvmlDeviceGetMemoryInfo, nvmlDeviceGetName, nvmlDeviceGetNvLinkState
        nvml nvmlDeviceGetPciInfo_v3, nvmlDeviceGetPowerManagementLimit, nvmlDeviceGetPowerUsage
        nvml nvmlDeviceGetTemperature, nvmlDeviceGetTemperatureThreshold
        nvml nvmlDeviceGetTotalEnergyConsumption, nvmlDeviceGetUUID, nvmlDeviceGetUtilizationRates

        .section .note.GNU-stack, "", @progbits
