#pragma once

#include "scan.h"

namespace cooperative_groups {

template <class T, class Operation>
__device__ T reduce(const coalesced_group &group, T value, Operation combine) {
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <unsigned Size, class T, class Operation>
__device__ T reduce(const __narrow_tile<Size> &group, T value, Operation combine) {
    for (unsigned distance = Size / 2; distance; distance /= 2)
        value = combine(value, group.shfl_xor(value, distance));
    return value;
}

template <unsigned Size, class T, class Operation>
__device__ T reduce(const __wide_tile<Size> &group, T value, Operation combine) {
    return group.__fold(reduce(__narrow_tile<32>(group), value, combine), Size / 32, combine);
}

} // namespace cooperative_groups
