// Taking values apart, ordering them and writing them as text.
#pragma once

#include "base/text.h"
#include "tilescope/type.h"

enum { TS_MAX_VALUE_SIZE = 64 * 1024 };

static inline ts_value ts_unavailable(const char *reason) {
    return (ts_value){.reason = reason};
}

static inline bool ts_is_integral(const ts_type *type) {
    return type->kind == TS_INT || type->kind == TS_BOOL || type->kind == TS_ENUM;
}

static inline bool ts_is_arithmetic(const ts_type *type) {
    return ts_is_integral(type) || type->kind == TS_FLOAT;
}

static inline bool ts_is_scalar(const ts_type *type) {
    return ts_is_arithmetic(type) || type->kind == TS_POINTER;
}

static inline bool ts_is_untyped_bytes(const ts_type *type) {
    return type->untyped && type->kind == TS_STRUCT;
}

// Keeps the low `width` bits, and extends their sign if asked.
uint64_t ts_extend(uint64_t bits, uint32_t width, bool is_signed);

// A value of more than 8 bytes points into `bytes`.
ts_value ts_value_at(const ts_type *type, const uint8_t *bytes);
ts_value ts_value_keep(ts_arena *arena, ts_value value);

// The elements of an array, or the members of a struct.
size_t ts_part_count(const ts_type *type);
ts_value ts_value_part(const ts_value *value, size_t index);

// Of a scalar. Wide enough to hold every 64-bit integer and every double exactly.
long double ts_value_number(const ts_value *value);
// Whether an available scalar counts as true.
bool ts_value_truth(const ts_value *value);
// Numbers first, then NaN, then unavailable values. Structs and arrays compare part by part.
int ts_value_compare(const ts_value *a, const ts_value *b);
// Equal to the last bit, padding aside; any NaN equals any other.
bool ts_value_same(const ts_value *a, const ts_value *b);

// `radix` is one of print's letters x, o, t, d, u and c, or 0 for the natural form.
void ts_add_value(ts_text *text, const ts_value *value, char radix);
// A scalar as plain digits: no names for enumerators or truth values. Narrow floats are written
// in full, because the program that reads them has no such type to round them back to.
void ts_add_number(ts_text *text, const ts_value *value);
// Without the members' names: "{1, 2}".
const char *ts_lanes_text(const ts_value *value);
const char *ts_value_text(const ts_value *value, char radix);

// nvcc describes a base class as a member whose name begins with __b_.
static inline bool ts_is_base_class(const ts_field *field) {
    return field->is_base || ts_starts_with(field->name, "__b_");
}
