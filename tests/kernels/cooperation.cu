// Kernels that cooperate through CUDA's own libraries, and mistakes in cooperating. The argument
// names one. Each right kernel leaves in every element of `out` the sum of a column of `in`.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>
#include <cuda.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_fp16.h>
#include <map>
#include <string>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
using block_barrier = cuda::barrier<cuda::thread_scope_block>;

const int ROWS = 16, THREADS = 128, TILES = 4, COLUMNS = THREADS * TILES;

#define KERNEL(name) __global__ void name(const int *in, int *out)
#define OWN (blockIdx.x * THREADS + threadIdx.x)
#define ROW(row) (in + (row)*COLUMNS + blockIdx.x * THREADS)

// Each group takes its columns in turn, with a row for each thread.
KERNEL(half_warps) {
    auto half = cg::tiled_partition<16>(cg::this_thread_block());
    for (int first = OWN - half.thread_rank(), column = first; column < first + 16; column++) {
        int sum = cg::inclusive_scan(half, in[half.thread_rank() * COLUMNS + column]);
        if (half.thread_rank() == 15)
            out[column] = sum;
    }
}

KERNEL(pairs_of_warps) {
    auto pair = cg::tiled_partition<64>(cg::this_thread_block());
    int rank = pair.thread_rank();
    for (int column = OWN - rank; column < OWN - rank + 64; column++) {
        int sum = cg::reduce(pair, rank % 4 ? 0 : in[rank / 4 * COLUMNS + column], cg::plus<int>());
        if (column == OWN)
            out[column] = sum;
    }
}

// The odd lanes take the odd columns.
KERNEL(labels) {
    auto alike = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), OWN % 2);
    int first = OWN - 2 * alike.thread_rank();
    for (int column = first; column < first + 32; column += 2) {
        int sum = cg::reduce(alike, in[alike.thread_rank() * COLUMNS + column], cg::plus<int>());
        cg::invoke_one(alike, [&] { out[column] = sum; });
    }
}

KERNEL(group_copies) {
    __shared__ int staged[THREADS];
    auto block = cg::this_thread_block();
    for (int row = 0; row < ROWS; row++) {
        cg::memcpy_async(block, staged, ROW(row), sizeof staged);
        cg::wait(block);
        out[OWN] += staged[threadIdx.x];
        block.sync();
    }
}

template <bool waits> KERNEL(barrier_copies) {
    __shared__ alignas(16) int staged[THREADS];
    __shared__ block_barrier barrier;
    auto block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, THREADS);
    block.sync();
    for (int row = 0; row < ROWS; row++) {
        cuda::memcpy_async(block, staged, ROW(row), cuda::aligned_size_t<16>(sizeof staged),
                           barrier);
        barrier.arrive_and_wait();
        out[OWN] += staged[threadIdx.x]; // TAKE
        if (waits)
            barrier.arrive_and_wait();
    }
}

KERNEL(pipeline) {
    __shared__ int staged[2][THREADS];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    auto stages = cuda::make_pipeline(block, &state);
    for (int row = 0, fetched = 0; row < ROWS; row++) {
        for (; fetched < ROWS && fetched < row + 2; fetched++) {
            stages.producer_acquire();
            cuda::memcpy_async(block, staged[fetched % 2], ROW(fetched), sizeof *staged, stages);
            stages.producer_commit();
        }
        stages.consumer_wait();
        out[OWN] += staged[row % 2][threadIdx.x];
        stages.consumer_release();
    }
}

// Each tile takes four rows of all columns, and adds them up in the tile that owns the column.
__cluster_dims__(TILES) KERNEL(cluster) {
    __shared__ int sums[THREADS];
    auto all = cg::this_cluster();
    sums[threadIdx.x] = 0;
    all.sync();
    for (int row = all.block_rank(); row < ROWS; row += TILES)
        for (int rank = 0; rank < TILES; rank++)
            atomicAdd(all.map_shared_rank(sums, rank) + threadIdx.x,
                      in[row * COLUMNS + rank * THREADS + threadIdx.x]);
    all.sync();
    out[OWN] = sums[threadIdx.x];
}

// Warp 0 alone clears the matrix once its own wait has returned, while the other three might still
// be far behind. A and B are all ones, so each sum is the number of rows.
KERNEL(warpgroup) {
    __shared__ alignas(128) half right[8 * 16];
    float sums[4] = {};
    uint64_t described = __cvta_generic_to_shared(right) >> 4 | 128 >> 4 << 16;
    right[threadIdx.x] = 1;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    for (int nap = 0; nap < 20 && threadIdx.x >= 32; nap++)
        __nanosleep(100);
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                 "{%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 0, 1, 1, 0;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(0x3c003c00), "l"(described)
                 : "memory");
    for (int index = threadIdx.x; index < 8 * 16 && threadIdx.x < 32; index += 32)
        right[index] = 0;
    for (int row = 0; row < sums[0]; row++)
        out[OWN] += ROW(row)[threadIdx.x];
}

__constant__ CUtensorMap map_of_out;

// Every lane of the first warp stores the whole tile's sums.
KERNEL(same_stores) {
    __shared__ alignas(128) int sums[THREADS];
    sums[threadIdx.x] = 0;
    for (int row = 0; row < ROWS; row++)
        sums[threadIdx.x] += ROW(row)[threadIdx.x];
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x < 32)
        asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(&map_of_out),
                     "r"(blockIdx.x * THREADS), "l"(__cvta_generic_to_shared(sums))
                     : "memory");
}

static void describe(int *out) {
    void *encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, 0, nullptr);
    CUtensorMap map;
    cuuint64_t size = COLUMNS, stride = 0;
    cuuint32_t box = THREADS, step = 1;
    ((decltype(&cuTensorMapEncodeTiled))encode)(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, out, &size,
                                                &stride, &box, &step, {}, {}, {}, {});
    cudaMemcpyToSymbol(map_of_out, &map, sizeof map);
}

#define MISTAKE(name, text)                                                                        \
    KERNEL(name) {                                                                                 \
        __shared__ alignas(16) uint64_t words[64];                                                 \
        asm volatile("{ .reg .b32 v; .reg .pred p;" text                                           \
                     "}" ::"r"((uint32_t)__cvta_generic_to_shared(words)),                         \
                     "l"(in), "r"(threadIdx.x)                                                     \
                     : "memory");                                                                  \
    }
// clang-format off
#define LOAD_ROWS "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {v}, [v];"
MISTAKE(rows_too_far, "mad.lo.u32 v, %2, 80, %0;" LOAD_ROWS) // ROWS_TOO_FAR
MISTAKE(rows_misaligned, "add.u32 v, %0, 8;" LOAD_ROWS) // ROWS_MISALIGNED
MISTAKE(too_few_lanes, "setp.eq.u32 p, %2, 5; @p exit; mov.b32 v, %0;" LOAD_ROWS) // TOO_FEW_LANES
MISTAKE(copy_too_far, "cp.async.cg.shared.global [%0+512], [%1], 16;") // COPY_TOO_FAR
MISTAKE(odd_bulk, "add.u32 v, %2, 24; cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], v;") // ODD_BULK
MISTAKE(no_such_barrier, "or.b32 v, %2, 16; bar.sync v;") // NO_SUCH_BARRIER
MISTAKE(no_tensor_map, "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%1, {0}], [%0];") // NO_TENSOR_MAP
MISTAKE(never_filled, "setp.eq.u32 p, %2, 0; @p mbarrier.init.shared.b64 [%0], 1; bar.sync 0; AGAIN:" // NEVER_FILLED
        "mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra AGAIN;")
// clang-format on

#define NAMED(kernel)                                                                              \
    { #kernel, kernel }

int main(int, char **argv) {
    std::map<std::string, void (*)(const int *, int *)> kernels = {
        NAMED(half_warps),
        NAMED(pairs_of_warps),
        NAMED(labels),
        NAMED(group_copies),
        {"barrier_copies", barrier_copies<true>},
        {"hasty_copies", barrier_copies<false>},
        NAMED(pipeline),
        NAMED(cluster),
        NAMED(warpgroup),
        NAMED(same_stores),
        NAMED(rows_too_far),
        NAMED(rows_misaligned),
        NAMED(too_few_lanes),
        NAMED(copy_too_far),
        NAMED(odd_bulk),
        NAMED(no_such_barrier),
        NAMED(never_filled),
        NAMED(no_tensor_map)};
    int *in, *out, expected[COLUMNS] = {}, wrong = 0;
    cudaMallocManaged(&in, ROWS * COLUMNS * sizeof(int));
    cudaMallocManaged(&out, COLUMNS * sizeof(int));
    cudaMemset(out, 0, COLUMNS * sizeof(int));
    for (int index = 0; index < ROWS * COLUMNS; index++)
        expected[index % COLUMNS] += in[index] = index * index % 1009;
    describe(out);
    kernels.at(argv[1])<<<TILES, THREADS>>>(in, out);
    if (cudaError_t error = cudaDeviceSynchronize())
        return puts(cudaGetErrorName(error)), 1;
    for (int column = 0; column < COLUMNS; column++)
        wrong += out[column] != expected[column];
    printf("%d wrong\n", wrong);
}
