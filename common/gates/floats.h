// Reads what happened at a NaN or infinity gate from the record of one thread.
#pragma once

#include "gates/records.h"
#include "gates/site.h"
#include "tilescope/type.h"

// An operand or a result. A packed pair has two numbers, the low one first, and a tensor-core
// fragment has those that this thread holds.
typedef struct {
    ts_float_format format;
    TS_LIST(double) numbers; // None when they are unknown.
    bool is_constant;        // It is written in the code.
} ts_float_value;

typedef struct {
    bool is_nan; // Else it is an infinity.
    // The operation made it. Else it used one that came in through memory, a parameter or a
    // texture, and `culprit` is the index of the operand that holds it.
    bool is_made;
    uint32_t culprit;
    const char *operation;   // "division", "square root", "call of logf", "matrix multiply-add"
    const char *instruction; // "div.rn.f32", "mul.f32 + add.f32", "call logf"
    const char *format;      // "float", "double", "half", "bfloat16", "pair of halves"
    const char *formula;     // "0 / 0", "sqrt(-1)", "inf * 0 + 1". NULL for fragments.
    // Of a tensor-core operation. wgmma's operands cannot be read, so there it has none, whether it
    // was made or came in is unknown, and `is_made` is true.
    bool is_fragment;
    TS_LIST(ts_float_value) operands;
    ts_float_value result; // It has no numbers after a comparison or a conversion to an integer.
} ts_float_event;

// `wants_nan` picks between the two kinds, since one record may match a catch of each. False when
// the record holds none of that kind. The event is in ts_scratch.
bool ts_read_float_event(const ts_site *site, const ts_gate_record *record, bool wants_nan,
                         ts_float_event *event);
