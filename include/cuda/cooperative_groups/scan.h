#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define __TS_OPERATION(name, value)                                                                \
    template <class T> struct name {                                                               \
        __TS_SEAMLESS T operator()(T a, T b) const {                                               \
            return value;                                                                          \
        }                                                                                          \
    };
__TS_OPERATION(plus, a + b)
__TS_OPERATION(less, b < a ? b : a)
__TS_OPERATION(greater, a < b ? b : a)
__TS_OPERATION(bit_and, (a & b))
__TS_OPERATION(bit_or, a | b)
__TS_OPERATION(bit_xor, a ^ b)
#undef __TS_OPERATION

template <class T, class Operation = plus<T>>
__device__ T inclusive_scan(const coalesced_group &group, T value, Operation combine = {}) {
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        T earlier = group.shfl_up(value, distance);
        if (distance <= group.thread_rank())
            value = combine(earlier, value);
    }
    return value;
}

template <class T, class Operation = plus<T>>
__device__ T exclusive_scan(const coalesced_group &group, T value, Operation combine = {}) {
    value = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? value : T{};
}

template <unsigned Size, class T, class Operation = plus<T>>
__device__ T inclusive_scan(const __wide_tile<Size> &group, T value, Operation combine = {}) {
    value = inclusive_scan(coalesced_group(~0u), value, combine);
    T earlier = group.__fold(value, group.thread_rank() / 32, combine);
    return group.thread_rank() < 32 ? value : combine(earlier, value);
}

template <unsigned Size, class T, class Operation = plus<T>>
__device__ T exclusive_scan(const __wide_tile<Size> &group, T value, Operation combine = {}) {
    value = inclusive_scan(group, value, combine);
    T of_last_warp = group.__fold(value, group.thread_rank() / 32,
                                  [](const T &, const T &later) { return later; });
    value = coalesced_group(~0u).shfl_up(value, 1);
    return group.thread_rank() % 32 ? value : group.thread_rank() ? of_last_warp : T{};
}

} // namespace cooperative_groups
