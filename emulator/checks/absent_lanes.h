// Follows what a shuffle has read from a lane that took no part, until it is used.
#pragma once

#include "emulator/instructions/executor.h"

// The tile's hook `follow`.
void tsrt_follow(const ts_follow_term *terms, uint8_t *frame, ts_ptx_thread *thread, uint64_t first,
                 uint64_t second);

// Call these only if the tile has that hook. In a shuffle each lane has read its entry of
// `sources`.
void tsrt_follow_shuffle(const tsrt_member warp[TS_LANES], uint32_t lanes,
                         const uint8_t sources[TS_LANES]);
// Each result depends on all the operands, as in a vote.
void tsrt_follow_pooling(const tsrt_member warp[TS_LANES], uint32_t lanes);

// For a thread that is followed.
void tsrt_follow_printing(ts_ptx_thread *thread, uint64_t address, size_t size);
