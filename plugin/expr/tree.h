// A compiled expression. Every builder returns NULL when it is given NULL, or when it cannot be
// sure to match the debugger; the debugger then evaluates the whole expression.
#pragma once

#include "tilescope/target.h"

typedef enum {
    TS_CONSTANT,
    TS_VARIABLE,
    TS_BUILTIN,
    TS_LOAD,
    TS_EXTRACT,
    TS_CONVERT,
    TS_CHOOSE,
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

typedef struct ts_node {
    ts_operation operation;
    const ts_type *type;
    // A place computes the address of its value, in `space`.
    bool is_place;
    ts_space space;
    const struct ts_node *operands[3];
    union {
        uint64_t constant;
        const ts_location *location;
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
    ts_double;

const ts_node *ts_constant(const ts_type *type, uint64_t bits);
const ts_node *ts_variable_node(const ts_type *type, const ts_location *location);
const ts_node *ts_builtin_node(ts_builtin builtin, uint32_t axis);
// `sign` is one of + - ~ ! * &.
const ts_node *ts_unary(char sign, const ts_node *operand);
const ts_node *ts_binary(ts_operation operation, const ts_node *left, const ts_node *right);
const ts_node *ts_choice(const ts_node *condition, const ts_node *yes, const ts_node *no);
const ts_node *ts_cast(const ts_type *type, const ts_node *operand);
const ts_node *ts_subscript(const ts_node *base, const ts_node *index);
const ts_node *ts_member(const ts_node *object, const char *name);
