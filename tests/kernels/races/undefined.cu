// Overruns of local memory, misaligned accesses and shuffles from absent lanes: PROGRAM KERNEL.
// Each kernel is given 4, which the compiler does not know. Those named good_* are correct.
#include <cstdio>
#include <cstring>
#include <mma.h>

#define KERNEL(name) __global__ void name(int *out, int four)
#define APART __device__ __noinline__

APART void fill(int *to, int count) {
    for (int i = 0; i < count; i++)
        to[i] = i; // fill
}

APART void put(int *to, int index) {
    to[index] = 1; // put
}

struct View {
    int *items;
};

APART void put_through(const View *view, int index) {
    view->items[index] = 1; // put_through
}

APART int sum_backwards(const int *end, int count) {
    int sum = 0;
    while (count--)
        sum += *--end;
    return sum;
}

APART int *dangling(int index) {
    int gone[64], *volatile kept = gone;
    fill(gone, 64);
    return kept + index;
}

#define TWO_ARRAYS                                                                                 \
    int a[4], b[4];                                                                                \
    fill(a, 4), fill(b, 4)

KERNEL(past) {
    TWO_ARRAYS;
    a[four] = 1; // past
    out[0] = a[four - 1] + b[four - 4];
}

KERNEL(before) {
    TWO_ARRAYS;
    out[0] = b[3 - four]; // before
}

KERNEL(far) {
    TWO_ARRAYS;
    out[0] = a[four * 100000]; // far
}

KERNEL(rows) {
    int grid[2][4];
    fill(grid[0], 8);
    out[0] = grid[four / 2][1]; // rows
}

KERNEL(in_callee) {
    TWO_ARRAYS;
    fill(a, four * 8);
}

KERNEL(into_neighbour) {
    TWO_ARRAYS;
    put(a, four * 3);
}

KERNEL(through_memory) {
    TWO_ARRAYS;
    View view = {a};
    put_through(&view, four);
}

KERNEL(returned) {
    out[0] = *dangling(four); // returned
}

struct Numbers {
    int items[4];
};

APART int pick(Numbers numbers, int index) {
    return numbers.items[index];
}

APART int descend(const int *outer, int depth) {
    int own[2] = {outer[0], outer[1] + 1};
    return depth ? descend(own, depth - 1) + outer[1] : 0;
}

KERNEL(good_locals) {
    TWO_ARRAYS;
    alignas(128) int aligned[5];
    int *chosen = four > 3 ? b : a, *allocated = (int *)alloca(four * sizeof(int));
    fill(aligned + 1, four), fill(allocated, four);
    put(a - 1, four);
    int total = sum_backwards(a + 4, four) + chosen[four - 1] + aligned[four] + allocated[3];
    {
        int small[2];
        fill(small, 2);
        total += small[four - 3];
    }
    {
        int large[40];
        fill(large, 40);
        total += large[four * 9];
    }
    out[0] = total + pick({1, 2, 3, 4}, four - 1) + descend(a, four) + (size_t)aligned % 128;
}

KERNEL(vector_in_local) {
    alignas(16) int numbers[8];
    fill(numbers, 8);
    *(int4 *)out = *(int4 *)(numbers + four / 2); // vector_in_local
}

KERNEL(vector_in_shared) {
    alignas(16) __shared__ int numbers[8];
    *(int4 *)(numbers + four / 4) = *(int4 *)out; // vector_in_shared
    put(numbers, 0);
}

KERNEL(async_copy) {
    alignas(16) __shared__ int to[4];
    unsigned address = __cvta_generic_to_shared(to);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(out + 2));
}

__device__ void load_matrix(int *out, int start, int stride) {
    using namespace nvcuda::wmma;
    fragment<accumulator, 16, 16, 16, float> sums;
    load_matrix_sync(sums, (float *)out + start, stride, mem_row_major); // load_matrix
    store_matrix_sync((float *)out + 512, sums, 16, mem_row_major);
}

KERNEL(matrix_start) {
    load_matrix(out, 1, 16);
}

KERNEL(matrix_stride) {
    load_matrix(out, 0, 17);
}

KERNEL(good_matrix) {
    load_matrix(out, 4, 20);
}

KERNEL(below_zero) {
    out[threadIdx.x + 3 - four] = 1; // below_zero
}

// Half a warp takes part, and its upper half reads from the rest.
#define HALF(name)                                                                                 \
    __device__ void name##_half(int *out, int lane, int four);                                     \
    KERNEL(name) {                                                                                 \
        if (threadIdx.x < 16)                                                                      \
            name##_half(out, threadIdx.x, four);                                                   \
    }                                                                                              \
    __device__ void name##_half(int *out, int lane, int four)

template <class T> __device__ T down(T value, int distance = 8) {
    return __shfl_down_sync(0xffff, value, distance); // down
}

HALF(stored) {
    out[lane] = down(lane) * 3 + 1; // stored
}

HALF(exited) {
    out[lane] = __shfl_xor_sync(~0u, lane, 16); // exited
}

HALF(added) {
    atomicAdd(out, (int)down((double)lane)); // added
}

HALF(indexed) {
    out[lane] = out[64 + down(lane)]; // indexed
}

HALF(branched) {
    if (down(lane) > 100) // branched
        out[lane] = 1;
}

HALF(printed) {
    printf("%.0d", down(0)); // printed
}

HALF(passed_on) {
    int sum = lane;
    for (int distance = 16; distance; distance /= 2)
        sum += down(sum, distance);
    if (lane == 0)
        out[0] = sum; // passed_on
}

HALF(kept) {
    Numbers numbers = {};
    numbers.items[four - 1] = down(lane);
    out[lane] = pick(numbers, four - 2);
    out[16 + lane] = pick(numbers, four - 1); // kept
}

HALF(chosen) {
    int other = down(lane), best = 0;
    if (other > lane)
        best = four;
    out[lane] = best; // chosen
}

HALF(voted) {
    out[lane] = __any_sync(0xffff, down(lane) > 100); // voted
}

KERNEL(short_tile) {
    out[threadIdx.x] = __shfl_sync(~0u, four, 31); // short_tile
}

__device__ const int &larger(const int &a, const int &b) {
    return a < b ? b : a;
}

HALF(good_shuffles) {
    int guarded = lane, sum = lane, most = lane, best = lane, place = lane;
    for (int distance = 8; distance; distance /= 2) {
        int other = down(guarded, distance);
        if (lane + distance < four * 4)
            guarded += other;
        sum += down(sum, distance);
        most = larger(most, down(most, distance));
        int rival = down(best, distance), rivals_place = down(place, distance);
        if (rival > best)
            best = rival, place = rivals_place;
    }
    int next = down(lane, 1), is_valid = lane < four * 4 - 1;
    out[16 + lane] = guarded + next * is_valid + (next & -is_valid) + (is_valid ? next : 0);
    if (is_valid && next > lane)
        out[32 + lane] = 1;
    out[48 + lane] = __shfl_sync(0xffff, sum, 0);
    if (lane == 0)
        out[0] = guarded + sum + most + place;
}

#define NAMED(name)                                                                                \
    { #name, name }

int main(int, char **argv) {
    const struct {
        const char *name;
        void (*kernel)(int *, int);
    } all[] = {NAMED(past),
               NAMED(before),
               NAMED(far),
               NAMED(rows),
               NAMED(in_callee),
               NAMED(into_neighbour),
               NAMED(through_memory),
               NAMED(returned),
               NAMED(good_locals),
               NAMED(vector_in_local),
               NAMED(vector_in_shared),
               NAMED(async_copy),
               NAMED(matrix_start),
               NAMED(matrix_stride),
               NAMED(good_matrix),
               NAMED(below_zero),
               NAMED(stored),
               NAMED(exited),
               NAMED(added),
               NAMED(indexed),
               NAMED(branched),
               NAMED(printed),
               NAMED(passed_on),
               NAMED(kept),
               NAMED(chosen),
               NAMED(voted),
               NAMED(short_tile),
               NAMED(good_shuffles)};
    int *out, result = 0;
    cudaMalloc(&out, 4096); // allocation
    cudaMemset(out, 0, 4096);
    for (auto each : all)
        if (!strcmp(each.name, argv[1]))
            each.kernel<<<1, atoi(argv[2])>>>(out, 4);
    cudaError_t error = cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    printf("%s %d\n", cudaGetErrorName(error), result);
}
