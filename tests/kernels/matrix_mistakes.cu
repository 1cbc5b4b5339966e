// Mistakes with a warp's matrix operations. The argument names one.
#include <cstdio>
#include <mma.h>
#include <string>

using namespace nvcuda::wmma;

__global__ void copy(float *matrix, unsigned stride, unsigned skew, bool is_racy) {
    fragment<accumulator, 16, 16, 16, float> held;
    load_matrix_sync(held, matrix + threadIdx.x % 2 * skew, stride, mem_row_major); // LOAD
    if (!is_racy)
        __syncthreads();
    held.x[0] += 1; // LOADED
    if (threadIdx.x / 32 == 0)
        store_matrix_sync(matrix, held, 16, mem_row_major); // STORE
}

int main(int, char **argv) {
    std::string mistake = argv[1];
    float *matrix;
    cudaMallocManaged(&matrix, 256 * sizeof(float));
    for (int index = 0; index < 256; index++)
        matrix[index] = index;
    copy<<<1, mistake == "few" ? 48 : 64>>>(matrix,
                                            mistake == "overrun"     ? 32
                                            : mistake == "differing" ? 8
                                                                     : 16,
                                            mistake == "differing" ? 8 : 0, mistake == "race");
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
