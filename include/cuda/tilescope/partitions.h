// The groups that a block is cut into: some lanes of a warp, or several warps.
#pragma once

#include "groups.h"

#include <type_traits>

extern "C" unsigned __ts_lanes_of_ranks(unsigned mask, unsigned first, unsigned count);
extern "C" unsigned __ts_ranks_of_lanes(unsigned mask, unsigned lanes);

namespace cooperative_groups {

class __partition : public thread_group {
  public:
    unsigned __meta_rank = 0, __meta_size = 1;

    using thread_group::thread_group;
    __TS_GROUP unsigned size() const {
        return __size;
    }
    __TS_GROUP unsigned num_threads() const {
        return __size;
    }
    __TS_GROUP unsigned thread_rank() const {
        return __rank;
    }
    __TS_GROUP unsigned meta_group_rank() const {
        return __meta_rank;
    }
    __TS_GROUP unsigned meta_group_size() const {
        return __meta_size;
    }

    __TS_GROUP void __place_in(const thread_group &parent, unsigned width) {
        __meta_rank = parent.__rank / width;
        __meta_size = (parent.__size + width - 1) / width;
    }
};

class coalesced_group : public __partition {
  public:
    __TS_GROUP explicit coalesced_group(unsigned mask)
        : __partition(__lanes, __popc(mask), __popc(mask & ((1u << __ts_thread_rank() % 32) - 1)),
                      mask) {}

    // The piece of the parent that has this thread.
    __TS_GROUP coalesced_group(const thread_group &parent, unsigned width)
        : coalesced_group(
              __ts_lanes_of_ranks(parent.__mask, parent.__rank % 32 / width * width, width)) {
        __place_in(parent, width);
    }

    __TS_GROUP void sync() const {
        __syncwarp(__mask);
    }

    template <class T> __TS_GROUP T shfl(T value, unsigned rank) const {
        unsigned words[(sizeof(T) + 3) / 4] = {}, lane = __fns(__mask, 0, rank % __size + 1);
        memcpy(words, (const void *)&value, sizeof value);
        for (unsigned &word : words)
            word = __shfl_sync(__mask, word, lane);
        memcpy((void *)&value, words, sizeof value);
        return value;
    }

    template <class T> __TS_GROUP T shfl_up(T value, unsigned delta) const {
        return shfl(value, delta <= __rank ? __rank - delta : __rank);
    }
    template <class T> __TS_GROUP T shfl_down(T value, unsigned delta) const {
        return shfl(value, __rank + delta < __size ? __rank + delta : __rank);
    }

    __TS_GROUP int any(int predicate) const {
        return __any_sync(__mask, predicate);
    }
    __TS_GROUP int all(int predicate) const {
        return __all_sync(__mask, predicate);
    }
    __TS_GROUP unsigned ballot(int predicate) const {
        return __ts_ranks_of_lanes(__mask, __ballot_sync(__mask, predicate));
    }
    template <class T> __TS_GROUP unsigned match_any(T value) const {
        return __ts_ranks_of_lanes(__mask, __match_any_sync(__mask, value));
    }
    template <class T> __TS_GROUP unsigned match_all(T value, int &all_match) const {
        return __ts_ranks_of_lanes(__mask, __match_all_sync(__mask, value, &all_match));
    }
};

// Its lanes are adjacent, so a scalar needs only the warp's own shuffle.
template <unsigned Size> class __narrow_tile : public coalesced_group {
    template <class T>
    using __scalar = typename std::enable_if<std::is_arithmetic<T>::value, T>::type;
    template <class T>
    using __other = typename std::enable_if<!std::is_arithmetic<T>::value, T>::type;
    typedef coalesced_group __base;

  public:
    __TS_GROUP __narrow_tile(const thread_group &parent) : coalesced_group(parent, Size) {}

    // clang-format off
    template <class T> __TS_GROUP __scalar<T> shfl(T value, int rank) const {
        return __shfl_sync(__mask, value, rank, Size);
    }
    template <class T> __TS_GROUP __scalar<T> shfl_up(T value, unsigned delta) const {
        return __shfl_up_sync(__mask, value, delta, Size);
    }
    template <class T> __TS_GROUP __scalar<T> shfl_down(T value, unsigned delta) const {
        return __shfl_down_sync(__mask, value, delta, Size);
    }
    template <class T> __TS_GROUP __scalar<T> shfl_xor(T value, unsigned bits) const {
        return __shfl_xor_sync(__mask, value, bits, Size);
    }
    template <class T> __TS_GROUP __other<T> shfl(T value, int rank) const {
        return __base::shfl(value, rank);
    }
    template <class T> __TS_GROUP __other<T> shfl_up(T value, unsigned delta) const {
        return __base::shfl_up(value, delta);
    }
    template <class T> __TS_GROUP __other<T> shfl_down(T value, unsigned delta) const {
        return __base::shfl_down(value, delta);
    }
    template <class T> __TS_GROUP __other<T> shfl_xor(T value, unsigned bits) const {
        return __base::shfl(value, __rank ^ bits);
    }
    // clang-format on
};

// Its warps meet in shared memory.
template <unsigned Size> class __wide_tile : public __partition {
    struct __room {
        __ts_arrivals arrivals;
        alignas(16) unsigned char slots[Size / 32][32];
    };

    __device__ static __room &__own_room() {
        __shared__ __room __tile_rooms[1024 / Size];
        return __tile_rooms[__ts_thread_rank() / Size];
    }

  public:
    __device__ __wide_tile(const thread_group &parent)
        : __partition(__warps, Size, parent.__rank % Size) {
        __place_in(parent, Size);
        __arrivals = &__own_room().arrivals;
        parent.sync();
        if (!__rank)
            __arrivals->reset(Size);
        parent.sync();
    }

    // Combines, in order, the values that the first `warps` warps offer from their last lanes.
    template <class T, class Operation>
    __device__ T __fold(T value, unsigned warps, Operation &&combine) const {
        static_assert(sizeof(T) <= sizeof(__room::slots[0]), "A tile exchanges at most 32 bytes.");
        auto slots = __own_room().slots;
        if (__rank % 32 == 31)
            *(T *)slots[__rank / 32] = value;
        sync();
        for (unsigned warp = 0; warp < warps; warp++)
            value = warp ? combine(value, *(T *)slots[warp]) : *(T *)slots[0];
        sync();
        return value;
    }

    template <class T> __device__ T shfl(T value, unsigned rank) const {
        return __fold(coalesced_group(~0u).shfl(value, rank), rank % Size / 32 + 1,
                      [](const T &, const T &later) { return later; });
    }

    __device__ int any(int predicate) const {
        return __fold(__any_sync(~0u, predicate), Size / 32, [](int a, int b) { return a | b; });
    }

    __device__ int all(int predicate) const {
        return !any(!predicate);
    }
};

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void>
    : public std::conditional<(Size > 32), __wide_tile<Size>, __narrow_tile<Size>>::type {
    static_assert(Size && Size <= 1024 && !(Size & (Size - 1)), "A tile's size is a power of 2.");
    typedef
        typename std::conditional<(Size > 32), __wide_tile<Size>, __narrow_tile<Size>>::type __base;

  public:
    __TS_GROUP explicit thread_block_tile(const thread_group &parent, int) : __base(parent) {}
    __TS_GROUP static constexpr unsigned size() {
        return Size;
    }
    __TS_GROUP static constexpr unsigned num_threads() {
        return Size;
    }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
  public:
    __TS_GROUP explicit thread_block_tile(const thread_group &parent, int)
        : thread_block_tile<Size>(parent, 0) {}
};

template <unsigned Size, class Parent>
__TS_GROUP thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    return thread_block_tile<Size, Parent>(parent, 0);
}

__TS_GROUP coalesced_group tiled_partition(const thread_group &parent, unsigned width) {
    if (!width || width > 32 || width & (width - 1))
        __trap();
    coalesced_group piece(parent, width);
    // The block may end inside it.
    unsigned long long rest = parent.__size - (parent.__rank - piece.__rank);
    piece.__size = rest < piece.__size ? rest : piece.__size;
    return piece;
}

__TS_GROUP thread_block_tile<1> this_thread() {
    return tiled_partition<1>(this_thread_block());
}

__TS_GROUP coalesced_group coalesced_threads() {
    return coalesced_group(__activemask());
}

template <class Label>
__TS_GROUP coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
    coalesced_group group(__match_any_sync(parent.__mask, (unsigned long long)label));
    unsigned leaders = __ballot_sync(parent.__mask, !group.__rank);
    group.__meta_size = __popc(leaders);
    group.__meta_rank = __popc(leaders & ((group.__mask & -group.__mask) - 1));
    return group;
}

__TS_GROUP coalesced_group binary_partition(const coalesced_group &parent, bool predicate) {
    unsigned agreeing = __ballot_sync(parent.__mask, predicate);
    coalesced_group group(predicate ? agreeing : parent.__mask & ~agreeing);
    bool is_split = group.__mask != parent.__mask;
    group.__meta_size = 1 + is_split;
    group.__meta_rank = is_split && predicate;
    return group;
}

template <class Group, class Function, class... Arguments>
__device__ void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
    if (!group.thread_rank())
        function(static_cast<Arguments &&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__device__ auto invoke_one_broadcast(const Group &group, Function &&function,
                                     Arguments &&...arguments) {
    typename std::decay<decltype(function(static_cast<Arguments &&>(arguments)...))>::type result{};
    if (!group.thread_rank())
        result = function(static_cast<Arguments &&>(arguments)...);
    return group.shfl(result, 0);
}

} // namespace cooperative_groups
