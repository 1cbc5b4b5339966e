// Compiles only if api.h agrees with the cudadebugger.h on the include path.
#include "code/register_map.h"
#include "targets/cuda/driver/api.h"

#include <cudadebugger.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define HOLDS(ours, theirs) _Static_assert(sizeof(ours) >= sizeof(theirs), #ours)
#define MEMBER(our_type, ours, their_type, theirs)                                                 \
    SAME(offsetof(our_type, ours), offsetof(their_type, theirs));                                  \
    SAME(sizeof((our_type *)0)->ours, sizeof((their_type *)0)->theirs)

SAME(CUDA_OK, CUDBG_SUCCESS);
SAME(CUDA_BAD_ACCESS, CUDBG_ERROR_INVALID_MEMORY_ACCESS);
SAME(CUDA_ALREADY_SUSPENDED, CUDBG_ERROR_SUSPENDED_DEVICE);
SAME(CUDA_DEVICE_RUNNING, CUDBG_ERROR_RUNNING_DEVICE);
SAME(CUDA_NO_EVENT, CUDBG_ERROR_NO_EVENT_AVAILABLE);
SAME(CUDA_NOT_DEVICE_MEMORY, CUDBG_ERROR_ADDRESS_NOT_IN_DEVICE_MEM);
SAME(CUDA_NO_MEMORY, CUDBG_ERROR_OS_RESOURCES);
SAME(CUDA_RESUME_NOT_POSSIBLE, CUDBG_ERROR_WARP_RESUME_NOT_POSSIBLE);
SAME(CUDA_NOT_IN_DUMP, CUDBG_ERROR_MISSING_DATA);
SAME(CUDA_SM_WARPS, CUDBG_MAX_WARPS);
SAME(TS_LANES, CUDBG_MAX_LANES);
SAME(8 * sizeof(uint64_t), CUDBG_MAX_DEVICES);
SAME(CUDA_SYNC_QUEUE, CUDBG_EVENT_QUEUE_TYPE_SYNC);
SAME(CUDA_ASYNC_QUEUE, CUDBG_EVENT_QUEUE_TYPE_ASYNC);
SAME(CUDA_EVENT_TIMEOUT, CUDBG_EVENT_TIMEOUT);
SAME(CUDA_EVENT_SUSPENDED, CUDBG_EVENT_ALL_DEVICES_SUSPENDED);

SAME(CUDA_IN_PREDICATE, REG_CLASS_REG_PRED);
SAME(CUDA_IN_HALF_REGISTER, REG_CLASS_REG_HALF);
SAME(CUDA_IN_REGISTER, REG_CLASS_REG_FULL);
SAME(CUDA_IN_LOCAL_MEMORY, REG_CLASS_MEM_LOCAL);
SAME(CUDA_IN_SPILL_SLOT, REG_CLASS_LMEM_REG_OFFSET);
SAME(CUDA_IN_UNIFORM_PREDICATE, REG_CLASS_UREG_PRED);
SAME(CUDA_IN_UNIFORM_HALF_REGISTER, REG_CLASS_UREG_HALF);
SAME(CUDA_IN_UNIFORM_REGISTER, REG_CLASS_UREG_FULL);

HOLDS(cuda_grid_info, CUDBGGridInfo);
MEMBER(cuda_grid_info, entry, CUDBGGridInfo, functionEntry);
MEMBER(cuda_grid_info, grid, CUDBGGridInfo, gridDim);
MEMBER(cuda_grid_info, block, CUDBGGridInfo, blockDim);
MEMBER(cuda_grid_info, cluster, CUDBGGridInfo, clusterDim);

HOLDS(cuda_warp_state, CUDBGWarpState);
MEMBER(cuda_warp_state, grid_id, CUDBGWarpState, gridId);
MEMBER(cuda_warp_state, error_pc, CUDBGWarpState, errorPC);
MEMBER(cuda_warp_state, block, CUDBGWarpState, blockIdx);
MEMBER(cuda_warp_state, valid, CUDBGWarpState, validLanes);
MEMBER(cuda_warp_state, active, CUDBGWarpState, activeLanes);
MEMBER(cuda_warp_state, has_error_pc, CUDBGWarpState, errorPCValid);
MEMBER(cuda_warp_state, lanes[31].pc, CUDBGWarpState, lane[31].virtualPC);
MEMBER(cuda_warp_state, lanes[31].thread, CUDBGWarpState, lane[31].threadIdx);
MEMBER(cuda_warp_state, lanes[31].exception, CUDBGWarpState, lane[31].exception);

HOLDS(cuda_warp_resources, CUDBGWarpResources);
MEMBER(cuda_warp_resources, shared_bytes, CUDBGWarpResources, sharedMemSize);
MEMBER(cuda_warp_resources, registers, CUDBGWarpResources, numRegisters);

HOLDS(cuda_reading_sizes, CUDBGDeviceInfoSizes);
MEMBER(cuda_reading_sizes, device.header, CUDBGDeviceInfoSizes, deviceInfoSize);
MEMBER(cuda_reading_sizes, sm.header, CUDBGDeviceInfoSizes, smInfoSize);
MEMBER(cuda_reading_sizes, warp.header, CUDBGDeviceInfoSizes, warpInfoSize);
MEMBER(cuda_reading_sizes, lane.attributes, CUDBGDeviceInfoSizes, laneInfoAttributeSizes);
MEMBER(cuda_device_header, flags, CUDBGDeviceInfo, deviceAttributeFlags);
MEMBER(cuda_sm_header, valid, CUDBGSMInfo, warpValidMask);
MEMBER(cuda_sm_header, flags, CUDBGSMInfo, smAttributeFlags);
MEMBER(cuda_warp_header, grid_id, CUDBGWarpInfo, gridId);
MEMBER(cuda_warp_header, block, CUDBGWarpInfo, blockIdx);
MEMBER(cuda_warp_header, first_thread, CUDBGWarpInfo, baseThreadIdx);
MEMBER(cuda_warp_header, valid, CUDBGWarpInfo, validLanes);
MEMBER(cuda_warp_header, active, CUDBGWarpInfo, activeLanes);
MEMBER(cuda_warp_header, flags, CUDBGWarpInfo, warpAttributeFlags);
SAME(0, offsetof(CUDBGLaneInfo, virtualPC));
SAME(CUDA_CHANGED_PARTS, CUDBG_DEVICE_ATTRIBUTE_SM_UPDATE_MASK);
SAME(CUDA_CHANGED_PARTS, CUDBG_SM_ATTRIBUTE_WARP_UPDATE_MASK);
SAME(CUDA_CHANGED_PARTS, CUDBG_WARP_ATTRIBUTE_LANE_UPDATE_MASK);
SAME(CUDA_ACTIVE_SMS, CUDBG_DEVICE_ATTRIBUTE_SM_ACTIVE_MASK);
SAME(CUDA_LANES_HAVE_FLAGS, CUDBG_WARP_ATTRIBUTE_LANE_ATTRIBUTES);

HOLDS(char[CUDA_EVENT_ROOM], CUDBGEvent);
MEMBER(cuda_event, kind, CUDBGEvent, kind);
MEMBER(cuda_event, broken_devices, CUDBGEvent, cases.allDevicesSuspended.brokenDevicesMask);
MEMBER(cuda_event, faulted_devices, CUDBGEvent, cases.allDevicesSuspended.faultedDevicesMask);

// CUDA 13.2 renamed these two, and left them in place.
#if CUDBG_API_VERSION_MAJOR * 100 + CUDBG_API_VERSION_MINOR >= 1302
#define HAS_LATER_API
#define THEIR_resume_until resumeWarpsUntilPC60
#define THEIR_read_registers readRegisterRange60
#else
#define THEIR_resume_until resumeWarpsUntilPC
#define THEIR_read_registers readRegisterRange
#endif

#define THEIR_suspend_device suspendDevice
#define THEIR_resume_device resumeDevice
#define THEIR_thread_index readThreadIdx
#define THEIR_broken_warps readBrokenWarps
#define THEIR_valid_warps readValidWarps
#define THEIR_valid_lanes readValidLanes
#define THEIR_active_lanes readActiveLanes
#define THEIR_read_parameter readParamMemory
#define THEIR_read_shared readSharedMemory
#define THEIR_read_local readLocalMemory
#define THEIR_read_pc readVirtualPC
#define THEIR_device_count getNumDevices
#define THEIR_sm_count getNumSMs
#define THEIR_set_breakpoint setBreakpoint
#define THEIR_unset_breakpoint unsetBreakpoint
#define THEIR_block_index readBlockIdx
#define THEIR_acknowledge_events acknowledgeSyncEvents
#define THEIR_grid_id readGridId
#define THEIR_next_event getNextEvent
#define THEIR_read_generic readGenericMemory
#define THEIR_read_global readGlobalMemory
#define THEIR_write_global writeGlobalMemory
#define THEIR_read_predicates readPredicates
#define THEIR_read_uniform_registers readUniformRegisterRange
#define THEIR_read_uniform_predicates readUniformPredicates
#define THEIR_reading_sizes getDeviceInfoSizes
#define THEIR_read_device getDeviceInfo
#define THEIR_step_warp singleStepWarp
#define THEIR_return_addresses readAllVirtualReturnAddresses
#define THEIR_sm_exception readSmException
#define THEIR_grid_info getGridInfo
#define THEIR_warp_resources readWarpResources
#define THEIR_warp_state readWarpState
#define THEIR_insert_breakpoint insertBreakpoint
#define THEIR_remove_breakpoint removeBreakpoint
#define THEIR_enable_breakpoint enableBreakpoint
#define THEIR_disable_breakpoint disableBreakpoint
#define THEIR_is_breakpoint_enabled isBreakpointEnabled
#define THEIR_warp_hit_breakpoint getWarpHitBreakpoint
#define THEIR_resume_until_with_flags resumeWarpsUntilPC
#define THEIR_suspend_all suspendAllDevices
#define THEIR_resume_all resumeAllDevices

// With the structures known to agree, the signatures can be compared whole.
#define ts_dim3 CuDim3
#define cuda_grid_info CUDBGGridInfo
#define cuda_warp_state CUDBGWarpState
#define cuda_warp_resources CUDBGWarpResources
#define cuda_reading_sizes CUDBGDeviceInfoSizes
#define cuda_event CUDBGEvent

#define ENTRY(position, name, ...)                                                                 \
    SAME(position * sizeof(void *), offsetof(struct CUDBGAPI_st, THEIR_##name));                   \
    _Static_assert(__builtin_types_compatible_p(CUDBGResult(*)(__VA_ARGS__),                       \
                                                __typeof__(((CUDBGAPI)0)->THEIR_##name)),          \
                   #name);
CUDA_API(ENTRY)
#ifdef HAS_LATER_API
CUDA_LATER_API(ENTRY)
SAME(CUDA_HANDLE_BY_ADDRESS, CUDBG_BREAKPOINT_HANDLE_LEGACY);
SAME(CUDA_HANDLE_ON_LAUNCH, CUDBG_BREAKPOINT_HANDLE_BREAK_ON_LAUNCH);
#endif
