// The bytes that a catch of writes or reads watches, and the elements that they hold.
#pragma once

#include "base/text.h"
#include "tilescope/type.h"

// As the user asked for them.
typedef struct {
    const char *text;
    uint64_t bytes;   // 0 for the whole of an object.
    const char *type; // The name of a number type, or NULL.
    ts_space space;   // Of a bare address, or TS_GENERIC.
    const char *at;   // Where the program must stand for the text to be evaluated, or NULL.
} ts_catch_operand;

typedef struct {
    const char *text;
    const ts_type *type; // NULL when it is not known.
    bool repeats;        // The bytes hold many of that type, as those behind a pointer do.
    ts_space space;      // TS_GLOBAL or TS_SHARED.
    uint64_t address, size;
    // The symbol of a __device__ variable. Then `address` is an offset, and a size of 0 is all of
    // it.
    const char *variable;
    const char *kernel; // The symbol of the kernel whose shared memory it is, or NULL.
} ts_catch_bytes;

// A scalar among those bytes.
typedef struct {
    const ts_type *type;
    uint64_t offset;
} ts_catch_element;

const ts_catch_bytes *ts_keep_catch_bytes(ts_arena *arena, const ts_catch_bytes *bytes);
// Gives a variable's bytes their address in the loaded code. The size is 0 while there is none.
ts_error ts_find_loaded_bytes(const ts_catch_bytes *bytes, ts_catch_bytes *loaded);
// "4 bytes of global memory at 0x7f00".
const char *ts_catch_bytes_text(const ts_catch_bytes *bytes);

// The one that holds the byte at this offset. Padding and bit-fields count as single bytes.
ts_catch_element ts_element_at(const ts_catch_bytes *bytes, uint64_t offset);
// Its name, such as "cells[2].weights[1]".
const char *ts_element_name(const ts_catch_bytes *bytes, uint64_t offset);
// NULL unless all the elements have one type.
const ts_type *ts_common_element_type(const ts_catch_bytes *bytes);
