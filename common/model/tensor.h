// A cute::Tensor: where each element of its matrix lies.
#pragma once

#include "model/shape.h"
#include "model/template_names.h"
#include "tilescope/type.h"

typedef struct {
    uint32_t bits, base;
    int32_t shift;
} ts_swizzle;

typedef struct {
    int64_t extent, stride;
} ts_mode;

// A function from an index to an offset. It is one of three things.
typedef struct ts_layout {
    enum { TS_STRIDED, TS_SWIZZLED, TS_COMPOSED } kind;
    TS_LIST(ts_mode) modes; // Flattened, the fastest first.
    ts_swizzle swizzle;
    const struct ts_layout *outer, *inner; // It gives outer(offset + inner(index)).
    int64_t offset;
} ts_layout;

typedef struct {
    ts_shape shape; // An axis for each of its outermost modes.
    const ts_layout *layout;
    ts_text text;                    // The layout, as CuTe prints it.
    const ts_template_name *element; // Its type, perhaps with a star.
    bool is_packed;                  // Elements of less than a byte share one.
    const ts_type *storage;          // The pointer, or the array that the tensor holds.
    uint64_t start;                  // That pointer's value, or that array's offset in the tensor.
    uint64_t skipped_bits;           // Of the first byte.
    ts_swizzle address_swizzle;      // That of a swizzle_ptr.
} ts_tensor;

// The names are of the Tensor's two arguments, and give all that is static. `bytes` gives the rest.
// The error says, in a few words, why it has no matrix.
ts_error ts_decode_tensor(const ts_template_name *engine, const ts_template_name *layout,
                          const ts_type *type, const uint8_t *bytes, ts_tensor *tensor);
// How many bits after `start` the element at this position begins.
int64_t ts_tensor_bit(const ts_tensor *tensor, const uint64_t *position, uint32_t element_bits);
