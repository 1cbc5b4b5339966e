// Reads the program's code after a call, to see whether it drops the result. It follows eax through
// plain moves, jumps and returns. Any other instruction might read it.
#include "emulator/api/refusals.h"

#include <stdint.h>
#include <string.h>

enum { RAX, RSP = 4, RBP, NO_REGISTER = 16, MOST_INSTRUCTIONS = 64 };

typedef enum { GOES_ON, DROPS, MAY_READ } verdict;

typedef struct {
    const uint8_t *pc;
    const uint8_t *const *rsp, *const *rbp;
} machine;

typedef struct {
    uint32_t reg, rm, index; // rm is the base of an address.
    bool in_memory;
    int32_t offset;
} operands;

static int32_t take(machine *cpu, size_t size) {
    int32_t number = 0;
    memcpy(&number, cpu->pc, size);
    cpu->pc += size;
    return size == 1 ? (int8_t)number : number;
}

static operands take_operands(machine *cpu, uint32_t rex) {
    uint32_t first = *cpu->pc++, mode = first >> 6, base = first & 7;
    operands it = {(first >> 3 & 7) | (rex & 4) << 1, .index = NO_REGISTER, .in_memory = mode != 3};
    if (it.in_memory && base == RSP) {
        it.index = (*cpu->pc >> 3 & 7) | (rex & 2) << 2;
        base = *cpu->pc++ & 7;
    }
    bool has_no_base = !mode && base == RBP;
    it.rm = has_no_base ? NO_REGISTER : base | (rex & 1) << 3;
    it.offset = take(cpu, mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
    return it;
}

static verdict write_to(machine *cpu, uint32_t reg) {
    if (reg == RBP)
        cpu->rbp = NULL;
    return reg == RAX ? DROPS : reg == RSP ? MAY_READ : GOES_ON;
}

static verdict follow_operands(machine *cpu, uint32_t opcode, uint32_t rex) {
    operands it = take_operands(cpu, rex);
    bool reads = it.rm == RAX || it.index == RAX;
    if (reads && it.in_memory)
        return MAY_READ;
    switch (opcode) {
    case 0x8d: // lea
        if (it.reg != RSP || it.rm != RBP || !cpu->rbp)
            return write_to(cpu, it.reg);
        cpu->rsp = cpu->rbp + it.offset / 8;
        return GOES_ON;
    case 0x63: // Loads
    case 0x8b:
        return reads ? MAY_READ : write_to(cpu, it.reg);
    case 0x31: // xor
    case 0x89: // mov
        if (opcode == 0x31 ? it.in_memory || it.reg != it.rm : it.reg == RAX)
            return MAY_READ;
        return it.in_memory ? GOES_ON : write_to(cpu, it.rm);
    case 0xc7: // mov of a number
        take(cpu, 4);
        return it.in_memory ? GOES_ON : write_to(cpu, it.rm);
    case 0xff:
        return it.reg == 2 && !reads ? DROPS : MAY_READ;
    default: { // Arithmetic with a number
        int32_t number = take(cpu, opcode == 0x83 ? 1 : 4);
        if (it.in_memory || it.rm != RSP)
            return reads ? MAY_READ : it.in_memory ? GOES_ON : write_to(cpu, it.rm);
        cpu->rsp += (it.reg ? -number : number) / 8;
        return it.reg == 0 || it.reg == 5 ? GOES_ON : MAY_READ;
    }
    }
}

static verdict follow(machine *cpu) {
    uint32_t rex = *cpu->pc >> 4 == 4 ? *cpu->pc++ : 0, opcode = *cpu->pc++;
    uint32_t reg = (opcode & 7) | (rex & 1) << 3;
    switch (opcode) {
    case 0x31:
    case 0x63:
    case 0x81:
    case 0x83:
    case 0x89:
    case 0x8b:
    case 0x8d:
    case 0xc7:
    case 0xff:
        return follow_operands(cpu, opcode, rex);
    case 0x58 ... 0x5f: // pop
        cpu->rbp = reg == RBP ? (const void *)*cpu->rsp : cpu->rbp;
        cpu->rsp++;
        return reg == RBP ? GOES_ON : write_to(cpu, reg);
    case 0x90: // nop
        return rex ? MAY_READ : GOES_ON;
    case 0xb8 ... 0xbf: // mov of a number
        cpu->pc += rex & 8 ? 8 : 4;
        return write_to(cpu, reg);
    case 0xc3: // ret
        cpu->pc = *cpu->rsp++;
        return GOES_ON;
    case 0xc9: // leave
        if (!cpu->rbp)
            return MAY_READ;
        cpu->rsp = cpu->rbp + 1;
        cpu->rbp = (const void *)*cpu->rbp;
        return GOES_ON;
    case 0xe8: // call
        return DROPS;
    case 0xe9: // jmp
    case 0xeb: {
        int32_t distance = take(cpu, opcode == 0xeb ? 1 : 4);
        cpu->pc += distance;
        return GOES_ON;
    }
    default:
        return MAY_READ;
    }
}

bool tsrt_drops_result(const void *frame) {
    const uint8_t *const *saved = frame;
    machine cpu = {saved[1], saved + 2, (const void *)saved[0]};
    verdict found = GOES_ON;
    for (int count = 0; found == GOES_ON && count < MOST_INSTRUCTIONS; count++)
        found = follow(&cpu);
    return found == DROPS;
}
