// The modifiers of an arithmetic instruction, parsed. It is also the `details` of most of them.
#pragma once

#include "emulator/instructions/instruction.h"

// The first six index tables of functions. A type of bits counts as unsigned.
typedef enum {
    U16,
    S16,
    U32,
    S32,
    U64,
    S64,
    U8,
    S8,
    U4,
    S4,
    U2,
    S2,
    U16X2,
    S16X2,
    PRED,
    F32,
    F64,
    F16,
    F16X2,
    BF16,
    BF16X2,
    TF32,
    E4M3X2,
    E5M2X2,
    TYPE_COUNT
} tsrt_type;

typedef enum { NEAREST, TO_ZERO, DOWN, UP, NEAREST_AWAY } tsrt_rounding;

enum {
    FTZ = 1 << 0,
    SAT = 1 << 1,
    RELU = 1 << 2,
    SATFINITE = 1 << 3,
    KEEPS_NAN = 1 << 4,
    XORSIGN = 1 << 5,
    OOB = 1 << 6,
    APPROX = 1 << 7,
    TO_INTEGER = 1 << 8, // .rni and its kin
    HI = 1 << 9,
    WIDE = 1 << 10,
    CC = 1 << 11,
    WRAP = 1 << 12,
};

typedef struct {
    uint8_t to, from; // Its first two types, or twice its only one.
    uint8_t last;     // Its last type.
    uint8_t rounding;
    uint32_t flags;
    uint32_t choice; // Whatever else its decoder needs to pass on.
} tsrt_form;

// False if it has no type, or a modifier that no arithmetic instruction has.
bool tsrt_parse_form(const tsrt_opcode *opcode, tsrt_form *form);
// Which of these words, between spaces, is the opcode's name: its position there, or -1.
int tsrt_which_name(const tsrt_opcode *opcode, const char *words);

typedef ts_instruction_function *
tsrt_form_decoder(const tsrt_opcode *opcode, const ts_instruction *instruction, tsrt_form *form);
tsrt_form_decoder tsrt_decode_integer, tsrt_decode_bits, tsrt_decode_video, tsrt_decode_float,
    tsrt_decode_approximation, tsrt_decode_comparison, tsrt_decode_conversion;

static inline bool is_float(tsrt_type type) {
    return type >= F32;
}

static inline bool is_signed(tsrt_type type) {
    return type < PRED && type % 2;
}

static inline bool is_pair(tsrt_type type) {
    return type == F16X2 || type == BF16X2 || type >= E4M3X2 || type == U16X2 || type == S16X2;
}

// Of one part, for a pair.
static inline int width_of(tsrt_type type) {
    static const uint8_t widths[TYPE_COUNT] = {16, 16, 32, 32, 64, 64, 8,  8,  4,  4,  2, 2,
                                               16, 16, 8,  32, 64, 16, 16, 16, 16, 32, 8, 8};
    return widths[type];
}

// The low `width` bits, extended to 64.
static inline int64_t extend(uint64_t bits, int width, bool has_sign) {
    bits <<= 64 - width;
    return has_sign ? (int64_t)bits >> (64 - width) : (int64_t)(bits >> (64 - width));
}

static inline __int128 saturate(__int128 value, int width, bool has_sign) {
    __int128 most = ((__int128)1 << (width - has_sign)) - 1, least = has_sign ? -most - 1 : 0;
    return value < least ? least : value > most ? most : value;
}

// For code that is written once, and compiled for each type or format that is a constant to it.
#define SPECIALISED static inline __attribute__((always_inline))

#define FORM TSRT_DETAILS(tsrt_form, instruction)
#define HANDLER(name)                                                                              \
    static void name(__attribute__((unused)) ts_instruction *instruction,                          \
                     __attribute__((unused)) uint8_t *frame,                                       \
                     __attribute__((unused)) ts_ptx_thread *thread)

// The operands after the result, in a handler where T is their type.
#define A TSRT_GET(T, 1)
#define B TSRT_GET(T, 2)
#define C TSRT_GET(T, 3)

// A handler that writes `value` to its first operand.
#define COMPUTES(name, type, value)                                                                \
    HANDLER(name) {                                                                                \
        typedef type T;                                                                            \
        TSRT_PUT(0, value);                                                                        \
    }
// A table of such handlers, by integer type.
#define COMPUTES_INTEGERS(name, value)                                                             \
    COMPUTES(name##_u16, uint16_t, value)                                                          \
    COMPUTES(name##_s16, int16_t, value)                                                           \
    COMPUTES(name##_u32, uint32_t, value)                                                          \
    COMPUTES(name##_s32, int32_t, value)                                                           \
    COMPUTES(name##_u64, uint64_t, value)                                                          \
    COMPUTES(name##_s64, int64_t, value)                                                           \
    static ts_instruction_function *const name[TYPE_COUNT] = {name##_u16, name##_s16, name##_u32,  \
                                                              name##_s32, name##_u64, name##_s64};
#define WIDTH ((int)sizeof(T) * 8)
#define HAS_SIGN ((T)-1 < (T)1)

// The outcomes for which the opcode's comparison holds: 1 for less, 2 for equal, 4 for greater and
// 8 for unordered.
uint32_t tsrt_outcomes_of(const tsrt_opcode *opcode);
