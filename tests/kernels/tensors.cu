// Types with the names and the order of members of CuTe's tensors, and none of their behaviour.
#include <cstdio>

namespace cute {
template <int> struct C {};
template <class...> struct Storage {};
template <class First, class... Rest> struct Storage<First, Rest...> {
    First first;
    Storage<Rest...> rest;
};
template <class... T> struct tuple : Storage<T...> {};
template <class Shape, class Stride> struct Layout : tuple<Shape, Stride> {};
template <int, int, int> struct Swizzle {};
template <class Outer, class Offset, class Inner>
struct ComposedLayout : tuple<Outer, Offset, Inner> {};
template <class Pointer> struct smem_ptr { Pointer ptr_; };
template <class Iterator> struct ViewEngine { Iterator storage_; };
template <class T, int N> struct ArrayEngine { T storage_[N]; };
template <class> struct ArithmeticTupleIterator {};
template <class Engine, class Layout> struct Tensor { tuple<Layout, Engine> rep_; };
} // namespace cute
using namespace cute;

using RowMajor = Layout<tuple<C<8>, C<8>>, tuple<C<8>, C<1>>>;
using Strided = Tensor<ViewEngine<int *>, Layout<tuple<int, C<3>>, tuple<C<1>, int>>>;
using Nested = Layout<tuple<tuple<C<2>, C<2>>, C<2>>, tuple<tuple<C<1>, C<4>>, C<2>>>;

// One tile of 64 threads.
__global__ void show(Strided strided) {
    __shared__ int cells[64];
    int t = threadIdx.x; // START
    Tensor<ViewEngine<smem_ptr<int *>>, ComposedLayout<Swizzle<3, 0, 3>, C<0>, RowMajor>> swizzled;
    Tensor<ArrayEngine<int, 8>, Nested> fragment;
    Tensor<ViewEngine<ArithmeticTupleIterator<int>>, RowMajor> coordinates = {};
    swizzled.rep_.rest.first.storage_.ptr_ = cells;
    cells[t ^ t / 8] = t;
    for (int index = 0; index < 8; index++)
        fragment.rep_.rest.first.storage_[index] = 10 * t + index;
    __syncthreads();
    int *out = strided.rep_.rest.first.storage_; // READY
    out[t] = swizzled.rep_.rest.first.storage_.ptr_[t] + fragment.rep_.rest.first.storage_[t % 8] +
             *(char *)&coordinates * 0;
}

int main() {
    int numbers[64], *device;
    for (int index = 0; index < 64; index++)
        numbers[index] = index;
    cudaMalloc(&device, sizeof numbers);
    cudaMemcpy(device, numbers, sizeof numbers, cudaMemcpyHostToDevice);
    Strided strided;
    strided.rep_.first.first.first = 2;
    strided.rep_.first.rest.first.rest.first = 20;
    strided.rep_.rest.first.storage_ = device;
    printf("A tensor has %zu bytes.\n", sizeof strided); // BEFORE_LAUNCH
    show<<<1, 64>>>(strided);
    return cudaDeviceSynchronize();
}
