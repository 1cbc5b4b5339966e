// Launches, and the attributes of kernels.
#include "emulator/api/launches.h"

#include "emulator/api/output.h"
#include "emulator/api/streams.h"
#include "emulator/loading/modules.h"

typedef struct {
    const void *kernel;
    int device, most_dynamic_shared, carveout;
} kernel_settings;

static kernel_settings *settings;
static size_t settings_count;

void tsrt_forget_kernel_settings(void) {
    for (size_t index = settings_count; index--;)
        if (settings[index].device == tsrt_current_device())
            settings[index] = settings[--settings_count];
}

static kernel_settings *settings_of(const void *kernel) {
    for (size_t index = 0; index < settings_count; index++)
        if (settings[index].kernel == kernel && settings[index].device == tsrt_current_device())
            return &settings[index];
    settings = tsrt_resize(settings, settings_count + 1, sizeof *settings);
    settings[settings_count] = (kernel_settings){kernel, tsrt_current_device(), TSRT_DEFAULT_SHARED,
                                                 cudaSharedmemCarveoutDefault};
    return &settings[settings_count++];
}

// A kernel that is not known might be any of those that were allowed more.
static bool may_use_shared(const void *kernel, size_t size) {
    for (size_t index = 0; index < settings_count; index++)
        if ((!kernel || settings[index].kernel == kernel) &&
            settings[index].device == tsrt_current_device() &&
            size <= (size_t)settings[index].most_dynamic_shared)
            return true;
    return size <= TSRT_DEFAULT_SHARED;
}

static unsigned tiles_per_multiprocessor(const void *kernel, unsigned threads, size_t shared) {
    if (threads > TS_TILE_THREADS || !may_use_shared(kernel, shared))
        return 0;
    unsigned by_threads = TSRT_SM_THREADS / ((threads + 31) & ~31U);
    unsigned by_shared = TSRT_SM_SHARED / (shared + TSRT_RESERVED_SHARED);
    unsigned tiles = by_threads < by_shared ? by_threads : by_shared;
    return tiles < TSRT_SM_TILES ? tiles : TSRT_SM_TILES;
}

static bool fits(const unsigned sizes[3], unsigned x, unsigned y, unsigned z) {
    return sizes[0] - 1 < x && sizes[1] - 1 < y && sizes[2] - 1 < z;
}

static cudaError_t check_configuration(const struct __ts_launch *launch) {
    unsigned threads = launch->block[0] * launch->block[1] * launch->block[2];
    if (!fits(launch->grid, INT_MAX, TSRT_MOST_GRID_HEIGHT, TSRT_MOST_GRID_HEIGHT) ||
        !fits(launch->block, TS_TILE_THREADS, TS_TILE_THREADS, TSRT_MOST_BLOCK_DEPTH) ||
        threads > TS_TILE_THREADS)
        return cudaErrorInvalidConfiguration;
    uint64_t room = tiles_per_multiprocessor(launch->kernel, threads, launch->dynamic_shared);
    if (!room)
        return cudaErrorInvalidValue;
    uint64_t tiles = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    if (launch->is_cooperative && tiles > room * tsrt_multiprocessors())
        return cudaErrorCooperativeLaunchTooLarge;
    return cudaSuccess;
}

// A graph runs a launch many times, so the closure belongs to the task and not to the scheduler.
typedef struct {
    void (*release)(void *closure);
    void *closure;
} arguments;

static void release_arguments(void *object) {
    const arguments *own = object;
    if (own->release)
        own->release(own->closure);
}

static void keep(void *closure) {
    (void)closure;
}

static const tsrt_kind ARGUMENTS = {release_arguments};

static tsrt_task task_for(const struct __ts_launch *launch) {
    arguments *own = tsrt_create(&ARGUMENTS, sizeof *own);
    *own = (arguments){launch->release, launch->closure};
    tsrt_task task = {cudaGraphNodeTypeKernel, own, .launch = *launch};
    task.launch.release = keep;
    task.launch.device = tsrt_current_device();
    return task;
}

// Takes over the closure, also when it fails.
static cudaError_t make_task(tsrt_task *task, const struct __ts_launch *launch) {
    *task = task_for(launch);
    cudaError_t error = check_configuration(launch);
    if (error)
        tsrt_drop(task->object);
    return error;
}

static cudaError_t submit(const struct __ts_launch *launch) {
    tsrt_task task;
    tsrt_flush_output();
    return make_task(&task, launch) ?: tsrt_submit(launch->stream, task);
}

static cudaError_t reported(cudaError_t error) {
    if (error)
        tsrt_launch_failed(cudaGetErrorName(error), error);
    return error;
}

static cudaError_t submit_child(const struct __ts_launch *launch) {
    tsrt_task task = task_for(launch);
    cudaError_t error = check_configuration(launch);
    // Only the host can free the closure of one that is refused.
    if (error)
        task.type = cudaGraphNodeTypeEmpty;
    tsrt_enqueue_child(task, launch->stream == cudaStreamTailLaunch);
    tsrt_progress++;
    return error;
}

int __ts_submit(const struct __ts_launch *launch) {
    if (tsrt_on_device())
        return tsrt_end_call(submit_child(launch));
    cudaError_t refusal = tsrt_begin_call(__func__);
    if (refusal)
        release_arguments(&(arguments){launch->release, launch->closure});
    return tsrt_end_call(reported(refusal ?: submit(launch)));
}

static cudaError_t check_kernel(const void *kernel) {
    return tsrt_kernel_at(kernel) ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

static struct __ts_launch describe(const void *address, dim3 grid, dim3 block, void **values,
                                   size_t shared) {
    const struct __ts_kernel *kernel = tsrt_kernel_at(address);
    return (struct __ts_launch){
        {grid.x, grid.y, grid.z},          {block.x, block.y, block.z}, shared,
        .kernel = kernel->address,         .enter = kernel->enter,      .release = kernel->release,
        .closure = kernel->capture(values)};
}

cudaError_t tsrt_kernel_task(tsrt_task *task, const cudaKernelNodeParams *kernel) {
    cudaError_t error = tsrt_valid_if(kernel) ?: check_kernel(kernel->func);
    if (error)
        return error;
    if (kernel->extra)
        return tsrt_unsupported("a kernel node's `extra` arguments", "");
    struct __ts_launch launch = describe(kernel->func, kernel->gridDim, kernel->blockDim,
                                         kernel->kernelParams, kernel->sharedMemBytes);
    return make_task(task, &launch);
}

cudaError_t tsrt_change_kernel_task(tsrt_task *task, const cudaKernelNodeParams *kernel) {
    tsrt_task changed = {0};
    cudaError_t error =
        tsrt_valid_if(task->type == cudaGraphNodeTypeKernel) ?: tsrt_kernel_task(&changed, kernel);
    if (!error) {
        changed.launch.is_cooperative = task->launch.is_cooperative;
        changed.launch.device = task->launch.device;
        error = check_configuration(&changed.launch);
        tsrt_drop(error ? changed.object : task->object);
    }
    return error ?: TSRT_GIVE(task, changed);
}

static cudaError_t launch_by_address(const cudaLaunchConfig_t *how, const void *kernel,
                                     void **values) {
    cudaError_t error =
        tsrt_valid_if(how && (how->attrs || !how->numAttrs)) ?: check_kernel(kernel);
    if (error)
        return error;
    bool is_cooperative = false;
    // The other attributes change only the speed.
    for (const cudaLaunchAttribute *each = how->attrs; each < how->attrs + how->numAttrs; each++) {
        if (each->id == cudaLaunchAttributeCooperative)
            is_cooperative = each->val.cooperative;
        if (each->id == cudaLaunchAttributeClusterDimension &&
            (each->val.clusterDim.x | each->val.clusterDim.y | each->val.clusterDim.z) > 1)
            return tsrt_unsupported("thread block clusters", "");
    }
    struct __ts_launch launch =
        describe(kernel, how->gridDim, how->blockDim, values, how->dynamicSmemBytes);
    launch.stream = how->stream;
    launch.is_cooperative = is_cooperative;
    return submit(&launch);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *configuration, const void *kernel,
                                void **values) {
    return TSRT_CALL(reported(launch_by_address(configuration, kernel, values)));
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **values,
                             size_t shared, cudaStream_t stream) {
    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared, stream}, kernel, values);
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **values,
                                        size_t shared, cudaStream_t stream) {
    cudaLaunchAttribute together = {cudaLaunchAttributeCooperative, {.cooperative = 1}};
    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared, stream, &together, 1},
                               kernel, values);
}

static cudaFuncAttributes attributes_of(const kernel_settings *kernel) {
    return (cudaFuncAttributes){.maxThreadsPerBlock = TS_TILE_THREADS,
                                .numRegs = 32,
                                .ptxVersion = 90,
                                .binaryVersion = 90,
                                .maxDynamicSharedSizeBytes = kernel->most_dynamic_shared,
                                .preferredShmemCarveout = kernel->carveout};
}

static cudaError_t give(void *place, cudaFuncAttributes attributes) {
    __builtin_memcpy(place, &attributes, offsetof(cudaFuncAttributes, clusterDimMustBeSet));
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
    return TSRT_CALL(check_kernel(kernel)
                         ?: tsrt_valid_if(attributes) ?: give(attributes, attributes_of(settings_of(kernel))));
}

cudaError_t cudaFuncGetName(const char **name, const void *kernel) {
    return TSRT_CALL(check_kernel(kernel) ?: TSRT_GIVE(name, tsrt_kernel_at(kernel)->name));
}

static cudaError_t set_attribute(kernel_settings *kernel, cudaFuncAttribute attribute, int value) {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0 &&
        value <= __ts_most_dynamic_shared)
        kernel->most_dynamic_shared = value;
    else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout && value >= -1 &&
             value <= 100)
        kernel->carveout = value;
    else
        return cudaErrorInvalidValue;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    return TSRT_CALL(check_kernel(kernel) ?: set_attribute(settings_of(kernel), attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache preference) {
    return TSRT_CALL(check_kernel(kernel) ?: tsrt_valid_if(preference <= cudaFuncCachePreferEqual));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *tiles, const void *kernel,
                                                          int threads, size_t shared) {
    return TSRT_CALL(check_kernel(kernel) ?: tsrt_valid_if(threads > 0) ?: TSRT_GIVE(tiles, tiles_per_multiprocessor(kernel, threads, shared)));
}

cudaError_t tsrt_find_variable(const void **symbol) {
    (void)symbol;
    return cudaSuccess;
}
