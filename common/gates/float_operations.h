// Which instructions compute with floating-point numbers, and on what.
#pragma once

#include "gates/data_flow.h"
#include "tilescope/type.h"

enum { TS_NANS = 1, TS_INFINITIES = 2, TS_NOT_FINITE = TS_NANS | TS_INFINITIES };

// A register or a constant.
typedef struct {
    const ts_ptx_operand *operand;
    ts_register *named; // NULL for a constant.
    uint64_t bits;      // Of a constant.

    // The rest is set once the operation is to have a gate.
    const char *text;     // What the gate reads.
    unsigned unreported;  // The kinds that it may hold, and that no gate has yet seen.
    const char *unmasked; // The same as `text`, but 0 for a constant. It may be NULL.
    size_t copy;          // The edit that makes `text` a copy, or 0.
    unsigned quick_test;  // The kinds for which a run tests it.
} ts_float_part;

// An operand or a result.
typedef struct {
    ts_float_format format;
    uint32_t size, lanes; // The bytes of each part, and the numbers in it.
    bool is_of_warp;      // Else each number goes only into the result's at the same position.
    bool is_constant;
    TS_LIST(ts_float_part) parts;
} ts_float_operand;

typedef struct {
    enum {
        TS_FLOAT_ARITHMETIC,
        TS_FLOAT_MATRIX,
        TS_FLOAT_ATOMIC, // Its first operand is what it loads, and no register has its result.
        TS_FLOAT_CALL,
        // A step of an outer product, whose third operand is not kept. Only NaNs are looked for,
        // and with finite factors it can make none.
        TS_FLOAT_ACCUMULATION,
        // An inlined logarithm computes its result for a negative argument, and chooses it for 0.
        TS_FLOAT_LOGARITHM,
        TS_FLOAT_LOGARITHM_OF_ZERO,
    } kind;
    const char *words, *instruction;
    const char *formula; // $0 stands for the first operand.
    unsigned makes;
    // TS_NANS: a NaN in any operand gives one. TS_INFINITIES: nothing finite comes of an infinity.
    unsigned keeps;
    TS_LIST(ts_float_operand) operands;
    ts_float_operand result;
    size_t statement;   // It is done after this one.
    size_t source;      // The statement that has its line.
    const char *counts; // A predicate: it ran, and its result is not discarded. NULL for true.
} ts_float_operation;

// These give NULL for anything else. The results are in ts_scratch.
ts_float_operation *ts_float_operation_at(const ts_data_flow *flow, size_t statement);
// `type` is "f32", "f16x2" or the like. A vector gives a part for each of its elements.
bool ts_add_float_parts(ts_float_operand *value, const ts_data_flow *flow, size_t statement,
                        const ts_ptx_operand *operand, const char *type);

bool ts_has_float_type(const ts_ptx_statement *instruction);
// It may make a NaN or an infinity in a place that no gate can read.
bool ts_hides_float_result(const ts_ptx_statement *instruction);
// TS_NANS, TS_INFINITIES or 0. An integer counts if a float or a half could have its bits.
unsigned ts_kind_of_constant(const ts_ptx_operand *operand);
