// Checks a variable's location list against the function's control flow.
#pragma once

#include "base/text.h"
#include "code/cubin.h"

// An entry of a location list. A home is a PTX register such as "%r6", or any other text for a
// place that is not one.
typedef struct {
    uint64_t first, past;
    const char *home;
} cuda_listed_home;

typedef TS_LIST(cuda_listed_home) cuda_location_list;

// A special register that never changes: an axis of threadIdx or of blockIdx.
typedef struct {
    enum { CUDA_NO_INDEX, CUDA_THREAD_INDEX, CUDA_TILE_INDEX } kind;
    uint32_t axis; // 0 for x.
} cuda_index;

cuda_index cuda_index_named(const char *name);

// The homes that hold the variable's value on every path to `pc`. They may include an
// index. False when the function's PTX cannot be followed.
bool cuda_proven_homes(const cuda_function *function, cuda_location_list list, uint64_t pc,
                       ts_strings *homes);

// The proven homes from just before one instruction until the next change.
typedef struct {
    size_t statement;
    ts_strings homes;
    bool is_always_assigned; // Else some path comes here without giving the variable a value.
} cuda_home_change;

typedef TS_LIST(cuda_home_change) cuda_home_changes;

struct cuda_ptx;
// The same for a whole function at once, from a list that counts statements and not addresses.
cuda_home_changes cuda_trace_homes(ts_arena *arena, const struct cuda_ptx *ptx,
                                   cuda_location_list list);
