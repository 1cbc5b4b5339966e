// Just enough of the CUDA runtime for what nvcc makes of job.cu. The real one needs a real driver.
#include "agent/driver.h"

#include <stdlib.h>

int cuDevicePrimaryCtxRetain(cu_handle *, int), cuCtxPushCurrent_v2(cu_handle), cuCtxSynchronize();
int cuModuleLoadData(cu_handle *, const void *),
    cuModuleGetFunction(cu_handle *, cu_handle, char *);
int cuMemAlloc_v2(void *, size_t), cuMemFree_v2(void *);
int cuLaunchKernelEx(const cu_launch_config *, cu_handle, void **, void **);

static const void *image;
static struct {
    const void *stub;
    char *name;
    cu_handle function;
} kernels[8];
static size_t kernel_count;
static cu_launch_config pushed;

static void start(void) {
    static cu_handle context, module;
    if (context)
        return;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxPushCurrent_v2(context);
    cuModuleLoadData(&module, image);
    for (size_t index = 0; index < kernel_count; index++)
        cuModuleGetFunction(&kernels[index].function, module, kernels[index].name);
}

// clang-format off
void **__cudaRegisterFatBinary(void *wrapper) { image = wrapper; return NULL; }
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}
void __cudaInitModule(void) {}
int __cudaGetKernel(const void **kernel, const void *stub) { *kernel = stub; return 0; }
int __cudaPushCallConfiguration(ts_dim3 grid, ts_dim3 tile) { pushed = (cu_launch_config){grid, tile}; return 0; }
int __cudaPopCallConfiguration(ts_dim3 *grid, ts_dim3 *tile) { *grid = pushed.grid; *tile = pushed.tile; return 0; }
int cudaMalloc(void *address, size_t size) { start(); return cuMemAlloc_v2(address, size); }
int cudaFree(void *address) { return cuMemFree_v2(address); }
int cudaDeviceSynchronize(void) { return cuCtxSynchronize(); }
// clang-format on

void __cudaRegisterFunction(void **handle, const void *stub, char *name) {
    kernels[kernel_count++] = (__typeof__(*kernels)){stub, name};
}

int cudaLaunchKernel(const void *stub, ts_dim3 grid, ts_dim3 tile, void **parameters) {
    size_t index = 0;
    while (kernels[index].stub != stub)
        index++;
    return cuLaunchKernelEx(&(cu_launch_config){grid, tile}, kernels[index].function, parameters,
                            NULL);
}

int __cudaLaunchKernel(const void *stub, ts_dim3 grid, ts_dim3 tile, void **parameters) {
    return cudaLaunchKernel(stub, grid, tile, parameters);
}
