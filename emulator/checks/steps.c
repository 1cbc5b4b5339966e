// The pages are opened, and the thread runs a copy of the instruction that is followed by another
// fault, which closes them. The CPU's trap flag would be simpler, but a debugger owns SIGTRAP.
#include "emulator/checks/steps.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

enum { MOST_STEPS = 256, ROOM = TSRT_LONGEST_INSTRUCTION + 1, HALT = 0xf4, MOST_OPENED = 8 };
enum { BREAKPOINT = 0xcc, ACCESS = PROT_READ | PROT_WRITE };

typedef struct {
    greg_t pc;
    uint32_t length, opened_count;
    int borrowed; // The index of a register that stands for the PC, or else -1.
    atomic_flag is_taken;
    greg_t borrowed_value;
    tsrt_range opened[MOST_OPENED];
} step;

static step steps[MOST_STEPS];
static uint8_t copies[MOST_STEPS][ROOM] __attribute__((aligned(TSRT_HOST_PAGE)));
_Static_assert(sizeof copies == TSRT_HOST_PAGE, "The copies have a page of their own");

static void open_for(step *own, tsrt_range pages) {
    tsrt_allow_host(pages, ACCESS);
    if (own->opened_count < MOST_OPENED)
        own->opened[own->opened_count++] = pages;
    else
        tsrt_forbid_host_later(pages);
}

// A copy of a call would leave the wrong return address, and neither would come to its end.
static void branch(greg_t *registers, const tsrt_host_instruction *instruction) {
    const tsrt_operand *target = instruction->operands;
    uint64_t next = registers[REG_RIP] + instruction->length;
    tsrt_range *hold = tsrt_hold_open(tsrt_pages_around(target->address, target->size));
    memcpy(&registers[REG_RIP], (const void *)target->address, sizeof(greg_t));
    tsrt_release_hold(hold);
    if (instruction->is_call) {
        registers[REG_RSP] -= sizeof next;
        memcpy((void *)registers[REG_RSP], &next, sizeof next);
    }
}

// A debugger that is stepping the thread must find it where the signal came. GDB then has a
// breakpoint there, and LLDB has one where the handler returns, whose address precedes the context.
static bool is_being_stepped(const ucontext_t *interrupted) {
    const uint8_t *pc = (const uint8_t *)interrupted->uc_mcontext.gregs[REG_RIP];
    return *pc == BREAKPOINT || *((const uint8_t *const *)interrupted)[-1] == BREAKPOINT;
}

bool tsrt_begin_step(ucontext_t *interrupted, const tsrt_host_instruction *instruction) {
    static _Atomic bool can_run;
    greg_t *registers = interrupted->uc_mcontext.gregs;
    can_run = can_run || !mprotect(copies, sizeof copies, ACCESS | PROT_EXEC);
    if (!can_run || !instruction->length || is_being_stepped(interrupted))
        return false;
    if (instruction->is_call || instruction->is_jump) {
        if (instruction->operands->size != sizeof(greg_t))
            return false;
        branch(registers, instruction);
        return true;
    }
    step *own = steps;
    while (atomic_flag_test_and_set(&own->is_taken))
        if (++own == steps + MOST_STEPS)
            return false;
    uint8_t *copy = copies[own - steps];
    own->pc = registers[REG_RIP];
    own->length = instruction->length;
    own->opened_count = 0;
    own->borrowed =
        instruction->relative_at ? tsrt_register_index(instruction->spare_register) : -1;
    memcpy(copy, (const void *)own->pc, own->length);
    copy[own->length] = HALT;
    if (instruction->relative_at) {
        enum { REG_FIELD = 0x38, WITH_LONG_OFFSET = 0x80 };
        uint8_t *modrm = copy + instruction->relative_at;
        *modrm = (*modrm & REG_FIELD) | WITH_LONG_OFFSET | instruction->spare_register;
        own->borrowed_value = registers[own->borrowed];
        registers[own->borrowed] = own->pc + own->length;
    }
    for (const tsrt_operand *each = instruction->operands; each < instruction->operands + 2; each++)
        if (each->size)
            open_for(own, tsrt_pages_around(each->address, each->size));
    registers[REG_RIP] = (greg_t)copy;
    return true;
}

bool tsrt_continue_step(greg_t *registers, uint64_t address) {
    uint64_t offset = registers[REG_RIP] - (uintptr_t)copies;
    if (offset >= sizeof copies)
        return false;
    step *own = &steps[offset / ROOM];
    bool is_done = offset % ROOM;
    // Another thread has closed the page, or the instruction touches more than was known.
    if (!is_done && tsrt_is_guarded((tsrt_range){address, address + 1})) {
        open_for(own, tsrt_pages_around(address, 1));
        return true;
    }
    for (uint32_t index = 0; index < own->opened_count; index++)
        tsrt_forbid_host(own->opened[index]);
    if (own->borrowed >= 0)
        registers[own->borrowed] = own->borrowed_value;
    registers[REG_RIP] = own->pc + (is_done ? own->length : 0);
    atomic_flag_clear(&own->is_taken);
    return is_done;
}

// NOLINTEND(performance-no-int-to-ptr)
