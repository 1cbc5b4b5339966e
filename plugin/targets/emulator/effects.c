// Translated code keeps each PTX register in a slot below the frame pointer. The debugger says
// where each instruction begins, and an instruction that is not known here writes everything.
//
// Only its own thread changes a slot. The frame also has local memory, which a callee can change,
// and the translator marks each access to that with the prefix `ds`.
#include "targets/emulator/effects.h"

#include "model/value.h"
#include "targets/emulator/code.h"
#include "tilescope/session.h"

#include <string.h>

// After the general registers come the vector ones, the flags, and the bytes of the frame.
enum { RAX, RCX, RDX, RBP = 5, RDI = 7, R13 = 13 };
enum { VECTORS = 16, FLAGS = 32, FRAME = 33, FRAME_SIZE = 4096, CELLS = FRAME + FRAME_SIZE };
enum { LONGEST = 15, TWO_BYTES = 0x100, LEA = 0x8d, CALL = 0xe8, DS = 0x3e, NO_REGISTER = 16 };

typedef struct {
    uint64_t pc, end;
    const uint8_t *operands; // What follows the opcode.
    uint32_t opcode, prefix, rex;
    uint32_t reg, rm; // rm is the base register of a memory operand.
    bool in_memory, is_indexed, is_local_memory;
    bool has_safepoint_after;
    int64_t offset;
    uint64_t address; // Of an operand that is relative to the PC.
} instruction;

enum {
    READS_REG = 1,
    WRITES_REG = 2,
    READS_RM = 4,
    WRITES_RM = 8,
    READS_FLAGS = 16,
    WRITES_FLAGS = 32,
    BYTE = 64, // The size of rm.
    WORD = 128,
    VECTOR_REG = 256,
    VECTOR_RM = 512,
    LOADS = WRITES_REG | READS_RM,
    STORES = READS_REG | WRITES_RM,
    UPDATES_RM = READS_RM | WRITES_RM | WRITES_FLAGS,
    VECTOR = VECTOR_REG | VECTOR_RM,
};

static int64_t number_at(const uint8_t *bytes, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return (int64_t)ts_extend(bits, 8 * size, true);
}

// An opcode without such operands gets nonsense for them, which is not used.
static instruction decode(const uint8_t *at, uint64_t pc, uint64_t end) {
    instruction it = {pc, end};
    if (ts_is_safepoint_code(at) && end - pc == TS_SAFEPOINT_NOP)
        return (instruction){pc, end, at + 2, TWO_BYTES | 0x1f,
                             .address = end + number_at(at + 3, 4)};
    it.is_local_memory = *at == DS;
    at += it.is_local_memory;
    if (*at == 0x66 || *at == 0xf2 || *at == 0xf3)
        it.prefix = *at++;
    if (*at >> 4 == 4)
        it.rex = *at++;
    it.opcode = *at == 0x0f ? TWO_BYTES | *++at : *at;
    it.operands = ++at;
    uint32_t mode = *at >> 6, base = *at & 7;
    it.reg = (*at++ >> 3 & 7) | (it.rex & 4) << 1;
    it.in_memory = mode != 3;
    bool has_index_byte = it.in_memory && base == 4;
    if (has_index_byte) {
        it.is_indexed = (*at >> 3 & 7) != 4 || it.rex & 2;
        base = *at++ & 7;
    }
    bool has_no_base = !mode && base == 5;
    it.rm = has_no_base ? NO_REGISTER : base | (it.rex & 1) << 3;
    if (mode == 1)
        it.offset = number_at(at, 1);
    else if (mode == 2 || has_no_base)
        it.offset = number_at(at, 4);
    it.address = has_no_base && !has_index_byte ? end + it.offset : 0;
    return it;
}

static uint32_t extended_use(const instruction *it) {
    uint32_t opcode = it->opcode - TWO_BYTES;
    if (opcode >> 4 == 4) // cmov
        return LOADS | READS_REG | READS_FLAGS;
    if (opcode >> 4 == 9) // set
        return WRITES_RM | READS_FLAGS | BYTE;
    if (opcode >= 0x51 && opcode <= 0x5f) // Arithmetic, and conversions between floats.
        return LOADS | VECTOR | (opcode == 0x5a ? 0 : READS_REG);
    switch (opcode) {
    case 0x10: // movss and its like
    case 0x28:
    case 0x6f:
        return LOADS | VECTOR;
    case 0x11:
    case 0x29:
    case 0x7f:
    case 0xd6:
        return STORES | VECTOR;
    case 0x2a: // cvtsi2ss
    case 0x6e: // movd
        return LOADS | VECTOR_REG;
    case 0x7e:
        return it->prefix == 0xf3 ? LOADS | VECTOR : STORES | VECTOR_REG;
    case 0x2c: // cvttss2si
        return LOADS | VECTOR_RM;
    case 0x2e: // ucomiss
    case 0x2f:
        return READS_REG | READS_RM | WRITES_FLAGS | VECTOR;
    case 0xef: // pxor
        return LOADS | READS_REG | VECTOR;
    case 0xaf: // imul
        return LOADS | READS_REG | WRITES_FLAGS;
    case 0xb6: // movzx and movsx
    case 0xbe:
        return LOADS | BYTE;
    case 0xb7:
    case 0xbf:
        return LOADS | WORD;
    default:
        return 0;
    }
}

// Add, or, adc, sbb, and, sub, xor and cmp.
static uint32_t arithmetic_use(uint32_t operation, uint32_t result) {
    return READS_RM | WRITES_FLAGS | (operation == 7 ? 0 : result) |
           (operation == 2 || operation == 3 ? READS_FLAGS : 0);
}

// How it uses its two operands, or 0 if it is not of that form.
static uint32_t use_of(const instruction *it) {
    uint32_t opcode = it->opcode, size = opcode & 1 ? 0 : BYTE, operation = it->reg & 7;
    if (opcode & TWO_BYTES)
        return extended_use(it);
    if (opcode < 0x40 && (opcode & 7) < 4)
        return arithmetic_use(opcode >> 3, opcode & 2 ? WRITES_REG : WRITES_RM) | READS_REG | size;
    switch (opcode & ~1U) {
    case 0x62: // movsxd
        return LOADS;
    case 0x68: // imul
    case 0x6a:
        return size ? 0 : LOADS | WRITES_FLAGS;
    case 0x80:
    case 0x82:
        return arithmetic_use(operation, WRITES_RM) | size;
    case 0x84: // test
        return READS_REG | READS_RM | WRITES_FLAGS | size;
    case 0x88: // mov
        return STORES | size;
    case 0x8a:
        return LOADS | size;
    case 0xc6:
        return WRITES_RM | size;
    case 0xc0: // Shifts
    case 0xd0:
    case 0xd2:
        return UPDATES_RM | size;
    case 0xf6: // test, not and neg; then multiplications and divisions
        return (operation == 2 || operation == 3 ? UPDATES_RM : READS_RM | WRITES_FLAGS) | size;
    default:
        return 0;
    }
}

static uint32_t size_of(const instruction *it, uint32_t use) {
    if (use & (BYTE | WORD))
        return use & BYTE ? 1 : 2;
    if (!(use & VECTOR_RM))
        return it->rex & 8 && it->opcode != 0x63       ? 8
               : it->prefix == 0x66 && !(use & VECTOR) ? 2
                                                       : 4;
    uint32_t opcode = it->opcode - TWO_BYTES;
    if (opcode == 0x2e || opcode == 0x2f)
        return it->prefix ? 8 : 4;
    if (opcode == 0x7e || opcode == 0xd6 || it->prefix == 0xf2)
        return 8;
    return it->prefix == 0xf3 && opcode != 0x6f && opcode != 0x7f ? 4 : 16;
}

// A number, or a field of a span, the thread or the tile.
static bool is_constant(const instruction *it) {
    return it->address || (it->rm >= R13 && it->rm != NO_REGISTER);
}

static bool is_in_frame(const instruction *it) {
    return it->in_memory && it->rm == RBP && it->offset < 0;
}

static void add_memory(const instruction *it, uint32_t use, ts_effect *effect) {
    if (!is_in_frame(it)) {
        effect->fetches = use & READS_RM && !is_constant(it);
    } else if (it->is_indexed || it->is_local_memory || it->offset < -FRAME_SIZE) {
        effect->fetches = true;
    } else {
        uint32_t size = TS_MIN(size_of(it, use), -it->offset);
        if (use & READS_RM)
            ts_add_read(effect, CELLS + it->offset, size);
        if (use & WRITES_RM)
            ts_add_write(effect, CELLS + it->offset, size);
    }
}

static void add_operands(const instruction *it, uint32_t use, ts_effect *effect) {
    uint32_t reg = it->reg + (use & VECTOR_REG ? VECTORS : 0),
             rm = it->rm + (use & VECTOR_RM ? VECTORS : 0);
    bool is_xor =
        it->opcode == 0x31 || it->opcode == (TWO_BYTES | 0x57) || it->opcode == (TWO_BYTES | 0xef);
    if (is_xor && !it->in_memory && reg == rm)
        use &= ~(READS_REG | READS_RM);
    if (use & READS_REG)
        ts_add_read(effect, reg, 1);
    if (use & WRITES_REG)
        ts_add_write(effect, reg, 1);
    if (use & READS_FLAGS)
        ts_add_read(effect, FLAGS, 1);
    if (use & WRITES_FLAGS)
        ts_add_write(effect, FLAGS, 1);
    if (it->in_memory)
        add_memory(it, use, effect);
    if (!it->in_memory && use & READS_RM)
        ts_add_read(effect, rm, 1);
    if (!it->in_memory && use & WRITES_RM)
        ts_add_write(effect, rm, 1);
    if ((it->opcode & ~1U) == 0xd2)
        ts_add_read(effect, RCX, 1);
    if ((it->opcode & ~1U) == 0xf6 && it->reg & 4) {
        ts_add_read(effect, RAX, 1);
        ts_add_read(effect, RDX, it->reg >> 1 & 1);
        ts_add_write(effect, RAX, 1);
        ts_add_write(effect, RDX, 1);
    }
}

static bool add_control(const instruction *it, ts_effect *effect) {
    uint32_t opcode = it->opcode;
    bool is_conditional = opcode >> 4 == 7 || opcode >> 4 == 0x18;
    if (is_conditional || opcode == 0xe9 || opcode == 0xeb) {
        effect->branch =
            it->end + number_at(it->operands, opcode >> 4 == 7 || opcode == 0xeb ? 1 : 4);
        effect->stops = !is_conditional;
        ts_add_read(effect, FLAGS, is_conditional);
    } else if (opcode == 0xc3 || opcode == (TWO_BYTES | 0x0b)) { // ret and ud2
        effect->leaves = effect->stops = true;
    } else if (opcode == CALL && !it->has_safepoint_after) { // One of the translator's stubs.
        ts_add_write(effect, FLAGS, 1);
    } else if (opcode == CALL || (opcode == 0xff && it->reg == 2)) {
        effect->calls = opcode == CALL;
        effect->fetches = true;
        ts_add_write(effect, 0, FRAME);
    } else {
        return opcode == 0x90 || opcode == (TWO_BYTES | 0x1f); // nop
    }
    return true;
}

static void add_address(const instruction *it, ts_effect *effect) {
    ts_add_write(effect, it->reg, 1);
    if (it->rm != NO_REGISTER)
        ts_add_read(effect, it->rm, 1);
    if (it->is_indexed)
        ts_add_read(effect, (it->operands[1] >> 3 & 7) | (it->rex & 2) << 2, 1);
}

static ts_effect effect_of(const instruction *it) {
    ts_effect effect = {it->pc};
    uint32_t opcode = it->opcode, use = use_of(it);
    if (use) {
        add_operands(it, use, &effect);
    } else if (opcode == LEA) {
        add_address(it, &effect);
    } else if ((opcode < 0x40 && (opcode & 6) == 4) || (opcode & ~1U) == 0xa8) { // On rax.
        add_operands(&(instruction){.rm = RAX}, arithmetic_use(TS_MIN(opcode >> 3, 7), WRITES_RM),
                     &effect);
    } else if (opcode == 0x98 || opcode == 0x99) { // cltq and cltd
        ts_add_read(&effect, RAX, 1);
        ts_add_write(&effect, opcode == 0x98 ? RAX : RDX, 1);
    } else if (opcode >> 4 == 0xb) { // mov of a number
        ts_add_write(&effect, (opcode & 7) | (it->rex & 1) << 3, 1);
    } else if (!add_control(it, &effect)) {
        // It may be a jump through a table, or a branch that a breakpoint hides.
        effect.leaves = opcode == 0xff || opcode == 0xcc;
        effect.fetches = true;
        ts_add_write(&effect, 0, CELLS);
    }
    return effect;
}

// A call through rdi is an instruction of the runtime's, which writes its first operand.
static ts_error add_cells(uint64_t record, ts_effect *effect) {
    enum { CELL_SIZE = 8 };
    const uint8_t *counts;
    uint8_t count;
    int32_t cells[TS_MOST_WRITES];
    TS_TRY(emu_read(EMU_POINTER(record + TS_CELL_COUNTS_OFFSET), (void *)&counts, sizeof counts));
    TS_TRY(emu_read(counts, &count, sizeof count));
    if (count > TS_MOST_WRITES - effect->write_count) {
        ts_add_write(effect, 0, CELLS);
        return NULL;
    }
    TS_TRY(emu_read(EMU_POINTER(record + TS_CELLS_OFFSET), cells, count * sizeof *cells));
    for (uint32_t index = 0; index < count; index++)
        if (cells[index] < 0 && cells[index] >= -FRAME_SIZE)
            ts_add_write(effect, CELLS + cells[index], TS_MIN(CELL_SIZE, -cells[index]));
    return NULL;
}

ts_error emu_effects(uint64_t pc, ts_effects *effects) {
    uint64_t start, end, record = 0;
    ts_instructions listed;
    *effects = (ts_effects){.cells = CELLS};
    TS_TRY(emu_function_at(pc, &start, &end, &(uint32_t){0}));
    uint8_t *bytes = TS_NEW(ts_scratch, uint8_t, end - start + LONGEST);
    TS_TRY(emu_read(EMU_POINTER(start), bytes, end - start));
    TS_TRY(ts_target->instructions(start, end, &listed));
    TS_EACH (each, listed) {
        bool is_last = each + 1 == listed.items + listed.count;
        instruction it =
            decode(bytes + (each->address - start), each->address, is_last ? end : each[1].address);
        it.has_safepoint_after = ts_is_safepoint_code(bytes + (it.end - start));
        ts_effect *effect = TS_PUSH(ts_scratch, *effects);
        *effect = effect_of(&it);
        if (it.opcode == LEA && it.reg == RDI)
            record = it.address;
        if (it.opcode == 0xff && it.reg == 2 && it.in_memory && it.rm == RDI)
            TS_TRY(add_cells(record, effect));
    }
    return effects->count ? NULL : ts_errorf("The debugger cannot disassemble that code.");
}
