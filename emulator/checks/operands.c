#include "emulator/checks/operands.h"

#include <string.h>

enum { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A };
enum { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 };
enum { FAULT_OF_WRITE = 2, DIRECTION_FLAG = 1 << 10, RBX = 3, RSI = 6, RDI = 7 };

typedef struct {
    const uint8_t *next;
    uint32_t map, opcode, prefix, reg, other_register;
    uint32_t vector; // Its width in bytes.
    bool is_wide, is_short, extends_base, extends_index;
    bool is_locked, is_vex, is_evex, is_masked, is_broadcast;
} encoding;

int tsrt_register_index(uint32_t number) {
    static const int indices[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                  REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                  REG_R12, REG_R13, REG_R14, REG_R15};
    return indices[number];
}

#define IS_ONE_OF(byte, list) (memchr(list, (int)(byte), sizeof(list) - 1) != NULL)

static bool is_between(uint32_t value, uint32_t first, uint32_t last) {
    return value >= first && value <= last;
}

static void read_vex(encoding *it, uint8_t escape) {
    uint8_t first = escape == 0xc5 ? 0xe0 | MAP_0F : *it->next++, second = *it->next++;
    it->is_vex = true;
    it->is_evex = escape == 0x62;
    it->map = first & 7;
    it->extends_index = !(first & 0x40);
    it->extends_base = !(first & 0x20);
    it->is_wide = escape != 0xc5 && second & 0x80;
    it->other_register = ~second >> 3 & 7;
    it->prefix = second & 3;
    it->vector = 16 << (second >> 2 & 1);
    if (it->is_evex) {
        uint8_t third = *it->next++;
        it->vector = 16 << (third >> 5 & 3);
        it->is_broadcast = third & 0x10;
        it->is_masked = third & 7;
    }
}

static encoding read_opcode(const uint8_t *code) {
    encoding it = {code, .vector = 16};
    for (; IS_ONE_OF(*it.next, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"); it.next++) {
        it.is_short |= *it.next == 0x66;
        it.is_locked |= *it.next == 0xf0;
        if (*it.next >= 0xf2)
            it.prefix = *it.next == 0xf2 ? PREFIX_F2 : PREFIX_F3;
    }
    it.prefix = it.prefix ?: it.is_short;
    if (*it.next >> 4 == 4) {
        it.is_wide = *it.next & 8;
        it.extends_index = *it.next & 2;
        it.extends_base = *it.next++ & 1;
    }
    uint8_t escape = *it.next;
    if (IS_ONE_OF(escape, "\x62\xc4\xc5")) {
        it.next++;
        read_vex(&it, escape);
    } else if (escape == 0x0f) {
        it.next++;
        it.map = *it.next == 0x38 ? MAP_0F38 : *it.next == 0x3a ? MAP_0F3A : MAP_0F;
        it.next += it.map != MAP_0F;
    }
    it.opcode = *it.next++;
    return it;
}

static uint32_t integer_size(const encoding *it) {
    return it->is_wide ? 8 : it->is_short ? 2 : 4;
}

static uint32_t scalar_size(const encoding *it) {
    return it->is_wide ? 8 : 4;
}

static bool has_modrm(const encoding *it) {
    uint32_t op = it->opcode;
    if (it->map == MAP_0F && !it->is_vex)
        return !IS_ONE_OF(op, "\x0f\xa0\xa1\xa8\xa9");
    if (it->map != MAP_PLAIN)
        return it->map <= MAP_0F3A;
    return (op < 0x40 && op % 8 < 4) || is_between(op, 0x80, 0x8f) || is_between(op, 0xd8, 0xdf) ||
           IS_ONE_OF(op, "\x63\x69\x6b\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff");
}

static uint32_t immediate_size(const encoding *it) {
    uint32_t op = it->opcode;
    if (it->map == MAP_0F)
        return IS_ONE_OF(op, "\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6");
    if (it->map != MAP_PLAIN)
        return it->map == MAP_0F3A;
    if (IS_ONE_OF(op, "\x69\x81\xc7") || (op == 0xf7 && it->reg < 2))
        return integer_size(it) == 2 ? 2 : 4;
    return IS_ONE_OF(op, "\x6b\x80\x83\xc0\xc1\xc6") || (op == 0xf6 && it->reg < 2);
}

static uint32_t plain_size(const encoding *it) {
    // For each opcode of the x87, and each value of `reg`.
    static const char *const x87[] = {"44444444", "44442222", "44444444", "44444:4:",
                                      "88888888", "88882222", "22222222", "2222:8:8"};
    uint32_t op = it->opcode;
    if (is_between(op, 0xd8, 0xdf))
        return x87[op - 0xd8][it->reg] - '0';
    if (op == 0x63)
        return 4;
    if (op == 0xff && it->reg >= 2)
        return 8;
    return op & 1 ? integer_size(it) : 1;
}

static bool is_vector(const encoding *it) {
    uint32_t op = it->opcode;
    if (it->map != MAP_0F)
        return it->map != MAP_PLAIN && op < 0xf0;
    return is_between(op, 0x10, 0x2f) || is_between(op, 0x50, 0x7f) || op >= 0xd0 ||
           IS_ONE_OF(op, "\xc2\xc4\xc6");
}

static uint32_t size_in_0f(const encoding *it) {
    uint32_t op = it->opcode;
    uint32_t floats = it->prefix == PREFIX_F3 ? 4 : it->prefix == PREFIX_F2 ? 8 : it->vector;
    if (IS_ONE_OF(op, "\xb7\xbf\xc4"))
        return 2;
    if (op == 0xc7)
        return 2 * scalar_size(it);
    if (!is_vector(it))
        return op >> 4 == 4 || IS_ONE_OF(op, "\xa4\xa5\xac\xad\xaf\xb1\xb8\xbc\xbd\xc1\xc3")
                   ? integer_size(it)
                   : 1;
    if (IS_ONE_OF(op, "\x12\x13\x16\x17\xd6") || (op == 0x7e && it->prefix == PREFIX_F3))
        return 8;
    if (IS_ONE_OF(op, "\x2a\x6e\x7e"))
        return scalar_size(it);
    if (is_between(op, 0x2c, 0x2f) || is_between(op, 0x78, 0x7b))
        return it->prefix == PREFIX_66 || it->prefix == PREFIX_F2 ? 8 : 4;
    if ((op == 0x5a && !it->prefix) || (op == 0xe6 && it->prefix == PREFIX_F3))
        return it->vector / 2;
    if ((op < 0x60 && op != 0x5b) || op == 0xc2)
        return floats;
    if (!it->prefix && op != 0x5b && op != 0xc6) // MMX.
        return 4;
    return IS_ONE_OF(op, "\xd1\xd2\xd3\xe1\xe2\xf1\xf2\xf3") ? 16 : it->vector;
}

static uint32_t size_in_0f38(const encoding *it) {
    static const uint8_t widenings[] = {2, 4, 8, 2, 4, 2};
    uint32_t op = it->opcode, low = op % 16;
    if (op >= 0xf0)
        return op == 0xf0 && it->prefix == PREFIX_F2 ? 1 : op == 0xf6 ? 4 : integer_size(it);
    if (IS_ONE_OF(op, "\x18\x19\x1a\x1b\x58\x59\x5a\x5b"))
        return 4 << (low - 8);
    if (op == 0x13 || (low < 6 && is_between(op, it->prefix == PREFIX_F3 ? 0x10 : 0x20, 0x35)))
        return it->vector / widenings[low];
    // These gather, scatter, or leave some elements out.
    if (is_between(op, 0x2c, 0x2f) || is_between(op, 0x88, 0x93) || is_between(op, 0xa0, 0xa3) ||
        IS_ONE_OF(op, "\x43\x4d\x4f\x62\x63\x78\x79\xcb\xcd"))
        return 1;
    return is_between(op, 0x99, 0xbf) && low >= 9 && op & 1 ? scalar_size(it) : it->vector;
}

static uint32_t size_in_0f3a(const encoding *it) {
    uint32_t op = it->opcode;
    if (IS_ONE_OF(op, "\x14\x15\x20"))
        return op == 0x15 ? 2 : 1;
    if (IS_ONE_OF(op, "\x0a\x17\x21\x6a\x6e\x7a\x7e"))
        return 4;
    if (IS_ONE_OF(op, "\x0b\x6b\x6f\x7b\x7f"))
        return 8;
    if (IS_ONE_OF(op, "\x16\x22\x27\x51\x55\x57\x67\xf0"))
        return scalar_size(it);
    if (IS_ONE_OF(op, "\x18\x19\x1a\x1b\x38\x39\x3a\x3b"))
        return op & 2 ? 32 : 16;
    return op == 0x1d ? it->vector / 2 : it->vector;
}

static uint32_t operand_size(const encoding *it) {
    static uint32_t (*const by_map[])(const encoding *) = {plain_size, size_in_0f, size_in_0f38,
                                                           size_in_0f3a};
    return it->is_broadcast ? scalar_size(it) : by_map[it->map](it);
}

static void decode_modrm(encoding *it, const greg_t *registers, tsrt_host_instruction *found) {
    const uint8_t *code = (const uint8_t *)registers[REG_RIP]; // NOLINT(*-int-to-ptr)
    uint32_t modrm_at = it->next - code, modrm = *it->next++, mode = modrm >> 6, base = modrm & 7;
    if (mode == 3)
        return;
    it->reg = modrm >> 3 & 7;
    uint64_t address = 0;
    uint32_t size = operand_size(it);
    bool is_relative = !mode && base == 5;
    if (base == 4) {
        uint32_t scaled = *it->next++, index = (scaled >> 3 & 7) + 8 * it->extends_index;
        base = scaled & 7;
        if (index != 4)
            address = (uint64_t)registers[tsrt_register_index(index)] << (scaled >> 6);
    }
    bool has_base = mode || base != 5;
    if (has_base)
        address += registers[tsrt_register_index(base + 8 * it->extends_base)];
    int32_t offset = 0;
    if (mode == 1) {
        offset = (int8_t)*it->next++ * (int32_t)(it->is_evex ? size : 1);
    } else if (mode == 2 || !has_base) {
        memcpy(&offset, it->next, sizeof offset);
        it->next += sizeof offset;
    }
    found->length = it->next - code + immediate_size(it);
    if (is_relative) {
        address = (uintptr_t)code + found->length;
        found->relative_at = modrm_at;
        uint32_t used = 1U << it->reg | 1U << it->other_register;
        found->spare_register = !(used >> RSI & 1) ? RSI : !(used >> RDI & 1) ? RDI : RBX;
    }
    if (!it->is_masked)
        found->operands[0] = (tsrt_operand){address + offset, size, found->operands[0].writes};
    bool is_plain = it->map == MAP_PLAIN;
    found->is_vector = is_vector(it);
    found->is_atomic = it->is_locked || (is_plain && (it->opcode | 1) == 0x87);
    found->is_call = is_plain && it->opcode == 0xff && it->reg == 2;
    found->is_jump = is_plain && it->opcode == 0xff && it->reg == 4;
}

static void decode_string(const encoding *it, const greg_t *registers, tsrt_operand *operands) {
    enum { MOVE = 0xa4, STORE = 0xaa };
    uint32_t op = it->opcode & ~1U;
    if (op != MOVE && op != STORE)
        return;
    size_t element = plain_size(it),
           size = element * (it->prefix >= PREFIX_F3 ? registers[REG_RCX] : 1);
    size_t before = registers[REG_EFL] & DIRECTION_FLAG ? size - element : 0;
    operands[0] = (tsrt_operand){registers[REG_RDI] - before, size, true};
    if (op == MOVE)
        operands[1] = (tsrt_operand){registers[REG_RSI] - before, size};
}

tsrt_host_instruction tsrt_decode_host_fault(const greg_t *registers, uint64_t address) {
    const uint8_t *code = (const uint8_t *)registers[REG_RIP]; // NOLINT(*-int-to-ptr)
    tsrt_operand byte = {address, 1, registers[REG_ERR] & FAULT_OF_WRITE};
    tsrt_host_instruction found = {.operands = {byte}};
    encoding it = read_opcode(code);
    if (has_modrm(&it)) {
        decode_modrm(&it, registers, &found);
    } else if (it.map == MAP_PLAIN && it.opcode >> 4 == 0xa && it.opcode >= 0xa4) {
        found.length = it.next - code;
        decode_string(&it, registers, found.operands);
    }
    // The address may have a segment's base or a vector of indices in it.
    if (address - found.operands[0].address >= found.operands[0].size &&
        address - found.operands[1].address >= found.operands[1].size)
        found.operands[0] = byte;
    return found;
}
