// Each case has two operations in no order, and is its own mended twin: PROGRAM racy|mended CASE.
// A comment with a case's name marks the host's line of each side. Cases with no mark are correct.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <sys/resource.h>
#include <thread>

const int N = 64, BYTES = N * sizeof(int);
static bool mended;
static cudaStream_t a, b, apart; // The last does not block.
static int *x, *y, *z, *pinned, pageable[N];

__constant__ int factors[2];

// The tests have no headers of cuBLAS.
extern "C" {
int cublasCreate_v2(void **handle);
int cublasSetStream_v2(void *handle, cudaStream_t stream);
int cublasScopy_v2(void *handle, int count, int *from, int from_step, int *to, int to_step);
}

__global__ void fill(int *to, int step = 1) {
    to[threadIdx.x * step] = 7; // the store
}

__global__ void fill_bytes(char *to) {
    to[threadIdx.x * 2] = 7;
}

__global__ void copy(int *to, const int *from) {
    to[threadIdx.x] = from[threadIdx.x]; // the load
}

__global__ void broadcast(int *to, const int *from) {
    to[blockIdx.x * blockDim.x + threadIdx.x] = *from;
}

__global__ void scale(int *to) {
    to[threadIdx.x] = factors[0];
}

__global__ void count(int *total, int *own) {
    atomicAdd(total, 1);
    own[threadIdx.x] = 1;
}

__global__ void await(volatile int *flag) {
    while (!*flag) {
    }
}

__global__ void set_flag(volatile int *flag) {
    *flag = 1;
}

__global__ void copy_volatile(volatile int *to, const volatile int *from) {
    *to = *from;
}

__global__ void produce(int *data, int *flag) {
    *data = 1;
    __threadfence();
    atomicExch(flag, 1);
}

__global__ void consume(int *data, int *flag) {
    while (!atomicAdd(flag, 0)) {
    }
    __threadfence();
    *data += 1;
}

// It sets its flag at once, and runs on until it has an answer.
__global__ void ask(int *data, volatile int *flags) {
    *data = 1;
    __threadfence();
    flags[0] = 1;
    while (!flags[1]) {
    }
    __threadfence();
    *data += 1;
}

__global__ void answer(int *data, int *flags) {
    while (!atomicAdd(flags, 0)) {
    }
    __threadfence();
    *data += 1;
    __threadfence();
    atomicExch(flags + 1, 1);
}

__global__ void add_under_lock(int *data, int *lock) {
    while (atomicCAS(lock, 0, 1)) {
    }
    __threadfence();
    *data += 1;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void parent(int *to, int *scratch, bool is_in_order) {
    fill<<<1, N, 0, cudaStreamFireAndForget>>>(scratch);
    copy<<<1, N, 0, is_in_order ? cudaStreamTailLaunch : cudaStreamFireAndForget>>>(to, scratch);
}

__global__ void parent_of_tiles(int *to, bool is_apart) {
    fill<<<1, 8>>>(to + is_apart * blockIdx.x * 8);
    fill<<<1, 8>>>(to + is_apart * blockIdx.x * 8);
}

static int *zeros(size_t bytes = BYTES) {
    int *memory;
    cudaMalloc(&memory, bytes);
    cudaMemset(memory, 0, bytes);
    cudaDeviceSynchronize();
    return memory;
}

static cudaEvent_t recorded(cudaStream_t stream) {
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaEventRecord(event, stream);
    return event;
}

static void order(cudaStream_t first, cudaStream_t second) {
    cudaStreamWaitEvent(second, recorded(first));
}

static cudaGraphExec_t captured(cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t program;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&program, graph);
    return program;
}

static const char *wanted;
#define CASE(name) if (!strcmp(wanted, #name))

static void streams_and_events() {
    CASE(two_streams) {
        fill<<<1, N, 0, a>>>(x); // two_streams 1
        if (mended)
            order(a, b);
        copy<<<1, N, 0, b>>>(y, x); // two_streams 2
    }
    CASE(event_recorded_early) {
        cudaEvent_t event = recorded(a);
        fill<<<1, N, 0, a>>>(x); // event_recorded_early 1
        if (mended)
            cudaEventRecord(event, a);
        cudaStreamWaitEvent(b, event);
        cudaEventRecord(event, a);
        copy<<<1, N, 0, b>>>(y, x); // event_recorded_early 2
    }
    CASE(non_blocking) {
        fill<<<1, N>>>(x);                           // non_blocking 1
        copy<<<1, N, 0, mended ? a : apart>>>(y, x); // non_blocking 2
    }
    CASE(through_the_default_stream) {
        fill<<<1, N, 0, a>>>(x); // through_the_default_stream 1
        fill<<<1, N, 0, mended ? cudaStreamLegacy : cudaStreamPerThread>>>(z);
        copy<<<1, N, 0, b>>>(y, x); // through_the_default_stream 2
    }
    CASE(wrong_stream_awaited) {
        fill<<<1, N, 0, a>>>(x); // wrong_stream_awaited 1
        while (cudaStreamQuery(mended ? a : b)) {
        }
        copy<<<1, N, 0, b>>>(y, x); // wrong_stream_awaited 2
    }
    CASE(destroyed_stream) {
        fill<<<1, N, 0, a>>>(x); // destroyed_stream 1
        cudaEvent_t event = recorded(a);
        cudaStreamDestroy(a);
        if (mended)
            cudaEventSynchronize(event);
        cudaStreamCreate(&a);
        copy<<<1, N, 0, a>>>(y, x); // destroyed_stream 2
    }
    CASE(older_reader) {
        broadcast<<<4, 16, 0, a>>>(y, x); // older_reader 1
        broadcast<<<4, 16, 0, b>>>(z, x);
        if (mended)
            order(a, b);
        fill<<<1, 1, 0, b>>>(x); // older_reader 2
    }
    CASE(long_ago) {
        fill<<<1, N, 0, a>>>(x); // long_ago 1
        for (int launch = 0; launch < 5000; launch++)
            fill<<<1, 1, 0, a>>>(z);
        if (mended)
            cudaFree(z);
        copy<<<1, N, 0, b>>>(y, x); // long_ago 2
    }
    CASE(host_threads) {
        auto work = [] {
            fill<<<1, N, 0, cudaStreamPerThread>>>(x); // host_threads 1 2
            if (mended)
                cudaStreamSynchronize(cudaStreamPerThread);
        };
        std::thread(work).join();
        std::thread(work).join();
    }
    CASE(host_function) {
        static volatile bool is_called;
        fill<<<1, N, 0, a>>>(x);
        cudaLaunchHostFunc(
            a, [](void *) { is_called = true; }, nullptr);
        while (!is_called) {
        }
        copy<<<1, N, 0, b>>>(y, x);
    }
    CASE(two_devices) {
        fill<<<1, N>>>(x); // two_devices 1
        cudaSetDevice(1);
        int *far = zeros();
        if (mended)
            cudaMemcpyPeer(far, 1, x, 0, BYTES);
        else
            cudaMemcpyPeerAsync(far, 1, x, 0, BYTES); // two_devices 2
        cudaDeviceSynchronize();
    }
}

static void copies() {
    CASE(pageable_copy) {
        cudaMemcpy(x, mended ? pinned : pageable, BYTES, cudaMemcpyDefault); // pageable_copy 1
        copy<<<1, N, 0, apart>>>(y, x);                                      // pageable_copy 2
    }
    CASE(copy_within_device) {
        cudaMemcpy(x, z, BYTES, cudaMemcpyDeviceToDevice); // copy_within_device 1
        if (mended)
            cudaMemcpyAsync(pageable, z, BYTES, cudaMemcpyDeviceToHost);
        copy<<<1, N, 0, apart>>>(y, x); // copy_within_device 2
    }
    CASE(pageable_copy_waits_for_earlier_work) {
        fill<<<1, N>>>(x);
        cudaMemcpy(z, pageable, BYTES, cudaMemcpyHostToDevice);
        copy<<<1, N, 0, apart>>>(y, x);
    }
    CASE(pinned_buffer) {
        cudaMemcpyAsync(pinned, x, BYTES, cudaMemcpyDefault, a);              // pinned_buffer 1
        cudaMemcpyAsync(y, pinned, BYTES, cudaMemcpyDefault, mended ? a : b); // pinned_buffer 2
    }
    CASE(one_byte) {
        cudaMemsetAsync(x, 1, mended ? 5 : 7, a);  // one_byte 1
        fill_bytes<<<1, 8, 0, b>>>((char *)x + 6); // one_byte 2
    }
    CASE(interleaved) {
        fill<<<1, N / 2, 0, a>>>(x, 2);                   // interleaved 1
        cudaMemset2DAsync(x + mended, 8, 1, 4, N / 2, b); // interleaved 2
    }
    CASE(columns) {
        cudaMemset2DAsync(x, 16, 1, 5, 16, a); // columns 1
        char *to = (char *)x + 4 + mended;
        cudaMemcpy2DAsync(to, 16, y, 16, 11, 16, cudaMemcpyDefault, b); // columns 2
    }
    CASE(many_chunks) {
        char *bytes = (char *)x;
        for (int index = 0; index < BYTES - 2; index++)
            cudaMemsetAsync(bytes + index, 1, 1, index == 100 ? a : b); // many_chunks 1
        cudaMemsetAsync(bytes + 100 + mended, 1, 1, b);                 // many_chunks 2
    }
    CASE(array) {
        cudaArray_t array;
        cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
        cudaMallocArray(&array, &format, 8, 8);
        cudaMemcpy2DToArrayAsync(array, 0, 0, x, 32, 32, 8, cudaMemcpyDefault, a); // array 1
        cudaStream_t in = mended ? a : b;
        cudaMemcpy2DFromArrayAsync(y, 32, array, 4, 4, 8, 2, cudaMemcpyDefault, in); // array 2
    }
    CASE(constant) {
        scale<<<1, N, 0, a>>>(y);                                                 // constant 1
        cudaMemcpyToSymbolAsync(factors, x, 4, mended * 4, cudaMemcpyDefault, b); // constant 2
    }
    CASE(volume) {
        cudaMemset3DAsync({x, 16, 16, 4}, 1, {8, 2, 4}, a); // volume 1
        cudaMemcpy3DParms box = {};
        box.srcPtr = {x, 16, 16, 4};
        box.srcPos = {0, 1U + mended, 2};
        box.dstPtr = {y, 16, 16, 4};
        box.extent = {16, 2, 2};
        box.kind = cudaMemcpyDefault;
        cudaMemcpy3DAsync(&box, b); // volume 2
    }
    CASE(driver) {
        cuMemsetD32((CUdeviceptr)x, 1, N); // driver 1
        if (mended)
            cuCtxSynchronize();
        cuMemcpyDtoDAsync((CUdeviceptr)y, (CUdeviceptr)x, BYTES, apart); // driver 2
    }
    CASE(blas) {
        void *handle;
        cublasCreate_v2(&handle);
        cublasSetStream_v2(handle, a);
        cublasScopy_v2(handle, N / 2, y, 1, x, 2); // blas 1
        fill<<<1, N / 2, 0, b>>>(x + mended, 2);   // blas 2
    }
    CASE(pipeline) {
        cudaStream_t streams[] = {a, b, apart};
        for (int round = 0; round < 30; round++) {
            cudaStream_t in = streams[round % 3];
            int at = round % 3 * 21;
            cudaMemcpyAsync(x + at, pinned + at, 21 * 4, cudaMemcpyDefault, in);
            copy<<<1, 21, 0, in>>>(y + at, x + at);
            cudaMemcpyAsync(pinned + at, y + at, 21 * 4, cudaMemcpyDefault, in);
        }
    }
    CASE(unwritten) {
        cudaMalloc(&x, BYTES);
        fill<<<1, 1>>>(x + N - 1);
        cudaMemcpy(pageable, x, BYTES - 4 + mended, cudaMemcpyDeviceToHost); // unwritten 1
    }
}

static void allocations() {
    int *scratch;
    CASE(before_allocation) {
        cudaMallocAsync(&scratch, BYTES, a); // before_allocation 1
        if (mended)
            order(a, b);
        fill<<<1, N, 0, b>>>(scratch); // before_allocation 2
        copy<<<1, N, 0, b>>>(y, scratch);
    }
    CASE(free_beside_use) {
        cudaMallocAsync(&scratch, BYTES, a);
        order(a, b);
        fill<<<1, N, 0, b>>>(scratch);          // free_beside_use 1
        cudaFreeAsync(scratch, mended ? b : a); // free_beside_use 2
    }
    CASE(copy_after_free) {
        cudaMallocAsync(&scratch, BYTES, a);
        if (!mended)
            cudaFreeAsync(scratch, a);         // copy_after_free 1
        cudaMemsetAsync(scratch, 0, BYTES, a); // copy_after_free 2
        cudaGetLastError();
    }
    CASE(free_does_not_wait) {
        cudaMallocAsync(&scratch, BYTES, a);
        fill<<<1, N, 0, a>>>(scratch); // free_does_not_wait 1
        if (mended)
            cudaStreamSynchronize(a);
        cudaFree(scratch); // free_does_not_wait 2
    }
}

static void graphs() {
    CASE(branches) {
        cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
        fill<<<1, N, 0, a>>>(z);
        order(a, b);
        copy<<<1, N, 0, a>>>(x, z);              // branches 1
        copy<<<1, N, 0, b>>>(y, mended ? z : x); // branches 2
        order(b, a);
        copy<<<1, N, 0, a>>>(z, y);
        cudaGraphExec_t program = captured(a);
        // The launches of one graph follow each other, whatever their streams.
        for (cudaStream_t stream : {a, b, apart, cudaStreamLegacy})
            cudaGraphLaunch(program, stream);
    }
    CASE(child_graph) {
        cudaGraph_t inner, outer;
        cudaGraphNode_t child, read;
        cudaGraphExec_t program;
        cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
        fill<<<1, N, 0, a>>>(x); // child_graph 1
        cudaStreamEndCapture(a, &inner);
        cudaGraphCreate(&outer, 0);
        cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, inner);
        auto kind = cudaMemcpyDefault;
        cudaGraphAddMemcpyNode1D(&read, outer, &child, mended, y, x, BYTES, kind); // child_graph 2
        cudaGraphInstantiate(&program, outer);
        cudaGraphLaunch(program, 0);
    }
    CASE(memory_nodes) {
        int *scratch;
        cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
        cudaMallocAsync(&scratch, BYTES, a);
        order(a, b);
        if (!mended)
            cudaFreeAsync(scratch, a); // memory_nodes 1
        fill<<<1, N, 0, b>>>(scratch); // memory_nodes 2
        order(b, a);
        if (mended)
            cudaFreeAsync(scratch, a);
        cudaGraphExec_t program = captured(a);
        cudaGraphLaunch(program, a);
        cudaGraphLaunch(program, b);
    }
    CASE(children) {
        parent<<<1, 1>>>(y, x, mended); // children 1 2
    }
    CASE(children_of_tiles) {
        parent_of_tiles<<<2, 1>>>(x, mended); // children_of_tiles 1 2
    }
}

static void signals() {
    CASE(atomics_order_nothing) {
        count<<<1, N, 0, a>>>(z, x);              // atomics_order_nothing 1
        count<<<1, N, 0, b>>>(z, mended ? y : x); // atomics_order_nothing 2
    }
    CASE(late_zero) {
        cudaMemsetAsync(z, 0, 4, mended ? b : a); // late_zero 1
        count<<<1, N, 0, b>>>(z, x);              // late_zero 2
    }
    CASE(volatile_data) {
        copy_volatile<<<1, 1, 0, a>>>(x, z);              // volatile_data 1
        copy_volatile<<<1, 1, 0, mended ? a : b>>>(y, x); // volatile_data 2
    }
    CASE(consumer_first) {
        consume<<<1, 1, 0, a>>>(x, z);
        produce<<<1, 1, 0, b>>>(x, z);
    }
    CASE(producer_first) {
        produce<<<1, 1, 0, b>>>(x, z);
        consume<<<1, 1, 0, a>>>(x, z);
    }
    CASE(both_ways) {
        ask<<<1, 1, 0, a>>>(x, z);
        answer<<<1, 1, 0, b>>>(x, z);
    }
    CASE(lock) {
        add_under_lock<<<2, 1, 0, a>>>(x, z);
        add_under_lock<<<2, 1, 0, b>>>(x, z);
    }
    CASE(kernels_that_only_signal) {
        await<<<1, 1, 0, b>>>(z);
        copy<<<1, N, 0, b>>>(y, x);
        fill<<<1, N, 0, a>>>(x);
        set_flag<<<1, 1, 0, a>>>(z);
    }
    CASE(memset_as_signal) {
        await<<<1, 1, 0, b>>>(z);
        copy<<<1, N, 0, b>>>(y, x);
        cudaMemcpyAsync(x, pinned, BYTES, cudaMemcpyDefault, a);
        cudaMemsetAsync(z, 1, 4, a);
    }
    CASE(host_as_signal) {
        await<<<1, 1, 0, b>>>(pinned);
        copy<<<1, N, 0, b>>>(y, x);
        fill<<<1, N, 0, a>>>(x);
        cudaStreamSynchronize(a);
        *(volatile int *)pinned = 1;
    }
}

// It never waits, and each launch has a new stream. Prints the most kilobytes that it has held.
static void launch_many(int launches) {
    for (int launch = 0; launch < launches; launch++) {
        cudaStreamCreate(&a);
        count<<<1, 1, 0, a>>>(z, x);
        cudaStreamDestroy(a);
        cudaMemsetAsync(x, 0, 4);
    }
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

int main(int, char **argv) {
    mended = !strcmp(argv[1], "mended");
    wanted = argv[2];
    x = zeros(), y = zeros(), z = zeros();
    cudaMallocHost(&pinned, BYTES);
    memset(pinned, 0, BYTES);
    cudaStreamCreate(&a);
    cudaStreamCreate(&b);
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    streams_and_events(), copies(), allocations(), graphs(), signals();
    if (!strcmp(argv[1], "many"))
        launch_many(atoi(argv[2]));
    for (int left = strcmp(argv[1], "unordered") ? 0 : atoi(argv[2]); left--;) {
        cudaStreamCreate(&a);
        count<<<1, 1, 0, a>>>(z, x);
    }
    puts(cudaGetErrorName(cudaDeviceSynchronize() ?: cudaGetLastError()));
}
