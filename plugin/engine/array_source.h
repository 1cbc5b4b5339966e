// The memory that an expression names in one thread, and reading it.
#pragma once

#include "engine/tiles.h"
#include "expr/expression.h"
#include "model/numbers.h"
#include "model/tensor.h"

typedef struct {
    ts_expression *value, *address; // E and &(E).
    ts_space space;                 // The user's word on a bare address, or TS_GENERIC.
    bool integer_is_address;
} ts_source_request;

typedef struct {
    ts_thread owner;     // It has no tile at a stop of the host.
    const char *missing; // Why nothing else is known.
    // Of the object, or of what a pointer points at. NULL for a bare address.
    const ts_type *type;
    bool is_object;
    const uint8_t *held; // The bytes of an object that needs no reading, such as a register.
    ts_space space;      // With `address`, how to read it.
    uint64_t address;
    ts_survey survey;
    bool is_hosts; // It is read from the host's process.
    // For the elements of a tensor, whose `type` this then is.
    const ts_tensor *tensor;
    ts_element element;
    bool is_tf32; // Its elements are floats whose low bits mean nothing.
} ts_source;

ts_source ts_held_source(ts_thread owner, ts_value value);
ts_error ts_find_elements(const ts_source_request *request, ts_thread owner, ts_source *source);
// Finds the space of a source whose address has changed.
ts_error ts_settle_space(const ts_source_request *request, ts_source *source);
// `missing` is NULL, or why those bytes are unavailable.
ts_error ts_read_elements(const ts_source *source, uint64_t offset, uint8_t *into, uint32_t size,
                          const char **missing);
ts_error ts_can_read_byte(const ts_source *source, uint64_t offset, bool *answer);
// "shared", "constant" and so on, or "value" for bytes that need no reading.
const char *ts_source_space(const ts_source *source);
// Whether no other thread, or no other tile, sees the same bytes at that address.
bool ts_is_per_thread(const ts_source *source);
bool ts_is_per_tile(const ts_source *source);
