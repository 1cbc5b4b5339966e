// How translated code with lines describes a floating-point operation, for `tile catch nan` and
// `inf`. The runtime tests the numbers, and the debugger words what it has found.
#pragma once

#include <stdint.h>

enum { TS_SITE_NANS = 1, TS_SITE_INFINITIES = 2 };

// An operand or the result. gates/float_operations.h explains the fields.
typedef struct {
    uint8_t format, size, lanes, part_count;
    uint8_t is_of_warp, is_constant;
    uint8_t unreported; // The kinds that may have come in from memory.
    uint8_t unused;
} ts_site_value;

// A register, or with no slot a constant.
typedef struct {
    int64_t slot;
    uint64_t bits;
} ts_site_part;

typedef enum {
    TS_SITE_PLAIN,
    TS_SITE_MATRIX,
    TS_SITE_SUM,          // An atomic one, whose result is in no register.
    TS_SITE_UNLESS_ZERO,  // The result counts only if the first operand is not 0,
    TS_SITE_ONLY_AT_ZERO, // or only if it is.
} ts_site_form;

// The values are followed by the parts of each.
typedef struct ts_float_site {
    const char *words, *instruction, *formula;
    uint16_t form, makes;
    uint32_t operand_count;
    ts_site_value values[]; // The operands, and then the result.
} ts_float_site;
