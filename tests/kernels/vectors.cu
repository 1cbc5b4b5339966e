// Thrust's containers in GPU memory, for a debugger that has stopped on the host.
#include <cuda_fp16.h>
#include <thrust/device_vector.h>

__global__ void fill(int *squares, __half2 *halves) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    squares[i] = i * i; // FILL
    if (i < 2)
        halves[i] = __floats2half2_rn(i, -0.5f);
}

int main() {
    thrust::device_vector<int> empty, squares(2048);
    thrust::device_vector<__half2> halves(2);
    fill<<<8, 256>>>(squares.data().get(), halves.data().get());
    thrust::device_ptr<int> third = squares.data() + 3, wild(reinterpret_cast<int *>(4096));
    cudaError_t status = cudaDeviceSynchronize();
    return status != cudaSuccess || third == wild; // FILLED
}
