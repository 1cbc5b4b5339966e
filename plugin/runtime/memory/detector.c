#include "runtime/memory/detector.h"
#include "runtime/memory/ordering.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
void tsrt_detect(tsrt_area *area, const tsrt_access *access) {}
void tsrt_detect_fence(bool is_for_tile) {}
void tsrt_detect_allocation(tsrt_area *area) {}
void tsrt_detect_release(tsrt_area *area) {}
void tsrt_note_copy(void *to, const void *from, size_t size) {}
void tsrt_order_launch_begins(const ts_emulated_launch *launch) {}
void tsrt_order_launch_ends(const ts_emulated_launch *launch) {}
void tsrt_order_tile_begins(const ts_resident *tile) {}
void tsrt_order_tile_ends(const ts_resident *tile) {}
ts_fiber *tsrt_order_barrier(const ts_resident *tile, const ts_mask *threads) {
    return NULL;
}
void tsrt_order_warp(const ts_resident *tile, uint32_t warp, uint32_t lanes, bool is_syncwarp) {}
void tsrt_order_grid_barrier(const ts_emulated_launch *launch) {}
