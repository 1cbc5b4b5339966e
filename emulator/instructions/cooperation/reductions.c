#include "emulator/instructions/cooperation/reductions.h"

#include "emulator/instructions/arithmetic/formats.h"

enum { WIDEST = 16 };

int tsrt_operation_of(const tsrt_opcode *opcode) {
    return tsrt_which(opcode, "add min max inc dec and or xor exch cas");
}

bool tsrt_parse_reduction(const tsrt_opcode *opcode, tsrt_reduction *reduction) {
    static const uint8_t TYPES[] = {U16, U32, U32, S32, U64, U64,  S64,
                                    U64, F32, F64, F16, F16, BF16, BF16};
    int operation = tsrt_operation_of(opcode);
    int type = tsrt_which(opcode, "b16 b32 u32 s32 b64 u64 s64 b128 f32 f64 f16 f16x2 bf16 bf16x2");
    if (operation < 0 || type < 0)
        return false;
    *reduction = (tsrt_reduction){operation, TYPES[type]};
    return true;
}

// The operands are extended to 64 bits.
SPECIALISED uint64_t combine_integers(tsrt_operation operation, uint64_t old, uint64_t operand,
                                      bool has_sign) {
    bool is_less = has_sign ? (int64_t)operand < (int64_t)old : operand < old;
    switch (operation) {
    case ADD:
        return old + operand;
    case MIN:
        return is_less ? operand : old;
    case MAX:
        return is_less ? old : operand;
    case INC:
        return old >= operand ? 0 : old + 1;
    case DEC:
        return old == 0 || is_less ? operand : old - 1;
    case AND:
        return old & operand;
    case OR:
        return old | operand;
    default:
        return old ^ operand;
    }
}

SPECIALISED uint32_t combine_floats(tsrt_operation operation, uint32_t old, uint32_t operand,
                                    tsrt_format format, uint32_t flags) {
    double left = widen(old, format, flags), right = widen(operand, format, flags);
    if (operation == ADD)
        return narrow(left + right, format, NEAREST, flags);
    if (left == right) // -0 is the lesser zero.
        return operation == MIN ? old | operand : old & operand;
    return narrow(operation == MIN ? fmin(left, right) : fmax(left, right), format, NEAREST, flags);
}

// Which NaN comes through depends on who adds.
static uint64_t add_doubles(uint64_t old, uint64_t operand, bool is_shared) {
    bool was_nan = isnan(double_of(old)), adds_nan = isnan(double_of(operand));
    if (!was_nan && !adds_nan)
        return bits_of_double(double_of(old) + double_of(operand));
    if (is_shared)
        return (was_nan ? old : operand) | DOUBLE_QUIET;
    return adds_nan ? operand : old;
}

typedef struct {
    const tsrt_change *change;
    size_t size;
} update;

#define EACH_ELEMENT(Type, result)                                                                 \
    for (size_t at = 0; at < asked->size; at += sizeof(Type)) {                                    \
        Type old, operand;                                                                         \
        memcpy(&old, (uint8_t *)values + at, sizeof old);                                          \
        memcpy(&operand, (const uint8_t *)change->operand + at, sizeof operand);                   \
        old = result;                                                                              \
        memcpy((uint8_t *)values + at, &old, sizeof old);                                          \
    }                                                                                              \
    break

static void combine(void *values, const void *context) {
    const update *asked = context;
    const tsrt_change *change = asked->change;
    tsrt_operation operation = change->reduction.operation;
    switch (change->reduction.type) {
    case U16:
        EACH_ELEMENT(uint16_t, combine_integers(operation, old, operand, false));
    case U32:
        EACH_ELEMENT(uint32_t, combine_integers(operation, old, operand, false));
    case S32:
        EACH_ELEMENT(int32_t, combine_integers(operation, old, operand, true));
    case U64:
        EACH_ELEMENT(uint64_t, combine_integers(operation, old, operand, false));
    case S64:
        EACH_ELEMENT(int64_t, combine_integers(operation, old, operand, true));
    case F16:
        EACH_ELEMENT(uint16_t, combine_floats(operation, old, operand, HALF, 0));
    case BF16:
        EACH_ELEMENT(uint16_t, combine_floats(operation, old, operand, BFLOAT, 0));
    case F32:
        EACH_ELEMENT(uint32_t, combine_floats(operation, old, operand, SINGLE,
                                              change->reduction.flushes ? FTZ : 0));
    default:
        EACH_ELEMENT(uint64_t, add_doubles(old, operand, change->reduction.is_shared));
    }
}

static void replace(void *values, const void *context) {
    const update *asked = context;
    const tsrt_change *change = asked->change;
    if (change->reduction.operation == EXCHANGE || !memcmp(values, change->expected, asked->size))
        memcpy(values, change->operand, asked->size);
}

void tsrt_apply(ts_ptx_thread *thread, uint64_t address, uint32_t how, const tsrt_change *change,
                void *old) {
    tsrt_operation operation = change->reduction.operation;
    tsrt_update_kind kind = operation == SWAP_IF    ? TSRT_SWAP_IF
                            : operation == EXCHANGE ? TSRT_EXCHANGE_WITH
                                                    : TSRT_ADD;
    tsrt_update_atomically(
        thread, address, how | TS_ACCESS_WRITES | TS_ACCESS_VOLATILE | TS_ACCESS_ATOMIC, kind,
        kind == TSRT_ADD ? combine : replace, &(update){change, how & TS_ACCESS_SIZE}, old);
}

void tsrt_reduce_range(ts_ptx_thread *thread, uint64_t address, size_t size,
                       tsrt_reduction reduction, const uint8_t *operands) {
    uint64_t old[WIDEST / sizeof(uint64_t)];
    for (size_t at = 0, step; at < size; at += step) {
        step = size - at >= WIDEST ? WIDEST : width_of(reduction.type) / 8;
        tsrt_apply(thread, address + at, step, &(tsrt_change){reduction, operands + at}, old);
    }
}
