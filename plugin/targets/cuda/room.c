#include "targets/cuda/room.h"

#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/snapshot.h"

// The driver does not say which tiles have run, but a waiting tile would take an empty SM.
ts_error cuda_queue_of(const ts_launch *launch, ts_queue *answer) {
    uint32_t sms = 0, empty = 0;
    CUDA_TRY(cuda.sm_count(launch->id.device, &sms), "count the SMs");
    for (uint32_t sm = 0; sm < sms; sm++) {
        ts_tiles tiles;
        TS_TRY(cuda_tiles_on(launch->id.device, sm, &tiles));
        empty += !tiles.count;
    }
    // A cluster needs several SMs side by side, which can leave some over.
    uint32_t left_over = launch->cluster_tiles > 1 ? sms / 4 : 0;
    *answer = empty > left_over ? TS_QUEUE_EMPTY : TS_QUEUE_UNKNOWN;
    return NULL;
}
