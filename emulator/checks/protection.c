#include "emulator/checks/protection.h"

#include "emulator/checks/chunks.h"
#include "emulator/checks/stacks.h"
#include "model/host_faults.h"

#include <stdio.h>
#include <unistd.h>

enum { FAULT_OF_WRITE = 2 };

void tsrt_open_area(tsrt_area *area, const uint8_t *start, size_t size) {
    (void)start, (void)size;
    if (area && area->chunk)
        tsrt_open_chunk(area->chunk);
}

static bool has_unfinished_launch(void) {
    for (size_t index = 0; index < TS_MAX_LAUNCHES; index++)
        if (tilescope_emulator.launches[index].number)
            return true;
    return false;
}

void tsrt_close_memory(bool after_wait) {
    tsrt_close_chunks(after_wait, has_unfinished_launch());
}

void tsrt_reopen_memory(void) {
    tsrt_reopen_chunks();
}

bool tsrt_mend_fault(const siginfo_t *cause, ucontext_t *interrupted, bool is_hosts) {
    (void)interrupted;
    const tsrt_area *area = cause->si_code == SEGV_ACCERR ? tsrt_area_at(cause->si_addr) : NULL;
    return area && area->chunk && !is_hosts && tsrt_open_chunk(area->chunk);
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
    snprintf(place, sizeof place, "%s", tsrt_host_place(tsrt_host_stack_from(interrupted)) ?: "");
    ts_describe_host_fault(
        &(ts_host_fault){registers[REG_ERR] & FAULT_OF_WRITE ? "writes" : "reads", place,
                         tsrt_host_place(area->made_at), (uintptr_t)cause->si_addr,
                         (uintptr_t)area->region.start, area->region.size, area->is_freed},
        text);
    dprintf(STDERR_FILENO, "tilescope: %s\n", text);
}
