// What the runtime knows of a kernel, and what a kernel can ask of the runtime. It needs -rdc.
#include "../api/cases.h"

__global__ void __launch_bounds__(128) bounded(char *out) {
    __shared__ volatile char large[40000];
    large[threadIdx.x] = 1;
    if (out)
        *out = large[0];
}

CASE(a_kernels_own_needs_count) {
    cudaFuncAttributes attributes;
    int tiles;
    OK(cudaFuncGetAttributes(&attributes, bounded));
    assert(attributes.sharedSizeBytes == 40000 && attributes.maxThreadsPerBlock == 128);
    assert(attributes.maxDynamicSharedSizeBytes == 48 * 1024 - 40000);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&tiles, bounded, 128, 0));
    assert(tiles == 5);
    bounded<<<1, 129>>>(nullptr);
    GIVES(InvalidValue, cudaGetLastError());
    bounded<<<1, 1, 20000>>>(nullptr);
    GIVES(InvalidValue, cudaGetLastError());
    OK(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 20000));
    bounded<<<1, 128, 20000>>>(nullptr);
    OK(cudaGetLastError());
}

#define READ(name)                                                                                 \
    ({                                                                                             \
        unsigned value;                                                                            \
        asm volatile("mov.u32 %0, %%" name ";" : "=r"(value));                                     \
        value;                                                                                     \
    })

__global__ void in_pairs(int *count) {
    assert(READ("cluster_nctarank") == 2 && READ("cluster_nctaid.y") == 2);
    assert(READ("cluster_ctarank") == blockIdx.y % 2 && READ("cluster_ctaid.y") == blockIdx.y % 2);
    assert(READ("clusterid.y") == blockIdx.y / 2 && READ("nclusterid.x") == 3);
    atomicAdd(count, 1);
}

__global__ void __cluster_dims__(2) paired() {
    assert(READ("cluster_ctarank") == blockIdx.x % 2);
}

CASE(clusters_must_divide_the_grid) {
    int *count = managed_zeros(), clusters;
    cudaLaunchAttribute pairs = {cudaLaunchAttributeClusterDimension};
    pairs.val.clusterDim = {1, 2, 1};
    cudaLaunchConfig_t configuration = {{3, 4}, 1, 0, 0, &pairs, 1};
    OK(cudaLaunchKernelEx(&configuration, in_pairs, count));
    OK(cudaOccupancyMaxActiveClusters(&clusters, in_pairs, &configuration));
    assert(read_back(count) == 12 && clusters > 0);
    GIVES(InvalidClusterSize, cudaLaunchKernelEx(&configuration, paired));
    paired<<<3, 1>>>();
    GIVES(InvalidClusterSize, cudaGetLastError());
    paired<<<4, 1>>>();
    OK(cudaGetLastError());
}

__global__ void read_registers() {
    unsigned own = 1u << threadIdx.x % 32;
    assert(READ("lanemask_eq") == own && READ("lanemask_lt") == own - 1);
    assert(READ("lanemask_le") == ~READ("lanemask_gt") && READ("lanemask_ge") == -own);
    assert(READ("lanemask_le") == (own | (own - 1)) && READ("warpid") == threadIdx.x / 32);
    assert(READ("smid") < READ("nsmid") && READ("dynamic_smem_size") == 100);
    assert(READ("globaltimer_lo") != READ("globaltimer_lo"));
}

CASE(special_registers) {
    read_registers<<<20, 64, 100>>>();
}

DEVICE_CASE(conversions_of_printf, 1) {
    assert(printf("%-3d|%4.2s|%c|%lld|%hhx|%*d|%%|%.1f|%.17g\n", 1, "abc", 'x', -1ll << 40, 0x1ff,
                  3, 7, 2.5f, 0x1.20f47ccf46b3cp-30) == 9);
}

__global__ void number() {
    for (volatile int delay = blockIdx.x ? 0 : 1000000; delay; delay = delay - 1) {
    }
    printf("%d ", blockIdx.x);
}

CASE(tiles_print_in_order) {
    number<<<8, 1>>>();
}

__global__ void finish(int *result, int *heap) {
    *result = heap[1];
    free(heap);
}

__global__ void use_runtime(int *result) {
    int *heap = (int *)malloc(2 * sizeof(int)), lanes = 0;
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, 0));
    OK(cudaMemsetAsync(result, 1, sizeof(int), stream));
    OK(cudaMemcpyAsync(heap + 1, result, sizeof(int), cudaMemcpyDeviceToDevice, stream));
    append<<<1, 1, 0, stream>>>(heap + 1, lanes);
    finish<<<1, 1, 0, stream>>>(result, heap);
    OK(cudaStreamDestroy(stream));
    assert(cudaGetErrorName(cudaErrorNotReady)[9] == 'N');
}

CASE(a_kernel_calls_the_runtime) {
    int *result = managed_zeros();
    use_runtime<<<1, 1>>>(result);
    assert(read_back(result) == 0x01010101 * 10 + 32);
}

// Another file of the same program may have been built with --default-stream=per-thread.
extern "C" cudaError_t cudaMemset3DAsync_ptsz(cudaPitchedPtr, int, cudaExtent, cudaStream_t);

CASE(each_call_chooses_its_default_stream) {
    int *cells = managed_zeros(2);
    cudaGraph_t graph;
    cudaGraphExec_t program;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    OK(cudaMemset3DAsync_ptsz({cells, 4, 4, 2}, 7, {1, 2, 1}, 0));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    GIVES(StreamCaptureUnsupported, cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    assert(!cells[1]);
    OK(cudaGraphInstantiate(&program, graph));
    OK(cudaGraphLaunch(program, 0));
    assert(read_back(cells + 1) == 7);
}
