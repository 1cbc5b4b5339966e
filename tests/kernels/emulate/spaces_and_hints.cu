// Instructions that the oracle cannot judge: hints, tests of a pointer's space, and misuse.
#include <cstdio>
#include <cstring>

__constant__ int constant;
__device__ int global;

__device__ __noinline__ void print_spaces(const char *name, const void *p) {
    printf("%s %d%d%d%d%d\n", name, __isGlobal(p), __isConstant(p), __isLocal(p), __isShared(p),
           __isGridConstant(p));
}

struct alignas(64) Pair {
    int first, second;
};

__global__ void spaces(int *allocated, const __grid_constant__ Pair pair) {
    __shared__ int shared;
    int local = 0;
    const void *volatile pointers[] = {allocated, &global, &constant,
                                       &local,    &shared, &pair.second};
    const char *names[] = {"allocated", "global", "constant", "local", "shared", "parameter"};
    for (int index = 0; index < 6; index++)
        print_spaces(names[index], pointers[index]);
    printf("second %d, at %d\n", *(const int *)pointers[5], (int)((size_t)pointers[5] % 64));
}

__global__ void hints(int *memory) {
    *memory = 7;
    asm volatile("{ .reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy, 1.0; }"
                 "prefetch.global.L2 [%0]; prefetchu.L1 [%0]; pmevent 1;"
                 "applypriority.global.L2::evict_normal [%0], 128;"
                 "discard.global.L2 [%0+128], 128;"
                 "griddepcontrol.launch_dependents; griddepcontrol.wait;" ::"l"(memory)
                 : "memory");
    printf("hints %d\n", *memory);
}

__global__ void fetch(cudaTextureObject_t texture, int *result) {
    *result = tex1Dfetch<int>(texture, 1);
}

int main(int, char **arguments) {
    int *memory, *texels;
    cudaMalloc(&memory, 256);
    cudaMalloc(&texels, 256);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {texels, cudaCreateChannelDesc<int>(), 256};
    cudaTextureDesc sampler = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampler, nullptr);
    if (!strcmp(arguments[1], "sound")) {
        spaces<<<1, 1>>>(memory, {1, 2});
        hints<<<1, 1>>>(memory);
    } else if (!strcmp(arguments[1], "destroyed")) {
        cudaDestroyTextureObject(texture);
    } else {
        cudaFree(texels);
    }
    fetch<<<1, 1>>>(texture, memory);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
