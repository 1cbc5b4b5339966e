#include "code/sass.h"

#include "code/gate_spans.h"
#include "model/value.h"

#include <stdlib.h>
#include <string.h>

enum { ALWAYS = 7, CLOCK_REGISTER = 0x50, TIMER_HIGH_REGISTER = 0x53, ONLY_ARRIVES = 0x2000 };
enum { UNIFORM_BRANCH = 0x547, ABSOLUTE_CALL = 0x943, RETURN = 0x950, LOAD_MATRIX = 0x83b };
enum { LOAD_256 = 0x97e, STORE_256 = 0x97f, LOAD_SHARED = 0x984, NOP = 0x918, TRAP = 0x95c };
enum { COPY_ASYNC = 0xfae, BSYNC = 0x941, BSSY = 0x945, YIELD = 0x946 };

// The byte offset in a branch or a call. Hopper moved its low bits.
static uint64_t displacement(const cuda_instruction *instruction, uint32_t architecture) {
    uint64_t wide = instruction->low >> 32 | cuda_bits(instruction->high, 0, 18) << 32;
    if (architecture < 90)
        return ts_extend(wide & ~3ULL, 50, true);
    return ts_extend((wide >> 2 << 8 | cuda_bits(instruction->low, 16, 8)) << 2, 58, true);
}

static uint64_t referenced_at(const cuda_module *module, uint64_t pc) {
    const cuda_reference *found =
        !module->references.count
            ? NULL
            : bsearch(&(cuda_reference){pc}, module->references.items, module->references.count,
                      sizeof *found, cuda_reference_order);
    return found ? found->target : 0;
}

static bool is_strong(const cuda_instruction *instruction, uint32_t architecture) {
    return architecture < 80 ? cuda_bits(instruction->high, 15, 2) >= 2
                             : cuda_bits(instruction->high, 13, 4) > 4;
}

static bool is_global(const cuda_instruction *instruction, uint32_t architecture) {
    switch (cuda_opcode(instruction) & 0x1ff) {
    case 0x17e: // LDG
    case 0x181:
    case 0x17f: // STG
    case 0x186:
    case 0x1a3: // ATOMG
    case 0x1a8:
    case 0x1a9:
    case 0x1ae: // LDGSTS
        return true;
    case 0x18e: // RED, which has become REDG.
    case 0x1a6:
        return architecture >= 90;
    default:
        return false;
    }
}

static cuda_instruction_kind kind_of(const cuda_instruction *instruction) {
    uint64_t special = cuda_bits(instruction->high, 8, 8);
    switch (cuda_opcode(instruction)) {
    case 0x947: // BRA
    case UNIFORM_BRANCH:
        return CUDA_BRANCH;
    case ABSOLUTE_CALL:
    case 0x944: // CALL.REL
        return CUDA_CALL;
    case 0x343: // CALL through a register
    case 0x344:
    case 0x949: // BRX
    case 0x958: // BRXU
    case RETURN:
        return CUDA_INDIRECT;
    case 0x94d:
        return CUDA_EXIT;
    case 0xb1d: // BAR, with its id and count as immediates or in registers
    case 0x91d:
    case 0x51d:
    case 0x31d:
        return instruction->high & ONLY_ARRIVES ? CUDA_OTHER : CUDA_BARRIER;
    case 0xdc7: // UCGABAR_WAIT
        return CUDA_CLUSTER_WAIT;
    case 0x5a7: // SYNCS.PHASECHK
        return CUDA_MBARRIER_WAIT;
    case 0x95d: // NANOSLEEP
    case 0x35d:
    case 0xb5d:
        return CUDA_CLOCK;
    case 0x805: // CS2R
    case 0x8cb: // CS2UR
    case 0x919: // S2R
    case 0x9c3: // S2UR
        return special >= CLOCK_REGISTER && special <= TIMER_HIGH_REGISTER ? CUDA_CLOCK
                                                                           : CUDA_OTHER;
    case 0x980: // LD
    case 0x981: // LDG
    case 0x381:
    case LOAD_256:
    case LOAD_SHARED:
    case 0x983: // LDL
        return CUDA_LOAD;
    case 0x985: // ST
    case 0x385:
    case 0x986: // STG
    case 0x386:
    case STORE_256:
    case 0x388: // STS
    case 0x988:
    case 0x387: // STL
    case 0x987:
        return CUDA_STORE;
    case 0x98a: // ATOM
    case 0x38a:
    case 0x38b:
    case 0x9a2:
    case 0x9a8: // ATOMG
    case 0x3a8:
    case 0x3a9:
    case 0x9a3:
    case 0x98c: // ATOMS
    case 0x38c:
    case 0x38d:
    case 0x58d:
    case 0xf8c: // ATOMS.ARRIVE
        return CUDA_ATOMIC;
    case 0x98e: // RED
    case 0x38e:
    case 0x9a6:
    case COPY_ASYNC:
    case LOAD_MATRIX:
        return CUDA_TRANSFER;
    case 0x948: // WARPSYNC
    case 0x348:
    case 0xb48:
        return CUDA_WARP_SYNC;
    case NOP:
    case BSYNC:
    case BSSY:
    case YIELD:
    case 0x2ca: // R2UR
    case 0x3c2:
    case 0xab9: // ULDC
    case 0x7ac: // LDCU
    case 0x20c: // ISETP
    case 0x80c:
    case 0xa0c:
    case 0xc0c:
        return CUDA_CONTROL;
    default:
        return CUDA_OTHER;
    }
}

// Before sm_90, an mbarrier is tested by a plain load. A test of its phase bit soon follows, and
// then the NOP that is left of a fence.
static bool tests_phase(const cuda_function *function, uint64_t load) {
    enum { FURTHEST = 4, LOGIC_WITH_CONSTANT = 0x812 };
    bool has_tested = false;
    CUDA_EACH_ADDRESS (pc, load + CUDA_INSTRUCTION_SIZE,
                       TS_MIN(function->end, load + (FURTHEST + 1) * CUDA_INSTRUCTION_SIZE)) {
        cuda_instruction next = {0};
        memcpy(&next.low, function->code + (pc - function->start), 8);
        if (has_tested)
            return cuda_opcode(&next) == NOP;
        has_tested = cuda_opcode(&next) == LOGIC_WITH_CONSTANT && next.low >> 32 == 1U << 31;
    }
    return false;
}

cuda_instruction cuda_decode(const cuda_function *function, uint64_t pc) {
    cuda_instruction instruction = {0};
    if (!function || pc < function->start || pc + CUDA_INSTRUCTION_SIZE > function->end)
        return instruction;
    const uint8_t *code = function->code + (pc - function->start);
    memcpy(&instruction.low, code, 8);
    memcpy(&instruction.high, code + 8, 8);
    uint32_t architecture = function->module->architecture, opcode = cuda_opcode(&instruction);
    instruction.kind = kind_of(&instruction);
    // A branch has room for a second predicate, and from sm_100 on for a uniform one.
    instruction.is_conditional =
        cuda_bits(instruction.low, 12, 4) != ALWAYS ||
        (instruction.kind == CUDA_BRANCH && cuda_bits(instruction.high, 23, 4) != ALWAYS) ||
        (opcode == UNIFORM_BRANCH && cuda_bits(instruction.low, 24, 4) != ALWAYS);
    uint32_t family = opcode & 0x1ff;
    instruction.is_local = family == 0x183 || family == 0x187;
    instruction.is_shared = family == 0x184 || family == 0x188 || family == 0x18c ||
                            family == 0x18d || opcode == LOAD_MATRIX;
    instruction.is_global = is_global(&instruction, architecture);
    instruction.architecture = architecture;
    instruction.is_volatile = instruction.kind == CUDA_LOAD && !instruction.is_local &&
                              !instruction.is_shared && is_strong(&instruction, architecture);
    instruction.tests_mbarrier =
        instruction.kind == CUDA_MBARRIER_WAIT ||
        (opcode == LOAD_SHARED && architecture / 10 == 8 && tests_phase(function, pc));
    if (opcode == ABSOLUTE_CALL)
        instruction.target = referenced_at(function->module, pc);
    else if (instruction.kind == CUDA_BRANCH || instruction.kind == CUDA_CALL)
        instruction.target = pc + CUDA_INSTRUCTION_SIZE + displacement(&instruction, architecture);
    return instruction;
}

static bool only_repeats_gate(const cuda_function *function, uint64_t first, uint64_t back_edge) {
    for (uint64_t pc = back_edge; pc > first;) {
        pc -= CUDA_INSTRUCTION_SIZE;
        if (!cuda_gate_at(function, pc) && cuda_decode(function, pc).kind != CUDA_CONTROL)
            return false;
    }
    return true;
}

cuda_instruction cuda_decode_own(const cuda_function *function, uint64_t pc) {
    cuda_instruction instruction = cuda_decode(function, pc);
    const cuda_gate *gate = cuda_gate_at(function, pc);
    if (!gate)
        return instruction;
    instruction.is_gate = true;
    bool jumps = instruction.kind == CUDA_BRANCH && !gate->end &&
                 (instruction.target > pc || instruction.target < function->start ||
                  !only_repeats_gate(function, instruction.target, pc));
    if (jumps || instruction.kind == CUDA_EXIT || instruction.kind == CUDA_INDIRECT)
        return instruction;
    return (cuda_instruction){CUDA_CONTROL, NOP, .is_gate = true};
}

static uint32_t size_of(const cuda_instruction *instruction) {
    static const uint32_t plain[] = {1, 1, 2, 2, 4, 8, 16, 16};
    // U32, S32, U64, F32, F16x2, S64 and F64. From sm_90 on, floats have instructions of their own.
    static const uint32_t atomic[] = {4, 4, 8, 4, 4, 8, 8, 16};
    static const uint32_t floats[] = {4, 4, 8, 8, 16, 16, 0, 0, 0, 4, 8, 16, 0, 0, 0, 8};
    uint32_t opcode = cuda_opcode(instruction), code = cuda_bits(instruction->high, 9, 3);
    if (opcode == LOAD_256 || opcode == STORE_256)
        return CUDA_WIDEST_ACCESS;
    if (opcode == LOAD_MATRIX)
        return 16;
    if (opcode == COPY_ASYNC && instruction->architecture >= 100)
        return 4 << cuda_bits(instruction->high, 10, 2);
    if (opcode == 0x9a2 || opcode == 0x9a3 || opcode == 0x9a6)
        return floats[cuda_bits(instruction->high, 9, 4)];
    bool is_plain =
        instruction->kind == CUDA_LOAD || instruction->kind == CUDA_STORE || opcode == COPY_ASYNC;
    return is_plain ? plain[code] : atomic[code];
}

static int64_t offset_of(const cuda_instruction *instruction, bool has_uniform) {
    uint32_t opcode = cuda_opcode(instruction), family = opcode & 0x1ff;
    if (opcode == LOAD_256 || opcode == STORE_256)
        return (int64_t)ts_extend(instruction->low >> 40, opcode == LOAD_256 ? 17 : 19, true) *
               CUDA_WIDEST_ACCESS;
    if (opcode == COPY_ASYNC)
        return (int64_t)ts_extend(instruction->low >> 32, 12, true);
    if (instruction->kind == CUDA_ATOMIC && instruction->architecture >= 100)
        return (int64_t)ts_extend(instruction->low >> 40, 23, true);
    // Without a uniform register, a generic access has room for a longer offset.
    if (!has_uniform && (family == 0x180 || family == 0x185))
        return (int32_t)(instruction->low >> 32);
    return (int64_t)ts_extend(instruction->low >> 40, 24, true);
}

// A uniform register is a mere descriptor, or else a part of the address.
static bool has_descriptor(const cuda_instruction *instruction) {
    if (instruction->kind == CUDA_STORE || cuda_only_reads(instruction))
        return cuda_bits(instruction->high, 12, 1);
    if (instruction->architecture < 100)
        return cuda_bits(instruction->high, 7, 1);
    return instruction->kind == CUDA_ATOMIC ? instruction->low >> 63
                                            : cuda_bits(instruction->high, 17, 1);
}

bool cuda_access_of(const cuda_instruction *instruction, cuda_access *access) {
    static const uint32_t scales[] = {1, 4, 8, 16};
    cuda_instruction_kind kind = instruction->kind;
    uint32_t opcode = cuda_opcode(instruction);
    if (kind != CUDA_LOAD && kind != CUDA_STORE && kind != CUDA_ATOMIC && kind != CUDA_TRANSFER)
        return false;
    bool is_wide = !instruction->is_local && !instruction->is_shared,
         has_uniform = cuda_bits(instruction->high, 27, 1),
         is_scaled = instruction->is_shared && opcode != LOAD_MATRIX;
    *access = (cuda_access){.base = cuda_bits(instruction->low, 24, 8),
                            .register_count = is_wide ? 2 : 1,
                            .scale = is_scaled ? scales[cuda_bits(instruction->high, 14, 2)] : 1,
                            .size = size_of(instruction),
                            .offset = offset_of(instruction, has_uniform)};
    if (has_uniform && !(is_wide && has_descriptor(instruction))) {
        bool is_second = kind == CUDA_LOAD || opcode == LOAD_MATRIX,
             has_pair = cuda_bits(instruction->high, kind == CUDA_ATOMIC ? 6 : 26, 1);
        access->uniform =
            is_second ? cuda_bits(instruction->low, 32, 8) : cuda_bits(instruction->high, 0, 8);
        access->uniform %= cuda_uniform_registers(instruction->architecture);
        access->uniform_count = access->register_count;
        access->register_count = is_wide && has_pair ? 2 : 1;
    }
    if (access->base == SASS_ZERO_REGISTER)
        access->register_count = 0;
    if (access->uniform == cuda_uniform_registers(instruction->architecture) - 1)
        access->uniform = access->uniform_count = 0;
    // Which side of a copy its uniform register belongs to is not decoded.
    return access->size && (opcode != COPY_ASYNC || !access->uniform_count);
}

bool cuda_only_reads(const cuda_instruction *instruction) {
    return instruction->kind == CUDA_LOAD || cuda_opcode(instruction) == LOAD_MATRIX ||
           cuda_is_async_copy(instruction);
}

bool cuda_arrives(const cuda_instruction *instruction) {
    return cuda_opcode(instruction) == 0x9a7; // SYNCS.ARRIVE
}

bool cuda_is_async_copy(const cuda_instruction *instruction) {
    return cuda_opcode(instruction) == COPY_ASYNC;
}

cuda_access cuda_mbarrier_operand(const cuda_instruction *instruction) {
    uint32_t zero = cuda_uniform_registers(instruction->architecture) - 1,
             uniform = cuda_bits(instruction->high, 0, 8) & zero;
    return (cuda_access){.base = cuda_bits(instruction->low, 24, 8),
                         .register_count = 1,
                         .scale = 1,
                         .size = 8,
                         .offset = (int64_t)ts_extend(instruction->low >> 40, 24, true),
                         .uniform = uniform,
                         .uniform_count = uniform != zero};
}

bool cuda_has_uniform_guard(const cuda_instruction *instruction) {
    enum { FIRST_BULK = 0x1b2, LAST_BULK = 0x1bb, COMMIT = 0x1e9 };
    uint32_t family = cuda_opcode(instruction) & 0x1ff;
    return (family >> 7 == 1 && family != 0xca) || (family >= FIRST_BULK && family <= LAST_BULK) ||
           family == COMMIT;
}

cuda_barrier_operands cuda_operands_of(const cuda_instruction *barrier) {
    uint32_t number = cuda_bits(barrier->low, 32, 8);
    bool has_id = cuda_bits(barrier->low, 11, 1),
         has_count = cuda_opcode(barrier) == 0xb1d || cuda_opcode(barrier) == 0x51d;
    return (cuda_barrier_operands){has_id ? cuda_bits(barrier->low, 54, 4) : number,
                                   has_count ? cuda_bits(barrier->low, 42, 12) : number, !has_id,
                                   !has_count};
}

bool cuda_names_tile_barrier(const cuda_instruction *instruction) {
    return cuda_bits(instruction->low, 0, 9) == 0x11d;
}

uint64_t cuda_barrier_before(const cuda_function *function, uint64_t pc) {
    enum { FURTHEST = 64 };
    for (int steps = 0; function && steps < FURTHEST && pc > function->start; steps++) {
        pc -= CUDA_INSTRUCTION_SIZE;
        cuda_instruction_kind kind = cuda_decode(function, pc).kind;
        if (kind == CUDA_BARRIER || (kind == CUDA_CLUSTER_WAIT && !steps))
            return pc;
        if (kind != CUDA_OTHER && kind != CUDA_CONTROL)
            break;
    }
    return 0;
}

bool cuda_goes_on(const cuda_instruction *instruction) {
    // BRA.DIV and its like are taken or not by the warp's state.
    if (instruction->kind == CUDA_BRANCH)
        return instruction->is_conditional || cuda_bits(instruction->low, 32, 2);
    return instruction->is_conditional ||
           (instruction->kind != CUDA_EXIT && cuda_opcode(instruction) != RETURN);
}

bool cuda_jumps_anywhere(const cuda_instruction *instruction) {
    return cuda_opcode(instruction) == 0x949 || cuda_opcode(instruction) == 0x958;
}

bool cuda_returns(const cuda_instruction *instruction) {
    return cuda_opcode(instruction) == RETURN;
}

bool cuda_is_convergence_mark(const cuda_instruction *instruction) {
    uint32_t opcode = cuda_opcode(instruction);
    return opcode == BSYNC || opcode == BSSY || opcode == YIELD;
}

bool cuda_is_trap(const cuda_function *function, uint64_t pc) {
    cuda_instruction instruction = cuda_decode(function, pc);
    return cuda_opcode(&instruction) == TRAP;
}

bool cuda_has_trap(const cuda_function *function) {
    enum { READ_SPECIAL = 0x919, STACK_LIMIT = 0x37 };
    // In a -G build, a function that has a frame begins with a check of the stack that ends in one.
    const uint64_t check_size = 3 * CUDA_INSTRUCTION_SIZE;
    uint64_t end_of_check = 0;
    CUDA_EACH_ADDRESS (pc, function->start, function->end) {
        cuda_instruction instruction = cuda_decode(function, pc);
        uint32_t opcode = cuda_opcode(&instruction);
        if (opcode == READ_SPECIAL && cuda_bits(instruction.high, 8, 8) == STACK_LIMIT)
            end_of_check = pc + check_size;
        if (opcode == TRAP && pc != end_of_check && !cuda_gate_at(function, pc))
            return true;
    }
    return false;
}
