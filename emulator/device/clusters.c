// The tiles of a cluster begin together, and have a barrier in common. Without clusters, each tile
// is one by itself.
#include "emulator/checks/ordering.h"
#include "emulator/device/device.h"

_Static_assert(sizeof((ts_resident *)NULL)->peers / sizeof(uint16_t) == TS_MOST_CLUSTER_TILES,
               "A tile needs room for each of its peers");

ts_dim3 tsrt_cluster_shape(const ts_emulated_launch *launch) {
    const unsigned *shape = tsrt_request_of(launch)->cluster;
    return (ts_dim3){shape[0] ?: 1, shape[1] ?: 1, shape[2] ?: 1};
}

uint32_t tsrt_cluster_size(const ts_emulated_launch *launch) {
    return ts_volume(tsrt_cluster_shape(launch));
}

uint64_t tsrt_tile_in_cluster(const ts_emulated_launch *launch, uint64_t cluster, uint32_t rank) {
    ts_dim3 shape = tsrt_cluster_shape(launch), grid = launch->grid;
    ts_dim3 outer =
        ts_coordinates(cluster, (ts_dim3){grid.x / shape.x, grid.y / shape.y, grid.z / shape.z});
    ts_dim3 inner = ts_coordinates(rank, shape);
    return ts_linear((ts_dim3){outer.x * shape.x + inner.x, outer.y * shape.y + inner.y,
                               outer.z * shape.z + inner.z},
                     grid);
}

ts_resident *tsrt_peer(const ts_resident *tile, uint32_t rank) {
    if (rank >= tsrt_cluster_size(tile->launch))
        return NULL;
    ts_resident *peer = &tilescope_emulator.residents[tile->peers[rank]];
    return peer->launch == tile->launch && peer->cluster == tile->cluster ? peer : NULL;
}

// The race detector knows the barrier by a number that is no address. A thread may arrive again
// before another has looked, so odd and even phases have their own.
static const void *barrier_of(const ts_fiber *fiber) {
    uint64_t place = fiber->tile->launch - tilescope_emulator.launches;
    uint64_t number =
        (fiber->tile->cluster * TS_MAX_LAUNCHES + place) * 2 + fiber->cluster_phase % 2;
    return (const void *)~number; // NOLINT(*-int-to-ptr)
}

void tsrt_join_cluster_barrier(ts_fiber *fiber) {
    ts_resident *tile = fiber->tile;
    tile->at_cluster_barrier += fiber->cluster_phase <= tile->cluster_phase;
    fiber->cluster_phase = tile->cluster_phase + 1;
    tsrt_order_release(fiber, barrier_of(fiber), NULL);
}

bool tsrt_await_cluster_barrier(ts_fiber *fiber) {
    if (fiber->cluster_phase <= fiber->tile->cluster_phase) {
        tsrt_order_acquire(fiber, barrier_of(fiber));
        return false;
    }
    tsrt_mark_blocked(fiber, TS_AT_CLUSTER_BARRIER, TSRT_ONLY_WAIT, 0, 0);
    return true;
}

static void open_for(ts_resident *tile) {
    tile->cluster_phase++;
    tile->at_cluster_barrier = 0;
    TS_EACH_THREAD (thread, &tile->blocked) {
        ts_fiber *fiber = &tile->fibers[thread];
        if (fiber->blockage != TS_AT_CLUSTER_BARRIER)
            continue;
        tsrt_order_acquire(fiber, barrier_of(fiber));
        tsrt_unblock(fiber);
    }
}

void tsrt_open_cluster_barrier(const ts_resident *tile) {
    uint32_t size = tsrt_cluster_size(tile->launch);
    for (uint32_t rank = 0; rank < size; rank++) {
        const ts_resident *peer = tsrt_peer(tile, rank);
        if (peer && peer->at_cluster_barrier < peer->live_count)
            return;
    }
    for (uint32_t rank = 0; rank < size; rank++)
        if (tsrt_peer(tile, rank))
            open_for(tsrt_peer(tile, rank));
}
