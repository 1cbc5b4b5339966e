// Launches in every spelling.
#include "check.h"
#include "included.cu"

#include <array>
#include <memory>
#include <ostream>
#include <type_traits>
#include <vector>

struct pair {
    int a, b;
};

struct buffer {
    int *data;
    explicit buffer(int *data) : data(data) {}
    buffer(const buffer &) = delete;
    operator int *() const {
        return data;
    }
};

static int copies, ends, calls;
struct counted {
    int value;
    explicit counted(int value) : value(value) {}
    counted(const counted &other) : value(other.value) {
        copies++;
    }
    ~counted() {
        ends++;
    }
};

struct alignas(64) large {
    int values[900];
};

static int next_number() {
    return ++calls;
}

__global__ void put(int *out, int value) {
    int twice = value * 2; // PUT
    *out = twice / 2;
}
__global__ void nothing();
void (*nothing_at_all)() = nothing;
__global__ void nothing() {}
__global__ void nothing_either(void);
__global__ void nothing_either(void) {}
extern "C" __global__ void __launch_bounds__(256, 2) plain_c(int *out, int value = 4) {
    *out = value;
}
static void __global__ shape(int *out) {
    if (!(threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z))
        *out = gridDim.x * gridDim.y * gridDim.z * 100 + blockDim.x * blockDim.y * blockDim.z;
}
__global__ void own_copy(int *out, pair pair) {
    pair.a += threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 3)
        *out = pair.a;
}
__global__ void sum(int *sum, const int *, const __grid_constant__ pair p) {
    *sum = p.a + p.b;
}
__global__ void overloaded(int *out, int) {
    *out = 1;
}
__global__ void overloaded(int *out, double, int extra = 20) {
    *out = 2 + extra;
}
__global__ void overloaded(int *out, const char *text, pair p) {
    *out = (text ? 0 : 3) + p.b;
}
__global__ void defaults(int *out, int a = next_number(), pair b = {10, 20}, int *c = 0);
__global__ void defaults(int *out, int a, pair b, int *c) {
    if (!threadIdx.x)
        *out = a + b.b + !c;
}
__global__ void takes_counted(int *out, counted c, large l) {
    if (!threadIdx.x)
        *out = c.value + l.values[899] + (size_t)&l % 64;
}

template <class T> __global__ void size_of(int *__restrict__ out, T, const float *unused = NULL) {
    *out = sizeof(T) + !!unused; // SIZE
}
template <> __global__ void size_of<char>(int *__restrict__ out, char, const float *) {
    *out = 100;
}
template __global__ void size_of<short>(int *, short, const float *);
template <int N, class T = int, bool = (N > 2)> __global__ void times(T *out, int value = N) {
    *out = N * value;
}
template <class... T> __global__ void count(int *out, T... values) {
    *out = sizeof...(values);
}
template <class T, std::enable_if_t<std::is_integral<T>::value, int> = 0>
__global__ void kind(int *out, T) {
    *out = 1;
}
template <class T>
__global__ typename std::enable_if<!std::is_integral<T>::value, void>::type kind(int *out, T) {
    *out = 2;
}
template <template <class, size_t> class Array, size_t N>
__global__ void extent(int *out, Array<int, N>) {
    *out = N;
}
template <class T>
__global__ void restricted(T *__restrict__ out, const T *const __restrict__ in = nullptr) {
    *out = in ? *in : 5;
}
template <class F> __global__ void apply(int *out, F f) {
    *out = f(3);
}

// clang-format off
template <int N> struct A {};
template <class T, int N = 1, std::enable_if_t<N<4, int> = 0> __global__ void small(int *out) {
    *out = N;
}
// clang-format on

namespace outer {
namespace inner {
template <class T> __global__ void deep(T *out, T value) {
    *out = value + 1;
}
} // namespace inner
namespace {
__global__ void hidden(int *out) {
    *out = 9;
}
} // namespace
__global__ void later(int *out);
} // namespace outer
__global__ void outer::later(int *out) {
    *out = 10;
}

template <class T> struct box {
    static constexpr int one = 1;
    operator dim3() const {
        return 2;
    }
};
template <class T> std::ostream &operator<<(std::ostream &, const box<T> &);
template <class T> struct befriends {
    // clang-format off
    friend std::ostream &operator<<<T>(std::ostream &, const box<T> &);
    // clang-format on
};

template <class Kernel, class... A> void run(Kernel times, A... arguments) {
    times<<<1, 1>>>(arguments...);
}
template <int N> void run_times(int *out) {
    return times<N><<<1, 1>>>(out, 2);
}
static auto chosen() {
    return put;
}

#define LAUNCH(kernel, ...) (kernel)<<<1, 1>>>(__VA_ARGS__)
#define SHAPE(grid, block) <<<grid, block>>>

int main() {
    int *out = new_answer();
    put<<<1, 1>>>(out, 1);             // LAUNCH
    size_of<<<1, 1>>>(out, 1.0);       // DEDUCED
    CHECK(cudaDeviceSynchronize(), 0); // AFTER
    // clang-format off
    GIVES(2, put << <1, 1 >> > (out, 2));
    GIVES(3, put<<<1, 1, 0, 0>>>(out, 3L));
    GIVES(4, put SHAPE(1, 1) (out, 4));
    GIVES(202, shape<<<box<int>(), box<box<box<int>>>()>>>(out));
    GIVES(5, put<<<1, box<box<int>>::one < 2 ? 4 >> 2 : 1 << 1>>>(out, 5));
    GIVES(2406, shape<<<dim3(2, 3, 4), {1, 2, 3}>>>(out));
    // clang-format on
    GIVES(-1, nothing<<<1, 1>>>(), nothing_either<<<1, 1>>>());
    GIVES(4, plain_c<<<1, 1>>>(out));
    GIVES(77, launch_included(out));
    GIVES(6, LAUNCH(put, out, 6));
    GIVES(8, LAUNCH(times<2>, out, 4));
    GIVES(13, own_copy<<<1, 8>>>(out, {10, 0}));
    GIVES(3, sum<<<1, 1>>>(out, NULL, {1, 2}));

    GIVES(1, overloaded<<<1, 1>>>(out, 'c'));
    GIVES(22, overloaded<<<1, 1>>>(out, 1.0f));
    GIVES(3, overloaded<<<1, 1>>>(out, 1.0, 1));
    GIVES(8, overloaded<<<1, 1>>>(buffer(out), 0, pair{4, 5}));
    GIVES(22, defaults<<<2, 32>>>(out));
    GIVES(4, defaults<<<2, 32>>>(out, next_number(), {1, 2}, out));
    GIVES(3, put<<<1, 32>>>(out, next_number()));
    large l;
    l.values[899] = 5;
    GIVES(12, takes_counted<<<2, 32>>>(out, counted(7), l));
    CHECK(ends - copies, 1);
    CHECK(copies < 2, true);

    GIVES(8, size_of<<<1, 1>>>(buffer(out), 1.0, 0));
    GIVES(100, size_of<<<1, 1>>>(out, 'c', NULL));
    GIVES(2, size_of<short><<<1, 1>>>(out, 1, {}));
    GIVES(9, times<3><<<1, 1>>>(out));
    GIVES(10, run_times<5>(out));
    GIVES(3, count<<<1, 1>>>(out, 1, 2.0, out));
    GIVES(2, count<float><<<1, 1>>>(out, 1, 2));
    GIVES(1, kind<<<1, 1>>>(out, 1));
    GIVES(2, kind<<<1, 1>>>(out, 1.0));
    GIVES(7, extent<<<1, 1>>>(out, std::array<int, 7>{}));
    GIVES(1, small<A<3>><<<1, 1>>>(out));
    GIVES(5, restricted<<<1, 1>>>(out, (int *)nullptr));
    GIVES(5, restricted<int><<<1, 1>>>(out));
    GIVES(5, restricted<<<1, 1>>>(out));
    int offset = 4;
    apply<<<1, 1>>>(out, [=] __device__(int value) {
        return value + offset; // LAMBDA
    });
    CHECK(cudaDeviceSynchronize() + *out, 7); // BELOW
    auto negate = [] __host__ __device__(int value) { return -value; };
    GIVES(-3, apply<<<1, 1>>>(out, negate));

    GIVES(3, ::outer::inner::deep<<<1, 1>>>(out, 2));
    {
        using namespace outer::inner;
        GIVES(2, deep<<<1, 1>>>(out, 1));
    }
    using outer::inner::deep;
    GIVES(4, deep<<<1, 1>>>(out, 3));
    GIVES(9, outer::hidden<<<1, 1>>>(out));
    GIVES(10, outer::later<<<1, 1>>>(out));

    void (*pointer)(int *, int) = put, (*table[])(int *, int) = {put, times<2>};
    std::vector<std::pair<int, decltype(pointer)>> list = {{0, put}};
    GIVES(11, pointer<<<1, 1>>>(out, 11));
    // clang-format off
    GIVES(12, if (out) (*pointer)<<<1, 1>>>(out, 12));
    GIVES(26, table[1]<<<1, 1>>>(out, 13));
    GIVES(14, list.begin()->second<<<1, 1>>>(out, 14));
    GIVES(15, chosen()<<<1, 1>>>(out, 15));
    GIVES(16, run(put, out, 16));
    GIVES(17, (out ? put : pointer)<<<1, 1>>>(out, 17));
    // clang-format on
    GIVES(18, if (!out) put<<<1, 1>>>(out, 0); else ::put<<<1, 1>>>(out, 18));
    GIVES(19, out ? put<<<1, 1>>>(out, 19) : nothing<<<1, 1>>>());
    GIVES(20, [&] { count<<<1, 1>>>(out), put<<<1, 1>>>(out, 20); }());
    GIVES(4, size_of<<<1, 1>>>(out, R"(<<<"
>>>)"[0] + 1'000));
    CHECK(__builtin_LINE(), __LINE__);
    return finish();
}
