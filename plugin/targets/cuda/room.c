#include "targets/cuda/room.h"

#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

// The driver does not say which tiles have run, but a waiting tile would take an empty SM.
ts_queue cuda_queue_of(const ts_launch *launch) {
    uint32_t sms = 0, empty = 0;
    if (cuda.sm_count(launch->id.device, &sms))
        return TS_QUEUE_UNKNOWN;
    for (uint32_t sm = 0; sm < sms; sm++) {
        ts_tiles tiles;
        empty += !cuda_tiles_on(launch->id.device, sm, &tiles) && !tiles.count;
    }
    // A cluster needs several SMs side by side, which can leave some over.
    return empty > (launch->cluster_tiles > 1 ? sms / 4 : 0) ? TS_QUEUE_EMPTY : TS_QUEUE_UNKNOWN;
}
