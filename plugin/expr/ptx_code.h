// PTX that is being written for one expression. Each instruction writes a new register, and each
// value is the same 64 bits that machine.c would hold.
#pragma once

#include "base/text.h"

typedef enum { TS_PTX_PREDICATE, TS_PTX_HALF, TS_PTX_WORD, TS_PTX_WIDE } ts_ptx_width;

// Zero-initialise one to use it.
typedef struct {
    ts_text body;
    uint32_t registers[TS_PTX_WIDE + 1];
    bool has_failed; // Some part cannot be compiled, so the body is of no use.
    bool lacks_variable, reads_memory;
    ts_strings reasons; // Why a thread may have no value.
} ts_ptx_code;

typedef struct {
    const char *bits;
    const char *known; // A predicate, or NULL when every thread has the value.
} ts_ptx_value;

// The instruction is written without its result, as in "add.s64 a, b". That is returned.
const char *ts_ptx_compute(ts_ptx_code *code, ts_ptx_width width, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define ts_predicate(code, ...) ts_ptx_compute(code, TS_PTX_PREDICATE, __VA_ARGS__)
#define ts_word(code, ...) ts_ptx_compute(code, TS_PTX_WORD, __VA_ARGS__)
#define ts_wide(code, ...) ts_ptx_compute(code, TS_PTX_WIDE, __VA_ARGS__)

const char *ts_ptx_constant(ts_ptx_code *code, uint64_t bits);
// 1 where the predicate holds, and else 0.
const char *ts_ptx_flag(ts_ptx_code *code, const char *predicate);
const char *ts_ptx_low_word(ts_ptx_code *code, const char *bits);
// As ts_extend does, of the bits from `shift` on.
const char *ts_ptx_extract(ts_ptx_code *code, const char *bits, uint32_t shift, uint32_t width,
                           bool is_signed);
// A NULL predicate is true.
const char *ts_ptx_both(ts_ptx_code *code, const char *a, const char *b);
// Leaves the value unknown, for that reason, where the predicate is false.
void ts_ptx_require(ts_ptx_code *code, ts_ptx_value *value, const char *predicate,
                    const char *reason);
// Marks the code as failed, and gives a register to go on with.
const char *ts_ptx_fail(ts_ptx_code *code);
// The body in a scope of its own, with its declarations.
const char *ts_ptx_block(const ts_ptx_code *code);
