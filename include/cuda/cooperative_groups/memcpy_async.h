#pragma once

#include "../cooperative_groups.h"
#include "../tilescope/group_copy.h"

namespace cooperative_groups {

template <class Group>
__TS_GROUP void memcpy_async(const Group &group, void *to, const void *from, size_t size) {
    __ts_copy_together(group, to, from, size);
}

template <class Group, class T>
__TS_GROUP void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count) {
    __ts_copy_together(group, to, from, (room < count ? room : count) * sizeof(T));
}

template <class Group> __TS_GROUP void wait(const Group &group) {
    group.sync();
}

template <unsigned Stages, class Group> __TS_GROUP void wait_prior(const Group &group) {
    group.sync();
}

} // namespace cooperative_groups
