// A host variable for each pretty-printer. It needs CUDA's headers, but no GPU and no nvcc.
#include <cuComplex.h>
#include <cuda/std/complex>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <thrust/complex.h>
#include <thrust/device_vector.h>

namespace mine {
struct dim3 {
    int width, height;
};
} // namespace mine

struct i8x2 {
    char low, high;
};

// Only nvcc can construct one for the GPU, so the test supplies the bytes. This keeps the type.
thrust::device_vector<float> *vector_type;
static_assert(sizeof *vector_type);

int main() {
    dim3 extent(4, 2, 1);
    char3 letters = {65, -1, 0};
    cuDoubleComplex wave = {1.5, -2};
    const cuComplex &alias = {3, 4};
    double2 plain = {1.5, -2};
    thrust::complex<float> thrust_wave(0.5f, 2);
    cuda::std::complex<double> std_wave(-1, -0.25);
    __half2 halves = __floats2half2_rn(1.5f, -3);
    cudaError_t fine = cudaSuccess, fault = cudaErrorIllegalAddress, odd = cudaError_t(11);
    mine::dim3 other_extent = {1, 2};
    i8x2 other_pair = {1, 2};
    thrust::device_ptr<float> nowhere;
#if THRUST_DEVICE_SYSTEM != THRUST_DEVICE_SYSTEM_CUDA
    thrust::device_vector<int> empty, numbers(3000);
    for (int i = 0; i < 3000; i++)
        numbers[i] = i * i;
    numbers.resize(2500);
    thrust::device_vector<float2> pairs(2, float2{1, -2});
    thrust::device_ptr<int> third = numbers.data() + 3;
#endif
    return 0; // READY
}
