// A warp's matrix operations. The same cases pass on a GPU.
#include "cases.h"

#include <climits>
#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int STRIDE = 48;
__shared__ __align__(32) double room[32 * STRIDE];

template <class Layout> __device__ int place(int row, int column) {
    return std::is_same<Layout, row_major>::value ? row * STRIDE + column : column * STRIDE + row;
}

// Small enough to be exact in every type.
__device__ int number(int salt, int row, int column) {
    return (salt + row * 5 + column * (3 + row)) % 7;
}

template <class Layout, class T> __device__ void fill(T *matrix, int salt, int sign) {
    for (int row = 0; row < 32; row++)
        matrix[place<Layout>(row, threadIdx.x)] = (T)(float)(sign * number(salt, row, threadIdx.x));
    __syncwarp();
}

template <int M, int N, int K, class T, class Stored, class Sum, class First, class Second>
__device__ void check_product(int sign) {
    fragment<matrix_a, M, N, K, T, First> a;
    fragment<matrix_b, M, N, K, T, Second> b;
    fragment<accumulator, M, N, K, Sum> c;
    layout_t layout = std::is_same<First, row_major>::value ? mem_row_major : mem_col_major;
    fill<First>((Stored *)room, 1, sign);
    load_matrix_sync(a, (Stored *)room, STRIDE);
    __syncwarp();
    fill<Second>((Stored *)room, 2, 1);
    load_matrix_sync(b, (Stored *)room, STRIDE);
    __syncwarp();
    fill<First>((Sum *)room, 3, 1);
    load_matrix_sync(c, (Sum *)room, STRIDE, layout);
    mma_sync(c, a, b, c);
    store_matrix_sync((Sum *)room, c, STRIDE, layout);
    __syncwarp();
    for (int row = 0, column = threadIdx.x; row < 32; row++) {
        int sum = number(3, row, column);
        for (int k = 0; k < K && row < M && column < N; k++)
            sum += sign * number(1, row, k) * number(2, k, column);
        assert((float)((Sum *)room)[place<First>(row, column)] == sum);
    }
    __syncwarp();
}

template <int M, int N, int K, class T, class Sum, class Stored = T>
__device__ void check_layouts(int sign = -1) {
    check_product<M, N, K, T, Stored, Sum, row_major, col_major>(sign);
    check_product<M, N, K, T, Stored, Sum, col_major, row_major>(sign);
}

template <int M, int N> __device__ void check_types() {
    check_layouts<M, N, 16, half, float>();
    check_layouts<M, N, 16, half, half>();
    check_layouts<M, N, 16, __nv_bfloat16, float>();
    check_layouts<M, N, 16, signed char, int>();
    check_layouts<M, N, 16, unsigned char, int>(1);
}

DEVICE_CASE(every_shape_type_and_layout_multiplies, 32) {
    check_types<16, 16>();
    check_types<32, 8>();
    check_types<8, 32>();
    check_layouts<16, 16, 8, precision::tf32, float, float>();
    check_layouts<8, 8, 4, double, double>();
}

template <class Fragment, class... Layout>
__device__ void print_holdings(const char *name, Layout... layout) {
    typedef typename Fragment::storage_element_type Stored;
    Fragment indices[2];
    for (int axis = 0; axis < 2; axis++) {
        for (int row = 0; row < 32; row++)
            ((Stored *)room)[row * STRIDE + threadIdx.x] =
                (Stored)(float)(axis ? threadIdx.x : row);
        __syncwarp();
        load_matrix_sync(indices[axis], (Stored *)room, STRIDE, layout...);
        __syncwarp();
    }
    if (threadIdx.x != 23)
        return;
    printf("%s", name);
    for (int index = 0; index < Fragment::num_elements; index++)
        printf(" %g,%g", (double)(float)indices[0].x[index], (double)(float)indices[1].x[index]);
    printf("\n");
}

template <int M, int N, int K, class T, class Sum> __device__ void print_shape() {
    print_holdings<fragment<matrix_a, M, N, K, T, row_major>>("a");
    print_holdings<fragment<matrix_b, M, N, K, T, row_major>>("b");
    print_holdings<fragment<accumulator, M, N, K, Sum>>("c", mem_row_major);
}

template <class T, class Sum> __device__ void print_shapes() {
    print_shape<16, 16, 16, T, Sum>();
    print_shape<32, 8, 16, T, Sum>();
    print_shape<8, 32, 16, T, Sum>();
}

DEVICE_CASE(a_lane_says_which_elements_it_holds, 32) {
    print_shapes<half, half>();
    print_shapes<__nv_bfloat16, float>();
    print_shapes<signed char, int>();
    print_shape<16, 16, 8, precision::tf32, float>();
    print_shape<8, 8, 4, double, double>();
}

DEVICE_CASE(integers_wrap_unless_they_saturate, 64) {
    fragment<matrix_a, 16, 16, 16, unsigned char, row_major> a;
    fragment<matrix_b, 16, 16, 16, unsigned char, col_major> b;
    fragment<accumulator, 16, 16, 16, int> c, d;
    fill_fragment(a, 200);
    fill_fragment(b, 1);
    fill_fragment(c, INT_MAX);
    mma_sync(d, a, b, c);
    assert(d.x[7] == INT_MIN + 3199);
    mma_sync(d, a, b, c, true);
    assert(d.x[0] == INT_MAX);
}

DEVICE_CASE(tf32_is_cut_short_unless_it_was_rounded, 32) {
    fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> a;
    fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> b;
    fragment<accumulator, 16, 16, 8, float> c;
    fill_fragment(a, __int_as_float(0x3f801fff));
    fill_fragment(b, 0.125f);
    fill_fragment(c, 0);
    mma_sync(c, a, b, c);
    assert(c.x[3] == 1);
    assert(__float_as_int(__float_to_tf32(__int_as_float(0x3f801000))) == 0x3f802000);
    assert(isnan(__float_to_tf32(__int_as_float(0x7fffffff))));
}

__global__ void transpose_each(float *matrices) {
    __shared__ __align__(32) float squares[2][256];
    float *square = squares[threadIdx.x / 32];
    float *own = matrices + (2 * blockIdx.x + threadIdx.x / 32) * 256;
    fragment<accumulator, 16, 16, 16, float> held;
    load_matrix_sync(held, own, 16, mem_row_major);
    store_matrix_sync(square, held, 16, mem_col_major);
    __syncthreads();
    load_matrix_sync(held, square, 16, mem_row_major);
    store_matrix_sync(own, held, 16, mem_row_major);
}

CASE(each_warp_of_each_tile_has_its_own_matrices) {
    const int tiles = 100, count = tiles * 512;
    float *matrices = (float *)managed_zeros(count);
    for (int index = 0; index < count; index++)
        matrices[index] = index;
    transpose_each<<<tiles, 64>>>(matrices);
    OK(cudaDeviceSynchronize());
    for (int index = 0; index < count; index++)
        assert(matrices[index] == index / 256 * 256 + index % 16 * 16 + index / 16 % 16);
}
