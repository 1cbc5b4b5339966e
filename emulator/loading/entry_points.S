// Every function that the runtimes of CUDA 12 and 13 offer. One that the emulator does not define
// elsewhere is defined here, and fails with a sentence. entry_points.h describes the table.

        .macro list name
        .section .rodata
.Lname\name: .asciz "\name"
        .section .data.rel.ro, "aw"
        .quad .Lname\name, \name
        .text
        .type \name, @function
        .endm

        .macro plain names:vararg
        .irp name, \names
        list \name
        .weak \name
\name:  lea .Lname\name(%rip), %rdi
        jmp tsrt_refuse_call@PLT
        .endr
        .endm

// These also have a name with a suffix, by which stream 0 is the host thread's own.
        .macro with_suffix name, suffix
        plain \name
        list \name\suffix
        .globl \name\suffix
\name\suffix:
        mov \name@GOTPCREL(%rip), %rax
        jmp call_per_thread
        .endm

        .macro ptsz names:vararg
        .irp name, \names
        with_suffix \name, _ptsz
        .endr
        .endm

        .macro ptds names:vararg
        .irp name, \names
        with_suffix \name, _ptds
        .endr
        .endm

// Puts the function in rax before the arguments that are on the stack.
        .text
call_per_thread:
        .cfi_startproc
        push %rax
        .cfi_adjust_cfa_offset 8
        call tsrt_call_per_thread@PLT
        pop %rcx
        .cfi_adjust_cfa_offset -8
        ret
        .cfi_endproc

        .section .data.rel.ro, "aw"
        .balign 8
        .globl tsrt_entry_points
tsrt_entry_points:
        plain __cudaGetKernel, __cudaInitModule, __cudaPopCallConfiguration
        plain __cudaPushCallConfiguration, __cudaRegisterFatBinary, __cudaRegisterFatBinaryEnd
        plain __cudaRegisterFunction, __cudaRegisterHostVar, __cudaRegisterManagedVar
        plain __cudaRegisterUnifiedTable, __cudaRegisterVar, __cudaUnregisterFatBinary
        plain cudaArrayGetInfo, cudaArrayGetMemoryRequirements, cudaArrayGetPlane
        plain cudaArrayGetSparseProperties, cudaChooseDevice, cudaCreateChannelDesc
        plain cudaCreateSurfaceObject, cudaCreateTextureObject, cudaCtxResetPersistingL2Cache
        plain cudaDestroyExternalMemory, cudaDestroyExternalSemaphore, cudaDestroySurfaceObject
        plain cudaDestroyTextureObject, cudaDeviceCanAccessPeer, cudaDeviceDisablePeerAccess
        plain cudaDeviceEnablePeerAccess, cudaDeviceFlushGPUDirectRDMAWrites
        plain cudaDeviceGetAttribute, cudaDeviceGetByPCIBusId, cudaDeviceGetCacheConfig
        plain cudaDeviceGetDefaultMemPool, cudaDeviceGetGraphMemAttribute
        plain cudaDeviceGetHostAtomicCapabilities, cudaDeviceGetLimit, cudaDeviceGetMemPool
        plain cudaDeviceGetNvSciSyncAttributes, cudaDeviceGetP2PAtomicCapabilities
        plain cudaDeviceGetP2PAttribute, cudaDeviceGetPCIBusId, cudaDeviceGetSharedMemConfig
        plain cudaDeviceGetStreamPriorityRange, cudaDeviceGetTexture1DLinearMaxWidth
        plain cudaDeviceGraphMemTrim, cudaDeviceRegisterAsyncNotification, cudaDeviceReset
        plain cudaDeviceSetCacheConfig, cudaDeviceSetGraphMemAttribute, cudaDeviceSetLimit
        plain cudaDeviceSetMemPool, cudaDeviceSetSharedMemConfig, cudaDeviceSynchronize
        plain cudaDeviceUnregisterAsyncNotification, cudaDriverGetVersion
        plain cudaEGLStreamConsumerAcquireFrame, cudaEGLStreamConsumerConnect
        plain cudaEGLStreamConsumerConnectWithFlags, cudaEGLStreamConsumerDisconnect
        plain cudaEGLStreamConsumerReleaseFrame, cudaEGLStreamProducerConnect
        plain cudaEGLStreamProducerDisconnect, cudaEGLStreamProducerPresentFrame
        plain cudaEGLStreamProducerReturnFrame, cudaEventCreate, cudaEventCreateFromEGLSync
        plain cudaEventCreateWithFlags, cudaEventDestroy, cudaEventElapsedTime
        plain cudaEventElapsedTime_v2, cudaEventQuery, cudaEventSynchronize
        plain cudaExternalMemoryGetMappedBuffer, cudaExternalMemoryGetMappedMipmappedArray
        plain cudaFree, cudaFreeArray, cudaFreeHost, cudaFreeMipmappedArray, cudaFuncGetAttributes
        plain cudaFuncGetName, cudaFuncGetParamInfo, cudaFuncSetAttribute, cudaFuncSetCacheConfig
        plain cudaFuncSetSharedMemConfig, cudaGLGetDevices, cudaGLMapBufferObject
        plain cudaGLMapBufferObjectAsync, cudaGLRegisterBufferObject, cudaGLSetBufferObjectMapFlags
        plain cudaGLSetGLDevice, cudaGLUnmapBufferObject, cudaGLUnmapBufferObjectAsync
        plain cudaGLUnregisterBufferObject, cudaGetChannelDesc, cudaGetDevice, cudaGetDeviceCount
        plain cudaGetDeviceFlags, cudaGetDeviceProperties, cudaGetDeviceProperties_v2
        plain cudaGetErrorName, cudaGetErrorString, cudaGetExportTable, cudaGetFuncBySymbol
        plain cudaGetKernel, cudaGetLastError, cudaGetMipmappedArrayLevel
        plain cudaGetSurfaceObjectResourceDesc, cudaGetSymbolAddress, cudaGetSymbolSize
        plain cudaGetTextureObjectResourceDesc, cudaGetTextureObjectResourceViewDesc
        plain cudaGetTextureObjectTextureDesc, cudaGraphAddChildGraphNode, cudaGraphAddDependencies
        plain cudaGraphAddDependencies_v2, cudaGraphAddEmptyNode, cudaGraphAddEventRecordNode
        plain cudaGraphAddEventWaitNode, cudaGraphAddExternalSemaphoresSignalNode
        plain cudaGraphAddExternalSemaphoresWaitNode, cudaGraphAddHostNode, cudaGraphAddKernelNode
        plain cudaGraphAddMemAllocNode, cudaGraphAddMemFreeNode, cudaGraphAddMemcpyNode
        plain cudaGraphAddMemcpyNode1D, cudaGraphAddMemcpyNodeFromSymbol
        plain cudaGraphAddMemcpyNodeToSymbol, cudaGraphAddMemsetNode, cudaGraphAddNode
        plain cudaGraphAddNode_v2, cudaGraphChildGraphNodeGetGraph, cudaGraphClone
        plain cudaGraphConditionalHandleCreate, cudaGraphCreate, cudaGraphDebugDotPrint
        plain cudaGraphDestroy, cudaGraphDestroyNode, cudaGraphEventRecordNodeGetEvent
        plain cudaGraphEventRecordNodeSetEvent, cudaGraphEventWaitNodeGetEvent
        plain cudaGraphEventWaitNodeSetEvent, cudaGraphExecChildGraphNodeSetParams
        plain cudaGraphExecDestroy, cudaGraphExecEventRecordNodeSetEvent
        plain cudaGraphExecEventWaitNodeSetEvent
        plain cudaGraphExecExternalSemaphoresSignalNodeSetParams
        plain cudaGraphExecExternalSemaphoresWaitNodeSetParams, cudaGraphExecGetFlags
        plain cudaGraphExecHostNodeSetParams, cudaGraphExecKernelNodeSetParams
        plain cudaGraphExecMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams1D
        plain cudaGraphExecMemcpyNodeSetParamsFromSymbol, cudaGraphExecMemcpyNodeSetParamsToSymbol
        plain cudaGraphExecMemsetNodeSetParams, cudaGraphExecNodeSetParams, cudaGraphExecUpdate
        plain cudaGraphExternalSemaphoresSignalNodeGetParams
        plain cudaGraphExternalSemaphoresSignalNodeSetParams
        plain cudaGraphExternalSemaphoresWaitNodeGetParams
        plain cudaGraphExternalSemaphoresWaitNodeSetParams, cudaGraphGetEdges, cudaGraphGetEdges_v2
        plain cudaGraphGetNodes, cudaGraphGetRootNodes, cudaGraphHostNodeGetParams
        plain cudaGraphHostNodeSetParams, cudaGraphInstantiate, cudaGraphInstantiateWithFlags
        plain cudaGraphKernelNodeCopyAttributes, cudaGraphKernelNodeGetAttribute
        plain cudaGraphKernelNodeGetParams, cudaGraphKernelNodeSetAttribute
        plain cudaGraphKernelNodeSetParams, cudaGraphMemAllocNodeGetParams
        plain cudaGraphMemFreeNodeGetParams, cudaGraphMemcpyNodeGetParams
        plain cudaGraphMemcpyNodeSetParams, cudaGraphMemcpyNodeSetParams1D
        plain cudaGraphMemcpyNodeSetParamsFromSymbol, cudaGraphMemcpyNodeSetParamsToSymbol
        plain cudaGraphMemsetNodeGetParams, cudaGraphMemsetNodeSetParams, cudaGraphNodeFindInClone
        plain cudaGraphNodeGetDependencies, cudaGraphNodeGetDependencies_v2
        plain cudaGraphNodeGetDependentNodes, cudaGraphNodeGetDependentNodes_v2
        plain cudaGraphNodeGetEnabled, cudaGraphNodeGetType, cudaGraphNodeSetEnabled
        plain cudaGraphNodeSetParams, cudaGraphReleaseUserObject, cudaGraphRemoveDependencies
        plain cudaGraphRemoveDependencies_v2, cudaGraphRetainUserObject
        plain cudaGraphicsEGLRegisterImage, cudaGraphicsGLRegisterBuffer
        plain cudaGraphicsGLRegisterImage, cudaGraphicsMapResources
        plain cudaGraphicsResourceGetMappedEglFrame, cudaGraphicsResourceGetMappedMipmappedArray
        plain cudaGraphicsResourceGetMappedPointer, cudaGraphicsResourceSetMapFlags
        plain cudaGraphicsSubResourceGetMappedArray, cudaGraphicsUnmapResources
        plain cudaGraphicsUnregisterResource, cudaGraphicsVDPAURegisterOutputSurface
        plain cudaGraphicsVDPAURegisterVideoSurface, cudaHostAlloc, cudaHostGetDevicePointer
        plain cudaHostGetFlags, cudaHostRegister, cudaHostUnregister, cudaImportExternalMemory
        plain cudaImportExternalSemaphore, cudaInitDevice, cudaIpcCloseMemHandle
        plain cudaIpcGetEventHandle, cudaIpcGetMemHandle, cudaIpcOpenEventHandle
        plain cudaIpcOpenMemHandle, cudaKernelSetAttributeForDevice
        plain cudaLaunchCooperativeKernelMultiDevice, cudaLibraryEnumerateKernels
        plain cudaLibraryGetGlobal, cudaLibraryGetKernel, cudaLibraryGetKernelCount
        plain cudaLibraryGetManaged, cudaLibraryGetUnifiedFunction, cudaLibraryLoadData
        plain cudaLibraryLoadFromFile, cudaLibraryUnload, cudaLogsCurrent, cudaLogsDumpToFile
        plain cudaLogsDumpToMemory, cudaLogsRegisterCallback, cudaLogsUnregisterCallback
        plain cudaMalloc, cudaMalloc3D, cudaMalloc3DArray, cudaMallocArray, cudaMallocHost
        plain cudaMallocManaged, cudaMallocMipmappedArray, cudaMallocPitch, cudaMemAdvise
        plain cudaMemAdvise_v2, cudaMemGetDefaultMemPool, cudaMemGetInfo, cudaMemGetMemPool
        plain cudaMemPoolCreate, cudaMemPoolDestroy, cudaMemPoolExportPointer
        plain cudaMemPoolExportToShareableHandle, cudaMemPoolGetAccess, cudaMemPoolGetAttribute
        plain cudaMemPoolImportFromShareableHandle, cudaMemPoolImportPointer, cudaMemPoolSetAccess
        plain cudaMemPoolSetAttribute, cudaMemPoolTrimTo, cudaMemRangeGetAttribute
        plain cudaMemRangeGetAttributes, cudaMemSetMemPool, cudaMemcpyPeer, cudaMemcpyPeerAsync
        plain cudaMipmappedArrayGetMemoryRequirements, cudaMipmappedArrayGetSparseProperties
        plain cudaOccupancyAvailableDynamicSMemPerBlock
        plain cudaOccupancyMaxActiveBlocksPerMultiprocessor
        plain cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
        plain cudaOccupancyMaxActiveClusters, cudaOccupancyMaxPotentialClusterSize
        plain cudaPeekAtLastError, cudaPointerGetAttributes, cudaProfilerStart, cudaProfilerStop
        plain cudaRuntimeGetVersion, cudaSetDevice, cudaSetDeviceFlags, cudaSetDoubleForDevice
        plain cudaSetDoubleForHost, cudaSetValidDevices, cudaStreamCreate
        plain cudaStreamCreateWithFlags, cudaStreamCreateWithPriority, cudaStreamDestroy
        plain cudaThreadExchangeStreamCaptureMode, cudaThreadExit, cudaThreadGetCacheConfig
        plain cudaThreadGetLimit, cudaThreadSetCacheConfig, cudaThreadSetLimit
        plain cudaThreadSynchronize, cudaUserObjectCreate, cudaUserObjectRelease
        plain cudaUserObjectRetain, cudaVDPAUGetDevice, cudaVDPAUSetVDPAUDevice

        ptsz __cudaLaunchKernel, cudaEventRecord, cudaEventRecordWithFlags, cudaFreeAsync
        ptsz cudaGetDriverEntryPoint, cudaGetDriverEntryPointByVersion
        ptsz cudaGraphInstantiateWithParams, cudaGraphLaunch, cudaGraphUpload
        ptsz cudaLaunchCooperativeKernel, cudaLaunchHostFunc, cudaLaunchKernel, cudaLaunchKernelExC
        ptsz cudaMallocAsync, cudaMallocFromPoolAsync, cudaMemDiscardAndPrefetchBatchAsync
        ptsz cudaMemDiscardBatchAsync, cudaMemPrefetchAsync, cudaMemPrefetchAsync_v2
        ptsz cudaMemPrefetchBatchAsync, cudaMemcpy2DAsync, cudaMemcpy2DFromArrayAsync
        ptsz cudaMemcpy2DToArrayAsync, cudaMemcpy3DAsync, cudaMemcpy3DBatchAsync
        ptsz cudaMemcpy3DPeerAsync, cudaMemcpyAsync, cudaMemcpyBatchAsync, cudaMemcpyFromArrayAsync
        ptsz cudaMemcpyFromSymbolAsync, cudaMemcpyToArrayAsync, cudaMemcpyToSymbolAsync
        ptsz cudaMemset2DAsync, cudaMemset3DAsync, cudaMemsetAsync
        ptsz cudaSignalExternalSemaphoresAsync, cudaSignalExternalSemaphoresAsync_v2
        ptsz cudaStreamAddCallback, cudaStreamAttachMemAsync, cudaStreamBeginCapture
        ptsz cudaStreamBeginCaptureToGraph, cudaStreamCopyAttributes, cudaStreamEndCapture
        ptsz cudaStreamGetAttribute, cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_v2
        ptsz cudaStreamGetCaptureInfo_v3, cudaStreamGetDevice, cudaStreamGetFlags, cudaStreamGetId
        ptsz cudaStreamGetPriority, cudaStreamIsCapturing, cudaStreamQuery, cudaStreamSetAttribute
        ptsz cudaStreamSynchronize, cudaStreamUpdateCaptureDependencies
        ptsz cudaStreamUpdateCaptureDependencies_v2, cudaStreamWaitEvent
        ptsz cudaWaitExternalSemaphoresAsync, cudaWaitExternalSemaphoresAsync_v2

        ptds cudaMemcpy, cudaMemcpy2D, cudaMemcpy2DArrayToArray, cudaMemcpy2DFromArray
        ptds cudaMemcpy2DToArray, cudaMemcpy3D, cudaMemcpy3DPeer, cudaMemcpyArrayToArray
        ptds cudaMemcpyFromArray, cudaMemcpyFromSymbol, cudaMemcpyToArray, cudaMemcpyToSymbol
        ptds cudaMemset, cudaMemset2D, cudaMemset3D

        .section .data.rel.ro, "aw"
        .quad 0, 0

        .section .note.GNU-stack, "", @progbits
