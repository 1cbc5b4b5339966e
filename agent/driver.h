// The part of the CUDA driver API that the agent uses. tests/debugger/test_agent.py compares it,
// and the hooks, with NVIDIA's header.
//
// cuda-gdb prints warnings for every call that fails, so the agent makes none that can.
#pragma once

#include "tilescope/coord.h"

#include <stddef.h>

// A context, stream, module, library, function, kernel, graph or node.
typedef uintptr_t cu_handle;

enum {
    CU_NOT_FOUND = 500,
    CU_FIRST_FAULT = 700,
    CU_LAST_FAULT = 719,
    CU_LEGACY_STREAM = 1,
    CU_THREAD_STREAM = 2,
    CU_NON_BLOCKING = 1,
    CU_RELAXED_CAPTURE = 2,
    CU_PORTABLE_AND_MAPPED = 3,
    CU_WRITE_32_BITS = 2,
    CU_MAJOR = 75,
    CU_MINOR = 76,
    CU_PTX_INPUT = 1,
    CU_PARAMETER_BUFFER = 1,
    CU_FOR_DEVICE_LAUNCH = 4,
    CU_HOST_MEMORY = 1,
    CU_ON_DEVICE = 1,
};

enum {
    CU_OPTION_REGISTERS = 0,
    CU_OPTION_ERRORS = 5,
    CU_OPTION_ERRORS_SIZE = 6,
    CU_OPTION_OPTIMISATION = 7,
    CU_OPTION_DEBUG = 11,
    CU_OPTION_LINES = 13,
    CU_OPTION_CACHE_MODE = 14,
};

enum {
    CU_ITS_MEMORY_TYPE = 2,
    CU_ITS_DEVICE_POINTER = 3,
    CU_IT_IS_MANAGED = 8,
    CU_ITS_DEVICE = 9,
    CU_ITS_RANGE_START = 11,
    CU_ITS_RANGE_SIZE = 12,
};

enum {
    CU_KERNEL_NODE = 0,
    CU_COPY_NODE = 1,
    CU_FILL_NODE = 2,
    CU_GRAPH_NODE = 4,
    CU_ALLOCATION_NODE = 10,
    CU_FREE_NODE = 11,
    CU_OPERATIONS_NODE = 12,
    CU_CONDITIONAL_NODE = 13,
};

typedef struct {
    ts_dim3 grid, tile;
    uint32_t shared_bytes;
    cu_handle stream;
} cu_launch_config;

typedef struct {
    cu_handle function;
    ts_dim3 grid, tile;
    uint32_t shared_bytes;
    void **parameters, **extra;
    cu_handle kernel, context; // The first version lacks these.
} cu_kernel_node;

typedef struct {
    int type, reserved[3];
    union {
        cu_kernel_node kernel;
        cu_handle graph;
    };
} cu_node;

typedef struct {
    uint64_t address;
    size_t pitch;
    uint32_t value, element_size;
    size_t width, height;
} cu_fill_node;

typedef struct {
    int result;
    cu_handle culprits[2];
} cu_update_outcome;

typedef struct {
    int operation;
    uint64_t address, value;
    uint64_t unused[3];
} cu_operation;

typedef struct {
    int place, device, flags;
} cu_access;

// The agent does nothing without these, which CUDA 12.0 has.
#define CU_NEEDED(X)                                                                               \
    X(cuDriverGetVersion, int *)                                                                   \
    X(cuDeviceGetCount, int *)                                                                     \
    X(cuDeviceGetAttribute, int *, int, int)                                                       \
    X(cuDevicePrimaryCtxGetState, int, unsigned *, int *)                                          \
    X(cuDevicePrimaryCtxRetain, cu_handle *, int)                                                  \
    X(cuDevicePrimaryCtxRelease_v2, int)                                                           \
    X(cuCtxGetCurrent, cu_handle *)                                                                \
    X(cuCtxGetDevice, int *)                                                                       \
    X(cuCtxPushCurrent_v2, cu_handle)                                                              \
    X(cuCtxPopCurrent_v2, cu_handle *)                                                             \
    X(cuThreadExchangeStreamCaptureMode, int *)                                                    \
    X(cuStreamCreate, cu_handle *, unsigned)                                                       \
    X(cuStreamGetCtx, cu_handle, cu_handle *)                                                      \
    X(cuStreamIsCapturing, cu_handle, int *)                                                       \
    X(cuStreamSynchronize, cu_handle)                                                              \
    X(cuStreamBatchMemOp_v2, cu_handle, unsigned, cu_operation *, unsigned)                        \
    X(cuMemHostRegister_v2, void *, size_t, unsigned)                                              \
    X(cuMemHostGetDevicePointer_v2, uint64_t *, void *, unsigned)                                  \
    X(cuMemcpyHtoDAsync_v2, uint64_t, const void *, size_t, cu_handle)                             \
    X(cuMemcpyDtoHAsync_v2, void *, uint64_t, size_t, cu_handle)                                   \
    X(cuPointerGetAttributes, unsigned, int *, void **, uint64_t)                                  \
    X(cuModuleLoadDataEx, cu_handle *, const void *, unsigned, int *, void **)                     \
    X(cuModuleGetGlobal_v2, uint64_t *, size_t *, cu_handle, const char *)                         \
    X(cuLibraryLoadData, cu_handle *, const void *, int *, void **, unsigned, int *, void **,      \
      unsigned)                                                                                    \
    X(cuLibraryGetModule, cu_handle *, cu_handle)                                                  \
    X(cuKernelGetFunction, cu_handle *, cu_handle)                                                 \
    X(cuFuncGetModule, cu_handle *, cu_handle)                                                     \
    X(cuLinkCreate_v2, unsigned, int *, void **, cu_handle *)                                      \
    X(cuLinkAddData_v2, cu_handle, int, void *, size_t, const char *, unsigned, int *, void **)    \
    X(cuLinkComplete, cu_handle, void **, size_t *)                                                \
    X(cuLinkDestroy, cu_handle)                                                                    \
    X(cuGraphGetNodes, cu_handle, cu_handle *, size_t *)                                           \
    X(cuGraphGetEdges, cu_handle, cu_handle *, cu_handle *, size_t *)                              \
    X(cuGraphAddMemsetNode, cu_handle *, cu_handle, const cu_handle *, size_t,                     \
      const cu_fill_node *, cu_handle)                                                             \
    X(cuGraphAddDependencies, cu_handle, const cu_handle *, const cu_handle *, size_t)             \
    X(cuGraphDestroyNode, cu_handle)                                                               \
    X(cuGraphNodeGetType, cu_handle, int *)                                                        \
    X(cuGraphKernelNodeGetParams_v2, cu_handle, cu_kernel_node *)                                  \
    X(cuGraphChildGraphNodeGetGraph, cu_handle, cu_handle *)

// These are NULL before CUDA 12.4.
#define CU_LATER(X)                                                                                \
    X(cuFuncLoad, cu_handle)                                                                       \
    X(cuFuncGetName, const char **, cu_handle)                                                     \
    X(cuKernelGetName, const char **, cu_handle)                                                   \
    X(cuFuncGetParamInfo, cu_handle, size_t, size_t *, size_t *)                                   \
    X(cuKernelGetParamInfo, cu_handle, size_t, size_t *, size_t *)                                 \
    X(cuGraphGetEdges_v2, cu_handle, cu_handle *, cu_handle *, uint64_t *, size_t *)

typedef struct {
#define CU_MEMBER(name, ...) int (*name)(__VA_ARGS__); // NOLINT
    CU_NEEDED(CU_MEMBER)
    CU_LATER(CU_MEMBER)
#undef CU_MEMBER
} cu_functions;

// The driver's own, which no hook sees.
extern cu_functions driver;

// Fills that in. False while the program has no driver, or if it is too old.
bool agent_has_driver(void);
// 0 when there is none.
cu_handle agent_current_context(void);

typedef struct {
    int capture_mode;
    bool has_pushed;
} agent_visit;

agent_visit agent_begin_visit(cu_handle context);
void agent_end_visit(agent_visit *visit);
// Until the block ends, this context is current unless it is 0, and no call breaks a capture.
#define AGENT_VISIT(context)                                                                       \
    __attribute__((cleanup(agent_end_visit), unused)) agent_visit visit = agent_begin_visit(context)

typedef struct {
    int type; // 0 for an address that the driver does not know.
    int device;
    uint64_t is_managed, device_pointer, start, size;
} agent_pointer;

agent_pointer agent_describe_pointer(uint64_t address);
