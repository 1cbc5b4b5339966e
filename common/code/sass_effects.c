// Only the instructions that loop tests are made of are known exactly. Any other fetches, and
// writes all that its fields could name.
#include "code/sass_effects.h"

#include "base/text.h"
#include "code/gate_spans.h"
#include "code/sass.h"

enum { GENERAL = 0, UNIFORM = CUDA_UNIFORM_CELLS, PREDICATES = CUDA_PREDICATE_CELLS };
enum { UNIFORM_PREDICATES = 520, CELLS = 528 };
enum { ZERO = 255, TRUE_PREDICATE = 7, OLDEST = 75, NEWEST = 129 };

// Where the fields begin in the 128 bits.
enum {
    GUARD = 12,
    RESULT = 16,
    FIRST = 24,
    SECOND = 32,
    THIRD = 64,
    LOW_PREDICATE = 68,
    WIDTH = 73,
    MIDDLE_PREDICATE = 77,
    PAIRS = 80,
    FIRST_FLAG = 81,
    SECOND_FLAG = 84,
    HIGH_PREDICATE = 87,
};

// An opcode's low nine bits are its family, and the next three say what kinds its operands are.
enum { MOV = 0x02, SEL = 0x07, R2P = 0x04, ISETP = 0x0c, PLOP3 = 0x1c, IS_UNIFORM = 0x80 };
enum {
    UNIFORM_BRANCH = 0x547,
    LDC = 0xb82,
    ULDC = 0xab9,
    LDCU = 0x7ac,
    S2R = 0x919,
    S2UR = 0x9c3,
    CALL_ABSOLUTE = 0x943
};

enum {
    A = 1,
    B = 2,
    C = 4,
    D = 8,
    FLAG = 16,
    FLAG_2 = 32,
    HIGH = 64,
    MIDDLE = 128,
    LOW = 256,
    WIDE = 512, // C and D are pairs.
};

static const uint16_t OPERANDS[IS_UNIFORM] = {
    [MOV] = D | B,
    [SEL] = D | A | B | HIGH,
    [0x0b] = FLAG | FLAG_2 | A | B | HIGH, // FSETP
    [ISETP] = FLAG | FLAG_2 | A | B | HIGH | LOW,
    [0x10] = D | FLAG | FLAG_2 | A | B | C | HIGH | MIDDLE, // IADD3
    [0x11] = D | FLAG | A | B | C | HIGH,                   // LEA
    [0x12] = D | FLAG | A | B | C | HIGH,                   // LOP3
    [0x16] = D | A | B | C,                                 // PRMT
    [0x19] = D | A | B | C,                                 // SHF
    [PLOP3] = FLAG | FLAG_2 | HIGH | MIDDLE | LOW,
    [0x20] = D | A | B,                          // FMUL
    [0x24] = D | FLAG | A | B | C | HIGH,        // IMAD
    [0x25] = D | FLAG | A | B | C | HIGH | WIDE, // IMAD.WIDE
    [0x36] = D | A | B,                          // VIADD
};

static uint32_t field(const cuda_instruction *it, unsigned first, unsigned count) {
    return cuda_bits(first < 64 ? it->low : it->high, first % 64, count);
}

typedef void adder(ts_effect *effect, uint32_t first, uint32_t count);

static void add_registers(adder *add, ts_effect *effect, uint32_t bank, uint32_t number,
                          uint32_t count) {
    if (number != ZERO)
        add(effect, bank + number, TS_MIN(count, ZERO - number));
}

static void add_predicate(adder *add, ts_effect *effect, uint32_t bank, uint32_t number) {
    if (number != TRUE_PREDICATE)
        add(effect, bank + number, 1);
}

static void add_sources(const cuda_instruction *it, uint32_t operands, uint32_t bank, uint32_t size,
                        ts_effect *effect) {
    enum { REGISTERS = 1, UNIFORM_B = 6, UNIFORM_C = 7 };
    uint32_t form = field(it, 9, 3), c_size = operands & WIDE ? 2 : size;
    // A third operand that is no plain register changes places with the second.
    bool is_swapped = form == 2 || form == 3 || form == UNIFORM_C;
    if (operands & A)
        add_registers(ts_add_read, effect, bank, field(it, FIRST, 8), size);
    if (operands & (is_swapped ? C : B) && (form == REGISTERS || form >= UNIFORM_B))
        add_registers(ts_add_read, effect, form == REGISTERS ? bank : UNIFORM, field(it, SECOND, 8),
                      is_swapped ? c_size : size);
    if (operands & (is_swapped ? B : C))
        add_registers(ts_add_read, effect, bank, field(it, THIRD, 8), is_swapped ? size : c_size);
}

static void add_arithmetic(const cuda_instruction *it, uint32_t architecture, ts_effect *effect) {
    uint32_t family = field(it, 0, 7), operands = OPERANDS[family];
    bool is_uniform = it->low & IS_UNIFORM;
    uint32_t bank = is_uniform ? UNIFORM : GENERAL,
             flags = is_uniform ? UNIFORM_PREDICATES : PREDICATES;
    // From sm_100 on, some have a form for 64 bits.
    uint32_t form = field(it, 9, 3);
    bool has_pairs =
        architecture >= 100 && (((family == MOV || family == ISETP) && field(it, PAIRS, 1)) ||
                                ((family == MOV || family == SEL) && (form == 2 || form == 3)) ||
                                (family == SEL && form == 7));
    add_sources(it, operands, bank, 1 + has_pairs, effect);
    if (operands & HIGH)
        add_predicate(ts_add_read, effect, flags, field(it, HIGH_PREDICATE, 3));
    if (operands & MIDDLE)
        add_predicate(ts_add_read, effect, flags, field(it, MIDDLE_PREDICATE, 3));
    if (operands & LOW)
        add_predicate(ts_add_read, effect,
                      family == PLOP3 && field(it, LOW_PREDICATE - 1, 1) ? UNIFORM_PREDICATES
                                                                         : flags,
                      field(it, LOW_PREDICATE, 3));
    if (operands & D)
        add_registers(ts_add_write, effect, bank, field(it, RESULT, 8),
                      1 + (has_pairs || operands & WIDE));
    if (operands & FLAG)
        add_predicate(ts_add_write, effect, flags, field(it, FIRST_FLAG, 3));
    if (operands & FLAG_2)
        add_predicate(ts_add_write, effect, flags, field(it, SECOND_FLAG, 3));
    effect->copies = family == MOV && !it->is_conditional && effect->read_count &&
                     effect->write_count && effect->reads->count == effect->writes->count;
}

static bool writes_nothing(const cuda_instruction *it) {
    switch (field(it, 0, 9)) {
    case 0x044: // STSM
    case 0x118: // NOP
    case 0x11a: // DEPBAR
    case 0x11b: // ENDCOLLECTIVE
    case 0x11d: // BAR
    case 0x141: // BSYNC
    case 0x142: // BREAK
    case 0x145: // BSSY
    case 0x146: // YIELD
    case 0x148: // WARPSYNC
    case 0x15d: // NANOSLEEP
    case 0x18e: // RED
    case 0x18f: // CCTL
    case 0x192: // MEMBAR
    case 0x1a6: // RED
    case 0x1ab: // ERRBAR
    case 0x1ae: // LDGSTS
    case 0x1af: // LDGDEPBAR
    case 0x1b4: // UTMALDG
    case 0x1b5: // UTMASTG
    case 0x1b7: // UTMACMDFLUSH
    case 0x1b9: // UTMACCTL
    case 0x1ba: // UBLKCP
    case 0x1c5: // WARPGROUP
    case 0x1c6: // FENCE
    case 0x1c7: // UCGABAR
        return true;
    default:
        return it->kind == CUDA_STORE;
    }
}

static uint32_t registers_loaded(const cuda_instruction *it) {
    uint32_t width = field(it, WIDTH, 3);
    return width <= 4 ? 1 : width == 5 ? 2 : 4;
}

// Common instructions whose results are known, though not what they make them from.
static bool add_known_results(const cuda_instruction *it, ts_effect *effect) {
    uint32_t result = field(it, RESULT, 8), flag = field(it, FIRST_FLAG, 3);
    switch (field(it, 0, 9)) {
    case 0x003: // P2R
    case 0x008: // FSEL
    case 0x009: // FMNMX
    case 0x013: // IABS
    case 0x021: // FADD
    case 0x023: // FFMA
    case 0x030: // HADD2
    case 0x031: // HFMA2
    case 0x032: // HMUL2
    case 0x03e: // F2FP
    case 0x045: // I2FP
    case 0x105: // F2I
    case 0x106: // I2F
    case 0x108: // MUFU
    case 0x109: // POPC
        add_registers(ts_add_write, effect, GENERAL, result, 1);
        return true;
    case 0x006: // VOTE
    case 0x048: // VIMNMX
    case 0x189: // SHFL
        add_registers(ts_add_write, effect, GENERAL, result, 1);
        add_predicate(ts_add_write, effect, PREDICATES, flag);
        add_predicate(ts_add_write, effect, PREDICATES, field(it, SECOND_FLAG, 3));
        return true;
    case 0x02f: // ELECT
    case 0x0ca: // R2UR
        add_registers(ts_add_write, effect, UNIFORM, result, 1);
        add_predicate(ts_add_write, effect, PREDICATES, flag);
        return true;
    case 0x086: // VOTEU
        add_registers(ts_add_write, effect, UNIFORM, result, 1);
        add_predicate(ts_add_write, effect, UNIFORM_PREDICATES, flag);
        return true;
    case 0x09a: // USGXT
        add_registers(ts_add_write, effect, UNIFORM, result, 1);
        return true;
    case 0x1a7: // SYNCS
        if (it->kind == CUDA_MBARRIER_WAIT)
            add_predicate(ts_add_write, effect, PREDICATES, flag);
        else if (cuda_arrives(it))
            add_registers(ts_add_write, effect, GENERAL, result, 2);
        return it->kind == CUDA_MBARRIER_WAIT || cuda_arrives(it);
    default:
        return false;
    }
}

// A warpgroup's matrix of 64 rows has N columns, of which a thread holds half. Halves take less.
static uint32_t matrix_registers(const cuda_instruction *it) {
    enum { HGMMA = 0x1f0, COLUMNS = 53 };
    return field(it, 0, 9) == HGMMA ? (field(it, COLUMNS, 5) + 1) * 4 : ZERO;
}

static void add_unknown(const cuda_instruction *it, ts_effect *effect) {
    uint32_t family = field(it, 0, 9), result = field(it, RESULT, 8);
    // Textures and the widest loads have two results, and a warpgroup's matrices fill many.
    bool has_two = family >= 0x160 && family < 0x180, has_many = family >= 0x1ee;
    bool is_plain_load = it->kind == CUDA_LOAD && !has_two;
    bool is_uniform = (family >= IS_UNIFORM && family < 0x100) || family == 0x1ac ||
                      family == 0x1c2; // LDCU and R2UR
    // Neither a matrix nor a texture.
    bool is_narrow = family < 0x160 && (family < 0x37 || family > 0x3f);
    uint32_t count = 4;
    if (has_many)
        count = matrix_registers(it);
    else if (is_plain_load)
        count = registers_loaded(it);
    else if (result % 2) // A wide result is aligned.
        count = 1;
    else if (result % 4 || is_narrow)
        count = 2;
    effect->fetches = true;
    if (add_known_results(it, effect))
        return;
    if (!is_uniform)
        add_registers(ts_add_write, effect, GENERAL, result, count);
    if (family >= IS_UNIFORM && !is_plain_load && !has_many)
        add_registers(ts_add_write, effect, UNIFORM, result, count);
    if (has_two)
        add_registers(ts_add_write, effect, GENERAL, field(it, THIRD, 8), 4);
    if (family >= IS_UNIFORM && !is_plain_load)
        ts_add_write(effect, UNIFORM_PREDICATES, CELLS - UNIFORM_PREDICATES);
    if (family == R2P) {
        ts_add_write(effect, PREDICATES, TRUE_PREDICATE);
    } else if (!is_plain_load) {
        add_predicate(ts_add_write, effect, PREDICATES, field(it, FIRST_FLAG, 3));
        add_predicate(ts_add_write, effect, PREDICATES, field(it, SECOND_FLAG, 3));
    }
}

static void add_call(const cuda_instruction *it, ts_effect *effect) {
    enum { FIRST_RESULT = 3, RESULTS = 13 };
    effect->calls = effect->fetches = true;
    if (cuda_opcode(it) == CALL_ABSOLUTE) {
        ts_add_write(effect, FIRST_RESULT, RESULTS);
        ts_add_write(effect, UNIFORM, CELLS - UNIFORM);
        return;
    }
    // Optimised code follows no convention, and even uses a conditional call as a jump.
    ts_add_write(effect, 0, CELLS);
    effect->leaves = it->is_conditional || it->kind == CUDA_INDIRECT;
}

static void add_branch(const cuda_instruction *it, ts_effect *effect) {
    bool is_uniform = cuda_opcode(it) == UNIFORM_BRANCH;
    // BRA.DIV and its like are taken or not by the warp's state.
    effect->fetches = it->kind == CUDA_BRANCH && !is_uniform && field(it, SECOND, 2);
    effect->leaves = it->kind == CUDA_EXIT;
    effect->branch = it->target;
    effect->stops =
        !it->is_conditional && !effect->fetches && field(it, HIGH_PREDICATE, 4) == TRUE_PREDICATE;
    add_predicate(ts_add_read, effect, PREDICATES, field(it, HIGH_PREDICATE, 3));
    if (is_uniform)
        add_predicate(ts_add_read, effect, UNIFORM_PREDICATES, field(it, FIRST, 3));
}

// Without its guard the instruction leaves the old values.
static void add_guard(const cuda_instruction *it, ts_effect *effect) {
    if (field(it, GUARD, 3) == TRUE_PREDICATE)
        return;
    ts_add_read(effect, PREDICATES + field(it, GUARD, 3), 1);
    if (field(it, 7, 2) == 1)
        ts_add_read(effect, UNIFORM_PREDICATES + field(it, GUARD, 3), 1);
    for (uint32_t index = 0; index < effect->write_count && !effect->fetches; index++)
        ts_add_read(effect, effect->writes[index].first, effect->writes[index].count);
}

ts_effect cuda_effect_at(const cuda_function *function, uint64_t pc) {
    enum { FIRST_INDEX = 0x21, LAST_INDEX = 0x27, TRAP = 0x15c };
    cuda_instruction it = cuda_decode(function, pc);
    ts_effect effect = {pc};
    uint32_t opcode = cuda_opcode(&it), result = field(&it, RESULT, 8), special = field(&it, 72, 8);
    if (it.kind == CUDA_BRANCH || it.kind == CUDA_EXIT) {
        add_branch(&it, &effect);
    } else if (it.kind == CUDA_CALL || it.kind == CUDA_INDIRECT) {
        add_call(&it, &effect);
    } else if (field(&it, 0, 9) == TRAP) {
        effect.leaves = true;
        effect.stops = !it.is_conditional;
    } else if (!field(&it, 8, 1) && OPERANDS[field(&it, 0, 7)]) {
        add_arithmetic(&it, function->module->architecture, &effect);
    } else if (opcode == LDC || opcode == ULDC || opcode == LDCU) {
        uint32_t bank = opcode == LDC ? GENERAL : UNIFORM;
        if (opcode != ULDC)
            add_registers(ts_add_read, &effect, bank, field(&it, FIRST, 8), 1);
        add_registers(ts_add_write, &effect, bank, result, registers_loaded(&it));
    } else if (opcode == S2R || opcode == S2UR) {
        effect.fetches = special < FIRST_INDEX || special > LAST_INDEX; // threadIdx and blockIdx.
        add_registers(ts_add_write, &effect, opcode == S2R ? GENERAL : UNIFORM, result, 1);
    } else if (!writes_nothing(&it)) {
        add_unknown(&it, &effect);
    }
    add_guard(&it, &effect);
    return effect;
}

// A gate changes no value of the program's and decides nothing for it. But the compiler may move
// those values about inside one, so its arithmetic and its forward branches stay.
static ts_effect gate_effect_at(const cuda_function *function, uint64_t pc) {
    cuda_instruction it = cuda_decode(function, pc), own = cuda_decode_own(function, pc);
    ts_effect effect = cuda_effect_at(function, pc);
    if (own.kind != CUDA_CONTROL)
        return effect;
    if (it.kind == CUDA_BRANCH && it.target > pc)
        return (ts_effect){pc, effect.branch, effect.stops};
    if (it.kind == CUDA_BRANCH || it.kind == CUDA_CALL || cuda_is_trap(function, pc))
        return (ts_effect){pc};
    effect.fetches &= it.is_local;
    return effect;
}

ts_error cuda_effects_of(const cuda_function *function, ts_effects *effects) {
    *effects = (ts_effects){.cells = CELLS};
    uint32_t architecture = function->module->architecture;
    if (architecture < OLDEST || architecture > NEWEST)
        return ts_fail(TS_ERROR_UNSUPPORTED, "Tilescope cannot decode code for sm_%u.",
                       architecture);
    CUDA_EACH_ADDRESS (at, function->start, function->end)
        *TS_PUSH(ts_scratch, *effects) =
            (cuda_gate_at(function, at) ? gate_effect_at : cuda_effect_at)(function, at);
    return NULL;
}

bool cuda_is_zero_cell(const cuda_function *function, uint32_t cell) {
    return cell == ZERO ||
           cell == UNIFORM + cuda_uniform_registers(function->module->architecture) - 1;
}
