// Asynchronous copies are done at once, so there is never one to wait for.
#pragma once

namespace cuda {

template <size_t Alignment> struct aligned_size_t {
    static constexpr size_t align = Alignment;
    size_t value;

    __TS_SEAMLESS explicit constexpr aligned_size_t(size_t size) : value(size) {}
    __TS_SEAMLESS constexpr operator size_t() const {
        return value;
    }
};

} // namespace cuda

// Each thread of the group copies its share.
template <class Group>
__TS_SEAMLESS void __ts_copy_together(const Group &group, void *to, const void *from, size_t size) {
    size_t first = size * group.thread_rank() / group.size(),
           end = size * (group.thread_rank() + 1) / group.size();
    memcpy((char *)to + first, (const char *)from + first, end - first);
}
