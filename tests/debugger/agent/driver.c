// Stands in for libcuda.so.1. Its streams run at once, and its device memory is the host's. It
// prints every call that fails, as cuda-gdb would. It compiles with the program that PTXAS names.
#include "agent/driver.h"
#include "failing_gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FAIL_IF(condition)                                                                         \
    if (condition)                                                                                 \
    return printf("driver error in %s\n", __func__), 1
#define HANDLE(pointer) ((cu_handle)(pointer))

typedef struct {
    bool is_library, is_gated;
    uint64_t switches[1 << 7], control[1 << 16];
} module;

typedef struct function {
    module *owner;
    char name[64];
    struct function *in_context; // Of a CUkernel.
} function;

typedef struct {
    int type;
    cu_kernel_node kernel;
    struct graph *child;
    cu_fill_node fill;
    struct graph *owner;
} node;

typedef struct graph {
    size_t count, edge_count;
    node nodes[16];
    cu_handle from[48], to[48];
} graph;

typedef struct {
    graph *capture;
    bool is_held; // Its writes wait for mock_release.
    size_t count;
    cu_operation waiting[16];
} stream;

static __thread cu_handle current[8];
static __thread int depth, capture_mode;
static int references, captures;
static struct { uint64_t low, size; } ranges[64];

enum { PRIMARY = 0x1000 };

static stream *stream_at(cu_handle handle) {
    static stream unnamed;
    return handle > CU_THREAD_STREAM ? (stream *)handle : &unnamed;
}

static bool would_break_capture(void) {
    return captures && capture_mode != CU_RELAXED_CAPTURE;
}

// clang-format off
int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == CU_MAJOR ? 9 : 0; return 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) { *is_active = references > 0; return 0; }
int cuDevicePrimaryCtxRetain(cu_handle *context, int device) { references++; *context = PRIMARY; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { FAIL_IF(!references--); return 0; }
int cuDevicePrimaryCtxReset_v2(int device) { memset(ranges, 0, sizeof ranges); return 0; }
int cuCtxGetCurrent(cu_handle *context) { *context = current[depth]; return 0; }
int cuCtxGetDevice(int *device) { FAIL_IF(!current[depth]); *device = 0; return 0; }
int cuCtxPushCurrent_v2(cu_handle context) { current[++depth] = context; return 0; }
int cuCtxPopCurrent_v2(cu_handle *context) { FAIL_IF(!depth); *context = current[depth--]; return 0; }
int cuThreadExchangeStreamCaptureMode(int *mode) { int old = capture_mode; capture_mode = *mode; *mode = old; return 0; }
int cuStreamCreate(cu_handle *handle, unsigned flags) { *handle = HANDLE(calloc(1, sizeof(stream))); return 0; }
int cuStreamDestroy_v2(cu_handle handle) { free(stream_at(handle)); return 0; }
int cuStreamGetCtx(cu_handle handle, cu_handle *context) { *context = PRIMARY; return 0; }
int cuStreamIsCapturing(cu_handle handle, int *status) { *status = stream_at(handle)->capture != NULL; return 0; }
int cuStreamSynchronize(cu_handle handle) { FAIL_IF(stream_at(handle)->capture || stream_at(handle)->is_held || would_break_capture()); return gpu_error; }
int cuMemHostRegister_v2(void *bytes, size_t size, unsigned flags) { FAIL_IF(!current[depth] || would_break_capture()); return 0; }
int cuMemHostGetDevicePointer_v2(uint64_t *address, void *bytes, unsigned flags) { *address = HANDLE(bytes); return 0; }
int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t size, cu_handle handle) { memcpy((void *)to, from, size); return 0; }
int cuMemsetD8_v2(uint64_t to, uint8_t value, size_t count) { memset((void *)to, value, count); return 0; }
int cuLibraryGetModule(cu_handle *handle, cu_handle library) { *handle = library; return 0; }
int cuModuleUnload(cu_handle handle) { return 0; }
int cuFuncLoad(cu_handle handle) { FAIL_IF(((function *)handle)->in_context); return 0; }
int cuFuncGetName(const char **name, cu_handle handle) { FAIL_IF(((function *)handle)->in_context); *name = ((function *)handle)->name; return 0; }
int cuFuncGetModule(cu_handle *owner, cu_handle handle) { FAIL_IF(((function *)handle)->in_context); *owner = HANDLE(((function *)handle)->owner); return 0; }
int cuKernelGetFunction(cu_handle *found, cu_handle handle) { FAIL_IF(!((function *)handle)->in_context); *found = HANDLE(((function *)handle)->in_context); return 0; }
int cuLinkCreate_v2(unsigned count, int *options, void **values, cu_handle *link) { FAIL_IF(!current[depth]); *link = 1; return 0; }
int cuLinkDestroy(cu_handle link) { return 0; }
int cuGraphNodeGetType(cu_handle handle, int *type) { *type = ((node *)handle)->type; return 0; }
int cuGraphKernelNodeGetParams_v2(cu_handle handle, cu_kernel_node *kernel) { FAIL_IF(((node *)handle)->type); *kernel = ((node *)handle)->kernel; return 0; }
int cuGraphChildGraphNodeGetGraph(cu_handle handle, cu_handle *child) { *child = HANDLE(((node *)handle)->child); return 0; }
int cuGraphNodeSetEnabled(cu_handle handle, cu_handle which, unsigned is_enabled) { return 0; }
int cuStreamBeginCapture_v2(cu_handle handle, int mode) { captures++; stream_at(handle)->capture = calloc(1, sizeof(graph)); return 0; }
int cuStreamEndCapture(cu_handle handle, cu_handle *made) { captures--; *made = HANDLE(stream_at(handle)->capture); stream_at(handle)->capture = NULL; return 0; }
// clang-format on

int cuMemAlloc_v2(uint64_t *address, size_t size) {
    size_t index = 0;
    while (ranges[index].size)
        index++;
    ranges[index].low = *address = gpu_next_address()
                                       ?: HANDLE(mmap(NULL, size + 1, PROT_READ | PROT_WRITE,
                                                      MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    ranges[index].size = size;
    return 0;
}

static int range_with(uint64_t address) {
    for (int index = 0; index < 64; index++)
        if (address - ranges[index].low < ranges[index].size)
            return index;
    return -1;
}

int cuMemFree_v2(uint64_t address) {
    ranges[range_with(address)].size = 0;
    return 0;
}

int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t size, cu_handle handle) {
    FAIL_IF(range_with(from) < 0 || range_with(from) != range_with(from + size - 1));
    memcpy(to, (void *)from, size);
    return 0;
}

int cuPointerGetAttributes(unsigned count, int *which, void **into, uint64_t address) {
    int range = range_with(address);
    for (unsigned index = 0; range >= 0 && index < count; index++) {
        if (which[index] == CU_ITS_MEMORY_TYPE)
            *(int *)into[index] = 2;
        if (which[index] == CU_ITS_DEVICE_POINTER)
            *(uint64_t *)into[index] = address;
        if (which[index] == CU_ITS_RANGE_START)
            *(uint64_t *)into[index] = ranges[range].low;
        if (which[index] == CU_ITS_RANGE_SIZE)
            *(uint64_t *)into[index] = ranges[range].size;
    }
    return 0;
}

int cuStreamBatchMemOp_v2(cu_handle handle, unsigned count, cu_operation *writes, unsigned flags) {
    FAIL_IF(stream_at(handle)->capture);
    for (unsigned index = 0; index < count; index++)
        if (stream_at(handle)->is_held)
            stream_at(handle)->waiting[stream_at(handle)->count++ % 16] = writes[index];
        else
            *(uint32_t *)writes[index].address = writes[index].value;
    return 0;
}

int mock_release(cu_handle handle) {
    stream *its = stream_at(handle);
    size_t count = its->count;
    its->is_held = its->count = 0;
    return cuStreamBatchMemOp_v2(handle, count, its->waiting, 0);
}

static int load(cu_handle *handle, const char *image, bool is_library) {
    bool is_cubin = *image == 0x7f;
    FAIL_IF(is_cubin && getenv("REFUSE_CUBINS"));
    module *loaded = calloc(1, sizeof *loaded);
    loaded->is_library = is_library;
    loaded->is_gated = is_cubin;
    if (!gpu_has_fate())
        printf("loaded %s\n", is_cubin ? "a cubin" : "PTX");
    *handle = HANDLE(loaded);
    return 0;
}

int cuModuleLoadData(cu_handle *handle, const void *image) {
    return load(handle, image, false);
}

int cuModuleLoadDataEx(cu_handle *handle, const void *image, unsigned count, int *options,
                       void **values) {
    return load(handle, image, false);
}

int cuLibraryLoadData(cu_handle *handle, const void *image, int *options, void **values,
                      unsigned count, int *own_options, void **own_values, unsigned own_count) {
    return load(handle, image, true);
}

int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, cu_handle handle, const char *name) {
    module *its = (module *)handle;
    FAIL_IF(!its->is_gated || would_break_capture());
    *address = strstr(name, "control") ? HANDLE(its->control) : HANDLE(its->switches);
    return 0;
}

static function *new_function(cu_handle owner, const char *name) {
    function *made = calloc(1, sizeof *made);
    made->owner = (module *)owner;
    strcpy(made->name, name);
    return made;
}

int cuModuleGetFunction(cu_handle *handle, cu_handle owner, const char *name) {
    *handle = HANDLE(new_function(owner, name));
    return 0;
}

int cuLibraryGetKernel(cu_handle *handle, cu_handle owner, const char *name) {
    function *kernel = new_function(owner, name);
    kernel->in_context = new_function(owner, name);
    *handle = HANDLE(kernel);
    return 0;
}

int cuLinkAddData_v2(cu_handle link, int kind, void *ptx, size_t size, const char *name,
                     unsigned count, int *options, void **values) {
    if (!getenv("PTXAS"))
        return 1;
    FILE *compiler = popen("$PTXAS -arch=sm_90 -lineinfo -o linked.cubin -", "w");
    fputs(ptx, compiler);
    FAIL_IF(pclose(compiler));
    return 0;
}

int cuLinkComplete(cu_handle link, void **cubin, size_t *size) {
    static char bytes[1 << 22];
    FILE *file = fopen("linked.cubin", "rb");
    *size = fread(*cubin = bytes, 1, sizeof bytes, file);
    return fclose(file);
}

// Each new node depends on the one before it.
static node *add_node(graph *into, int type) {
    node *added = &into->nodes[into->count++];
    *added = (node){type, .owner = into};
    if (into->count > 1) {
        into->from[into->edge_count] = HANDLE(added - 1);
        into->to[into->edge_count++] = HANDLE(added);
    }
    return added;
}

// Every kernel stores its second parameter at its first. If that is negative, it holds its stream.
static int launch(cu_handle handle, ts_dim3 grid, ts_dim3 tile, cu_handle in, void **parameters) {
    const function *its = (function *)handle;
    if (!grid.x)
        return 1;
    if (!stream_at(in)->capture && gpu_has_fate()) {
        int earlier = gpu_error;
        stream_at(in)->is_held |=
            gpu_stops_in(grid, tile, its->owner->switches, its->owner->control);
        return earlier;
    }
    if (!stream_at(in)->capture) {
        **(int **)parameters[0] = *(int *)parameters[1];
        stream_at(in)->is_held |= *(int *)parameters[1] < 0;
        return 0;
    }
    node *added = add_node(stream_at(in)->capture, CU_KERNEL_NODE);
    added->kernel = (cu_kernel_node){HANDLE(its->in_context ?: its), grid, tile};
    return 0;
}

#define LAUNCH(name)                                                                               \
    int name(cu_handle handle, unsigned x, unsigned y, unsigned z, unsigned width,                 \
             unsigned height, unsigned deep, unsigned bytes, cu_handle in, void **parameters,      \
             void **extra) {                                                                       \
        return launch(handle, (ts_dim3){x, y, z}, (ts_dim3){width, height, deep}, in, parameters); \
    }
LAUNCH(cuLaunchKernel)
LAUNCH(cuLaunchKernel_ptsz)

int cuLaunchKernelEx(const cu_launch_config *config, cu_handle handle, void **parameters,
                     void **extra) {
    return launch(handle, config->grid, config->tile, config->stream, parameters);
}

// For the tests: a node of any type, and the reversal of every edge.
int mock_add_node(cu_handle handle, int type, cu_handle child) {
    add_node((graph *)handle, type)->child = (graph *)child;
    return 0;
}

int mock_reverse(cu_handle handle) {
    graph *its = (graph *)handle, copy = *its;
    memcpy(its->from, copy.to, sizeof copy.to);
    memcpy(its->to, copy.from, sizeof copy.from);
    return 0;
}

int cuGraphGetNodes(cu_handle handle, cu_handle *nodes, size_t *count) {
    graph *its = (graph *)handle;
    for (size_t index = 0; nodes && index < its->count; index++)
        nodes[index] = HANDLE(&its->nodes[index]);
    *count = its->count;
    return 0;
}

int cuGraphGetEdges(cu_handle handle, cu_handle *from, cu_handle *to, size_t *count) {
    const graph *its = (graph *)handle;
    *count = its->edge_count;
    if (from) {
        memcpy(from, its->from, *count * sizeof *from);
        memcpy(to, its->to, *count * sizeof *to);
    }
    return 0;
}

int cuGraphAddDependencies(cu_handle handle, const cu_handle *from, const cu_handle *to,
                           size_t count) {
    graph *its = (graph *)handle;
    its->from[its->edge_count] = *from;
    its->to[its->edge_count++] = *to;
    return 0;
}

int cuGraphAddMemsetNode(cu_handle *added, cu_handle handle, const cu_handle *before, size_t count,
                         const cu_fill_node *fill, cu_handle context) {
    graph *its = (graph *)handle;
    its->nodes[its->count] = (node){CU_FILL_NODE, .fill = *fill, .owner = its};
    *added = HANDLE(&its->nodes[its->count++]);
    for (size_t index = 0; index < count; index++)
        cuGraphAddDependencies(handle, &before[index], added, 1);
    return 0;
}

// Only the latest node can go.
int cuGraphDestroyNode(cu_handle handle) {
    graph *its = ((node *)handle)->owner;
    for (size_t index = 0; index < its->count; index++)
        FAIL_IF(its->nodes[index].type == CU_ALLOCATION_NODE);
    FAIL_IF(handle != HANDLE(&its->nodes[--its->count]));
    while (its->from[its->edge_count - 1] == handle || its->to[its->edge_count - 1] == handle)
        its->edge_count--;
    return 0;
}

// An executable graph is a list of nodes, each after those that it depends on.
static void list_after_dependencies(const graph *source, const node *last, graph *into,
                                    bool *is_listed) {
    if (is_listed[last - source->nodes])
        return;
    is_listed[last - source->nodes] = true;
    for (size_t edge = 0; edge < source->edge_count; edge++)
        if (source->to[edge] == HANDLE(last))
            list_after_dependencies(source, (node *)source->from[edge], into, is_listed);
    into->nodes[into->count++] = *last;
}

int cuGraphInstantiateWithFlags(cu_handle *handle, cu_handle source, uint64_t flags) {
    graph *its = (graph *)source, *made = calloc(1, sizeof *made);
    bool is_listed[16] = {0};
    for (size_t index = 0; index < its->count; index++)
        list_after_dependencies(its, &its->nodes[index], made, is_listed);
    *handle = HANDLE(made);
    return 0;
}

int cuGraphExecUpdate_v2(cu_handle handle, cu_handle source, void *outcome) {
    graph *old = (graph *)handle, *fresh;
    cuGraphInstantiateWithFlags((cu_handle *)&fresh, source, 0);
    FAIL_IF(fresh->count != old->count);
    for (size_t index = 0; index < old->count; index++)
        FAIL_IF(fresh->nodes[index].type != old->nodes[index].type);
    *old = *fresh;
    return 0;
}

int cuGraphLaunch(cu_handle handle, cu_handle in) {
    const graph *its = (graph *)handle;
    if (gpu_has_fate()) {
        stream_at(in)->is_held |= gpu_stops_in((ts_dim3){0}, (ts_dim3){0}, NULL, NULL);
        return 0;
    }
    printf("ran:");
    for (const node *each = its->nodes; each < its->nodes + its->count; each++)
        if (each->type == CU_FILL_NODE)
            printf(" %u", *(uint32_t *)each->fill.address = each->fill.value);
        else if (each->type == CU_KERNEL_NODE)
            printf(" %s", ((function *)each->kernel.function)->name);
    printf("\n");
    return 0;
}

int cuGetProcAddress_v2(const char *name, void **found, int version, uint64_t flags, int *status) {
    *found = !strcmp(name, "cuGetProcAddress") ? (void *)cuGetProcAddress_v2
             : strcmp(name, "cuLaunchKernel")  ? NULL
             : version >= 99000                ? (void *)launch
             : flags == 2                      ? (void *)cuLaunchKernel_ptsz
                                               : (void *)cuLaunchKernel;
    return 0;
}
