// Turns each way to launch a kernel into a task.
#include "emulator/api/kernels.h"
#include "emulator/api/order.h"
#include "emulator/api/output.h"
#include "emulator/api/refusals.h"
#include "emulator/api/streams.h"
#include "emulator/checks/regions.h"

#include <stdlib.h>
#include <string.h>

// A graph runs a launch many times, so its parameters belong to the task and not to the executor.
typedef struct {
    tsrt_launch_record *record;
} arguments;

static void release_arguments(void *object) {
    tsrt_launch_record *record = ((arguments *)object)->record;
    const tsrt_region *workspace =
        record->is_cooperative ? tsrt_region_at(record->grid_workspace) : NULL;
    if (workspace)
        tsrt_release(workspace);
    free(record);
}

static const tsrt_kind ARGUMENTS = {release_arguments};

static void keep(void *closure) {
    (void)closure;
}

// Its parameters are still to be written.
static cudaError_t make_task(tsrt_task *task, struct tsrt_launch launch,
                             const tsrt_kernel *kernel) {
    cudaError_t error = tsrt_check_launch(&launch, kernel);
    if (error)
        return error;
    size_t unit = sizeof(tsrt_launch_record);
    size_t size = (kernel->translated->parameter_bytes / unit + 2) * unit;
    tsrt_launch_record *record = aligned_alloc(unit, size);
    if (!record)
        return cudaErrorMemoryAllocation;
    memset(record, 0, size);
    *record = (tsrt_launch_record){kernel, launch.is_cooperative, launch.cluster[0]};
    if (launch.is_cooperative)
        tsrt_register_host_memory(record->grid_workspace, sizeof record->grid_workspace);
    arguments *own = tsrt_create(&ARGUMENTS, sizeof *own);
    own->record = record;
    launch.kernel = kernel->translated->entry;
    launch.translated = kernel->translated;
    launch.module = kernel->code;
    launch.closure = record + 1;
    launch.release = keep;
    launch.device = tsrt_current_device();
    *task = (tsrt_task){cudaGraphNodeTypeKernel, own, .launch = launch};
    return cudaSuccess;
}

static cudaError_t make_host_task(tsrt_task *task, struct tsrt_launch launch, const void *function,
                                  void **values) {
    tsrt_kernel *kernel;
    cudaError_t error = tsrt_find_kernel(function, &kernel);
    if (error)
        return error;
    uint32_t count = kernel->translated->parameter_count;
    error = tsrt_valid_if(values || !count) ?: make_task(task, launch, kernel);
    for (uint32_t index = 0; !error && index < count; index++) {
        ts_translated_parameter parameter = kernel->translated->parameters[index];
        memcpy((uint8_t *)task->launch.closure + parameter.offset, values[index], parameter.size);
    }
    return error;
}

cudaError_t tsrt_launch_child(struct tsrt_launch launch, const tsrt_kernel *kernel,
                              const void *parameters) {
    tsrt_task task;
    cudaError_t error = make_task(&task, launch, kernel);
    if (error)
        return error;
    memcpy(task.launch.closure, parameters, kernel->translated->parameter_bytes);
    tsrt_enqueue_child(task, launch.stream);
    return cudaSuccess;
}

// `model` has what a node's parameters do not say.
static cudaError_t make_node_task(tsrt_task *task, struct tsrt_launch model,
                                  const cudaKernelNodeParams *node) {
    if (!node)
        return cudaErrorInvalidValue;
    if (node->extra)
        return tsrt_unsupported("a kernel node's `extra` arguments", "");
    memcpy(model.grid, &node->gridDim, sizeof model.grid);
    memcpy(model.block, &node->blockDim, sizeof model.block);
    model.dynamic_shared = node->sharedMemBytes;
    return make_host_task(task, model, node->func, node->kernelParams);
}

cudaError_t tsrt_kernel_task(tsrt_task *task, const cudaKernelNodeParams *kernel) {
    return make_node_task(task, (struct tsrt_launch){0}, kernel);
}

cudaError_t tsrt_change_kernel_task(tsrt_task *task, const cudaKernelNodeParams *kernel) {
    tsrt_task changed;
    cudaError_t error = tsrt_valid_if(task->type == cudaGraphNodeTypeKernel)
                            ?: make_node_task(&changed, task->launch, kernel);
    if (error)
        return error;
    changed.launch.device = task->launch.device;
    tsrt_sign_task(&changed);
    tsrt_drop(task->object);
    return TSRT_GIVE(task, changed);
}

static cudaError_t submit(const cudaLaunchConfig_t *how, const void *function, void **values) {
    struct tsrt_launch launch;
    tsrt_task task;
    tsrt_flush_output();
    cudaError_t error = tsrt_read_configuration(&launch, how);
    error = error ?: make_host_task(&task, launch, function, values);
    error = error ?: tsrt_submit(how->stream, task);
    if (error)
        tsrt_launch_failed(cudaGetErrorName(error), error);
    return error;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *configuration, const void *kernel,
                                void **values) {
    return TSRT_CALL(submit(configuration, kernel, values));
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **values,
                             size_t shared, cudaStream_t stream) {
    cudaError_t error = TSRT_FORWARD(
        cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared, stream}, kernel, values));
    tsrt_is_in_chevrons = false;
    return error;
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **values,
                                        size_t shared, cudaStream_t stream) {
    cudaLaunchAttribute together = {cudaLaunchAttributeCooperative, {.cooperative = 1}};
    cudaLaunchConfig_t how = {grid, block, shared, stream, &together, 1};
    return TSRT_FORWARD(cudaLaunchKernelExC(&how, kernel, values));
}

// What nvcc makes of <<<...>>>. A launch's arguments may launch kernels too.

enum { MOST_NESTED_LAUNCHES = 16 };

static __thread struct {
    cudaLaunchConfig_t items[MOST_NESTED_LAUNCHES];
    size_t count;
} pushed;

// One whose arguments threw an exception is never taken, so the oldest make room.
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    pushed.items[pushed.count++ % MOST_NESTED_LAUNCHES] =
        (cudaLaunchConfig_t){grid, block, shared, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream) {
    if (!pushed.count)
        return TSRT_CALL(cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t *last = &pushed.items[--pushed.count % MOST_NESTED_LAUNCHES];
    *grid = last->gridDim;
    *block = last->blockDim;
    *shared = last->dynamicSmemBytes;
    *stream = last->stream;
    tsrt_is_in_chevrons = true;
    return cudaSuccess;
}

// The program asks once, so any failure is left to each launch.
cudaError_t __cudaGetKernel(const void **handle, const void *function) {
    return TSRT_GIVE(handle, function);
}

cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **values,
                               size_t shared, cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, values, shared, stream);
}
