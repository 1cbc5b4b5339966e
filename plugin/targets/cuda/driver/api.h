// The part of the CUDA debugger API that Tilescope calls, as cuda-gdb 12.9 to 13.2 lay it out.
// tests/debugger/test_driver_api.py compares it with NVIDIA's header.
#pragma once

#include "tilescope/coord.h"

#include <stddef.h>

typedef enum {
    CUDA_OK = 0,
    CUDA_BAD_ACCESS = 8,
    CUDA_ALREADY_SUSPENDED = 15,
    CUDA_DEVICE_RUNNING = 16,
    CUDA_NO_EVENT = 22,
    CUDA_NOT_DEVICE_MEMORY = 30,
    CUDA_NO_MEMORY = 37,
    CUDA_RESUME_NOT_POSSIBLE = 41,
    CUDA_NOT_IN_DUMP = 45,
} cuda_result;

enum { CUDA_SM_WARPS = 64, CUDA_REGISTERS = 256, CUDA_ZERO_REGISTER = 255, CUDA_PREDICATES = 8 };
enum { CUDA_SYNC_QUEUE = 0, CUDA_ASYNC_QUEUE = 1 };
enum { CUDA_EVENT_TIMEOUT = 9, CUDA_EVENT_SUSPENDED = 14 };
enum { CUDA_EVENT_ROOM = 256 };
// The handle that the driver gives for a breakpoint that was set by address.
#define CUDA_HANDLE_BY_ADDRESS (UINT64_MAX - 1)
#define CUDA_HANDLE_ON_LAUNCH (UINT64_MAX - 3)

// Each `growth` is room for the members that are not read here, or that later versions append.
#pragma pack(push, 1)
typedef struct {
    uint32_t device;
    uint64_t grid_id;
    uint32_t host_thread;
    uint64_t context, module, function, entry;
    ts_dim3 grid, block;
    uint32_t type;
    uint64_t parent;
    uint32_t origin;
    ts_dim3 cluster;
    char growth[256];
} cuda_grid_info;

typedef struct {
    uint64_t grid_id, error_pc;
    ts_dim3 block;
    uint32_t valid, active, has_error_pc;
    struct {
        uint64_t pc;
        ts_dim3 thread;
        uint32_t exception;
    } lanes[TS_LANES];
    char growth[256];
} cuda_warp_state;

// Both are 0 in a dump that a driver before CUDA 12.8 wrote.
typedef struct {
    uint32_t shared_bytes, registers;
    char growth[64];
} cuda_warp_resources;

// An answer of read_device has these headers, and a PC for each lane.
typedef struct {
    uint32_t extent, flags;
} cuda_device_header;

typedef struct {
    uint64_t valid, broken;
    uint32_t flags;
} cuda_sm_header;

typedef struct {
    uint64_t grid_id;
    ts_dim3 block, first_thread;
    uint32_t valid, active, flags;
} cuda_warp_header;

// Bits of those flags.
enum { CUDA_CHANGED_PARTS = 0, CUDA_ACTIVE_SMS = 1, CUDA_LANES_HAVE_FLAGS = 1 };

typedef struct {
    uint32_t header, attributes[32];
} cuda_part_sizes;

typedef struct {
    uint32_t whole;
    cuda_part_sizes device, sm, warp, lane;
    char growth[256];
} cuda_reading_sizes;

// The start of an event, as CUDA_EVENT_SUSPENDED fills it.
typedef struct {
    uint32_t kind;
    uint64_t broken_devices, faulted_devices;
} cuda_event;
#pragma pack(pop)

#define CUDA_SM uint32_t device, uint32_t sm
#define CUDA_WARP CUDA_SM, uint32_t warp
#define CUDA_LANE CUDA_WARP, uint32_t lane
#define CUDA_BYTES uint64_t address, void *into, uint32_t size
#define CUDA_WORDS uint32_t count, uint32_t *into

// Position in the API table, our name for it, and its parameters.
#define CUDA_API(X)                                                                                \
    X(2, suspend_device, uint32_t device)                                                          \
    X(3, resume_device, uint32_t device)                                                           \
    X(9, thread_index, CUDA_LANE, ts_dim3 *index)                                                  \
    X(10, broken_warps, CUDA_SM, uint64_t *warps)                                                  \
    X(11, valid_warps, CUDA_SM, uint64_t *warps)                                                   \
    X(12, valid_lanes, CUDA_WARP, uint32_t *lanes)                                                 \
    X(13, active_lanes, CUDA_WARP, uint32_t *lanes)                                                \
    X(17, read_parameter, CUDA_WARP, CUDA_BYTES)                                                   \
    X(18, read_shared, CUDA_WARP, CUDA_BYTES)                                                      \
    X(19, read_local, CUDA_LANE, CUDA_BYTES)                                                       \
    X(22, read_pc, CUDA_LANE, uint64_t *pc)                                                        \
    X(35, device_count, uint32_t *count)                                                           \
    X(36, sm_count, uint32_t device, uint32_t *count)                                              \
    X(60, set_breakpoint, uint32_t device, uint64_t address)                                       \
    X(61, unset_breakpoint, uint32_t device, uint64_t address)                                     \
    X(65, block_index, CUDA_WARP, ts_dim3 *index)                                                  \
    X(79, acknowledge_events, void)                                                                \
    X(87, grid_id, CUDA_WARP, uint64_t *grid)                                                      \
    X(94, next_event, uint32_t queue, cuda_event *event)                                           \
    X(96, resume_until, CUDA_SM, uint64_t warps, uint64_t pc)                                      \
    X(98, read_registers, CUDA_LANE, uint32_t first, CUDA_WORDS)                                   \
    X(99, read_generic, CUDA_LANE, CUDA_BYTES)                                                     \
    X(101, read_global, CUDA_BYTES)                                                                \
    X(102, write_global, uint64_t address, const void *from, uint32_t size)                        \
    X(106, read_predicates, CUDA_LANE, CUDA_WORDS)                                                 \
    X(115, read_uniform_registers, CUDA_WARP, uint32_t first, CUDA_WORDS)                          \
    X(118, read_uniform_predicates, CUDA_WARP, CUDA_WORDS)                                         \
    X(129, reading_sizes, uint32_t device, cuda_reading_sizes *sizes)                              \
    X(130, read_device, uint32_t device, uint32_t extent, void *into, uint32_t room,               \
      uint32_t *size)                                                                              \
    X(132, step_warp, CUDA_LANE, uint32_t steps, uint32_t flags, uint64_t *stepped)                \
    X(133, return_addresses, CUDA_LANE, uint64_t *into, uint32_t room, uint32_t *depth,            \
      uint32_t *system_depth)                                                                      \
    X(135, sm_exception, CUDA_SM, uint32_t *exception, uint64_t *pc, bool *has_pc)                 \
    X(137, grid_info, uint32_t device, uint64_t grid, cuda_grid_info *info)                        \
    X(141, warp_resources, CUDA_WARP, cuda_warp_resources *resources)                              \
    X(143, warp_state, CUDA_WARP, cuda_warp_state *state)

// From 13.2 on. Tilescope only wraps these: it calls one when cuda-gdb has, and so knows it exists.
#define CUDA_LATER_API(X)                                                                          \
    X(150, insert_breakpoint, uint32_t device, uint64_t address, uint64_t *handle)                 \
    X(151, remove_breakpoint, uint64_t handle)                                                     \
    X(152, enable_breakpoint, uint64_t handle)                                                     \
    X(153, disable_breakpoint, uint64_t handle)                                                    \
    X(154, is_breakpoint_enabled, uint64_t handle, uint32_t *is_enabled)                           \
    X(155, warp_hit_breakpoint, CUDA_WARP, uint64_t *handle)                                       \
    X(156, resume_until_with_flags, CUDA_SM, uint64_t warps, uint64_t pc, uint32_t flags)          \
    X(157, suspend_all, uint32_t is_non_blocking)                                                  \
    X(158, resume_all, void)

#define CUDA_WHOLE_API(X) CUDA_API(X) CUDA_LATER_API(X)

typedef struct {
#define CUDA_MEMBER(position, name, ...) cuda_result (*name)(__VA_ARGS__); // NOLINT
    CUDA_WHOLE_API(CUDA_MEMBER)
#undef CUDA_MEMBER
} cuda_api;

#define CUDA_WARP_OF(slot) (slot).device, (slot).sm, (slot).warp
#define CUDA_LANE_OF(slot) CUDA_WARP_OF(slot), (slot).lane
