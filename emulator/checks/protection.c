#include "emulator/checks/protection.h"

#include "emulator/checks/chunks.h"
#include "emulator/checks/detector.h"
#include "emulator/checks/host_races.h"
#include "emulator/checks/record.h"
#include "emulator/checks/stacks.h"
#include "emulator/checks/steps.h"
#include "model/host_faults.h"

#include <errno.h>
#include <stdio.h>

enum { FAULT_OF_WRITE = 2 };

void tsrt_open_area(tsrt_area *area, const uint8_t *start, size_t size) {
    if (area && area->chunk)
        tsrt_open_chunk(area->chunk);
    else if (area && tsrt_detects_races())
        tsrt_open_guard(area, start, size);
}

static bool has_unfinished_launch(void) {
    for (size_t index = 0; index < TS_MAX_LAUNCHES; index++)
        if (tilescope_emulator.launches[index].number)
            return true;
    return false;
}

void tsrt_close_memory(bool after_wait) {
    bool is_unfinished = has_unfinished_launch();
    tsrt_close_chunks(after_wait, is_unfinished);
    tsrt_close_guards(is_unfinished);
}

void tsrt_reopen_memory(void) {
    tsrt_reopen_chunks();
    if (tsrt_detects_races())
        tsrt_reopen_guards();
}

static bool mend(const siginfo_t *cause, ucontext_t *interrupted, bool is_hosts) {
    uint64_t address = (uintptr_t)cause->si_addr;
    if (cause->si_code > 0 && tsrt_continue_step(interrupted->uc_mcontext.gregs, address))
        return true;
    if (cause->si_code != SEGV_ACCERR)
        return false;
    if (is_hosts)
        return tsrt_judge_host_fault(address, interrupted);
    // A kernel may use an address that it was given in an earlier call of the host's.
    const tsrt_area *area = tsrt_area_at(cause->si_addr);
    return area && area->chunk && tsrt_open_chunk(area->chunk);
}

bool tsrt_mend_fault(const siginfo_t *cause, ucontext_t *interrupted, bool is_hosts) {
    int programs_errno = errno;
    bool is_mended = mend(cause, interrupted, is_hosts);
    errno = programs_errno;
    return is_mended;
}

void tsrt_explain_host_fault(const siginfo_t *cause, const ucontext_t *interrupted) {
    // A program's own handler may return, and then the instruction faults again.
    static greg_t explained;
    const greg_t *registers = interrupted->uc_mcontext.gregs;
    const tsrt_area *area = cause->si_code == SEGV_ACCERR ? tsrt_area_at(cause->si_addr) : NULL;
    if (!area || !area->chunk || explained == registers[REG_RIP])
        return;
    explained = registers[REG_RIP];
    char place[TS_HOST_FAULT_TEXT / 4], text[TS_HOST_FAULT_TEXT];
    uint32_t stack = tsrt_host_stack_from(interrupted);
    snprintf(place, sizeof place, "%s", tsrt_host_place(stack) ?: "");
    ts_describe_host_fault(
        &(ts_host_fault){registers[REG_ERR] & FAULT_OF_WRITE ? "writes" : "reads", place,
                         tsrt_host_place(area->made_at), (uintptr_t)cause->si_addr,
                         (uintptr_t)area->region.start, area->region.size, area->is_freed},
        text);
    tsrt_say("tilescope: %s\n", text);
    tsrt_record_host_failure(TS_EVENT_FAULT, stack);
}
