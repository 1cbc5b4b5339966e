// Keeps the host's own code out of the memory that it must not touch.
#pragma once

#include "emulator/checks/access.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

// The runtime or a kernel is about to touch these bytes, or with a NULL `start`, any of the area.
// `area` may be NULL.
void tsrt_open_area(tsrt_area *area, const uint8_t *start, size_t size);

static inline void tsrt_open_bytes(const uint8_t *start, size_t size) {
    tsrt_open_area(tsrt_area_at(start), start, size);
}

// The program's code is about to run. `after_wait`: it has asked to wait for the device.
void tsrt_close_memory(bool after_wait);
// Unfinished launches are about to go on, with the addresses that they were allowed before.
void tsrt_reopen_memory(void);

// For SIGSEGV. Returns whether the thread can go on.
bool tsrt_mend_fault(const siginfo_t *cause, ucontext_t *interrupted, bool is_hosts);
// For one that it could not mend. It says nothing unless the host has touched device memory.
void tsrt_explain_host_fault(const siginfo_t *cause, const ucontext_t *interrupted);

#pragma GCC visibility pop
