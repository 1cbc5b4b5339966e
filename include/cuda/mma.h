// A warp's matrix operations, which a GPU does on its tensor cores.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"
#include "tilescope/fragments.h"
#include "tilescope/refused.h"

#include <type_traits>

namespace nvcuda {
namespace wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
__TS_REFUSED_TYPE(u4, "matrices of 4-bit numbers")
__TS_REFUSED_TYPE(s4, "matrices of 4-bit numbers")
__TS_REFUSED_TYPE(b1, "matrices of bits")
} // namespace precision
} // namespace experimental

// `depth` is the k of its shapes as a factor. `sum` is what its products are added up in.
template <class T> struct __element;
#define __TS_ELEMENT(T, Stored, number, k, Sum)                                                    \
    template <> struct __element<T> {                                                              \
        typedef Stored stored;                                                                     \
        typedef Sum sum;                                                                           \
        enum { code = number, depth = k };                                                         \
    };
__TS_ELEMENT(signed char, signed char, __ts_s8, 16, int)
__TS_ELEMENT(unsigned char, unsigned char, __ts_u8, 16, int)
__TS_ELEMENT(__half, __half, __ts_f16, 16, float)
__TS_ELEMENT(__nv_bfloat16, __nv_bfloat16, __ts_bf16, 16, float)
__TS_ELEMENT(precision::tf32, float, __ts_tf32, 8, float)
__TS_ELEMENT(float, float, __ts_f32, 0, void)
__TS_ELEMENT(int, int, __ts_s32, 0, void)
__TS_ELEMENT(double, double, __ts_f64, 4, double)
#undef __TS_ELEMENT

template <class Use, int M, int N, int K, class T, class Layout = void> struct alignas(8) fragment {
    enum : unsigned {
        __role = std::is_same<Use, matrix_a>::value   ? __ts_matrix_a
                 : std::is_same<Use, matrix_b>::value ? __ts_matrix_b
                                                      : __ts_accumulator,
        __rows = std::is_same<Use, matrix_b>::value ? K : M,
        __columns = std::is_same<Use, matrix_a>::value ? K : N,
        __kind = __TS_KIND(__role, __element<T>::code, __rows, __columns),
    };
    static_assert(K == 16 ? M * N == 256 && M % 8 == 0 && N % 8 == 0
                          : (K == 8 || K == 4) && M == 2 * K && N == M,
                  "A fragment's shape is 16x16x16, 32x8x16, 8x32x16, 16x16x8 or 8x8x4.");
    static_assert(std::is_void<Layout>::value ? std::is_same<Use, accumulator>::value
                                              : __element<T>::depth == K,
                  "A factor needs a layout, and a type that suits its shape.");

    typedef T element_type;
    typedef typename __element<T>::stored storage_element_type;
    // A factor of halves repeats its elements until there are 16.
    enum {
        num_elements = std::is_same<T, __half>::value && !std::is_void<Layout>::value
                           ? 16
                           : __rows * __columns / 32,
        num_storage_elements = num_elements,
    };
    storage_element_type x[num_elements];
};

template <class Use, int M, int N, int K, class T, class Layout>
__TS_SEAMLESS void fill_fragment(fragment<Use, M, N, K, T, Layout> &filled,
                                 const typename __element<T>::stored &value) {
    for (int index = 0; index < filled.num_elements; index++)
        filled.x[index] = value;
}

template <class Use, int M, int N, int K, class T, class Layout>
__TS_SEAMLESS std::enable_if_t<!std::is_void<Layout>::value>
load_matrix_sync(fragment<Use, M, N, K, T, Layout> &loaded,
                 const typename __element<T>::stored *matrix, unsigned stride) {
    __ts_load_fragment(&loaded, matrix, stride, loaded.__kind,
                       std::is_same<Layout, col_major>::value);
}

template <int M, int N, int K, class T>
__TS_SEAMLESS void load_matrix_sync(fragment<accumulator, M, N, K, T> &loaded,
                                    const typename __element<T>::stored *matrix, unsigned stride,
                                    layout_t layout) {
    __ts_load_fragment(&loaded, matrix, stride, loaded.__kind, layout);
}

template <int M, int N, int K, class T>
__TS_SEAMLESS void store_matrix_sync(typename __element<T>::stored *matrix,
                                     const fragment<accumulator, M, N, K, T> &stored,
                                     unsigned stride, layout_t layout) {
    __ts_store_fragment(&stored, matrix, stride, stored.__kind, layout);
}

template <class Factor, class Sum>
constexpr bool __adds_up_in = std::is_same<typename __element<Factor>::sum, Sum>::value ||
                              (std::is_same<Factor, __half>::value &&
                               std::is_same<Sum, __half>::value);

template <int M, int N, int K, class D, class T, class LayoutA, class LayoutB, class C>
__TS_SEAMLESS void mma_sync(fragment<accumulator, M, N, K, D> &d,
                            const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                            const fragment<matrix_b, M, N, K, T, LayoutB> &b,
                            const fragment<accumulator, M, N, K, C> &c, bool saturates = false) {
    static_assert(__adds_up_in<T, D> && __adds_up_in<T, C>,
                  "The accumulators' type does not suit the factors'.");
    __ts_multiply_fragments(&d, &a, &b, &c, d.__kind, a.__kind, b.__kind, c.__kind, saturates);
}

float __float_to_tf32(float value) __asm__("__ts_to_tf32");

} // namespace wmma
} // namespace nvcuda
