// A typed expression, by the rules of C++ as nvcc compiles it. Building one reads no thread. Every
// builder returns NULL when it is given NULL, or when the operation does not apply to those types.
#pragma once

#include "tilescope/target.h"

typedef enum {
    TS_CONSTANT,
    TS_VARIABLE,
    TS_BUILTIN,
    TS_BOUND_VALUE,
    TS_LOAD,
    TS_EXTRACT,
    TS_CONVERT,
    TS_CHOOSE,
    TS_CALL,
    TS_TO_OFFSET, // A pointer as an offset into `offset_space`, if it points there.
    // A path names something that only the debugger can read, such as `name.member[3]`.
    TS_PATH,
    TS_PATH_MEMBER,
    TS_PATH_ELEMENT,
    TS_PATH_VALUE,
    TS_PATH_ADDRESS,
    TS_ELEMENT, // Of an array in registers.
    TS_REBASE,  // Moves a pointer between a class and its base, unless it is null.
    // Both operands of these have one type, but for the shifts.
    TS_ADD,
    TS_SUBTRACT,
    TS_MULTIPLY,
    TS_DIVIDE,
    TS_REMAINDER,
    TS_BIT_AND,
    TS_BIT_OR,
    TS_BIT_XOR,
    TS_SHIFT_LEFT,
    TS_SHIFT_RIGHT,
    TS_EQUAL,
    TS_UNEQUAL,
    TS_LESS,
    TS_LESS_OR_EQUAL,
    TS_GREATER,
    TS_GREATER_OR_EQUAL,
    // These two become TS_CHOOSE.
    TS_AND,
    TS_OR,
} ts_operation;

typedef enum { TS_THREAD_INDEX, TS_TILE_INDEX, TS_TILE_EXTENT, TS_GRID_EXTENT } ts_builtin;

enum { TS_MAX_OPERANDS = 3 };

// What `$value` stands for.
typedef struct {
    const ts_type *type;     // Of up to 8 bytes. NULL leaves the name to the debugger.
    const ts_column *values; // Each thread's bytes are in the low end of its bits.
} ts_bound_value;

// A name that the debugger knows in one frame.
typedef struct {
    const char *name;
    uint32_t level;
    ts_variable variable; // As the symbols describe it. Its type is NULL for any other name.
    ts_location location; // With no thread, only `in_memory` is set.
} ts_leaf;

typedef struct ts_node {
    ts_operation operation;
    const ts_type *type;
    // A place computes the address of its value, in `space`.
    bool is_place;
    ts_space space;
    uint32_t field_bits; // Non-zero for a bit-field.
    const struct ts_node *operands[TS_MAX_OPERANDS];
    union {
        uint64_t constant;
        struct {
            ts_space offset_space;
            bool is_offset; // The operand of TS_TO_OFFSET is one already.
        };
        const struct ts_function *function;
        const ts_bound_value *bound;
        const ts_type *converted_to; // It stays when the result is seen as another type.
        struct {
            const ts_leaf *leaf; // Of a variable, and of each step of a path.
            const char *member;
            bool gives_address; // The variable is in memory, or is a reference.
        };
        struct {
            ts_builtin builtin;
            uint32_t axis;
        };
        struct {
            uint32_t shift, width; // For TS_EXTRACT, in bits.
            bool is_signed;
        };
    };
} ts_node;

extern const ts_type ts_bool, ts_char, ts_int, ts_unsigned, ts_long, ts_unsigned_long, ts_float,
    ts_double, ts_half, ts_bfloat16, ts_void;

static inline bool ts_is_path(const ts_node *node) {
    return node->operation >= TS_PATH && node->operation <= TS_PATH_ELEMENT;
}

static inline bool ts_is_narrow_float(const ts_type *type) {
    return type->kind == TS_FLOAT && type->size < 4;
}

// Says that an untyped variable is so, and what to do.
const char *ts_untyped_text(const ts_type *type);
// The type of an untyped variable that the tree reads with no cast, or NULL.
const ts_type *ts_untyped_in(const ts_node *node);

ts_node *ts_new_node(ts_node node);
const ts_node *ts_constant(const ts_type *type, uint64_t bits);
const ts_node *ts_builtin_node(ts_builtin builtin, uint32_t axis);
// The same computation, seen as a value of another type.
ts_node *ts_retype(const ts_node *node, const ts_type *type);
