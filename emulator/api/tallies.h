// Counts an event's records, and how many of them are complete, for all the processes that have it.
#pragma once

#include "emulator/api/calls.h"
#include "emulator/checks/sharing.h"

typedef struct tsrt_tally {
    struct {
        _Atomic uint64_t recorded, reached;
    } * counts;
    tsrt_share share;
    bool has_joined, is_known_elsewhere;
} tsrt_tally;

// Both give an object for tsrt_drop, or NULL.
tsrt_tally *tsrt_new_tally(void);
tsrt_tally *tsrt_join_tally(const tsrt_share *share);
void tsrt_reach_tally(tsrt_tally *tally, uint64_t record);
