// A value is traced backwards: from a read to each write that reaches it, and from there to that
// instruction's own operands. Only the arithmetic that addresses are made of is followed. A write
// that depends on itself, round a loop, only makes the value vary.
#include "code/sass_registers.h"

#include "code/gate_spans.h"
#include "code/sass.h"
#include "tilescope/coord.h"

static bool writes(const ts_effect *effect, uint32_t cell) {
    for (uint32_t index = 0; index < effect->write_count; index++)
        if (cell - effect->writes[index].first < effect->writes[index].count)
            return true;
    return false;
}

static bool may_write_at(const cuda_function *function, uint64_t pc, uint32_t first,
                         uint32_t count) {
    ts_effect effect = cuda_effect_at(function, pc);
    bool found = effect.calls;
    for (uint32_t cell = first; cell < first + count; cell++)
        found |= writes(&effect, cell);
    return found;
}

bool cuda_may_write(const cuda_function *function, uint64_t first, uint64_t past, uint32_t cell) {
    CUDA_EACH_ADDRESS (pc, first, past)
        if (may_write_at(function, pc, cell, 1))
            return true;
    return false;
}

// Whether the branch is a gate's first, and only moves and marks lie between its target and the
// end.
static bool leaves_gate(const cuda_function *function, uint64_t branch, uint64_t target) {
    const cuda_gate *gate = cuda_gate_at(function, branch);
    if (!gate || target > gate->end)
        return false;
    CUDA_EACH_ADDRESS (pc, gate->begin, gate->end) {
        cuda_instruction_kind kind = cuda_decode(function, pc).kind;
        if ((pc < branch || pc >= target) && (kind == CUDA_BRANCH || kind == CUDA_CALL))
            return false;
    }
    return true;
}

bool cuda_keeps_registers(const cuda_function *function, uint64_t then, uint64_t now,
                          uint32_t first, uint32_t count, bool are_gates_idle) {
    if (!function || now < then || now >= function->end)
        return false;
    CUDA_EACH_ADDRESS (pc, then, now) {
        cuda_instruction instruction = cuda_decode(function, pc);
        if (may_write_at(function, pc, first, count) ||
            (instruction.kind == CUDA_BRANCH &&
             (instruction.target <= pc || instruction.target > now)))
            return false;
        if (instruction.kind == CUDA_BRANCH && are_gates_idle &&
            leaves_gate(function, pc, instruction.target))
            pc = instruction.target - CUDA_INSTRUCTION_SIZE;
    }
    return true;
}

enum { MOST_STEPS = 1 << 20, MOST_DEPTH = 48, LOW_BITS = (1 << CUDA_SHARED_BITS) - 1 };

typedef TS_LIST(uint32_t) indices;

typedef struct {
    indices sources; // The instructions that may run just before it.
    bool is_open;    // Its result is being traced.
    uint32_t visit;  // The latest search that came by.
} node;

struct cuda_tracer {
    const cuda_function *function;
    ts_effects code;
    node *nodes;
    uint32_t visits, steps, depth;
};

cuda_tracer *cuda_make_tracer(const cuda_function *function) {
    cuda_tracer *tracer = ts_copy(ts_scratch, &(cuda_tracer){function}, sizeof *tracer);
    if (cuda_effects_of(function, &tracer->code))
        return NULL;
    size_t count = tracer->code.count;
    tracer->nodes = TS_NEW(ts_scratch, node, count + 1);
    for (uint32_t index = 0; index < count; index++) {
        const ts_effect *effect = &tracer->code.items[index];
        uint64_t target = (effect->branch - function->start) / CUDA_INSTRUCTION_SIZE;
        if (!effect->stops)
            *TS_PUSH(ts_scratch, tracer->nodes[index + 1].sources) = index;
        if (target < count)
            *TS_PUSH(ts_scratch, tracer->nodes[target].sources) = index;
    }
    return tracer;
}

static cuda_instruction instruction_of(const cuda_tracer *tracer, uint32_t index) {
    return cuda_decode(tracer->function, tracer->code.items[index].pc);
}

static cuda_value exact(uint32_t number) {
    return (cuda_value){CUDA_EXACT, number & LOW_BITS};
}

static bool is_exactly(cuda_value value, uint32_t number) {
    return value.kind == CUDA_EXACT && value.number == number;
}

static bool is_number(cuda_value value) {
    return value.kind == CUDA_EXACT || value.kind == CUDA_INDEXED;
}

cuda_value cuda_sum(cuda_value a, cuda_value b) {
    if (is_exactly(a, 0) && !a.origin)
        return b;
    if (is_exactly(b, 0))
        return a;
    if (a.kind == CUDA_CIRCULAR || b.kind == CUDA_CIRCULAR)
        return (cuda_value){a.kind && b.kind ? CUDA_CIRCULAR : CUDA_UNKNOWN};
    if (!is_number(a) || !is_number(b))
        return (cuda_value){0};
    return (cuda_value){TS_MAX(a.kind, b.kind), (a.number + b.number) & LOW_BITS,
                        .is_mapped = a.is_mapped || b.is_mapped};
}

static cuda_value product(cuda_value value, cuda_value factor) {
    if (factor.kind != CUDA_EXACT)
        return value.kind == CUDA_EXACT ? product(factor, value) : (cuda_value){0};
    if (factor.number == 1)
        return value;
    if (value.kind == CUDA_EXACT || !factor.number)
        return exact(value.number * factor.number);
    return (cuda_value){factor.number % 8 ? CUDA_UNKNOWN : CUDA_INDEXED};
}

static cuda_value either(cuda_value a, cuda_value b) {
    if (a.kind == b.kind && a.number == b.number && a.bank == b.bank) {
        a.origin = a.origin == b.origin ? a.origin : 0;
        a.is_mapped |= b.is_mapped;
        return a;
    }
    a = a.kind == CUDA_CIRCULAR ? b : a;
    b = b.kind == CUDA_CIRCULAR ? a : b;
    if (!is_number(a) || !is_number(b) || (a.number - b.number) % 8)
        return (cuda_value){0};
    return (cuda_value){CUDA_INDEXED, TS_MIN(a.number, b.number),
                        .is_mapped = a.is_mapped || b.is_mapped};
}

static cuda_value logic(cuda_value a, cuda_value b, cuda_value c, uint32_t table) {
    enum { A_AND_B = 0xc0, LARGEST_INDEX_MASK = 0xff8 };
    if (table == A_AND_B && b.kind == CUDA_EXACT && a.kind != CUDA_EXACT)
        return (cuda_value){b.number & ~LARGEST_INDEX_MASK ? CUDA_UNKNOWN : CUDA_INDEXED};
    if (a.kind != CUDA_EXACT || b.kind != CUDA_EXACT || c.kind != CUDA_EXACT)
        return (cuda_value){0};
    uint32_t result = 0;
    TS_EACH_BIT (row, table)
        result |= (row & 4 ? a.number : ~a.number) & (row & 2 ? b.number : ~b.number) &
                  (row & 1 ? c.number : ~c.number);
    return exact(result);
}

static cuda_value value_at(cuda_tracer *tracer, uint32_t reader, uint32_t cell);

static cuda_value from_bank(const cuda_instruction *it, uint32_t offset) {
    return (cuda_value){CUDA_FROM_BANK, offset, cuda_bits(it->low, 54, 5)};
}

// The first, second or third source of an arithmetic instruction.
static cuda_value operand(cuda_tracer *tracer, uint32_t index, uint32_t position) {
    enum { REGISTER = 1, IMMEDIATE_C, BANK_C, IMMEDIATE_B, BANK_B, UNIFORM_B, UNIFORM_C };
    cuda_instruction it = instruction_of(tracer, index);
    uint32_t form = cuda_bits(it.low, 9, 3), own = it.low & 0x80 ? CUDA_UNIFORM_CELLS : 0;
    // A third operand that is no plain register changes places with the second.
    bool is_swapped = form == IMMEDIATE_C || form == BANK_C || form == UNIFORM_C;
    if (!position)
        return value_at(tracer, index, own + cuda_bits(it.low, 24, 8));
    if (position == (is_swapped ? 1 : 2))
        return value_at(tracer, index, own + cuda_bits(it.high, 0, 8));
    if (form == IMMEDIATE_B || form == IMMEDIATE_C)
        return (cuda_value){CUDA_EXACT, it.low >> 32 & LOW_BITS,
                            .origin = tracer->code.items[index].pc};
    if (it.low >> 63) // It is negated.
        return (cuda_value){0};
    if (form == BANK_B || form == BANK_C)
        return from_bank(&it, cuda_bits(it.low, 38, 16));
    return value_at(tracer, index,
                    (form == REGISTER ? own : CUDA_UNIFORM_CELLS) + cuda_bits(it.low, 32, 8));
}

// `word` says which register of a wide result is meant.
static cuda_value loaded_constant(cuda_tracer *tracer, uint32_t index, uint32_t word) {
    enum { LDC = 0xb82, LDCU = 0x7ac };
    cuda_instruction it = instruction_of(tracer, index);
    uint32_t opcode = cuda_opcode(&it), number = cuda_bits(it.low, 24, 8);
    cuda_value base = opcode == LDC    ? value_at(tracer, index, number)
                      : opcode == LDCU ? value_at(tracer, index, CUDA_UNIFORM_CELLS + number)
                                       : exact(0);
    uint32_t offset = opcode == LDCU ? cuda_bits(it.low, 37, 17) : cuda_bits(it.low, 38, 16);
    return base.kind == CUDA_EXACT ? from_bank(&it, base.number + offset + 4 * word)
                                   : (cuda_value){0};
}

static cuda_value arithmetic(cuda_tracer *tracer, uint32_t index) {
    enum { MOV = 0x02, SEL = 0x07, IADD3 = 0x10, LEA, LOP3, PRMT = 0x16, SHF = 0x19 };
    enum { IMAD = 0x24, IADD = 0x35, VIADD, R2UR = 0x2ca, NEW_R2UR = 0x3c2 };
    // Among the high bits.
    enum { NEGATE_A = 0x100, CARRY = 0x400, NEGATE_C = 0x800, RIGHT = 0x1000, HIGH = 0x10000 };
    cuda_instruction it = instruction_of(tracer, index);
    cuda_value unknown = {0}, value;
    if (cuda_opcode(&it) == R2UR || cuda_opcode(&it) == NEW_R2UR)
        return value_at(tracer, index, cuda_bits(it.low, 24, 8));
#define A operand(tracer, index, 0)
#define B operand(tracer, index, 1)
#define C operand(tracer, index, 2)
    switch (it.low & 0x17f) {
    case MOV:
        return B;
    case SEL:
        return either(A, B);
    case IADD3:
        return it.high & (NEGATE_A | CARRY | NEGATE_C) ? unknown : cuda_sum(cuda_sum(A, B), C);
    case IADD: // Before sm_120, that is a product of halves.
        if (tracer->function->module->architecture < 120)
            return unknown;
        __attribute__((fallthrough));
    case VIADD:
        return it.high & (NEGATE_A | CARRY) ? unknown : cuda_sum(A, B);
    case LEA:
        return it.high & (NEGATE_A | CARRY | HIGH)
                   ? unknown
                   : cuda_sum(product(A, exact(1U << cuda_bits(it.high, 11, 5))), B);
    case IMAD:
        return it.high & (CARRY | NEGATE_C) ? unknown : cuda_sum(product(A, B), C);
    case SHF:
        value = it.high & (RIGHT | HIGH) ? unknown : B;
        return value.kind == CUDA_EXACT && value.number < 32 ? product(A, exact(1U << value.number))
                                                             : unknown;
    case LOP3:
        return logic(A, B, C, cuda_bits(it.high, 8, 8));
    case PRMT: // With 0x654, the low three bytes are those of the third operand.
        value = is_exactly(B, 0x654) ? C : unknown;
        value.is_mapped = true;
        return value;
    default:
        return unknown;
    }
#undef A
#undef B
#undef C
}

static cuda_value result_of(cuda_tracer *tracer, uint32_t index, uint32_t cell) {
    enum {
        LDC = 0xb82,
        ULDC = 0xab9,
        LDCU = 0x7ac,
        CS2R = 0x805,
        HFMA2 = 0x431,
        HFMA2_MMA = 0x435
    };
    cuda_instruction it = instruction_of(tracer, index);
    const ts_effect *effect = &tracer->code.items[index];
    uint32_t opcode = cuda_opcode(&it), word = cell - effect->writes->first;
    bool has_no_factors = cuda_bits(it.low, 24, 8) == SASS_ZERO_REGISTER &&
                          cuda_bits(it.high, 0, 8) == SASS_ZERO_REGISTER;
    if (effect->calls)
        return (cuda_value){0};
    if (opcode == LDC || opcode == ULDC || opcode == LDCU)
        return loaded_constant(tracer, index, word);
    if (opcode == CS2R && cuda_bits(it.high, 8, 8) == SASS_ZERO_REGISTER)
        return exact(0);
    // The compiler also loads a constant as 0 * 0 + two halves.
    if ((opcode == HFMA2 || opcode == HFMA2_MMA) && has_no_factors)
        return exact(it.low >> 32);
    return word ? (cuda_value){0} : arithmetic(tracer, index);
}

// A uniform predicate is taken to be a vote on the other's.
static bool runs_whenever(const cuda_instruction *writer, const cuda_instruction *reader) {
    return !writer->is_conditional ||
           (reader->is_conditional &&
            (cuda_bits(writer->low, 12, 4) == cuda_bits(reader->low, 12, 4) ||
             cuda_has_uniform_guard(writer) != cuda_has_uniform_guard(reader)));
}

// False if some path has none, or the search is too long.
static bool find_writers(cuda_tracer *tracer, uint32_t reader, uint32_t cell, indices *writers) {
    cuda_instruction reading = instruction_of(tracer, reader);
    uint32_t visit = ++tracer->visits;
    ts_arena *memory = ts_arena_child(ts_scratch);
    indices pending = {0};
    bool is_whole = true;
    *TS_PUSH(memory, pending) = reader;
    while (pending.count && is_whole) {
        uint32_t index = pending.items[--pending.count];
        is_whole = index && ++tracer->steps < MOST_STEPS;
        TS_EACH (source, tracer->nodes[index].sources) {
            if (tracer->nodes[*source].visit == visit)
                continue;
            tracer->nodes[*source].visit = visit;
            if (writes(&tracer->code.items[*source], cell)) {
                *TS_PUSH(ts_scratch, *writers) = *source;
                cuda_instruction writing = instruction_of(tracer, *source);
                if (runs_whenever(&writing, &reading))
                    continue;
            }
            *TS_PUSH(memory, pending) = *source;
        }
    }
    ts_arena_clear(memory);
    return is_whole && writers->count;
}

static cuda_value value_at(cuda_tracer *tracer, uint32_t reader, uint32_t cell) {
    if (cuda_is_zero_cell(tracer->function, cell))
        return exact(0);
    indices writers = {0};
    if (tracer->depth >= MOST_DEPTH || !find_writers(tracer, reader, cell, &writers))
        return (cuda_value){0};
    cuda_value value = {CUDA_CIRCULAR};
    tracer->depth++;
    TS_EACH (writer, writers) {
        cuda_value own = {CUDA_CIRCULAR};
        bool *is_open = &tracer->nodes[*writer].is_open;
        if (value.kind && !*is_open) {
            *is_open = true;
            own = result_of(tracer, *writer, cell);
            *is_open = false;
        }
        value = writer == writers.items ? own : either(value, own);
    }
    tracer->depth--;
    return value;
}

cuda_value cuda_value_before(cuda_tracer *tracer, uint64_t pc, uint32_t cell) {
    uint64_t index = (pc - tracer->function->start) / CUDA_INSTRUCTION_SIZE;
    tracer->steps = 0;
    cuda_value value = index < tracer->code.count ? value_at(tracer, index, cell) : (cuda_value){0};
    return value.kind == CUDA_CIRCULAR ? (cuda_value){0} : value;
}
