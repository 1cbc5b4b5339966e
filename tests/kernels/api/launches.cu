#include "cases.h"

#include <cooperative_groups.h>

__global__ void nothing() {}

CASE(a_bad_configuration_is_the_last_error_once) {
    dim3 shapes[][2] = {{0, 1},          {1, 0},          {1, 1025},     {1, {32, 33}},
                        {1, {1, 1, 65}}, {{1, 65536}, 1}, {1u << 31, 1}, {1, {65536, 65536}}};
    for (dim3 *shape : shapes) {
        nothing<<<shape[0], shape[1]>>>();
        OK(cudaDeviceSynchronize());
        GIVES(InvalidValue, cudaPeekAtLastError());
        GIVES(InvalidValue, cudaGetLastError());
        OK(cudaGetLastError());
    }
    assert(!strcmp(cudaGetErrorString(cudaErrorInvalidConfiguration),
                   "invalid configuration argument"));
    assert(!strcmp(cudaGetErrorName((cudaError_t)11), "unrecognized error code"));
}

CASE(much_shared_memory_must_be_asked_for) {
    int tiles;
    nothing<<<1, 1, 100 << 10>>>();
    GIVES(InvalidValue, cudaGetLastError());
    OK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
    nothing<<<1, 1, 100 << 10>>>();
    OK(cudaGetLastError());
    append<<<1, 1, 100 << 10>>>(nullptr, 0);
    GIVES(InvalidValue, cudaGetLastError());
    GIVES(InvalidValue,
          cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&tiles, nothing, 32, 100 << 10));
    assert(tiles == 2);
}

CASE(kernels_are_launched_by_address) {
    int *log = managed_zeros(), digit = 1;
    void *arguments[] = {&log, &digit};
    OK(cudaLaunchKernel((void *)append, 1, 1, arguments));
    cudaLaunchConfig_t configuration = {1, 1};
    OK(cudaLaunchKernelEx(&configuration, append, log, 2.0));
    GIVES(InvalidDeviceFunction, cudaLaunchKernel((void *)puts, 1, 1, arguments));
    OK(cudaDeviceSynchronize());
    assert(*log == 12);
}

__global__ void rotate(int *values) {
    auto grid = cooperative_groups::this_grid();
    assert(grid.is_valid());
    values[grid.thread_rank()] = grid.thread_rank();
    grid.sync();
    assert(values[grid.size() - 1 - grid.thread_rank()] + grid.thread_rank() == grid.size() - 1);
}

CASE(a_cooperative_grid_may_fill_the_device_and_no_more) {
    int grid, block, multiprocessors;
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    assert(device.major == 9 && strstr(device.name, "Tilescope") &&
           device.multiProcessorCount == multiprocessors);
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, rotate));
    assert(block == 1024 && grid == 2 * multiprocessors);
    int *values = managed_zeros(grid * block);
    void *arguments[] = {&values};
    OK(cudaLaunchCooperativeKernel(rotate, grid, block, arguments));
    GIVES(CooperativeLaunchTooLarge,
          cudaLaunchCooperativeKernel(rotate, grid + 1, block, arguments));
}

__global__ void insist(int value) {
    assert(threadIdx.y != value); // INSIST
}

CASE(a_fault_lasts_until_a_reset) {
    int *log = managed_zeros(), *device;
    insist<<<1, dim3(1, 4)>>>(3);
    OK(cudaGetLastError());
    append<<<1, 1>>>(log, 1);
    GIVES(Assert, cudaDeviceSynchronize());
    GIVES(Assert, cudaGetLastError());
    GIVES(Assert, cudaMalloc(&device, 4));
    assert(!*log);
    OK(cudaDeviceReset());
    OK(cudaGetLastError());
    GIVES(InvalidValue, cudaFree(log));
    append<<<1, 1>>>(log = managed_zeros(), 1);
    OK(cudaDeviceSynchronize());
    assert(*log == 1);
}

__device__ int given = 5, zeroed;

__global__ void count_up(int *log) {
    *log = ++given * 10 + ++zeroed;
}

CASE(a_reset_gives_variables_their_first_values) {
    for (int round = 0; round < 2; round++) {
        int *log = managed_zeros();
        count_up<<<1, 1>>>(log);
        assert(read_back(log) == 61);
        OK(cudaDeviceReset());
    }
}

__global__ void greet() {
    assert(printf("thread %d of %s\n", threadIdx.x, "two") == 2);
    __syncthreads();
    if (!threadIdx.x)
        printf("plain\n");
}

CASE(output_appears_when_the_host_waits) {
    greet<<<1, 2>>>();
    printf("launched\n");
    OK(cudaDeviceSynchronize());
    printf("waited\n");
}

DEVICE_CASE(a_loop_on_the_clock_ends, 64) {
    long long start = clock64();
    while (clock64() - start < 1000000)
        __nanosleep(100);
    if (!threadIdx.x)
        printf("%lld\n", (long long)clock());
}
