#include "emulator/api/allocation.h"

#include "emulator/api/capture.h"
#include "emulator/api/order.h"
#include "emulator/api/refusals.h"
#include "emulator/api/streams.h"
#include "emulator/checks/detector.h"
#include "emulator/checks/rivals.h"

#include <sys/queue.h>
#include <unistd.h>

enum { PITCH_ALIGNMENT = 512 };

size_t tsrt_total_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

static size_t available_memory(void) {
    size_t total = tsrt_total_memory(), used = tsrt_allocated_bytes();
    return used < total ? total - used : 0;
}

static cudaError_t allocate(void **pointer, tsrt_region_kind kind, size_t size) {
    if (!pointer)
        return cudaErrorInvalidValue;
    *pointer = size && size <= available_memory() ? tsrt_allocate(kind, size) : NULL;
    return *pointer || !size ? cudaSuccess : cudaErrorMemoryAllocation;
}

static cudaError_t allocate_now(void **pointer, tsrt_region_kind kind, size_t size) {
    return tsrt_forbid_unsafe_call() ?: allocate(pointer, kind, size);
}

static bool begins(const void *pointer, tsrt_region_kind kind) {
    const tsrt_region *region = tsrt_region_at(pointer);
    return region && region->start == pointer && region->kind == kind;
}

// Another host thread may have freed it during a wait.
static cudaError_t release(const void *pointer) {
    const tsrt_region *region = tsrt_region_at(pointer);
    if (region)
        tsrt_release(region);
    return tsrt_valid_if(region);
}

// Between its allocation and its freeing, it holds a reference to itself.
typedef struct graph_memory {
    LIST_ENTRY(graph_memory) links;
    void *start; // NULL after a reset.
    size_t size;
    bool is_live;
} graph_memory;

static LIST_HEAD(, graph_memory) graph_memories;
static size_t graph_bytes, most_graph_bytes;

static void finish_graph_memory(void *object) {
    graph_memory *memory = object;
    LIST_REMOVE(memory, links);
    release(memory->start);
    graph_bytes -= memory->size;
}

static const tsrt_kind GRAPH_MEMORY = {finish_graph_memory};

static graph_memory *graph_memory_at(const void *pointer) {
    graph_memory *each = LIST_FIRST(&graph_memories);
    while (each && each->start != pointer)
        each = LIST_NEXT(each, links);
    return each;
}

static void set_live(graph_memory *memory, bool is_live) {
    if (memory->is_live == is_live)
        return;
    memory->is_live = is_live;
    if (is_live)
        tsrt_retain(memory);
    else
        tsrt_drop(memory);
}

static void change_graph_memory(const tsrt_task *task) {
    graph_memory *memory = task->object;
    bool allocates = task->type == cudaGraphNodeTypeMemAlloc;
    (allocates ? tsrt_note_allocation : tsrt_note_free)(memory->start);
    set_live(memory, allocates);
}

cudaError_t tsrt_allocation_task(tsrt_task *task, void **pointer, size_t size) {
    cudaError_t error = tsrt_valid_if(size) ?: allocate(pointer, TSRT_DEVICE, size);
    if (error)
        return error;
    tsrt_assign(*pointer, tsrt_current_device(), TSRT_FOR_ALL);
    graph_memory *memory = tsrt_create(&GRAPH_MEMORY, sizeof *memory);
    *memory = (graph_memory){.start = *pointer, .size = size};
    LIST_INSERT_HEAD(&graph_memories, memory, links);
    graph_bytes += size;
    if (graph_bytes > most_graph_bytes)
        most_graph_bytes = graph_bytes;
    *task = (tsrt_task){cudaGraphNodeTypeMemAlloc, memory, change_graph_memory};
    return cudaSuccess;
}

cudaError_t tsrt_free_task(tsrt_task *task, void *pointer) {
    graph_memory *memory = pointer ? graph_memory_at(pointer) : NULL;
    *task = (tsrt_task){cudaGraphNodeTypeMemFree, tsrt_retain(memory), change_graph_memory};
    return tsrt_valid_if(memory);
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute,
                                           void *value) {
    bool is_peak =
        attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
    return TSRT_CALL(tsrt_check_device(device)
                         ?: TSRT_GIVE((uint64_t *)value, is_peak ? most_graph_bytes : graph_bytes));
}

// Its memory is given back as soon as nothing needs it.
cudaError_t cudaDeviceGraphMemTrim(int device) {
    return TSRT_CALL(tsrt_check_device(device));
}

void tsrt_free_everything(void) {
    for (graph_memory *each = LIST_FIRST(&graph_memories); each; each = LIST_NEXT(each, links))
        if (each->start && tsrt_region_at(each->start)->device == tsrt_current_device())
            each->start = NULL;
    tsrt_release_all();
}

cudaError_t cudaMalloc(void **pointer, size_t size) {
    if (tsrt_on_device())
        return tsrt_end_call(allocate(pointer, TSRT_HEAP, size));
    return TSRT_CALL(allocate_now(pointer, TSRT_DEVICE, size));
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags) {
    return TSRT_CALL(tsrt_valid_if(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost)
                         ?: allocate_now(pointer, TSRT_MANAGED, size));
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags) {
    return TSRT_CALL(tsrt_valid_if(flags < 2 * cudaHostAllocWriteCombined)
                         ?: allocate_now(pointer, TSRT_PINNED, size));
}

cudaError_t cudaMallocHost(void **pointer, size_t size) {
    return cudaHostAlloc(pointer, size, cudaHostAllocDefault);
}

static cudaError_t allocate_rows(void **pointer, size_t *pitch, cudaExtent extent) {
    size_t size, padded = (extent.width + PITCH_ALIGNMENT - 1) & -(size_t)PITCH_ALIGNMENT;
    if (padded < extent.width || __builtin_mul_overflow(padded, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size))
        return cudaErrorMemoryAllocation;
    return TSRT_GIVE(pitch, padded) ?: allocate_now(pointer, TSRT_DEVICE, size);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    return TSRT_CALL(allocate_rows(pointer, pitch, (cudaExtent){width, height, 1}));
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *pointer, cudaExtent extent) {
    cudaPitchedPtr shape = {.xsize = extent.width, .ysize = extent.height};
    return TSRT_CALL(TSRT_GIVE(pointer, shape)
                         ?: allocate_rows(&pointer->ptr, &pointer->pitch, extent));
}

static void perform_allocation(const tsrt_task *task) {
    tsrt_note_allocation(task->pointer);
}

cudaError_t tsrt_allocate_in_stream(void **pointer, size_t size, int device, cudaStream_t stream) {
    tsrt_task task;
    if (stream->capture && size)
        return tsrt_allocation_task(&task, pointer, size) ?: tsrt_submit(stream, task);
    cudaError_t error = allocate(pointer, TSRT_DEVICE, size);
    if (error || !size)
        return error;
    tsrt_assign(*pointer, device, TSRT_AS_ITS_POOL);
    task =
        (tsrt_task){cudaGraphNodeTypeMemAlloc, .perform = perform_allocation, .pointer = *pointer};
    tsrt_sign_task(&task);
    if (tsrt_detects_races())
        tsrt_enqueue(stream, task);
    return cudaSuccess;
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream) {
    return TSRT_CALL(tsrt_find_stream(&stream)
                         ?: tsrt_allocate_in_stream(pointer, size, stream->device, stream));
}

// A stream may free it later, within some other call.
static cudaError_t accept_free(const void *pointer, bool is_valid) {
    if (!is_valid)
        return tsrt_refuse_free(pointer);
    tsrt_area_at(pointer)->freed_at = tsrt_host_stack();
    return cudaSuccess;
}

static cudaError_t check_freeable(const void *pointer) {
    return accept_free(pointer, begins(pointer, TSRT_DEVICE) || begins(pointer, TSRT_MANAGED));
}

static cudaError_t free_now(const void *pointer) {
    graph_memory *memory = graph_memory_at(pointer);
    if (!memory)
        return release(pointer);
    return tsrt_valid_if(memory->is_live) ?: (set_live(memory, false), cudaSuccess);
}

// cudaFree waits for the device, but not for memory that a stream or a graph has allocated.
static cudaError_t wait_for_users(const void *pointer) {
    const tsrt_region *region = tsrt_region_at(pointer);
    if (region->reach != TSRT_AS_ITS_POOL && !graph_memory_at(pointer)) {
        int owner = region->device;
        return tsrt_synchronize_device() ?: (tsrt_note_awaited_device(owner), cudaSuccess);
    }
    return tsrt_forbid_capture(NULL) ?: tsrt_drain(NULL) ?: (tsrt_note_free_by_host(pointer), cudaSuccess);
}

cudaError_t cudaFree(void *pointer) {
    if (tsrt_on_device())
        return tsrt_end_call(pointer ? tsrt_valid_if(begins(pointer, TSRT_HEAP)) ?: release(pointer)
                                     : cudaSuccess);
    return TSRT_CALL(pointer ? check_freeable(pointer) ?: wait_for_users(pointer) ?: free_now(pointer) : cudaSuccess);
}

static void perform_free(const tsrt_task *task) {
    tsrt_note_free(task->pointer);
    free_now(task->pointer);
}

static cudaError_t free_in_stream(void *pointer, cudaStream_t stream) {
    tsrt_task task = {cudaGraphNodeTypeMemFree, .perform = perform_free, .pointer = pointer};
    return (stream->capture ? tsrt_free_task(&task, pointer) : check_freeable(pointer))
               ?: tsrt_submit(stream, task);
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
    return TSRT_CALL(tsrt_find_stream(&stream)
                         ?: pointer ? free_in_stream(pointer, stream)
                                    : cudaSuccess);
}

cudaError_t cudaFreeHost(void *pointer) {
    return TSRT_CALL(pointer ? accept_free(pointer, begins(pointer, TSRT_PINNED)) ?: tsrt_synchronize_device() ?: release(pointer) : cudaSuccess);
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags) {
    return TSRT_CALL(tsrt_valid_if(pointer && size && flags < 2 * cudaHostRegisterReadOnly)
                         ?: tsrt_register_host_memory(pointer, size)
                            ? cudaSuccess
                            : cudaErrorHostMemoryAlreadyRegistered);
}

cudaError_t cudaHostUnregister(void *pointer) {
    return TSRT_CALL(begins(pointer, TSRT_REGISTERED)
                         ? tsrt_synchronize_device() ?: release(pointer)
                         : cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    return TSRT_CALL(TSRT_GIVE(available, available_memory())
                         ?: TSRT_GIVE(total, tsrt_total_memory()));
}
