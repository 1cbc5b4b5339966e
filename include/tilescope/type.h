// The debugged program's types and values, free of any one debugger's representation.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TS_GENERIC, // Any of the others; the address says which.
    TS_GLOBAL,
    TS_SHARED,
    TS_LOCAL,
    TS_PARAMETER,
    TS_UNQUALIFIED, // A register, or the host's memory.
} ts_space;

// Shared and local memory each appear among the generic addresses in an aligned window this large.
enum { TS_WINDOW = 1 << 24 };

typedef enum {
    TS_OPAQUE, // Only the debugger can show it.
    TS_BOOL,
    TS_INT,
    TS_ENUM,
    TS_FLOAT,
    TS_POINTER,
    TS_REFERENCE,
    TS_ARRAY,
    TS_STRUCT,
} ts_kind;

typedef enum {
    TS_F64,
    TS_F32,
    TS_F16,
    TS_BF16,
    // Named for their exponent and mantissa bits. Each has a size of one byte.
    TS_E4M3,
    TS_E5M2,
    TS_E8M0,
    TS_E2M3,
    TS_E3M2,
    TS_E2M1,
} ts_float_format;

typedef struct ts_type ts_type;

// A member of a struct or union, or an enumerator.
typedef struct {
    const char *name; // Empty for an anonymous member.
    const ts_type *type;
    int64_t position; // In bits; for an enumerator, its value.
    uint32_t bits;    // Non-zero for a bit-field.
    bool is_base;
} ts_field;

struct ts_type {
    ts_kind kind;
    uint64_t size;
    bool is_signed;
    ts_float_format format;
    ts_space space;
    const char *name;
    const ts_type *element; // Of an array.
    uint64_t length;
    const ts_field *fields;
    size_t field_count;
    // Where a variable's type is not known, this is the variable's name. The kind is then TS_INT if
    // the code treats it as an integer, and else TS_STRUCT, with no fields.
    const char *untyped;
    long handle; // The host's own name for it.
};

typedef struct {
    const ts_type *type; // NULL when the value is unavailable.
    union {
        const char *reason;   // Why it is unavailable.
        uint64_t bits;        // The bytes of a type of up to 8.
        const uint8_t *bytes; // Those of a larger one. For an opaque type, the debugger's text.
    };
} ts_value;
