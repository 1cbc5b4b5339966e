// Which bytes of an area each operation has touched.
#pragma once

#include "emulator/checks/operations.h"
#include "emulator/checks/shadow.h"

#pragma GCC visibility push(hidden)

// Rows of bytes in an area. They do not overlap.
typedef struct {
    size_t offset, width, pitch, rows;
} tsrt_extent;

typedef struct tsrt_footprints {
    tsrt_past visitors;
    uint64_t last_visitor; // Its serial.
    uint32_t allocated_by; // A tile number, or 0 if no stream has allocated the area.
    tsrt_origin freed_by;  // Its `call` is NULL unless a stream has freed the area.
    uint32_t count;
    struct tsrt_footprint *items;
} tsrt_footprints;

tsrt_footprints *tsrt_footprints_of(tsrt_area *area);
void tsrt_free_footprints(tsrt_area *area);

// The operation is about to touch the area. For a launch, the shadow then has all that can race.
void tsrt_visit_area(tsrt_operation *operation, tsrt_area *area);
// For an operation that is not a launch.
void tsrt_add_footprint(const tsrt_operation *operation, tsrt_area *area, tsrt_extent extent,
                        bool writes);
// The record that such an operation leaves.
tsrt_record tsrt_record_of(const tsrt_operation *operation, bool writes);

// A search for the accesses of operations that are not in `known`.
typedef struct tsrt_search {
    const tsrt_past *known;
    bool wants_reads;
    // It may be spared an access that is like the one before.
    void (*meet)(struct tsrt_search *search, tsrt_operation *operation, tsrt_record record,
                 const uint8_t *address);
} tsrt_search;
void tsrt_search_area(tsrt_search *search, const tsrt_area *area, tsrt_extent extent);

// Ends the operation, adds it to `past`, and forgets those that no record names.
void tsrt_finish_operation(tsrt_operation *operation, tsrt_past *past);

#pragma GCC visibility pop
