// Says which global or shared memory an instruction touches, in terms of its operands.
#pragma once

#include "gates/accesses.h"
#include "gates/gates.h"

typedef enum {
    TS_IN_GLOBAL,
    TS_IN_SHARED,
    TS_IN_CLUSTER,
    TS_IN_GENERIC,
    TS_IN_PRIVATE, // Local, constant or parameter memory, which no catch watches.
} ts_ptx_space;

// What an access site keeps. Its records hold the place, the size if that is 0 here, and then the
// elements that are stored, or else a copy's source and how many bytes it takes.
typedef struct {
    ts_access access; // What is the same for every thread.
    ts_ptx_space space, source_space;
    uint32_t element_count, element_size;
    bool has_clusters; // Else the high bits of a shared address are not to be trusted.
} ts_access_detail;

typedef struct {
    ts_access_detail detail;
    const ts_ptx_operand *address, *source;
    // The size is that of the detail, plus `count` times `scale`.
    const ts_ptx_operand *count;
    uint32_t scale;
    // Of a copy that may take fewer bytes than it writes: how many, or a predicate for none.
    const ts_ptx_operand *taken;
    const ts_ptx_operand *data[2]; // What it stores, or an atomic's operands.
    uint32_t lanes;                // If not 0, only so many lanes give an address.
} ts_footprint;

typedef struct {
    ts_footprint items[2];
    size_t count;
    uint32_t blind; // By 1 << ts_gate_kind: it also touches memory that cannot be told.
} ts_footprints;

// The strings are in ts_scratch, or in the instruction.
ts_footprints ts_footprints_of(const ts_ptx_statement *instruction);
ts_ptx_space ts_space_named(const char *name);
